"""Run a few instructions on one bare wave, in either tier, from any starting state."""

import copy
import dataclasses
from typing import NamedTuple
from unittest import mock

import numpy as np

from tests.support.engine import NEVER
from tests.support.llvm import assemble
from wavedbg import target
from wavedbg.isa import Arch, Scalar
from wavedbg.program.dispatch import Mapping
from wavedbg.softgpu.bare import bare_dispatch
from wavedbg.softgpu.driver import windows
from wavedbg.softgpu.execution import SoftExecution

TARGETS = [(arch, wave_size) for arch in Arch for wave_size in (32, 64)]
TIERS = ("handlers", "regions")
CAREFUL = "careful regions"  # as they are compiled for code that keeps meeting NaNs
MEMORY = 0x10_0000_0000  # where a rig's global memory lies
SCRATCH_SIZE = 256

_END = (0xBFB00000).to_bytes(4, "little")


class Outcome(NamedTuple):
    registers: target.Registers
    fault: target.Event | None  # None if the wave reached the end of the code
    used_handlers: bool  # a region leaves NaNs and faults to them


class Rig:
    """Memory, LDS and scratch persist from one `run` to the next."""

    def __init__(self, code, arch, wave_size=32, tier="handlers", memory_size=4096):
        code = assemble(code, arch, wave_size) if isinstance(code, str) else code
        self.memory = np.zeros(memory_size, np.uint8)
        text = Mapping(0, np.frombuffer(code + _END, np.uint8), writable=False, executable=True)
        # Naming a subset for each tier keeps one from finding the other's regions in the cache.
        self.execution = SoftExecution(
            dataclasses.replace(bare_dispatch(arch, wave_size), scratch_size=SCRATCH_SIZE),
            [text, Mapping(MEMORY, self.memory)],
            subset=tier,
            hot=NEVER,
        )
        self.execution.set_breakpoints({len(code): None})
        self._start = self.execution.registers(0)
        self._start.vgprs[:] = 0
        self._tier = tier
        self._modes = set()

    def registers(self, scalars=(), vgprs=(), **others):
        """A starting state: zeros and a full EXEC, but for what is given.

        Scalars are keyed by operand code. `others` are `exec`, `vcc`, `m0`, `scc` and `mode`.
        """
        registers = copy.deepcopy(self._start)
        for name, code in (("exec", Scalar.EXEC_LO), ("vcc", Scalar.VCC_LO)):
            if name in others:
                registers.scalars[code : code + 2] = divmod(others.pop(name), 2**32)[::-1]
        for code, value in {Scalar.M0: others.pop("m0", 0), **dict(scalars)}.items():
            registers.scalars[code] = value % 2**32
        for number, lanes in dict(vgprs).items():
            registers.vgprs[number] = lanes
        return dataclasses.replace(registers, **others)

    def run(self, registers):
        execution = self.execution
        execution.set_registers(0, registers)
        if self._tier != "handlers" and self._modes != {registers.mode}:
            self._modes = {registers.mode}
            patience = -1 if self._tier == CAREFUL else windows.MANY_REDONE
            with mock.patch.object(windows, "MANY_REDONE", patience):
                execution.code.promote(registers.pc, registers.mode).result()
        worker, header = execution.drivers[0].worker, execution.residents.find(0).header
        header.reported = header.retired + execution.residents.machine.epoch  # pass a breakpoint
        countdown = worker.until_sample = 2**31
        event = execution.resume()
        fault = None if isinstance(event, target.BreakpointHit) else event
        wave = execution.drivers[0].wave
        return Outcome(wave.registers(), fault, worker.until_sample != countdown)

    def close(self):
        self.execution.close()


def refusal(code, arch, wave_size=32, tier="handlers", **state):
    """Why an instruction does not run from a starting state, which it must leave as it was."""
    rig = Rig(code, arch, wave_size, tier)
    before = rig.registers(**state)
    after, fault, _ = rig.run(before)
    rig.close()
    assert isinstance(fault, target.IllegalInstruction), fault
    assert (after.vgprs == before.vgprs).all() and (after.scalars == before.scalars).all()
    return fault.reason
