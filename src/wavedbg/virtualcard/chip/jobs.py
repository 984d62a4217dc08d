"""What a submission to a queue is, and what its submitter gets to know of it."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from wavedbg.errors import Error
from wavedbg.program.dispatch import Dispatch, Mapping

POLL_SECONDS = 0.02  # how soon whatever waits notices that its job is cancelled


class JobError(Error):
    """The job cannot go on. A real card would hang, or compute something else."""


@dataclass(frozen=True)
class Launch:
    """Partial workgroups at the edges of a grid are launches of their own."""

    dispatch: Dispatch
    mappings: Sequence[Mapping]
    vmid: int


@dataclass(frozen=True)
class VmFault:
    vmid: int
    address: int  # of the page
    status: int  # GCVM_L2_PROTECTION_FAULT_STATUS


class Listener:
    """It is called on the job's thread. Whatever it raises ends the job."""

    def dispatch(self, launch: Launch) -> bool:
        """Whether it has seen to the launch itself, so that the chip must not run it."""
        return False

    def write(self, address: int, data: bytes) -> None:
        """A WRITE_DATA packet has stored this. A program can mark its stream with those."""

    def fault(self, fault: VmFault) -> None:
        """The MMU has refused an access. This one may come on any thread."""


@dataclass(frozen=True)
class Job:
    vmid: int
    queue_id: int  # its engine, pipe and queue, as HW_ID2 has them
    listener: Listener
    cancel: threading.Event

    def heed_cancel(self) -> None:
        if self.cancel.is_set():
            raise JobError("the queue was reset")
