"""A Radeon card in software, on which unmodified libdrm and RADV run."""

from wavedbg.virtualcard.card import Card
from wavedbg.virtualcard.kernel import Job, Overseer
from wavedbg.virtualcard.machine import Machine
from wavedbg.virtualcard.mesa import driver_environment, find_radv

__all__ = ["Card", "Job", "Machine", "Overseer", "driver_environment", "find_radv"]
