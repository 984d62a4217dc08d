"""What must be undone on a card, and the order in which that is safe."""

import struct
import time
from contextlib import ExitStack
from dataclasses import dataclass, field

from wavedbg.amdgpu import uapi
from wavedbg.amdgpu.debugfs import RegisterFile, Write, allow_gfxoff
from wavedbg.amdgpu.system import System

_PATIENCE = 30  # seconds
_PAUSE = 1_000_000  # nanoseconds between kills


@dataclass
class Cleanup:
    """Plain numbers, so that it can be sent to another process that has the same descriptors."""

    drm: int
    registers: int
    gfxoff: int
    witness: int  # the handle of a buffer that is busy while any of our jobs is
    vmid: int | None = None
    kill: Write | None = None
    restores: list[Write] = field(default_factory=list)  # made last to first

    def drain(self, system: System, file: RegisterFile) -> bool:
        """Kill our waves, and those that start in their place. False if some outlast us."""
        deadline = time.monotonic() + _PATIENCE
        pause = 0
        while self.kill and self.is_busy(system, pause):
            if time.monotonic() > deadline:
                return False
            file.write(*self.kill)
            pause = _PAUSE
        return True

    def run(self, system: System) -> bool:
        """Every step is tried, whichever fails. False if the waves could not all be killed."""
        with ExitStack() as steps:  # which runs them last to first
            # The VMID goes back into rotation only once it is as it was.
            unreserve = struct.pack("<II", uapi.VM_OP_UNRESERVE_VMID, 0)
            steps.callback(system.ioctl, self.drm, uapi.Ioctl.VM, unreserve)
            steps.callback(allow_gfxoff, system, self.gfxoff, True)
            return self.restore(system)

    def restore(self, system: System) -> bool:
        """The part of `run` that may be done any number of times."""
        if self.vmid is None:
            return True
        file = RegisterFile(system, self.registers)
        file.select(self.vmid)
        with ExitStack() as steps:
            for write in self.restores:
                steps.callback(file.write, *write)
            return self.drain(system, file)

    def is_busy(self, system: System, nanoseconds: int = 0) -> bool:
        until = time.monotonic_ns() + nanoseconds if nanoseconds else 0
        request = struct.pack("<IIQ", self.witness, 0, until)
        return any(system.ioctl(self.drm, uapi.Ioctl.GEM_WAIT_IDLE, request)[:4])
