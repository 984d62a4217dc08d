"""One conversation with an editor, from `initialize` to `disconnect`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from wavedbg.errors import InputError
from wavedbg.ui.dap.breakpoints import Breakpoints
from wavedbg.ui.dap.console import Console
from wavedbg.ui.dap.debuggee import Debuggee, Plan
from wavedbg.ui.dap.editor import Editor, Later, Request, explain
from wavedbg.ui.dap.memory import Memory
from wavedbg.ui.dap.running import Running
from wavedbg.ui.dap.stacks import Stacks
from wavedbg.ui.dap.variables import Variables
from wavedbg.ui.dap.wire import Fields, Handlers, Json
from wavedbg.ui.dap.worker import Worker

_FINDINGS = "findings"
_SUPPORTED = """
    ClipboardContext CompletionsRequest ConditionalBreakpoints ConfigurationDoneRequest
    DataBreakpoints DelayedStackTraceLoading DisassembleRequest EvaluateForHovers
    ExceptionInfoRequest FunctionBreakpoints HitConditionalBreakpoints InstructionBreakpoints
    LogPoints ReadMemoryRequest RestartRequest SetExpression SetVariable StepBack
    SteppingGranularity TerminateRequest ValueFormattingOptions WriteMemoryRequest
"""
_CAPABILITIES = {
    **{f"supports{feature}": True for feature in _SUPPORTED.split()},
    "completionTriggerCharacters": [" ", "$"],
    "exceptionBreakpointFilters": [
        {
            "filter": _FINDINGS,
            "label": "Findings",
            "description": "Stop at races, uninitialised reads and all else that the checks find.",
            "default": False,
        }
    ],
}

_URGENT = ("pause", "terminate", "disconnect")
_PATIENCE = 1.0  # seconds for which a step or a command may keep other requests waiting


class Adapter:
    """The kernel starts once it has been launched and the editor has set its breakpoints."""

    def __init__(self, editor: Editor, post: Callable[[Callable[[], None]], None]) -> None:
        """`post` has something done on this thread, from any other."""
        self.is_over = False
        self._editor, self._debuggee = editor, (debuggee := Debuggee())
        self._worker = worker = Worker(debuggee, post)
        self._breakpoints = breakpoints = Breakpoints(editor, debuggee)
        self._running = running = Running(editor, debuggee, worker, breakpoints)
        variables = Variables(editor, debuggee, running.show_lane)
        self._console = Console(editor, debuggee, worker, running, variables)
        self._home = Path.cwd()
        self._plan: Plan | None = None
        self._is_configured = self._wants_findings = self._shows_progress = False
        stacks, memory = Stacks(editor, debuggee), Memory(editor, debuggee)
        parts = running, variables, self._console, stacks, memory
        self._handlers: Handlers = {
            "initialize": self._initialize,
            "launch": self._launch,
            "attach": self._attach,
            "setExceptionBreakpoints": self._set_exception_breakpoints,
            "configurationDone": self._configuration_done,
            "restart": self._restart,
            "terminate": self._terminate,
            "disconnect": self._disconnect,
            **{name: partial(self._held, each) for name, each in breakpoints.handlers.items()},
            **{name: each for part in parts for name, each in part.handlers.items()},
        }

    @property
    def is_busy(self) -> bool:
        return self._debuggee.is_running or self._shows_progress

    def handle(self, message: Fields) -> None:
        """Raises InputError only for a message that cannot even be refused."""
        if message.need("type", str) != "request":
            return
        request = Request(message.need("seq", int), message.need("command", str))
        if request.command not in _URGENT and not self._running.is_continuing:
            self._worker.wait(_PATIENCE)
        with self._editor.answering(request):
            try:
                if request.command not in self._handlers:
                    raise InputError(f"the request '{request.command}' is not supported")
                body = self._handlers[request.command](message.object("arguments"))
            except Later:
                pass
            except Exception as error:  # whatever went wrong, the editor is waiting to hear
                self._editor.refuse(request, explain(error))
            else:
                self._editor.answer(request, body)

    def tick(self) -> None:
        """Now and then while busy, show what the kernel has printed, and how far it has come."""
        # The checks run ahead of the kernel, and begin again if they are interrupted.
        if self._running.is_continuing and not self._debuggee.is_checked:
            with self._running.held():
                pass
        self._console.offer_pause()
        if self._editor.takes_progress and self._plan:
            self._show_progress(*self._plan.job.launch.progress())

    def close(self) -> None:
        self._worker.halt()
        self._debuggee.close()

    def _show_progress(self, finished: int, total: int) -> None:
        tell = partial(self._editor.tell, progressId="run")
        state = {"message": f"{finished:,} of {total:,}", "percentage": 100 * finished // total}
        if self._debuggee.is_running and self._shows_progress:
            tell("progressUpdate", **state)
        elif self._debuggee.is_running:
            tell("progressStart", title="Workgroups", **state)
        elif self._shows_progress:
            tell("progressEnd")
        self._shows_progress = self._debuggee.is_running

    def _held(self, handler: Callable[[Fields], Json | None], arguments: Fields) -> Json | None:
        with self._running.held():
            return handler(arguments)

    def _initialize(self, arguments: Fields) -> Json:
        self._editor.introduce(arguments)
        self._editor.tell("initialized")
        return _CAPABILITIES

    def _launch(self, arguments: Fields) -> None:
        if self._plan:
            raise InputError("a kernel has been launched already")
        self._load(Plan(arguments, self._home))

    def _attach(self, _: Fields) -> None:
        raise InputError("there is nothing to attach to; use a 'launch' request")

    def _set_exception_breakpoints(self, arguments: Fields) -> Json:
        filters = arguments.strings("filters")
        self._wants_findings = _FINDINGS in filters
        self._running.heeds_findings = self._checks
        if self._is_configured and self._plan and self._checks and not self._debuggee.is_checked:
            self._editor.print("The checks begin when the kernel is restarted.\n", "important")
        return {"breakpoints": [{"verified": name == _FINDINGS} for name in filters]}

    def _configuration_done(self, _: Fields) -> None:
        if not self._is_configured:
            self._is_configured = True
            if self._plan and self._debuggee.exists:
                if self._checks != self._debuggee.is_checked:
                    self._open(self._plan)
                self._running.begin(stop_on_entry=self._plan.stops_on_entry)

    def _restart(self, arguments: Fields) -> None:
        """From the files as they are now. If those will not do, the old session stays."""
        if self._plan is None:
            raise InputError("no kernel has been launched")
        with self._running.held():
            given = arguments.object("arguments")
            plan = Plan(given if "program" in given else self._plan.arguments, self._home)
            self._running.abandon()
        self._load(plan)

    def _terminate(self, _: Fields) -> None:
        self._running.end()

    def _disconnect(self, _: Fields) -> None:
        self._running.abandon()
        self.is_over = True

    @property
    def _checks(self) -> bool:
        return self._plan is not None and self._plan.is_checked(self._wants_findings)

    def _load(self, plan: Plan) -> None:
        self._open(plan)
        self._editor.print(plan.job.banner() + "\n")
        if self._is_configured:
            self._running.begin(stop_on_entry=plan.stops_on_entry)

    def _open(self, plan: Plan) -> None:
        checks = plan.is_checked(self._wants_findings)
        self._debuggee.open(plan, check=checks)
        self._plan = plan
        self._running.heeds_findings, self._running.only_runs = checks, plan.only_runs
        self._breakpoints.start_session(planting=not plan.only_runs)
