"""The silicon of the virtual card: registers, memory, the command processor and the shaders."""

from wavedbg.virtualcard.chip.behaviour import Behaviour
from wavedbg.virtualcard.chip.chip import Chip
from wavedbg.virtualcard.chip.jobs import JobError, Launch, Listener, VmFault
from wavedbg.virtualcard.chip.processor import Queue
from wavedbg.virtualcard.chip.registers import Bank, RegisterError

__all__ = [
    "Bank",
    "Behaviour",
    "Chip",
    "JobError",
    "Launch",
    "Listener",
    "Queue",
    "RegisterError",
    "VmFault",
]
