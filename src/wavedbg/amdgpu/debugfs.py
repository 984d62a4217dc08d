"""The driver's debugfs files: registers, and the count that keeps the graphics core powered."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

from wavedbg.amdgpu.system import System
from wavedbg.amdgpu.uapi import Ioctl

_EVERY = 0xFFFF_FFFF
_DWORD = struct.Struct("<I")


class Write(NamedTuple):
    offset: int  # in bytes
    value: int


@dataclass(frozen=True)
class RegisterFile:
    """An open amdgpu_regs2. The bank belongs to the open file, so no two processes use one."""

    system: System
    descriptor: int

    def select(self, vmid: int) -> None:
        """From now on read and write this VMID's registers, in every shader engine at once."""
        use_srbm, use_grbm, pg_lock, me, pipe, queue, xcc = 1, 1, 0, 0, 0, 0, 0
        state = (use_srbm, use_grbm, pg_lock, _EVERY, _EVERY, _EVERY, me, pipe, queue, vmid, xcc)
        self.system.ioctl(self.descriptor, Ioctl.REGS2_SET_STATE_V2, struct.pack("<11I", *state))

    def read(self, offset: int) -> int:
        return int(_DWORD.unpack(self.system.read(self.descriptor, _DWORD.size, offset))[0])

    def write(self, offset: int, value: int) -> None:
        self.system.write(self.descriptor, _DWORD.pack(value), offset)


def allow_gfxoff(system: System, descriptor: int, allowed: bool) -> None:
    """The kernel counts these calls, and closing the file undoes none of them."""
    system.write(descriptor, _DWORD.pack(allowed), 0)
