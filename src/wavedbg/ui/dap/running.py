"""Requests that run the kernel, and the events that say where it stopped."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial

from wavedbg.api import Fault, Finding, Session, Stop
from wavedbg.errors import InputError
from wavedbg.text import printable
from wavedbg.ui.dap.breakpoints import Breakpoints
from wavedbg.ui.dap.debuggee import Debuggee, Place, thread_of, wave_of
from wavedbg.ui.dap.editor import Editor, explain
from wavedbg.ui.dap.wire import Fields, Handlers, Json
from wavedbg.ui.dap.worker import Worker
from wavedbg.ui.output import Status

_REASONS = {
    "start": "entry",
    "breakpoint": "breakpoint",
    "debugtrap": "breakpoint",
    "watchpoint": "data breakpoint",
    "interrupt": "pause",
    "fault": "exception",
    "finding": "exception",
}

_Step = Callable[..., Stop]


class Running:
    def __init__(
        self, editor: Editor, debuggee: Debuggee, worker: Worker, breakpoints: Breakpoints
    ) -> None:
        self._editor, self._debuggee = editor, debuggee
        self._worker, self._breakpoints = worker, breakpoints
        self.heeds_findings = self.only_runs = False
        # Going forward to the next stop, which unlike a step can be halted and taken up again.
        self.is_continuing = False
        self._status = Status.FINE
        self.handlers: Handlers = {
            "continue": self._continue,
            "reverseContinue": lambda _: self._move(partial(Session.resume, reverse=True)),
            "next": partial(self._step, Session.next, Session.next_instruction, False),
            "stepBack": partial(self._step, Session.next, Session.next_instruction, True),
            "stepIn": partial(self._step, Session.step, Session.step_instruction, False),
            "stepOut": partial(self._step, Session.finish, Session.finish, False),
            "pause": lambda _: self.pause(),
            "exceptionInfo": self._exception_info,
        }

    def begin(self, *, stop_on_entry: bool) -> None:
        self._status = Status.FINE
        if stop_on_entry:
            self.announce()
        else:
            self._resume()

    def pause(self) -> None:
        self.is_continuing = False
        self._worker.halt()
        self._worker.collect()

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Keep the kernel still for the body. A `continue` then goes on, and all else pauses."""
        self._worker.halt()
        try:
            yield
        finally:
            self._worker.collect()

    def abandon(self) -> None:
        """End the session, and say nothing of where it had come to."""
        self.is_continuing = False
        self._worker.halt()
        self._debuggee.close()
        self._worker.collect()

    def end(self) -> None:
        self.abandon()
        self._editor.tell("exited", exitCode=int(self._status))
        self._editor.tell("terminated")

    def announce(self) -> None:
        """Tell the editor of the session's latest stop, which makes it fetch everything anew."""
        session = self._debuggee.session
        self._debuggee.forget_stop()
        self._breakpoints.drop_ended()
        if problem := _problem(stop := session.stop):
            self._status = Status.FAULT
        if session.finished:
            self.end()
            return
        body: Json = {"reason": _REASONS.get(stop.reason, "step"), "allThreadsStopped": True}
        if session.wave is not None:
            body["threadId"] = thread_of(session.wave)
        if hits := self._breakpoints.identify(stop.breakpoints):
            body |= {"reason": hits[0][0], "hitBreakpointIds": [number for _, number in hits]}
        if problem:
            body |= {"description": f"Paused on {problem.kind}", "text": printable(problem.message)}
        self._editor.tell("stopped", **body)

    def show_lane(self) -> None:
        if self._editor.takes_invalidation:
            self._editor.invalidate("threads", "variables")
        else:
            self.announce()

    def note_edits(self) -> None:
        self._breakpoints.drop_ended()
        self._editor.invalidate("variables")

    def _continue(self, _: Fields) -> Json:
        self._resume()
        return {"allThreadsContinued": True}

    def _resume(self) -> None:
        self._move(Session.resume)
        self.is_continuing = True

    def _step(self, line: _Step, instruction: _Step, reverse: bool, arguments: Fields) -> None:
        step = instruction if arguments.get("granularity", "") == "instruction" else line
        self._debuggee.focus(Place(wave_of(arguments)))
        self._move(partial(step, reverse=reverse))

    def _move(self, motion: Callable[[Session], Stop]) -> None:
        before = self._debuggee.session.stop
        self._debuggee.forget_stop()
        self._worker.start(motion, partial(self._arrive, before))

    def _arrive(self, before: Stop, moved: Future[Stop]) -> None:
        was_continuing, self.is_continuing = self.is_continuing, False
        if not self._debuggee.exists:
            return
        if error := moved.exception():
            self._editor.print(explain(error) + "\n", "important")
            self.announce()
            return
        stop = moved.result()
        self._editor.print(stop.output, "stdout")
        if was_continuing and self._is_of_no_interest(stop):
            self._resume()
        elif was_continuing and stop.reason == "fault" and str(stop.fault) == str(before.fault):
            self.end()
        else:
            if _has_news(stop):
                self._editor.print(stop.report + "\n", "stderr" if _problem(stop) else "console")
            self.announce()

    def _is_of_no_interest(self, stop: Stop) -> bool:
        if stop.reason == "finding":
            return not self.heeds_findings
        return stop.reason == "interrupt" or (stop.reason == "debugtrap" and self.only_runs)

    def _exception_info(self, _: Fields) -> Json:
        stop = self._debuggee.session.stop
        if (problem := _problem(stop)) is None:
            raise InputError("the kernel has not stopped at a fault or a finding")
        return {
            "exceptionId": problem.kind,
            "description": printable(problem.message),
            "breakMode": "unhandled" if stop.reason == "fault" else "always",
            "details": {"typeName": problem.kind, "stackTrace": stop.report},
        }


def _problem(stop: Stop) -> Fault | Finding | None:
    return stop.fault if stop.reason == "fault" else stop.finding


def _has_news(stop: Stop) -> bool:
    """Whether its report says more than the place, which the editor shows anyway."""
    return bool(stop.note or stop.remarks or stop.changes or stop.passed or _problem(stop))
