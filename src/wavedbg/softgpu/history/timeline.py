"""One line of moments through a dispatch, recorded as it first runs and repeated ever after.

The scheduler is deterministic, so all that needs recording is what the user did: the stretches
in which one wave was made to run, and the edits. Any moment is then a checkpoint plus a replay.
"""

import bisect
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from wavedbg.softgpu.driver.residents import Resident
from wavedbg.softgpu.driver.workers import Driver
from wavedbg.softgpu.history.checkpoints import Checkpoints
from wavedbg.softgpu.runtime.addressing import Request, Use
from wavedbg.softgpu.runtime.state import NOBODY, Status
from wavedbg.target import Edit

_STRIDE = 2**19  # about the most ticks in one native call, and the fewest between checkpoints
_TICKS_PER_TURN = 2**13  # what Python's replaying of one turn costs, as ticks
_EPOCH = 2**48


class _Turn(NamedTuple):
    """A stretch in which the user, not the scheduler, chose the wave."""

    start: int
    end: int
    wave: int  # the address of its header


class Timeline:
    def __init__(self, driver: Driver, budget: int) -> None:
        self._driver = driver
        self._machine = driver.residents.machine
        self._turns: list[_Turn] = []
        self._edits: defaultdict[int, list[Callable[[], None]]] = defaultdict(list)
        self._edited: list[int] = []  # the keys of `_edits`, in order
        self.journal: list[Edit] = []
        self.frontier = 0  # the latest moment so far
        self.settle()
        self.checkpoints = Checkpoints(driver, budget)
        self._due = _STRIDE

    @property
    def now(self) -> int:
        return int(self._driver.worker.clock)

    def forward(self, until: int, wave: Resident | None = None) -> Status:
        """Run toward a moment, not always reaching it: DEADLINE means that nothing has happened.

        The past repeats itself. From the frontier on, a wave that is given runs alone.
        """
        start = self.now
        if start < self.frontier:
            status = self._replay(min(until, self.frontier) if wave else until)
        elif wave is None:
            status = self._run(None, until)
        else:
            self.settle()
            status = self._run(wave, min(until, start + _STRIDE))
            if self.now > start:
                self._turns.append(_Turn(start, self.now, wave.address))
                self._due -= _TICKS_PER_TURN
        if self.now > self.frontier:
            self.frontier = self.now
            self._take_checkpoint_if_due()
        return Status.DEADLINE if status <= Status.ENDED else status

    def settle(self) -> Resident | None:
        """The wave that runs next, if any, once the scheduler has done what takes no time."""
        if (turn := self._turn_at(self.now)) and turn.start < self.now:
            return self._driver.residents.at(turn.wave)
        machine = self._machine
        saved = machine.followed, machine.awaited
        machine.followed, machine.awaited = NOBODY, 0
        status = self._driver.run(deadline=self.now)
        machine.followed, machine.awaited = saved
        if turn:
            return self._driver.residents.at(turn.wave)
        return None if status is Status.IDLE else self._driver.wave

    def rewind(self, moment: int) -> None:
        """Go to the checkpoint from which a moment is reached soonest, unless here is nearer."""
        if not self.checkpoints.latest(moment) <= self.now <= moment:
            self._restore(moment)

    def edit(self, change: Callable[[], None], record: Edit) -> None:
        """Make a change now and whenever this moment comes again. It must be safe to repeat."""
        self.settle()
        change()
        now = self.now
        self._drop_future()
        if now not in self._edits:
            self._edited.append(now)
        self._edits[now].append(change)
        self.journal.append(record)

    def restart(self) -> None:
        self.forget_edits()
        self._restore(0)
        self._drop_future()

    def forget_edits(self) -> None:
        self._edits.clear()
        self._edited.clear()
        self.journal.clear()

    def forget_reports(self) -> None:
        """Let every wave report the breakpoint that it is at, whether or not it has before."""
        self._machine.epoch += _EPOCH

    def _restore(self, moment: int) -> None:
        self.checkpoints.restore(moment)
        self.forget_reports()
        self._apply_edits()
        self._driver.code.drop_if_changed()

    def _drop_future(self) -> None:
        now = self.frontier = self.now
        self.checkpoints.drop_after(now)
        while self._turns and self._turns[-1].start >= now:
            self._turns.pop()
        if self._turns and self._turns[-1].end > now:
            self._turns[-1] = self._turns[-1]._replace(end=now)
        while self._edited and self._edited[-1] > now:
            del self._edits[self._edited.pop()]
        while self.journal and self.journal[-1].moment > now:
            self.journal.pop()
        self._due = min(self._due, now + _STRIDE)

    def _replay(self, until: int) -> Status:
        start = self.now
        next_edit = bisect.bisect_right(self._edited, start)
        until = min([until, *self._edited[next_edit : next_edit + 1]])
        if turn := self._turn_at(start):
            status = self._run(self.settle(), min(until, turn.end))
        else:
            next_turn = bisect.bisect_right(self._turns, start, key=lambda turn: turn.start)
            starts = (turn.start for turn in self._turns[next_turn : next_turn + 1])
            status = self._run(None, min([until, *starts]))
        if self.now > start:
            self._apply_edits()
        return status

    def _apply_edits(self) -> None:
        if self.now in self._edits:
            self.settle()
            for change in self._edits[self.now]:
                change()

    def _turn_at(self, moment: int) -> _Turn | None:
        index = bisect.bisect_right(self._turns, moment, key=lambda turn: turn.start) - 1
        return self._turns[index] if index >= 0 and moment < self._turns[index].end else None

    def _run(self, wave: Resident | None, until: int) -> Status:
        pause = self.now + _STRIDE
        while True:
            status = self._driver.run(wave, until, pause)
            if status is not Status.MEMORY_FAULT or not self._open_pages():
                return status

    def _open_pages(self) -> bool:
        request = Request.unpack(self._driver.worker.request)
        addresses = self._driver.faulting_addresses().values()
        pages = self.checkpoints.pages
        return request.use is not Use.READ and pages.open_for_guest(addresses, request.size)

    def _take_checkpoint_if_due(self) -> None:
        """They are spaced so that they cost little of the run, and a replay little of the past."""
        if self.now >= self._due:
            self.checkpoints.take()
            self._due = self.now + max(_STRIDE, self.checkpoints.last_cost // 2, self.now // 64)
