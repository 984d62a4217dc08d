"""One console over all the dispatches of a program."""

from collections.abc import Iterator, Sequence

from wavedbg.api import Session
from wavedbg.debugger.dispatches import Record
from wavedbg.debugger.methods import succession
from wavedbg.debugger.stops import Reason
from wavedbg.errors import InputError
from wavedbg.hosts.running import Running
from wavedbg.hosts.supervisor import Turn
from wavedbg.target.interruption import ctrl_c_postponed
from wavedbg.text import format_ranges

_BETWEEN = "the program is between dispatches; 'continue' or 'next-dispatch' goes on"


class Debugging:
    """Each dispatch has a session of its own. Commands given to any reach the latest."""

    def __init__(self, running: Running, first: Turn) -> None:
        self._running, self._supervisor = running, running.supervisor
        self._turn: Turn | None = first
        self._has_told_of_end = False
        self.session = self._start(first)
        succession.begin(self.session)
        self._interpreter = self.session._interpreter
        self._interpreter.context.program = self

    @property
    def records(self) -> Sequence[Record]:
        return self._supervisor.records

    @property
    def current(self) -> Record | None:
        return self._turn.record if self._turn else None

    @property
    def has_ended(self) -> bool:
        return self._has_told_of_end

    @property
    def may_stop_again(self) -> bool:
        return self._supervisor.settings.dispatch is None

    def advance(self) -> Iterator[str]:
        yield from self._end_dispatch()
        while turn := self._supervisor.next_picked():
            with ctrl_c_postponed():
                if self._move_to(turn):
                    return
        yield from self._tell_of_end()

    def detach(self) -> Iterator[str]:
        yield from self._end_dispatch()
        self._running.serve()
        yield from self._tell_of_end()

    def interrupt(self) -> None:
        """Safe from any thread."""
        self._supervisor.interrupt()

    def progress(self) -> tuple[int, int]:
        """Of the dispatch that is being debugged, as `Launch.progress`."""
        return turn.launch.progress() if (turn := self._turn) else (0, 0)

    def close(self) -> None:
        stop = self.session.stop
        self._supervisor.faulted |= stop.reason is Reason.FAULT
        if self._turn and stop.finding:
            self._supervisor.findings.add(self._turn.record, [stop.finding])
        self.session.close()

    def unplaced(self) -> Iterator[str]:
        """What may be a slip of the user's."""
        for each in succession.standing(self.session):
            if not each.was_placed:
                yield f"Breakpoint {each.number} ({each.location}) was in no kernel."

    def _start(self, turn: Turn) -> Session:
        settings = self._supervisor.settings
        return turn.launch.debug(check=settings.check, **settings.selection)

    def _move_to(self, turn: Turn) -> bool:
        """False if the dispatch is refused."""
        try:
            session = self._start(turn)
        except InputError as error:
            self._supervisor.settle_refusal(turn, error)
            return False
        succession.hand_over(self.session, session)
        session._interpreter, self._interpreter.context.debugger = self._interpreter, session
        self._interpreter.context.listed = self._interpreter.context.examined = None
        self.session, self._turn = session, turn
        return True

    def _end_dispatch(self) -> Iterator[str]:
        if (turn := self._turn) is None:
            return
        if not self.session.finished:
            yield from self._run_to_end()
        is_checked = self._supervisor.settings.check and not self._supervisor.ended.is_set()
        findings = self.session.findings if is_checked else None
        with ctrl_c_postponed():
            if findings is not None:
                self._supervisor.findings.add(turn.record, findings)
            watchpoints = succession.retire(self.session, _BETWEEN)
            self._settle(turn)
        if watchpoints:
            yield f"Deleted {format_ranges('watchpoint', watchpoints)}, with {turn.record}."

    def _settle(self, turn: Turn) -> None:
        stop, self._turn = self.session.stop, None
        if stop.reason is Reason.FINISHED:
            self._supervisor.settle(turn)
        elif stop.fault:
            self._supervisor.settle_fault(turn, stop.fault.position.site)
        elif stop.finding and stop.finding.fatal:
            self._supervisor.settle_fault(turn, stop.finding.at.site, "hung")
        else:
            self._supervisor.settle(turn, "abandoned", "wavedbg is ending")

    def _run_to_end(self) -> Iterator[str]:
        """Or to a fault, past every breakpoint. Ctrl-C leaves the user in the dispatch."""
        session, seen = self.session, self.session.stop.fault
        armed = [each for each in (*session.breakpoints, *session.watchpoints) if each.enabled]
        try:
            session.enable_breakpoints(*(each.number for each in armed), enabled=False)
            while not (session.finished or self._supervisor.ended.is_set()):
                if (finding := session.stop.finding) and finding.fatal:
                    return
                stop = session.resume()
                yield stop.printed
                yield stop.finding.report if stop.finding else ""
                if stop.reason is Reason.FAULT:
                    yield "" if str(seen) == str(stop.fault) else stop.report
                    return
                if stop.was_interrupted and not self._supervisor.ended.is_set():
                    yield stop.report
                    raise KeyboardInterrupt
        finally:
            for each in armed:
                each.enabled = True

    def _tell_of_end(self) -> Iterator[str]:
        if not self._has_told_of_end:
            self._has_told_of_end = True
            succession.retire(self.session, "the program has ended")
            yield f"The program {self._running.child.fate}."
