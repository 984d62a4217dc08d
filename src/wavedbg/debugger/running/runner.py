"""Run the target, in either direction, until one of its events matters to the user."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from typing import NoReturn

from wavedbg import target
from wavedbg.debugger.code.image import Image
from wavedbg.debugger.findings import Finding
from wavedbg.debugger.focus import Focus
from wavedbg.debugger.running import faults
from wavedbg.debugger.running.lookout import Lookout
from wavedbg.debugger.running.marks import Marks
from wavedbg.debugger.running.output import Output
from wavedbg.debugger.stopping.registry import Registry
from wavedbg.debugger.stopping.triggers import judge
from wavedbg.debugger.stops import Reason, Stop
from wavedbg.debugger.workitems import lanes_in
from wavedbg.target import Event, Execution, History, Places, Wave
from wavedbg.target.evaluation import Evaluator
from wavedbg.target.interruption import ctrl_c_calls
from wavedbg.target.protocol import pass_trap


class _Stopped(Exception):
    """Ends a motion early, from however deep inside it."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class _AtHorizon(Exception):
    """The run has come as far as it has been checked."""


class Runner:
    def __init__(
        self, image: Image, execution: Execution, focus: Focus, triggers: Registry
    ) -> None:
        self._image, self._execution = image, execution
        self._focus = focus
        self._output = Output(image, execution)
        self._lookout = Lookout(execution, focus, triggers, self._output)
        self._backward = self._interrupted = False
        self._trapped: Wave | None = None  # at a debug trap that has been reported

    @property
    def _history(self) -> History:
        assert self._execution.history is not None
        return self._execution.history

    def interrupt(self) -> None:
        self._interrupted = True  # in case the target is between two runs
        self._execution.interrupt()

    @property
    def interrupted(self) -> bool:
        return self._interrupted

    def interruptible(self) -> AbstractContextManager[None]:
        """For work that runs the target by itself, and looks at `interrupted` as it goes."""
        self._interrupted = False
        return ctrl_c_calls(self.interrupt)

    def restart(self) -> None:
        with ctrl_c_calls(lambda: None):  # it is quick, and half of it would be no state at all
            self._execution.restart()
        self._output.forget()
        self._trapped = None

    def perform(self, motion: Callable[[], Stop], *, backward: bool) -> Stop:
        """A motion calls `resume`, `follow` and `reach`, any of which may end it."""
        self._backward, self._interrupted = backward, False
        self._lookout.begin(backward=backward)
        with ctrl_c_calls(self.interrupt):
            try:
                stop = motion()
            except _Stopped as early:
                stop = early.stop
            output = self._output.take(finished=stop.reason is Reason.FINISHED)
        # One that came too late to change the stop counts too, since its commands might go on.
        if self._interrupted or stop.reason is Reason.INTERRUPT:
            stop = replace(stop, commands=(), was_interrupted=True)
        return replace(stop, output=output, passed=self._lookout.passed, backward=backward)

    def resume(self, finding: Finding | None = None) -> NoReturn:
        """No further than a finding."""
        self._pass_debugtrap()
        while True:
            self._run(partial(self._resume_to, finding) if finding else self._onward, heeded=None)

    def resume_among(self, marks: Marks, shown: Finding | None) -> Stop:
        """As `resume`, but never further than the checks have looked."""
        while True:
            try:
                missed = marks.look_ahead()
            except KeyboardInterrupt:
                self._stop_anywhere(Reason.INTERRUPT, self._focus.wave)
            if missed and not self._backward:
                self.go_to(missed.moment)
                remark = "That showed only later, so the kernel has gone back to it."
                return replace(self._at_finding(missed), remarks=(remark,))
            finding = marks.next(shown, backward=self._backward)
            if finding or self._backward or marks.horizon is None:
                self.resume(finding)
            self._pass_debugtrap()
            with suppress(_AtHorizon):
                while True:
                    self._run(partial(self._resume_to_horizon, marks.horizon), heeded=None)
            shown = None

    def go_to(self, moment: int) -> Stop:
        while (
            isinstance(event := self._history.go_to(moment), target.Trapped) and event.is_debugtrap
        ):
            pass_trap(self._execution, event.wave)
        match event:
            case target.Stepped(wave):
                self._focus.move(wave)
                return Stop(Reason.STEP, self._focus.position(), by_instruction=True)
        self._run(lambda: event, heeded=set())
        raise AssertionError(event)

    def follow(self, wave: int, stops: Places | None) -> None:
        """Take a wave to a stop, or given none, by one instruction. Others' hits are passed."""

        def run() -> Event:
            if self._pass_debugtrap() == wave:
                return target.Stepped(wave)
            if stops is None:
                return self._undo(wave) if self._backward else self._execution.step(wave)
            move = self._history.retreat if self._backward else self._execution.advance
            return move(wave, stops)

        while (found := self._run(run, {wave})).id != wave or not self._is_at(found, stops):
            pass

    def undo_last(self) -> None:
        """From the kernel's end, to the last instruction of the last wave."""
        event = self._history.step_backward(None)
        assert isinstance(event, target.WaveEvent)
        self._focus.move(event.wave)

    def reach(self, places: Places, arrived: Callable[[Wave], bool]) -> None:
        """Run until a wave that is at one of some places will do, passing every breakpoint."""
        self._pass_debugtrap()
        self._lookout.arm(places)
        while not arrived(self._run(self._onward, heeded=set())):
            pass

    def _onward(self) -> Event:
        return self._history.resume_backward() if self._backward else self._execution.resume()

    def _resume_to(self, finding: Finding) -> Event:
        history = self._history
        event = (
            history.resume_backward() if self._backward else history.resume_until(finding.moment)
        )
        if self._backward and history.now <= finding.moment:
            event = history.go_to(finding.moment)
        if not isinstance(event, target.Stepped):
            return event
        raise _Stopped(self._at_finding(finding))

    def _resume_to_horizon(self, moment: int) -> Event:
        if isinstance(event := self._history.resume_until(moment), target.Stepped):
            raise _AtHorizon
        return event

    def _at_finding(self, finding: Finding) -> Stop:
        self._focus.move(finding.wave, next(iter(finding.lanes), None))
        return Stop(Reason.FINDING, self._focus.position(), finding=finding)

    def _undo(self, wave: int) -> Event:
        event = self._history.step_backward(wave)
        if self._lookout.watches and isinstance(event, target.Stepped):
            with self._history.excursion():
                touches = self._history.observe(self._lookout.watches)
            if touches:
                return target.WatchHit(wave, self._execution.wave(wave).pc, touches)
        return event

    def _run(self, run: Callable[[], Event], heeded: set[int] | None) -> Wave:
        """Run to one event, and give the wave that it brought to a new instruction.

        Breakpoints stop only the waves that are `heeded`, by default all.
        """
        if self._interrupted:
            self._stop_anywhere(Reason.INTERRUPT, self._focus.wave)
        match event := run():
            case target.Finished():
                self._focus.clear()
                note = f"{self._image.launch.kernel.name} finished."
                raise _Stopped(Stop(Reason.FINISHED, None, note=note))
            case target.WaveEnded(wave):
                self._stop_anywhere(Reason.WAVE_ENDED, None, f"Wave {wave} ended.")
            case target.Interrupted(wave):
                self._stop_anywhere(Reason.INTERRUPT, wave)
            case target.HistoryStart(wave):
                who = f"Wave {wave}" if heeded else "The kernel"
                self._stop_anywhere(Reason.HISTORY_START, wave, f"{who} has no earlier history.")
            case target.WaveFault():
                self._stop_at_fault(event)
        arrived = self._execution.wave(event.wave)
        if stop := self._lookout.stop_at(event, arrived, heeded):
            raise _Stopped(stop)
        return arrived

    def _stop_anywhere(self, reason: Reason, wave: int | None, note: str = "") -> NoReturn:
        """In a wave if that still runs, or else in any."""
        running = self._execution.wave_ids()
        if running:
            self._focus.move(wave if wave is not None and wave in running else running[0])
        else:
            self._focus.clear()
        note = note or ("" if running else "Interrupted.")
        raise _Stopped(Stop(reason, self._focus.position(), note=note))

    def _stop_at_fault(self, event: target.WaveFault) -> NoReturn:
        self._focus.move(event.wave)
        position = self._focus.position()
        assert position is not None
        fault = faults.explain(event, position, self._image, self._output.last_line())
        if fault.lanes and isinstance(event, target.MemoryFault):
            self._focus.choose_lane(min(fault.lanes))
        if isinstance(event, target.Trapped) and event.is_debugtrap:
            self._trapped = self._focus.current()
            raise _Stopped(Stop(Reason.DEBUGTRAP, position, fault=fault))
        raise _Stopped(Stop(Reason.FAULT, position, fault=fault))

    def _pass_debugtrap(self) -> int | None:
        """Move a wave past the trap that it has reported, as a trap handler would."""
        trapped, self._trapped = self._trapped, None
        if trapped is None or self._backward or trapped not in self._execution.waves():
            return None
        pass_trap(self._execution, trapped.id)
        return trapped.id

    def _is_at(self, wave: Wave, stops: Places | None) -> bool:
        if stops is None:
            return True
        if wave.pc not in stops or (condition := stops[wave.pc]) is None:
            return wave.pc in stops
        evaluator = Evaluator(self._execution, wave.id, self._image.wave_size)
        return bool(judge(evaluator, condition, lanes_in(wave.exec)).lanes)
