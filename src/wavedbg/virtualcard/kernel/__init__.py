"""A model of Linux 6.12's amdgpu driver, which refuses what the real one refuses."""

from wavedbg.virtualcard.kernel.driver import Driver
from wavedbg.virtualcard.kernel.filesystem import Filesystem
from wavedbg.virtualcard.kernel.jobs import Job, Overseer
from wavedbg.virtualcard.kernel.tree import NODE

__all__ = ["NODE", "Driver", "Filesystem", "Job", "Overseer"]
