"""A job, where it comes from, and who hears of it."""

import collections
import errno
import threading
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wavedbg.virtualcard.chip import JobError, Listener
from wavedbg.virtualcard.kernel.fences import Fence, Fences
from wavedbg.virtualcard.kernel.memory import Buffer
from wavedbg.virtualcard.kernel.spaces import AddressSpace
from wavedbg.virtualcard.kernel.uapi import Engine
from wavedbg.virtualcard.shim import Call


@dataclass(eq=False)
class Entity:
    """One context's jobs for one ring, which run in the order of their numbers."""

    engine: Engine
    ring: int
    submitted: int = 0
    recent: collections.deque[Fence] = field(default_factory=collections.deque)


@dataclass(eq=False)
class Context:
    resets_at_creation: int
    resets_at_query: int
    guilty: bool = False
    clocks: int = 0  # the stable power state that it asked for
    entities: dict[tuple[int, int], Entity] = field(default_factory=dict)


@dataclass(eq=False)
class Job:
    process: int
    space: AddressSpace
    context: Context
    entity: Entity
    commands: list[tuple[int, int]] = field(default_factory=list)  # address, dwords
    buffers: list[Buffer] = field(default_factory=list)
    dependencies: Fences = ()
    user_fence: NDArray[np.uint8] | None = None  # where the number goes when it is done
    number: int = 0
    fence: Fence = field(default_factory=Fence)
    cancel: threading.Event = field(default_factory=threading.Event)


class Overseer(Listener):
    """Hears of all that a card does. Calls about one job come from one thread, its ring's."""

    def begin(self, job: Job, vmid: int) -> None:
        """The job does not start until this returns."""

    def failed(self, job: Job, error: JobError) -> None:
        """Its context is lost. The program learns that once this has returned."""

    def vulkan(self, call: Call) -> int:
        """Answer the Vulkan layer."""
        return -errno.ENOSYS
