"""Fences, the objects that hold them, and waiting for them."""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from wavedbg.virtualcard.shim import Call

_CALLER_CHECK = 0.25  # seconds


@dataclass(eq=False)
class Fence:
    signalled: bool = False
    error: int = 0
    callbacks: list[Callable[[], None]] = field(default_factory=list)

    def signal(self, error: int = 0) -> None:
        self.error, self.signalled = error, True
        while self.callbacks:
            self.callbacks.pop()()


Fences = tuple[Fence, ...]  # stands for the moment when all have signalled


def pending(*groups: Fences) -> Fences:
    return tuple({fence: None for fence in itertools.chain(*groups) if not fence.signalled})


def when_signalled(fences: Fences, callback: Callable[[], None]) -> None:
    if waiting := pending(fences):
        waiting[0].callbacks.append(lambda: when_signalled(waiting, callback))
    else:
        callback()


class SyncObject:
    """A timeline of fences. A binary object is one whose only point is 0."""

    def __init__(self) -> None:
        self._points: list[tuple[int, Fences]] = []

    def clear(self) -> None:
        self._points = []

    def put(self, point: int, fences: Fences) -> None:
        if not point or not self._points:
            self._points = [(point, fences)]
            return
        while len(self._points) > 1 and not pending(self._points[1][1]):
            del self._points[0]
        last, earlier = self._points[-1]
        self._points.append((max(point, last), pending(earlier, fences)))

    def find(self, point: int) -> Fences | None:
        """What that point waits for, or None until it has been submitted."""
        candidates = self._points if point else self._points[-1:]
        return next((fences for reached, fences in candidates if reached >= point), None)

    @property
    def last_submitted(self) -> int:
        return self._points[-1][0] if self._points else 0

    @property
    def last_signalled(self) -> int:
        return max((point for point, fences in self._points if not pending(fences)), default=0)


class Monitor(threading.Condition):
    """The one lock on the driver's state. Whoever makes progress notifies everyone."""

    def __init__(self) -> None:
        super().__init__(threading.Lock())

    @contextlib.contextmanager
    def released(self) -> Iterator[None]:
        """For the time that a program is needed, since it may be stopped."""
        self.release()
        try:
            yield
        finally:
            self.acquire()

    def await_for(self, call: Call, ready: Callable[[], object], deadline: int | None) -> bool:
        """Wait until `ready`, or CLOCK_MONOTONIC has reached `deadline` nanoseconds."""
        while not ready():
            remaining = _CALLER_CHECK if deadline is None else deadline / 1e9 - time.monotonic()
            if remaining <= 0:
                return False
            call.check_caller()
            self.wait(min(remaining, _CALLER_CHECK))
        return True
