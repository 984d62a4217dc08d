"""The thread that runs the kernel, so that the editor is answered meanwhile."""

import time
from collections.abc import Callable
from concurrent import futures
from typing import Any

from wavedbg.api import Session
from wavedbg.ui.dap.debuggee import Debuggee

_NAGGING = 0.02  # seconds between interrupts, since one that comes before the run is lost

Sequel = Callable[["futures.Future[Any]"], None]


class Worker:
    """It has one task at a time. What follows a task happens on the main thread."""

    def __init__(self, debuggee: Debuggee, post: Callable[[Callable[[], None]], None]) -> None:
        self._debuggee, self._post = debuggee, post
        self._thread = futures.ThreadPoolExecutor(1)
        self._task: tuple[futures.Future[Any], Session, Sequel] | None = None
        self._started = 0.0

    def start(self, task: Callable[[Session], object], sequel: Sequel) -> None:
        session = self._debuggee.session
        self._debuggee.is_running, self._started = True, time.monotonic()
        future = self._thread.submit(task, session)
        self._task = future, session, sequel
        future.add_done_callback(lambda _: self._post(self.collect))

    @property
    def age(self) -> float:
        """Of the task, in seconds."""
        return time.monotonic() - self._started

    def wait(self, age: float) -> None:
        """Until the task ends, or has run for so many seconds."""
        if self._task:
            futures.wait(self._task[:1], max(0, age - self.age))
            self.collect()

    def halt(self) -> None:
        """End the task early. Until `collect`, the session is free for other uses."""
        if self._task:
            future, session, _ = self._task
            while not future.done():
                session.interrupt()
                futures.wait([future], _NAGGING)
            self._debuggee.is_running = False

    def collect(self) -> None:
        if self._task and self._task[0].done():
            (future, _, sequel), self._task = self._task, None
            self._debuggee.is_running = False
            sequel(future)
