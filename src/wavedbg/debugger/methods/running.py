"""The typed methods that run a launch."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from wavedbg.debugger.code.lines import Lines
from wavedbg.debugger.code.locations import Located
from wavedbg.debugger.findings import Finding
from wavedbg.debugger.methods.focusing import Focusing
from wavedbg.debugger.running.marks import Marks
from wavedbg.debugger.running.runner import Runner
from wavedbg.debugger.running.stepping import Stepper
from wavedbg.debugger.stopping.registry import Registry
from wavedbg.debugger.stops import Reason, Stop
from wavedbg.debugger.workitems import lanes_in
from wavedbg.errors import InputError
from wavedbg.program import PreparedLaunch
from wavedbg.target import Execution, History, Wave
from wavedbg.target.probes import Binary, Constant, Type, WaveId


class Running(Focusing, ABC):
    """Every method that runs the kernel returns the stop, and may be cut short by any other.

    With `reverse`, it goes back in time.
    """

    def __init__(self, launch: PreparedLaunch, execution: Execution) -> None:
        super().__init__(launch, execution)
        self._lines = Lines(self.image)
        self._triggers = Registry()
        self._runner = Runner(self.image, execution, self._focus, self._triggers)
        self._stop: Stop | None = None
        self._marks: Marks | None = None

    @abstractmethod
    def locate(self, location: str) -> Located: ...

    @property
    def stop(self) -> Stop:
        """The latest stop."""
        if self._stop is None:
            self._stop = Stop(Reason.START, self.position)
        return self._stop

    @property
    def finished(self) -> bool:
        return self._stop is not None and self._stop.reason is Reason.FINISHED

    @property
    def can_reverse(self) -> bool:
        return self._execution.history is not None

    def resume(self, *, reverse: bool = False) -> Stop:
        """Run until a breakpoint, a watchpoint, a finding, a fault, Ctrl-C or the end."""
        if (marks := self._marks) is None:
            return self._perform(self._runner.resume, reverse)
        shown = self._stop.finding if self._stop else None
        return self._perform(lambda: self._runner.resume_among(marks, shown), reverse)

    @property
    def moment(self) -> int:
        """The place in time: 0 at the start, and one more for each instruction of any wave."""
        return self._history.now

    def go_to(self, moment: int) -> Stop:
        """Go back or forward to a moment, passing every breakpoint."""
        if moment < 0:
            raise InputError(f"moments count from 0, so there is no moment {moment}")
        backward = moment <= self.moment or self.finished
        return self._perform(lambda: self._runner.go_to(moment), backward)

    @property
    def findings(self) -> list[Finding]:
        """Of the whole run, past and future, in a session that was started with checks."""
        self._require_open()
        if self._marks is None:
            raise InputError("the session has no checks; start it with --check")
        return list(self._marks.all())

    def step(self, count: int = 1, *, reverse: bool = False) -> Stop:
        """Run the focused wave to another line, going into the user's functions."""
        return self._step(lambda stepper: stepper.line(into=True), count, reverse)

    def next(self, count: int = 1, *, reverse: bool = False) -> Stop:
        """As `step`, but over calls."""
        return self._step(lambda stepper: stepper.line(into=False), count, reverse)

    def step_instruction(self, count: int = 1, *, reverse: bool = False) -> Stop:
        """Run instructions of the focused wave. Others run only while it waits for them."""
        return self._step(Stepper.instruction, count, reverse, by_instruction=True)

    def next_instruction(self, count: int = 1, *, reverse: bool = False) -> Stop:
        """As `step_instruction`, but a call counts as one."""
        return self._step(Stepper.instruction_or_call, count, reverse, by_instruction=True)

    def finish(self, *, reverse: bool = False) -> Stop:
        """Run until the selected frame has returned, or back to where it was called."""
        inner, *outer = self.backtrace()[self.frame.level :]
        if not outer:
            raise InputError("this is the outermost frame, so there is no caller to return to")
        return self._step(lambda stepper: stepper.out_of(inner, outer[0]), 1, reverse)

    def until(self, location: int | str | None = None) -> Stop:
        """As `advance`, but not into recursive calls. Alone, as `next`, but not round a loop."""
        if location is None:
            return self._step(Stepper.past_loop, 1, reverse=False)
        return self._run_to(location, any_depth=False)

    def advance(self, location: int | str) -> Stop:
        """Run the focused wave to a location, or until the selected frame returns."""
        return self._run_to(location, any_depth=True)

    def restart(self) -> Stop:
        """Go back to before the first instruction, and forget all edits and hit counts."""
        self._require_open()
        self._runner.restart()
        if self._marks:
            self._marks.forget()
        self._triggers.remove(w.number for w in self._triggers.watchpoints if w.is_local)
        for trigger in self._triggers:
            trigger.hits = 0
        self._focus.move(0, 0)
        self._stop = None
        return self.stop

    def interrupt(self) -> None:
        """Stop a running kernel. Safe from any thread."""
        self._require_open()
        self._runner.interrupt()

    @contextlib.contextmanager
    def keeping_focus(self) -> Iterator[None]:
        """Come back to this wave, lane and frame, unless the kernel has run meanwhile."""
        stop, come_back = self.stop, self._focus.bookmark()
        try:
            yield
        finally:
            if self.stop is stop:
                come_back()

    def visit(self, wave: int, lane: int | None = None, *, reverse: bool = False) -> Stop:
        """Run until a wave starts, or go back to when it did, passing every breakpoint."""
        if self.has_started(wave) != reverse:
            raise InputError(f"wave {wave} has {'not' if reverse else 'already'} started")
        if lane is not None:
            self._focus.choose_lane(lane)
        entry, group = self.image.launch.dispatch.entry, self._work_items.waves_of_group(wave)
        test = ("==", wave) if reverse else (">=", group.start)

        def has_arrived(found: Wave) -> bool:
            return (found.id, found.pc) == (wave, entry) if reverse else self.has_started(wave)

        def motion() -> Stop:
            if not (reverse and any(map(has_arrived, self.waves()))):
                condition = Binary(test[0], WaveId(), Constant(Type.U64, test[1]))
                self._runner.reach({entry: condition}, has_arrived)
            self._focus.move(wave, lane)
            note = f"{'Went back to where' if reverse else 'Ran until'} wave {wave} started."
            return Stop(Reason.STEP, self.position, note=note)

        return self._perform(motion, reverse)

    @property
    def _history(self) -> History:
        if self._execution.history is None:
            raise InputError("this device keeps no history")
        return self._execution.history

    def _heed(self, survey: Callable[[], Sequence[Finding]]) -> None:
        self._marks = Marks(self._history, survey)

    def _run_to(self, location: int | str, *, any_depth: bool) -> Stop:
        located, frame = self.locate(str(location)), self.frame
        return self._step(lambda each: each.to(located, frame, any_depth=any_depth), 1, False)

    def _step(
        self,
        move: Callable[[Stepper], None],
        count: int,
        reverse: bool,
        by_instruction: bool = False,
    ) -> Stop:
        if count < 1:
            raise InputError("the number of steps must be positive")

        def motion() -> Stop:
            steps = count
            if self.finished:
                self._runner.undo_last()
                self._stop = Stop(Reason.STEP, self.position)
                steps -= by_instruction
            wave, lane = self._focused().id, self.lane
            parts = self.image, self._execution, self._lines, self._focus, self._runner
            stepper = Stepper(*parts, backward=reverse)
            for _ in range(steps):
                move(stepper)
            return Stop(Reason.STEP, self.position, remarks=self._lane_remarks(wave, lane))

        self._stop = replace(self._perform(motion, reverse), by_instruction=by_instruction)
        return self._stop

    def _lane_remarks(self, wave: int, before: int) -> tuple[str, ...]:
        if self.lane == before:
            return ()
        if before in lanes_in(self._execution.wave(wave).exec):
            return (f"Lane {self.lane} is active again, and has the focus.",)
        return (f"Lane {before} is inactive here, so lane {self.lane} has the focus.",)

    def _perform(self, motion: Callable[[], Stop], reverse: bool) -> Stop:
        if reverse and not self.can_reverse:
            raise InputError("this device keeps no history, so it cannot go backward")
        self._require_open()
        if self.finished and not reverse:
            raise InputError("the kernel has finished; 'run' starts it again")
        self._stop = self._runner.perform(motion, backward=reverse)
        return self._stop
