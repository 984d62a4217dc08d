"""A wave that waits in the handler, and the host's copy of its registers."""

import numpy as np

from wavedbg.amdgpu.traps.layout import ROW_LANES, Command, Context, Post
from wavedbg.amdgpu.traps.mailbox import Slot
from wavedbg.isa import Scalar
from wavedbg.target import Registers

_TRAP_ENABLES = 0x3F_F800  # bits of gfx11's MODE that are the handler's to set


class Parked:
    def __init__(self, wave: int, slot: Slot, wave_size: int) -> None:
        """The whole context is read in one copy."""
        self.id, self.slot = wave, slot
        self._saved = saved = slot.context.copy()
        self.causes = int(saved[Context.CAUSES])
        self.registers = Registers(
            pc=int(saved[Context.PC + 1]) << 32 | int(saved[Context.PC]),
            scalars=saved[: Context.PC],
            vgprs=saved[Context.VGPRS :].reshape(-1, ROW_LANES)[:, :wave_size],
            scc=int(saved[Context.SCC]) & 1,
            mode=int(saved[Context.MODE]),
        )
        self.reported = False  # whether a breakpoint here has been dealt with
        self.fault_is_late = False  # the card says that an earlier access went wrong
        self.is_at_suspect = False  # or rather this one, which a scout has tried
        self.is_refused = False  # the card says that this is no instruction
        self._edited = False

    @property
    def pc(self) -> int:
        return self.registers.pc

    @property
    def is_waiting(self) -> bool:
        """Whether it has begun to wait at a barrier, which may be complete."""
        return bool(self.slot.post[Post.AWAITED] > self.slot.post[Post.PASSED])

    def copy_registers(self) -> Registers:
        own = self.registers
        return Registers(own.pc, own.scalars.copy(), own.vgprs.copy(), own.scc, own.mode)

    def set_registers(self, registers: Registers) -> None:
        own = self.registers
        own.scalars[:], own.vgprs[:] = registers.scalars, registers.vgprs
        own.scalars[Scalar.NULL] = 0
        own.pc, own.scc = registers.pc, int(bool(registers.scc))
        own.mode = registers.mode & ~_TRAP_ENABLES
        self._edited = True

    def release(self, pc: int, *, step: bool, stale: bool) -> None:
        saved, own = self._saved, self.registers
        saved[Context.PC + 1], saved[Context.PC] = divmod(pc, 2**32)
        saved[Context.SCC] = saved[Context.SCC] & ~np.uint32(1) | own.scc
        saved[Context.MODE], saved[Context.STEP], saved[Context.STALE] = own.mode, step, stale
        changed = slice(None) if self._edited else slice(Context.PC, Context.COMMAND)
        self.slot.context[changed] = saved[changed]
        self.slot.answer(Command.RESUME)
