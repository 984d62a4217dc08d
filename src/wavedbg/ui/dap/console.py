"""What the user types or points at: watches, hovers, and the debug console."""

from concurrent.futures import Future
from functools import partial

from wavedbg.api import Session, Stop
from wavedbg.errors import InputError
from wavedbg.ui.dap.debuggee import Debuggee, thread_of
from wavedbg.ui.dap.editor import Editor, Later, Request, explain
from wavedbg.ui.dap.running import Running
from wavedbg.ui.dap.trees import Row
from wavedbg.ui.dap.variables import Variables
from wavedbg.ui.dap.wire import Fields, Handlers, Json
from wavedbg.ui.dap.worker import Worker

_ESCAPE = "`"  # makes a command of `n` even where that is a variable
_LONG = 2.0  # seconds; at the stop that follows, an editor takes the cursor from its console


class Console:
    def __init__(
        self,
        editor: Editor,
        debuggee: Debuggee,
        worker: Worker,
        running: Running,
        variables: Variables,
    ) -> None:
        self._editor, self._debuggee, self._worker = editor, debuggee, worker
        self._running, self._variables = running, variables
        self._is_commanding = self._seems_running = False
        self._thread = 0  # that had the focus when the command began
        self.handlers: Handlers = {"evaluate": self._evaluate, "completions": self._completions}

    def offer_pause(self) -> None:
        """An editor lets the user pause a long command only if it takes the kernel for running."""
        if self._is_commanding and self._worker.age > _LONG and not self._seems_running:
            self._seems_running = True
            self._editor.tell("continued", threadId=self._thread, allThreadsContinued=True)

    def _evaluate(self, arguments: Fields) -> Json:
        text, place = arguments.need("expression", str).strip(), self._debuggee.place_of(arguments)
        if arguments.get("context", "") == "repl":
            session = self._debuggee.focus(place)
            try:
                session.type_of(text)
            except InputError as error:
                self._start(session, text, error)
                raise Later from None
            self._editor.invalidate("variables")  # it may assign
        else:
            with self._debuggee.looking_at(place) as session:
                session.outline(text)  # which refuses to assign
        shown = self._variables.value_of(Row(text, text), place, arguments)
        return {"result": shown.pop("value"), **shown}

    def _start(self, session: Session, text: str, as_expression: InputError) -> None:
        command = text.removeprefix(_ESCAPE)
        is_plain = command != text or text.partition(" ")[0] in session.complete("")[1]
        doubt = "" if is_plain else f"\nAs an expression: {as_expression}"
        before = session.stop, session.wave, session.lane
        self._is_commanding, self._seems_running = True, False
        self._thread = thread_of(session.wave or 0)
        sequel = partial(self._finish, self._editor.request, doubt, before)
        self._worker.start(partial(Session.execute, command=command), sequel)

    def _finish(
        self, request: Request, doubt: str, before: tuple[Stop, int | None, int], done: Future[str]
    ) -> None:
        self._is_commanding = False
        if error := done.exception():
            self._editor.refuse(request, explain(error) + doubt)
        else:
            self._editor.answer(request, {"result": done.result(), "variablesReference": 0})
        if not self._debuggee.exists:
            return
        session, (stop, wave, lane) = self._debuggee.session, before
        if session.quit_requested:
            self._running.end()
        elif self._seems_running or session.stop is not stop or session.wave != wave:
            self._running.announce()
        elif session.lane != lane:
            self._running.show_lane()
        else:
            self._running.note_edits()

    def _completions(self, arguments: Fields) -> Json:
        column = max(0, arguments.need("column", int) - self._editor.first_column)
        typed = arguments.need("text", str)[:column]
        with self._debuggee.looking_at(self._debuggee.place_of(arguments)) as session:
            word, choices = session.complete(typed.removeprefix(_ESCAPE))
            if not typed.startswith(_ESCAPE) and (typed == word or not choices):
                choices += session.complete(f"print {typed}")[1]
        span = {"start": len(typed) - len(word) + self._editor.first_column, "length": len(word)}
        return {"targets": [{"label": choice, **span} for choice in dict.fromkeys(choices)]}
