"""The one object that is handed each dispatch of a program, and decides what becomes of it."""

import fnmatch
import queue
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field

from wavedbg.api import Fault, Launch
from wavedbg.api.launch import prepared_of
from wavedbg.errors import Error, InputError
from wavedbg.hosts.settings import Settings


class DeviceLost(Error):
    """A dispatch did not run to its end. The user has been told why; tell the program."""


@dataclass(eq=False)
class Turn:
    """A dispatch that the program waits for."""

    launch: Launch
    names: tuple[str, ...]
    outcome: Future[None] = field(default_factory=Future)


class Supervisor:
    """Hosts call it from any thread. Kernels run one at a time, on the thread that serves it."""

    def __init__(self, settings: Settings, report: Callable[[str], None]) -> None:
        self.settings = settings
        self.faulted = self.refused = False
        self._report = report
        self._inbox: queue.SimpleQueue[Turn | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._closed = False
        self._said: set[str] = set()

    # For hosts

    def submit(self, launch: Launch, aliases: Iterable[str] = ()) -> None:
        """Wait until a dispatch has left its results in its memory, or raise DeviceLost.

        `--kernel` goes by the kernel's name and by the aliases.
        """
        turn = Turn(launch, (prepared_of(launch).kernel.name, *aliases))
        with self._lock:
            if self._closed:
                raise DeviceLost("wavedbg is ending")
            self._inbox.put(turn)
        turn.outcome.result()

    def wants(self, names: Iterable[str]) -> bool:
        """Whether `--kernel` lets through a kernel with these names."""
        glob = self.settings.kernel
        return glob is None or any(n == glob or fnmatch.fnmatchcase(n, glob) for n in names)

    def refuse(self, cause: str) -> None:
        """The program did something that is not supported, so `exec` will fail."""
        self.refused = True
        self.note(f"wavedbg: {cause}")

    def note(self, text: str) -> None:
        """Tell the user, once."""
        with self._lock:
            if text not in self._said:
                self._said.add(text)
                self._report(text)

    # For whoever serves it

    def close(self) -> None:
        """No more dispatches are taken. Safe from any thread."""
        with self._lock:
            self._closed = True
            self._inbox.put(None)

    def serve(self) -> None:
        while (turn := self._inbox.get()) is not None:
            try:
                turn.launch.run()
            except Fault as fault:
                self.faulted = True
                self._report(str(fault))
                turn.outcome.set_exception(DeviceLost(str(fault)))
            except InputError as error:
                self.refuse(str(error))
                turn.outcome.set_exception(DeviceLost(str(error)))
            else:
                turn.outcome.set_result(None)
