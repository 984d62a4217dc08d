"""The thread that owns the session. It takes requests in order, and answers with events."""

import queue
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, Protocol

from wavedbg.api import Session
from wavedbg.errors import Error
from wavedbg.ui.tui.model.snapshot import Camera, Snapshot, Waves

_HEAT = re.compile(r"\s*heat(?:\s*/(\w*))?(?:\s+(.*?))?\s*")
_PATIENCE = 0.05  # seconds between attempts to stop a kernel


@dataclass(frozen=True)
class Said:
    text: str
    kind: Literal["command", "output", "error"] = "output"


@dataclass(frozen=True)
class Completion:
    line: str
    word: str
    choices: list[str]


class Quit:
    """The user has asked to leave."""


@dataclass(frozen=True)
class Away:
    """The program is in no dispatch, so there is nothing to take a snapshot of."""

    has_ended: bool


class Program(Protocol):
    """Under `exec`, where each dispatch has a session of its own."""

    session: Session

    @property
    def current(self) -> object | None: ...

    @property
    def has_ended(self) -> bool: ...

    def interrupt(self) -> None: ...


# An exception is a fault of ours, which must not leave the screen waiting for ever.
Event = Said | Snapshot | Waves | Completion | Quit | Away | Exception


class Worker:
    """`wake` is called on the worker's thread whenever a request is done. No method waits."""

    def __init__(
        self, session: Session, wake: Callable[[], object], program: Program | None = None
    ) -> None:
        self.met_trouble = False
        self._session, self._wake, self._program = session, wake, program
        self._camera = Camera(session)
        self._window = range(0)
        self._requests = queue.SimpleQueue[tuple[int, Callable[[], None]] | None]()
        self._events: deque[Event] = deque()
        # Requests are numbered from 1, or 0 if they are never dropped. Each count has one writer.
        self._asked = self._cancelled = self._current = self._done = 0
        self._thread = threading.Thread(target=self._serve, name="session")

    def start(self) -> None:
        self._thread.start()
        self._requests.put((0, self._look))

    def close(self) -> None:
        """Stops the kernel, and does wait for that."""
        self._requests.put(None)
        while self._thread.is_alive():
            self.interrupt()
            self._thread.join(_PATIENCE)

    @property
    def busy(self) -> bool:
        return self._done < self._asked

    def events(self) -> Iterator[Event]:
        return (self._events.popleft() for _ in range(len(self._events)))

    def interrupt(self) -> None:
        """Also drops the requests that are waiting."""
        self._cancelled = self._asked
        self.insist()

    def insist(self) -> None:
        """To be called now and then, since a kernel that is only about to run ignores the first."""
        if self._done < self._current <= self._cancelled:
            (self._program or self._session).interrupt()

    def say(self, text: str) -> None:
        self._events.append(Said(text))

    def execute(self, line: str) -> None:
        self._change(lambda: self._execute(line))

    def complete(self, line: str) -> None:
        def job() -> None:
            word, choices = self._session.complete(re.sub(r"^\s*heat(?=[\s/])", "print", line))
            if line.strip() == word and "heat".startswith(word):
                choices = sorted([*choices, "heat"])
            self._events.append(Completion(line, word, choices))

        self._submit(job)

    def look_at(self, window: range) -> None:
        """These are the waves on screen."""

        def job() -> None:
            # They may have been scrolled past already.
            if window is self._window and not self._is_away:
                self._events.append(self._camera.waves(window))

        self._window = window
        self._requests.put((0, job))

    def move_lane(self, choose: Callable[[int], int]) -> None:
        self._change(lambda: self._session.focus(lane=choose(self._session.lane)))

    def toggle_registers(self) -> None:
        def job() -> None:
            self._camera.variables.wants_registers ^= True

        self._change(job)

    def toggle_breakpoint(self, location: str) -> None:
        def job() -> None:
            wanted = set(self._session.locate(location).addresses)
            there = [each for each in self._session.breakpoints if wanted & set(each.addresses)]
            numbers = " ".join(str(each.number) for each in there)
            self._execute(f"delete {numbers}" if there else f"break {location}")

        self._change(job)

    def _execute(self, line: str) -> None:
        session = self._session
        self._events.append(Said(f"{'>' if session.awaits_end else '(wavedbg)'} {line}", "command"))
        if not session.awaits_end and (heat := _HEAT.fullmatch(line)):
            self._camera.lanes.choose(heat[2] or "", heat[1] or "")
            return
        for text in session.stream(line):
            self._events.append(Said(text))
            self.met_trouble |= session.stop.reason in ("fault", "finding")
            if self._current <= self._cancelled:
                break
        if session.quit_requested:
            self._events.append(Quit())

    def _change(self, job: Callable[[], None]) -> None:
        def then_look() -> None:
            self._attempt(job)
            self._look()

        self._submit(then_look)

    def _look(self) -> None:
        if (program := self._program) and program.session is not self._session:
            self._session, self._camera = program.session, self._camera.moved_to(program.session)
        if program and self._is_away:
            self._events.append(Away(program.has_ended))
        else:
            self._events.append(self._camera.snapshot(self._window))

    @property
    def _is_away(self) -> bool:
        return self._program is not None and self._program.current is None

    def _submit(self, job: Callable[[], None]) -> None:
        self._asked += 1
        self._requests.put((self._asked, job))

    def _serve(self) -> None:
        while not self._session.quit_requested and (request := self._requests.get()):
            number, job = request
            self._current = number or self._current
            try:
                if not 0 < number <= self._cancelled:
                    self._attempt(job)
            except Exception as bug:
                self._events.append(bug)
            self._done = self._current
            self._wake()

    def _attempt(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Error as refusal:
            self._events.append(Said(str(refusal), "error"))
        except MemoryError:
            self._events.append(Said("there is not enough memory", "error"))
        except KeyboardInterrupt:  # as `origin` reports an interrupt
            self._events.append(Said("interrupted", "error"))
