"""A wave's trap state, as the chip itself changes it."""

import ctypes

import numpy as np
from numpy.typing import NDArray

from wavedbg.isa import Arch, Scalar
from wavedbg.program.dispatch import Dispatch
from wavedbg.softgpu.driver import startup
from wavedbg.softgpu.driver.residents import Resident
from wavedbg.softgpu.runtime.state import ATTENTION, Machine, WaveHeader
from wavedbg.softgpu.runtime.traps import NO_VGPRS, PRIV, TRAP_BITS, TRAP_EN, Kept
from wavedbg.softgpu.semantics.hardware_registers import hardware_id
from wavedbg.virtualcard.chip.behaviour import Behaviour
from wavedbg.virtualcard.chip.debugging import Start
from wavedbg.virtualcard.chip.design import Design

_TTMPS = 16
_LEFTOVER = 0xBAD0_77F0  # what the ttmps hold that the hardware does not set up
_SET_UP = {Arch.GFX1100: (), Arch.GFX1201: (7, 8, 9)}


def templates(
    dispatch: Dispatch, behaviour: Behaviour, start: Start, queue: int
) -> NDArray[np.uint8]:
    """The waves of a workgroup before it starts. `queue` is their HW_ID2."""
    waves = startup.wave_templates(dispatch).copy()
    scalars = waves[:, : WaveHeader.scalars.size].view(np.uint32)
    left = [Scalar.TTMP0 + n for n in range(_TTMPS) if n not in _SET_UP[dispatch.arch]]
    scalars[:, left] = _LEFTOVER
    scalars[:, Kept.QUEUE] = queue
    scalars[:, Kept.STATUS] = TRAP_EN * start.has_handler
    scalars[:, Kept.ENABLES] = start.enables
    bits = TRAP_BITS[dispatch.arch]
    scalars[:, Kept.PENDING] = bits.causes.start * start.traps_at_once
    steps = start.enables & bits.enables.step
    scalars[:, ATTENTION] = bool(start.traps_at_once or steps or behaviour.sets_up_ttmps)
    return waves


class Wave:
    def __init__(self, resident: Resident, arch: Arch) -> None:
        self.resident, self.header = resident, resident.header
        self.scalars: ctypes.Array[ctypes.c_uint32] = resident.header.scalars
        self.bits = TRAP_BITS[arch]

    @property
    def has_handler(self) -> bool:
        return bool(self.scalars[Kept.STATUS] & TRAP_EN)

    @property
    def in_handler(self) -> bool:
        return bool(self.scalars[Kept.STATUS] & PRIV)

    @property
    def has_vgprs(self) -> bool:
        return not self.scalars[Kept.STATUS] & NO_VGPRS

    @property
    def is_halted(self) -> bool:
        return bool(self.scalars[self.bits.halt_in] & self.bits.halt)

    def is_enabled(self, enable: int) -> bool:
        return self.has_handler and bool(self.scalars[Kept.ENABLES] & enable)

    def pass_over(self, size: int) -> None:
        self.header.pc += size
        self.header.retired += 1

    def set_halt(self, halted: bool) -> None:
        """It counts only outside the handler."""
        place, bit = self.bits.halt_in, self.bits.halt
        self.scalars[place] = self.scalars[place] & ~bit | bit * halted
        self.scalars[ATTENTION] = True

    def request_trap(self, causes: int) -> None:
        """It is taken once the wave is outside the handler, and neither halted nor at a barrier."""
        if causes and self.has_handler:
            self.scalars[Kept.PENDING] |= causes
            self.scalars[ATTENTION] = True

    def enter_handler(self, machine: Machine, causes: int, trap_id: int = 0) -> None:
        scalars, bits = self.scalars, self.bits
        causes |= scalars[Kept.PENDING]
        high, scalars[Scalar.TTMP0] = divmod(self.header.pc, 2**32)
        marks = trap_id << bits.id_shift | bits.host_mark * bool(causes & bits.causes.host)
        scalars[Scalar.TTMP0 + 1] = high & 0xFFFF | marks
        scalars[Kept.CAUSES] |= causes
        scalars[Kept.STATUS] |= PRIV
        scalars[Kept.PENDING], scalars[ATTENTION] = 0, not self.has_vgprs
        self.header.pc = machine.trap_handler

    def kill(self, machine: Machine) -> None:
        """Its workgroup's barrier no longer waits for it."""
        group = self.resident.group
        group.arrived -= self.resident.is_waiting
        group.live -= 1
        self.header.ended = True
        if 0 < group.live <= group.arrived:
            group.arrived = 0
            for index in range(machine.waves_per_group):
                WaveHeader.from_address(group.waves + index * machine.wave_stride).barrier_done = 1

    def location(self, design: Design, machine: Machine) -> int:
        """Its HW_ID1."""
        slot = (self.header.group - machine.arena) // machine.group_stride
        deal, processor = divmod(slot, design.processors)
        return int(hardware_id(processor, deal * machine.waves_per_group + self.header.index))
