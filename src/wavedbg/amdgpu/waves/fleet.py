"""The resident waves: letting them go, waiting for them, and stopping them all."""

import time
from collections.abc import Callable
from typing import Protocol

import numpy as np

from wavedbg.amdgpu.buffers import ADDRESS_MASK
from wavedbg.amdgpu.lease import Lease
from wavedbg.amdgpu.system import CardError
from wavedbg.amdgpu.traps.census import Census
from wavedbg.amdgpu.traps.layout import CAUSES, ENDED, Board, Command, Order, Post
from wavedbg.amdgpu.traps.mailbox import MOST_GROUPS, Mailbox, Slot
from wavedbg.amdgpu.waves.accesses import reach_of
from wavedbg.amdgpu.waves.code import Code
from wavedbg.amdgpu.waves.pads import Pads, Stage
from wavedbg.amdgpu.waves.parked import Parked
from wavedbg.errors import InputError
from wavedbg.program.dispatch import Dispatch

# In seconds.
_SHORTEST_NAP, _LONGEST_NAP = 20e-6, 2e-3
_FENCE_PERIOD = 0.1
_TRAP_PERIOD = 0.02
_BARRIER_GRACE = 0.2
SILENCE = 60.0


class Job(Protocol):
    def wait(self, seconds: float = 0) -> bool:
        """Whether every wave has ended."""


