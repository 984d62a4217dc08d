"""One reserved VMID, and the right to change its registers until they are put back."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from wavedbg.amdgpu import pm4, registers
from wavedbg.amdgpu.cleanup import Cleanup
from wavedbg.amdgpu.debugfs import RegisterFile, Write
from wavedbg.amdgpu.device import Device, segment_bases
from wavedbg.amdgpu.guardian import Errand, Guardian
from wavedbg.amdgpu.registers import Register
from wavedbg.amdgpu.system import CardError
from wavedbg.amdgpu.vmid import find_vmid
from wavedbg.target.interruption import ctrl_c_postponed

WATCH_GRANULE = 128
LARGEST_WATCH = 1 << 30
WATCH_STRIDE = 3  # registers

_WATCH_SLOTS = 4
_BROADCAST = 1
_TRAP_REGISTERS = (
    Register.SQ_SHADER_TMA_LO,
    Register.SQ_SHADER_TMA_HI,
    Register.SQ_SHADER_TBA_LO,
    Register.SQ_SHADER_TBA_HI,  # last, since it turns traps on
)


class Command(IntEnum):
    SETHALT = 1
    KILL = 3
    TRAP = 5


class WatchMode(IntEnum):
    READ = 0
    NONREAD = 1  # stores and atomics
    ATOMIC = 2
    ALL = 3


@dataclass(frozen=True)
class HardwareWatch:
    """Vector accesses to an aligned block, whose size is a power of two."""

    address: int
    size: int
    mode: WatchMode = WatchMode.ALL

    @classmethod
    def covering(cls, address: int, size: int, mode: WatchMode = WatchMode.ALL) -> Self | None:
        """The smallest that covers some bytes, if any does."""
        block = max(1 << (address ^ address + size - 1).bit_length(), WATCH_GRANULE)
        return cls(address & -block, block, mode) if block <= LARGEST_WATCH else None


class Lease:
    """Closing it, or its device, kills the VMID's waves and restores what was changed.

    The guardian does the same if this process dies. No method can name another VMID.
    """

    def __init__(self, device: Device) -> None:
        self.device = device
        self._bases = segment_bases(device)
        self._watching: list[int] = []
        self._closed = False
        with ExitStack() as undo, _reaching_debugfs():
            own, guardians, gfxoff = (
                self._open(undo, name) for name in ("regs2", "regs2", "gfxoff")
            )
            self._lock(guardians)
            self._cleanup = Cleanup(
                device.descriptor, guardians, gfxoff, device.witness.kernel_handle
            )
            self.guardian = Guardian(device.system, self._cleanup)
            undo.callback(self.guardian.dismiss)
            device.reserve_vmid()
            self.vmid = find_vmid(device)
            self._file = RegisterFile(device.system, own)
            self._file.select(self.vmid)
            self._refuse_foreign_handler()
            self._cleanup.vmid, self._cleanup.kill = self.vmid, self._command(Command.KILL)
            self.guardian.update()
            self._undo = undo.pop_all()
        device.on_close(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ctrl-C waits for it, or the buffers would be freed under waves that still run."""
        self._closed = True
        with ctrl_c_postponed(), _reaching_debugfs():
            self._undo.close()

    def install_handler(
        self, tba: int, tma: int, *, trap_on_start: bool = False, trap_on_end: bool = False
    ) -> None:
        """For waves that start later. Both addresses are multiples of 256.

        Call it before each launch: it reads the registers back, and a suspend may have lost them.
        """
        tba_low, tba_high = pm4.shifted(tba)
        values = (*pm4.shifted(tma), tba_low, tba_high | registers.SQ_SHADER_TBA_HI__TRAP_EN(1))
        for register, value in zip(_TRAP_REGISTERS, values, strict=True):
            self.change(register, value)
            if (found := self.read(register)) != value:
                raise CardError(f"{register.name} holds {found:#x} after {value:#x} was written")
        self.change(
            Register.SPI_GDBG_PER_VMID_CNTL,
            registers.SPI_GDBG_PER_VMID_CNTL__TRAP_EN(1)
            | registers.SPI_GDBG_PER_VMID_CNTL__TRAP_ON_START(trap_on_start)
            | registers.SPI_GDBG_PER_VMID_CNTL__TRAP_ON_END(trap_on_end),
        )

    def halt(self) -> None:
        self._write(self._command(Command.SETHALT, data=1))

    def resume(self) -> None:
        self._write(self._command(Command.SETHALT, data=0))

    def trap(self) -> None:
        """Send the resident waves to the handler."""
        self._write(self._command(Command.TRAP))

    def kill(self) -> None:
        """End the resident waves. Workgroups that were waiting then start."""
        self._write(self._command(Command.KILL))

    def drain(self) -> None:
        """Kill waves until no job is left."""
        with _reaching_debugfs():
            if not self._cleanup.drain(self.device.system, self._registers):
                raise CardError("the card's waves could not be killed")

    @property
    def is_running(self) -> bool:
        """Whether a job of ours has been submitted and has not ended."""
        with _reaching_debugfs():
            return not self._closed and self._cleanup.is_busy(self.device.system)

    @property
    def watch_slots(self) -> list[int]:
        """The chip has four for all VMIDs. These are the ones that nobody else is using."""
        valid = registers.TCP_WATCH0_CNTL__VALID
        return [
            slot
            for slot in range(_WATCH_SLOTS)
            if slot in self._watching
            or not valid.of(self.read(Register.TCP_WATCH0_CNTL, slot * WATCH_STRIDE))
        ]

    def set_watches(self, watches: Sequence[HardwareWatch]) -> list[int]:
        """Replace our watches, and return the slot of each. A wave must enable them as well."""
        slots = self.watch_slots[: len(watches)]
        if len(slots) < len(watches):
            raise CardError(f"the card has {len(slots)} watch registers free, not {len(watches)}")
        for slot in self._watching:
            self.change(Register.TCP_WATCH0_CNTL, 0, slot * WATCH_STRIDE)
        self._watching = slots
        for slot, watch in zip(slots, watches, strict=True):
            mask = registers.TCP_WATCH0_CNTL__MASK
            control = (
                mask(-watch.size // WATCH_GRANULE & mask.largest)
                | registers.TCP_WATCH0_CNTL__VMID(self.vmid)
                | registers.TCP_WATCH0_CNTL__MODE(watch.mode)
                | registers.TCP_WATCH0_CNTL__VALID(1)
            )
            index = slot * WATCH_STRIDE
            self.change(Register.TCP_WATCH0_ADDR_H, watch.address >> 32 & 0xFFFF, index)
            self.change(Register.TCP_WATCH0_ADDR_L, watch.address & 0xFFFF_FFFF, index)
            self.change(Register.TCP_WATCH0_CNTL, control, index)
        return slots

    def put_back(self) -> None:
        """Have the guardian restore the registers now, as it will at the end."""
        self.guardian.ask(Errand.RESTORE)

    def doze(self) -> None:
        """Let the idle graphics core power down for a moment."""
        self.guardian.ask(Errand.DOZE)

    def read(self, register: Register, index: int = 0) -> int:
        """`index` counts dwords on from the register."""
        with _reaching_debugfs():
            return self._registers.read(self._offset(register, index))

    def change(self, register: Register, value: int, index: int = 0) -> None:
        """Write a register, once the guardian knows what it held."""
        offset = self._offset(register, index)
        if all(restore.offset != offset for restore in self._cleanup.restores):
            self._cleanup.restores.append(Write(offset, self.read(register, index)))
            self.guardian.update()
        self._write(Write(offset, value))

    @property
    def _registers(self) -> RegisterFile:
        if self._closed:
            raise CardError("the card has been given back")
        return self._file

    def _write(self, write: Write) -> None:
        with _reaching_debugfs():
            self._registers.write(*write)

    def _offset(self, register: Register, index: int = 0) -> int:
        return 4 * (self._bases[register.segment] + register.offsets[self.device.arch] + index)

    def _command(self, command: Command, data: int = 0) -> Write:
        value = (
            registers.SQ_CMD__CMD(command)
            | registers.SQ_CMD__MODE(_BROADCAST)
            | registers.SQ_CMD__DATA(data)
            | registers.SQ_CMD__CHECK_VMID(1)
            | registers.SQ_CMD__VM_ID(self.vmid)
        )
        return Write(self._offset(Register.SQ_CMD), value)

    def _open(self, undo: ExitStack, name: str) -> int:
        return undo.enter_context(self.device.system.opened(f"{self.device.debugfs}/amdgpu_{name}"))

    def _lock(self, descriptor: int) -> None:
        """All who reserve a VMID may be given the same one, so debuggers take turns."""
        try:
            self.device.system.lock(descriptor)
        except BlockingIOError:
            raise CardError(f"another wavedbg session is using {self.device.node}") from None

    def _refuse_foreign_handler(self) -> None:
        if registers.SQ_SHADER_TBA_HI__TRAP_EN.of(self.read(Register.SQ_SHADER_TBA_HI)):
            raise CardError(
                f"VMID {self.vmid} of {self.device.node} already has a trap handler, which"
                " belongs to another debugger or to the kernel"
            )


@contextmanager
def _reaching_debugfs() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise CardError(f"the card's debugfs failed: {reason}; see `wavedbg doctor`") from None
