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


class Bank(NamedTuple):
    """Which copy of a register is meant."""

    use_srbm: int = 1
    use_grbm: int = 1
    pg_lock: int = 0
    se: int = _EVERY
    sh: int = _EVERY
    instance: int = _EVERY
    me: int = 0
    pipe: int = 0
    queue: int = 0
    vmid: int = 0
    xcc_id: int = 0


@dataclass(frozen=True)
class RegisterFile:
    """An open amdgpu_regs2. The bank belongs to the open file, so no two processes use one."""

    system: System
    descriptor: int

    def select(self, vmid: int) -> None:
        """From now on read and write this VMID's registers, in every shader engine at once."""
        bank = b"".join(map(_DWORD.pack, Bank(vmid=vmid)))
        self.system.ioctl(self.descriptor, Ioctl.REGS2_SET_STATE_V2, bank)

    def read(self, offset: int) -> int:
        return int(_DWORD.unpack(self.system.read(self.descriptor, _DWORD.size, offset))[0])

    def write(self, offset: int, value: int) -> None:
        self.system.write(self.descriptor, _DWORD.pack(value), offset)


def allow_gfxoff(system: System, descriptor: int, allowed: bool) -> None:
    """The kernel counts these calls, and closing the file undoes none of them."""
    system.write(descriptor, _DWORD.pack(allowed), 0)
