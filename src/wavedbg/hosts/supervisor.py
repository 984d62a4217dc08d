"""The one object that is handed each dispatch of a program, and decides what becomes of it."""

import contextlib
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path

from wavedbg.api import Fault, Finding, Launch
from wavedbg.api.checking import CheckInterrupted
from wavedbg.api.launch import prepared_of
from wavedbg.debugger.code.image import Site
from wavedbg.debugger.dispatches import Record
from wavedbg.errors import Error, InputError
from wavedbg.hosts.findings import Findings
from wavedbg.hosts.picking import Picker
from wavedbg.hosts.settings import Settings
from wavedbg.program import PreparedLaunch
from wavedbg.target.interruption import ctrl_c_postponed

_NUDGE_SECONDS = 0.05
_WAKE_SECONDS = 0.1


class DeviceLost(Error):
    """A dispatch did not run to its end. The user has been told why; tell the program."""


@dataclass(eq=False)
class Turn:
    """A dispatch that the program waits for."""

    launch: Launch
    record: Record
    is_picked: bool
    outcome: Future[None] = field(default_factory=Future)


class Supervisor:
    """Hosts call it from any thread. Kernels run one at a time, on the thread that serves it."""

    def __init__(self, settings: Settings, report: Callable[[str], None], folder: Path) -> None:
        self.settings = settings
        self.folder = folder  # for hosts' sockets; no other user can enter it
        self.leftovers = [folder]  # folders to remove if we are killed
        self.records: list[Record] = []
        self.faulted = self.refused = self.interrupted = False
        self.picker, self.findings = Picker(settings), Findings(settings)
        self.ended = threading.Event()
        self.report = report
        self._inbox: queue.SimpleQueue[Turn | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._waiting: set[Turn] = set()
        self._turn: Turn | None = None
        self._said: set[str] = set()
        self._capture = settings.capture
        self._has_console = settings.debug
        self._is_interrupted = False

    # For hosts

    def submit(self, launch: Launch, aliases: Iterable[str] = ()) -> None:
        """Wait until a dispatch has left its results in its memory, or raise DeviceLost.

        `--kernel` goes by the kernel's name and by the aliases.
        """
        prepared = prepared_of(launch)
        with self._lock:
            turn = Turn(launch, *self._enrol(prepared, aliases, "waiting"))
            self._waiting.add(turn)
            self._inbox.put(turn)
        turn.outcome.result()

    def lets_pass(self, prepared: PreparedLaunch, aliases: Sequence[str]) -> bool:
        """For a host that can run a dispatch without us. If not let, it must submit it."""
        with self._lock:
            is_picked = self.picker.would_pick([prepared.kernel.name, *aliases])
            if is_picked and (self._has_console or self._capture):
                return False
            self._enrol(prepared, aliases, "submitted")
            return True

    def refuse(self, cause: str) -> None:
        """The program did something that is not supported, so `exec` will fail."""
        self.refused = True
        self.note(f"wavedbg: {cause}")

    def note(self, text: str) -> None:
        """Tell the user, once."""
        with self._lock:
            if text not in self._said:
                self._said.add(text)
                self.report(text)

    def close(self) -> None:
        """The program has ended. Returns once no kernel runs; not for the serving thread."""
        with self._lock:
            self.ended.set()
            self._inbox.put(None)
        while (turn := self._turn) and not wait([turn.outcome], _NUDGE_SECONDS).done:
            turn.launch.interrupt()

    def interrupt(self) -> None:
        """As Ctrl-C would, for a serving thread that is not the main one."""
        if turn := self._turn:
            turn.launch.interrupt()
        else:
            self._is_interrupted = True
            self._inbox.put(None)

    # For the thread that serves it

    def serve(self) -> None:
        """Until the program ends."""
        self._has_console = False
        try:
            while turn := self.next_picked():
                self._carry_out(turn)
        finally:
            self._has_console = self.settings.debug

    def next_picked(self) -> Turn | None:
        """Run dispatches until one is picked, and give it until it is settled. None at the end."""
        self._is_interrupted = False
        while not self.ended.is_set():
            if self._turn is None:
                self._receive()
            if (turn := self._turn) is None:
                if self._is_interrupted and not self.ended.is_set():
                    raise KeyboardInterrupt
                continue
            turn.record.state = "running"
            if turn.is_picked:
                self._capture_once(turn)
                return turn
            self._carry_out(turn)
        self.abandon()
        return None

    def settle(self, turn: Turn, state: str = "finished", loss: str | None = None) -> None:
        """Let the program go on: with the results, or else with a device that is lost."""
        if turn.outcome.done():  # Ctrl-C came just after
            return
        with contextlib.suppress(OSError, AttributeError):  # standard output may be gone
            sys.stdout.flush()  # what the kernel printed comes before what the program does next
        with ctrl_c_postponed():
            turn.record.state, self._turn = state, None
            self._waiting.discard(turn)
            if loss is None:
                turn.outcome.set_result(None)
            else:
                turn.outcome.set_exception(DeviceLost(loss))

    def settle_fault(self, turn: Turn, site: Site, state: str = "faulted") -> None:
        self.faulted = True
        self.settle(turn, state, f"{turn.record} {state} in {site}")

    def settle_refusal(self, turn: Turn, error: InputError) -> None:
        self.refuse(f"{turn.record}: {error}")
        self.settle(turn, "refused", str(error))

    def abandon(self) -> None:
        """Take no more dispatches, and fail those that wait."""
        with self._lock:
            self.ended.set()
        for turn in list(self._waiting):
            self.settle(turn, "abandoned", "wavedbg is ending")

    def unmet_wish(self) -> str | None:
        return self.picker.unmet_wish()

    def _receive(self) -> None:
        """It waits only briefly, since Ctrl-C is heeded only afterwards."""
        with ctrl_c_postponed(), contextlib.suppress(queue.Empty):
            self._turn = self._inbox.get(timeout=_WAKE_SECONDS)

    def _enrol(
        self, prepared: PreparedLaunch, aliases: Iterable[str], state: str
    ) -> tuple[Record, bool]:
        """Its record, and whether it is picked."""
        if self.ended.is_set():
            raise DeviceLost("wavedbg is ending")
        self.records.append(record := Record.of(len(self.records) + 1, prepared))
        record.state = state
        return record, self.picker.count([prepared.kernel.name, *aliases])

    def _capture_once(self, turn: Turn) -> None:
        if (path := self._capture) is not None:
            try:
                turn.launch.capture(path)
                self.report(f"Captured {turn.record} to {path}.")
            except InputError as error:
                self.refuse(str(error))
            self._capture = None

    def _carry_out(self, turn: Turn) -> None:
        try:
            if self.settings.check and turn.is_picked:
                self._check(turn)
            else:
                turn.launch.run()
                self.settle(turn)
        except Fault as fault:
            self.report(f"[In {turn.record}]\n{fault}")
            self.settle_fault(turn, fault.position.site)
        except InputError as error:
            self.settle_refusal(turn, error)
        except KeyboardInterrupt as where:
            if turn.outcome.done():  # the program has gone on, so this is for it
                raise
            if not self.ended.is_set():
                self.interrupted = True
                self.report(f"[In {turn.record}]\n{str(where) or 'Interrupted.'}")
            self.settle(turn, "interrupted", f"{turn.record} was interrupted")

    def _check(self, turn: Turn) -> None:
        try:
            findings = turn.launch.check(**self.settings.selection)
        except CheckInterrupted as interruption:
            self._tell(turn, interruption.findings)
            raise
        self._tell(turn, findings)
        if fatal := next((each for each in findings if each.fatal), None):
            self.settle_fault(turn, fatal.at.site, "faulted" if fatal.fault else "hung")
        else:
            self.settle(turn)

    def _tell(self, turn: Turn, findings: Sequence[Finding]) -> None:
        for text in self.findings.reports(turn.record, self.findings.add(turn.record, findings)):
            self.report(text)
        if (caveat := prepared_of(turn.launch).kernel.caveat) and not all(f.line for f in findings):
            self.note(caveat)