class Fleet:
    """One run of a dispatch."""

    def __init__(
        self, dispatch: Dispatch, lease: Lease, job: Job, mailbox: Mailbox, code: Code, pads: Pads
    ) -> None:
        self._dispatch, self._lease, self._job = dispatch, lease, job
        self._mailbox, self._code, self._pads = mailbox, code, pads
        self.parked: dict[int, Parked] = {}
        self.is_halted = False
        self._held = np.zeros(mailbox.posts.shape[:2], bool)
        self._gate, self._launch_version = 0, code.version
        # For each post, the last wave that dropped its cached code, and the versions of that time.
        self._seen: dict[tuple[int, int], tuple[int, int, int]] = {}
        self.census = Census(mailbox.posts)

    @property
    def is_finished(self) -> bool:
        return self.census.progress.groups_finished == self._dispatch.group_count

    @property
    def has_unblocked(self) -> bool:
        """Whether a barrier that a parked wave waits at has completed."""
        return bool((self._held & self.census.waiting & ~self.census.blocked).any())

    def find(self, wave: int) -> Parked:
        if (found := self.parked.get(wave)) is None:
            raise InputError(f"wave {wave} is not running")
        return found

    def has_ended(self, wave: int) -> bool:
        post = self._mailbox.posts[self._mailbox.place_of(wave)]
        lap = wave // self._dispatch.waves_per_group // self._mailbox.seats + 1
        return (int(post[Post.LAP]), int(post[Post.SIGNALS])) >= (lap, ENDED)

    def open(self, order: Order, *, admit: bool) -> None:
        """Call this before releasing waves. New workgroups start only if we `admit` them."""
        self.is_halted = False
        self._mailbox[Board.ORDER] = order
        self._set_gate(MOST_GROUPS if admit else 0)

    def release(self, wave: Parked, *, step: bool = False) -> None:
        """An instruction that a trap covers, or that may clear the step bit, runs in a pad."""
        pc = wave.pc
        if self._code.is_patched(pc) or (step and "setreg" in self._code.at(pc).name):
            pc = self._pads.plain(pc)
        seen = wave.id, self._code.version, self._pads.version
        stale, self._seen[wave.slot.place] = self._seen.get(wave.slot.place) != seen, seen
        self._forget(wave)
        wave.release(pc, step=step, stale=stale)

    def end(self, wave: Parked) -> None:
        self._forget(wave)
        wave.slot.answer(Command.END)

    def step(self, wave: Parked) -> Parked:
        """One instruction, with all else halted. A trap that we sent earlier may come first."""
        assert self.is_halted
        pc = wave.pc
        while wave.pc == pc:
            self.release(wave, step=True)
            self._await(lambda: wave.slot.is_calling)  # noqa: B023
            wave = self._take(wave.id)
            if wave.causes:
                break
        wave.reported = False
        return wave

    def command(self, wave: Parked, command: Command, start: int = 0, end: int = 0) -> None:
        wave.slot.answer(command, start, end)
        self._await(lambda: wave.slot.is_calling)

    def ping(self) -> None:
        """Wait until the card has given a parked wave a turn, if there is one."""
        if parked := next(iter(self.parked.values()), None):
            self.command(parked, Command.PING)

    def collect(self) -> bool:
        """Take a census, and in the waves that have parked since the last. Were there any?"""
        self.census = census = Census(self._mailbox.posts)
        arrivals = census.waves(census.calling & ~self._held)
        for wave in arrivals:
            self._take(wave)
        return bool(arrivals)

    def settle(self, should_return: Callable[[bool], bool]) -> bool:
        """Wait until every wave is parked or blocked, and say whether that came about.

        `should_return` is asked all along, and told whether a wave has parked meanwhile.
        """
        arrived = quiet = False

        def is_over() -> bool:
            nonlocal arrived, quiet
            if self.collect() and not arrived:  # let in no more than can be resident with it
                arrived = True
                resident = self.census.progress.groups_finished + self._mailbox.seats
                self._gate = min(self._gate, resident)
            self._set_gate(self._gate)
            census = self.census
            is_busy = (census.live & ~self._held & ~census.blocked | census.starting).any()
            expects_more = self._gate and not census.live.any() and not self.is_finished
            quiet = not (is_busy or expects_more) and not (arrived and self._gains_a_group())
            return quiet or should_return(arrived)

        self._await(is_over, patient=True)
        return quiet

    def halt(self) -> None:
        """Park every resident wave. Unless the dispatch has finished, there is then one."""
        if self.is_halted:
            return
        self._mailbox[Board.ORDER] = Order.STOP
        began = trapped = time.monotonic() - _TRAP_PERIOD

        def are_all_parked() -> bool:
            nonlocal trapped
            self.collect()
            census, now = self.census, time.monotonic()
            is_empty = not census.live.any()
            self._set_gate(census.progress.groups_started + is_empty)
            running = census.live & ~self._held
            if self._code.leaves_barriers_to_card and now - began > _BARRIER_GRACE:
                running &= ~self._held.any(axis=1, keepdims=True)  # they cannot answer
            if (running & ~census.blocked).any() and now - trapped >= _TRAP_PERIOD:
                self._lease.trap()
                trapped = now
            return self.is_finished if is_empty else not (running | census.starting).any()

        self._await(are_all_parked)
        if self.is_finished:
            self._await(lambda: self._job.wait(_FENCE_PERIOD), heeds_fence=False)
        self.is_halted = True

    def quit(self) -> None:
        """End every wave, and those still to come."""
        self._mailbox[Board.ORDER] = Order.QUIT
        self.parked.clear()
        if not self._job.wait():
            self._lease.drain()
            self._await(lambda: self._job.wait(_FENCE_PERIOD), heeds_fence=False)

    def _gains_a_group(self) -> bool:
        """Whether one that was at the open gate comes in, given the time of a round trip."""
        started = self.census.progress.groups_started
        if started >= min(self._gate, self._dispatch.group_count):
            return False
        self.ping()
        return Census(self._mailbox.posts).progress.groups_started > started

    def _set_gate(self, groups: int) -> None:
        """Never against the rest of a workgroup that has begun to start."""
        self._gate = groups
        self._mailbox[Board.PATCHED] = self._code.version != self._launch_version
        self._mailbox[Board.GATE] = max(groups, self.census.progress.groups_started)

    def _forget(self, wave: Parked) -> None:
        del self.parked[wave.id]
        self._held[wave.slot.place] = False

    def _take(self, number: int) -> Parked:
        wave = Parked(number, Slot(self._mailbox, number), self._dispatch.wave_size)
        causes = CAUSES[self._dispatch.arch]
        wave.causes &= sum(causes)
        wave.registers.pc, stage, origin = self._pads.locate(wave.pc & ADDRESS_MASK)
        wave.reported = stage is Stage.BEFORE or wave.is_waiting
        wave.is_refused = bool(wave.causes & causes.illegal)
        wave.fault_is_late = bool(wave.causes & causes.memory)
        wave.is_at_suspect = stage is Stage.SCOUTING
        if wave.fault_is_late and stage is Stage.AFTER and self._only_stores(origin):
            wave.registers.pc, wave.is_at_suspect = origin, True  # read-only, so the scout passed
        self.parked[number], self._held[wave.slot.place] = wave, True
        return wave

    def _only_stores(self, address: int) -> bool:
        instruction = self._code.at(address)
        return reach_of(instruction.name) is not None and "dst" not in instruction.operands

    def _await(
        self, is_done: Callable[[], bool], patient: bool = False, heeds_fence: bool = True
    ) -> None:
        began = checked = time.monotonic()
        while not is_done():
            now = time.monotonic()
            if now - began > SILENCE and not patient:
                raise CardError(
                    f"the waves have not answered for {SILENCE:.0f} s; see `wavedbg selftest`"
                )
            if heeds_fence and now - checked > _FENCE_PERIOD:
                checked = now
                if self._job.wait() and not is_done():
                    raise CardError("the dispatch ended without all of its waves reporting back")
            time.sleep(min(max((now - began) / 8, _SHORTEST_NAP), _LONGEST_NAP))
