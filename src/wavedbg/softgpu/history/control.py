"""Run control over a timeline: forward for the protocol's `Execution`, backward for `History`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from wavedbg import target
from wavedbg.errors import InputError
from wavedbg.softgpu.driver.residents import Resident
from wavedbg.softgpu.driver.workers import Driver
from wavedbg.softgpu.history.monitor import Monitor
from wavedbg.softgpu.history.survey import observed_by
from wavedbg.softgpu.history.timeline import Timeline
from wavedbg.softgpu.runtime.state import BY_OBSERVER, NEVER, Status
from wavedbg.target import Event, Places, Watch
from wavedbg.target.interruption import ctrl_c_calls
from wavedbg.target.observers import Subscriber

# A wave that is being advanced runs alone for this long, then lets the others run as long.
_PATIENCE = 2**21

# Going back leaves a checkpoint this far before the destination, for the steps that tend to follow.
_RUN_UP = 2**15

_POLL_PERIOD = 2**22


class Control:
    def __init__(self, driver: Driver, budget: int) -> None:
        self._driver = driver
        self._residents = driver.residents
        self.monitor, self.timeline = Monitor(driver), Timeline(driver, budget)
        self._machine = driver.residents.machine
        self._survey_end = NEVER

    @property
    def now(self) -> int:
        return self.timeline.now

    def interrupt(self) -> None:
        self._machine.interrupted = True

    def resume(self) -> Event:
        return self.resume_until(NEVER)

    def resume_until(self, moment: int) -> Event:
        with self._interruptible():
            self.monitor.arm(breakpoints=True, watches=self.monitor.watches)
            status = self._forward(moment)
            return self._at_next() if status is Status.DEADLINE else self._event(status)

    def go_to(self, moment: int) -> Event:
        with self._interruptible():
            self.monitor.arm(breakpoints=False, watches=())
            self.timeline.rewind(min(moment, self.timeline.frontier))
            status = self._forward(min(moment, NEVER))
            if status is Status.DEADLINE:
                return self._arrive_at_next(target.Stepped)
            return self._event(status)

    @contextmanager
    def survey(self, subscribers: Sequence[Subscriber]) -> Iterator[Callable[[], Event | None]]:
        def run() -> Event | None:
            machine, status = self._machine, Status.DEADLINE
            with self._interruptible():
                while status is Status.DEADLINE or machine.interrupted == BY_OBSERVER:
                    all_started = self._residents.all_started
                    if any(each.poll(all_started=all_started) for each in subscribers):
                        return None
                    if status is Status.DEADLINE and self.now >= self._survey_end:
                        return None
                    if machine.interrupted == BY_OBSERVER:
                        machine.interrupted = False
                    status = self._forward(self._survey_end, self.now + _POLL_PERIOD)
                return self._event(status)

        self.monitor.arm(breakpoints=False, watches=())
        self.timeline.rewind(0)
        with observed_by(subscribers, self._driver):
            yield run

    @contextmanager
    def surveys_ending_at(self, moment: int | None) -> Iterator[None]:
        self._survey_end = NEVER if moment is None else moment
        try:
            yield
        finally:
            self._survey_end = NEVER

    def advance(self, wave: int, stops: Places | None) -> Event:
        """With no stops, every instruction is one."""
        resident = self._residents.find(wave)
        with self._interruptible():
            watches = self.monitor.watches
            self.monitor.arm(breakpoints=True, watches=watches, followed=wave, stops=stops)
            self._machine.followed_at = resident.header.retired
            self._mark_reported(resident)
            status = Status.DEADLINE
            while status in (Status.DEADLINE, Status.RELEASED):
                status = self._follow(resident)
            if status is Status.INTERRUPTED:
                return target.Interrupted(wave)
            if status is Status.ARRIVED:
                return self._arrive(target.Stepped(wave))
            if status is Status.FOLLOWED_ENDED:
                return target.WaveEnded(wave) if self.timeline.settle() else target.Finished()
            return self._event(status)

    def seek(self, moment: int) -> Event:
        if not 0 <= moment <= self.timeline.frontier:
            raise InputError(
                f"moment {moment} is outside the recorded 0 to {self.timeline.frontier}"
            )
        with self._interruptible():
            return self._go(moment) or self._arrive_at_next(target.Stepped)

    def step_backward(self, wave: int | None) -> Event:
        if wave is None:
            return (
                self.seek(self.now - 1) if self.now else self._arrive_at_next(target.HistoryStart)
            )
        header = self._residents.find(wave).header
        if not header.retired:
            return target.HistoryStart(wave)
        return self.seek(header.last_tick)

    def resume_backward(self) -> Event:
        return self._backward(None, {}, self.monitor.watches, breakpoints=True)

    def retreat(self, wave: int, stops: Places) -> Event:
        return self._backward(wave, stops, self.monitor.watches, breakpoints=True)

    def search(self, wave: int | None, stops: Places, watches: Collection[Watch]) -> Event:
        return self._backward(wave, stops, watches, breakpoints=False)

    def tally(
        self, until: int, wave: int | None, stops: Places, watches: Collection[Watch]
    ) -> target.Tally:
        worker = self._driver.worker
        with self._interruptible():
            worker.hit_count = 0
            self.monitor.arm(
                breakpoints=False, watches=watches, followed=wave, stops=stops, scanning=True
            )
            self._forward(min(until, self.timeline.frontier))
        return target.Tally(worker.hit_count, worker.first_hit_clock if worker.hit_count else None)

    def observe(self, watches: Collection[Watch]) -> tuple[target.Touch, ...]:
        self.monitor.arm(breakpoints=False, watches=watches)
        self._machine.interrupted = False
        status = self._forward(min(self.now + 1, self.timeline.frontier))
        event = self.monitor.event(status) if status is Status.WATCH else None
        return event.touches if isinstance(event, target.WatchHit) else ()

    @property
    def edits(self) -> list[target.Edit]:
        return self.timeline.journal

    @contextmanager
    def excursion(self) -> Iterator[None]:
        moment, epoch = self.now, self._machine.epoch
        reported = {w.id for w in self._residents if w.header.reported == w.header.retired + epoch}
        try:
            yield
        finally:
            with self._interruptible():
                while self._go(moment):
                    self._machine.interrupted = False
                self.timeline.settle()
                self.timeline.forget_reports()
                for wave in self._residents:
                    if wave.id in reported:
                        self._mark_reported(wave)

    def _follow(self, wave: Resident) -> Status:
        """Let a wave run, or those that it may be waiting for."""
        timeline, end = self.timeline, self.now + _PATIENCE
        status = Status.DEADLINE
        while status is Status.DEADLINE and self.now < end and not wave.is_waiting:
            status = (
                Status.INTERRUPTED if self._machine.interrupted else timeline.forward(end, wave)
            )
        if status is Status.DEADLINE:
            self._machine.awaited = wave.address if wave.is_waiting else 0
            status = self._forward(self.now + _PATIENCE)
            self._machine.awaited = 0
        return status

    def _forward(self, moment: int, pause: int = NEVER) -> Status:
        """To a moment exactly, or until soon after a pause."""
        status = Status.DEADLINE
        while status is Status.DEADLINE and self.now < min(moment, pause):
            if self._machine.interrupted:
                return Status.INTERRUPTED
            status = self.timeline.forward(moment)
        return status

    def _go(self, moment: int) -> Event | None:
        """Go to a moment, heeding nothing on the way. An event means that Ctrl-C came first."""
        self.monitor.arm(breakpoints=False, watches=())
        self.timeline.rewind(moment)
        if self.now < moment - 2 * _RUN_UP and self._forward(moment - _RUN_UP) is Status.DEADLINE:
            self.timeline.checkpoints.take()
        status = self._forward(moment)
        return self._event(status) if status is Status.INTERRUPTED else None

    def _backward(
        self, wave: int | None, stops: Places, watches: Collection[Watch], *, breakpoints: bool
    ) -> Event:
        """Replay the stretches between checkpoints, latest first, until one has a hit."""
        worker, timeline = self._driver.worker, self.timeline
        end, earliest = self.now, 0
        if wave is not None:
            header = self._residents.find(wave).header
            earliest = header.born if header.retired or header.at_barrier else end
        only_stores = not (breakpoints or stops) and all(map(_is_on_global_stores, watches))
        with self._interruptible():
            worker.hit = Status.OK
            while end > earliest and not worker.hit:
                start = max(timeline.checkpoints.latest(end - 1), earliest)
                if only_stores and not timeline.checkpoints.may_write(start, end, watches):
                    end = start
                    continue
                if interrupted := self._go(start):
                    return interrupted
                timeline.forget_reports()
                self.monitor.arm(
                    breakpoints=breakpoints,
                    watches=watches,
                    followed=wave,
                    stops=stops,
                    scanning=True,
                )
                if self._forward(end) is Status.INTERRUPTED:
                    return self._event(Status.INTERRUPTED)
                end = start
            if worker.hit:
                return self._return_to_hit(watches)
            if interrupted := self._go(earliest):
                return interrupted
            if wave is None:
                return self._arrive_at_next(target.HistoryStart)
            timeline.settle()
            return self._arrive(target.HistoryStart(wave))

    def _return_to_hit(self, watches: Collection[Watch]) -> Event:
        worker = self._driver.worker
        moment, wave = worker.hit_clock, worker.hit_wave
        kinds = {Status.BREAKPOINT: target.BreakpointHit, Status.ARRIVED: target.Stepped}
        if worker.hit in kinds:
            event: target.WaveEvent = kinds[worker.hit](wave)
        else:  # run the instruction once more, to see what it does
            if interrupted := self._go(moment):
                return interrupted
            self.monitor.arm(breakpoints=False, watches=watches)
            event = self.monitor.event(self.timeline.forward(moment + 1))
        if interrupted := self._go(moment):
            return interrupted
        self.timeline.settle()
        return self._arrive(event)

    def _event(self, status: Status) -> Event:
        if status in (Status.INTERRUPTED, Status.IDLE):
            wave = self.timeline.settle()
            return target.Interrupted(wave.id) if wave else target.Finished()
        return self.monitor.event(status)

    def _at_next(self) -> Event:
        """Any breakpoint that the wave is at has yet to be reported."""
        wave = self.timeline.settle()
        return target.Stepped(wave.id) if wave else target.Finished()

    def _arrive_at_next(self, kind: type[target.WaveEvent]) -> Event:
        wave = self.timeline.settle()
        return self._arrive(kind(wave.id)) if wave else target.Finished()

    def _arrive(self, event: target.WaveEvent) -> Event:
        self._mark_reported(self._residents.find(event.wave))
        return event

    def _mark_reported(self, wave: Resident) -> None:
        wave.header.reported = wave.header.retired + self._machine.epoch

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        self._machine.interrupted = False
        with ctrl_c_calls(self.interrupt):
            yield


def _is_on_global_stores(watch: Watch) -> bool:
    return watch.space is target.Space.GLOBAL and target.Access.READ not in watch.accesses
