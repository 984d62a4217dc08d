"""A model of Linux 6.12's amdgpu driver, which refuses what the real one refuses."""

from wavedbg.virtualcard.kernel.driver import Driver
from wavedbg.virtualcard.kernel.filesystem import NODE, Filesystem
from wavedbg.virtualcard.kernel.scheduler import Job, Overseer

__all__ = ["NODE", "Driver", "Filesystem", "Job", "Overseer"]
