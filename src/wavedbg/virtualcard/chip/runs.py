"""One dispatch on the shader array, and the host threads that run it.

It runs in rounds, between which registers and commands take effect. Rounds grow while the waves
compute, until they are worth a thread on every core. While the waves only poll in a trap handler
or are halted, rounds are short and ever further apart.
"""

import concurrent.futures
import ctypes
import itertools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum, auto

from wavedbg.program.dispatch import Dispatch
from wavedbg.softgpu.driver.workers import Driver
from wavedbg.softgpu.execution import cores
from wavedbg.softgpu.runtime import scheduler
from wavedbg.softgpu.runtime.addressing import Use
from wavedbg.softgpu.runtime.state import ALWAYS, NO_LIMIT, Status, Watcher
from wavedbg.virtualcard.chip import debugging, waves
from wavedbg.virtualcard.chip.caches import DataCache
from wavedbg.virtualcard.chip.cores import Core
from wavedbg.virtualcard.chip.debugging import Command, Order, Start
from wavedbg.virtualcard.chip.design import Design
from wavedbg.virtualcard.chip.jobs import POLL_SECONDS
from wavedbg.virtualcard.chip.registers import RegisterFile
from wavedbg.virtualcard.chip.sequencer import NAP_TICKS, Context, Sequencer
from wavedbg.virtualcard.chip.waves import Wave

_SHORTEST, _LONGEST = 2**11, 2**17  # of a round on one thread, in instructions
_BETWEEN_LOOKS = 8  # longest rounds, when every core works
_LONGEST_POLL = 512  # a round may begin and end inside one
_SAMPLE = 64  # waves, among which to look for different polling loops
_MOSTLY = 0.9
_VMID_SHIFT = 24  # in HW_ID2
_REST = 1 / 10  # of the time for which nothing has happened


class _Outcome(IntEnum):
    DONE = auto()
    POLLING = auto()
    ANSWERING = auto()  # a few waves serve the host, and the others poll
    BUSY = auto()


class Run:
    def __init__(
        self,
        design: Design,
        registers: RegisterFile,
        core: Core,
        context: Context,
        dispatch: Dispatch,
        start: Start,
        capacity: int,
    ) -> None:
        self._design, self._registers, self._core, self._context = design, registers, core, context
        behaviour, job = context.behaviour, context.job
        self._residents = core.load(dispatch)
        self._machine = machine = core.machine
        machine.capacity = min(machine.capacity, capacity)
        queue = job.queue_id | job.vmid * behaviour.vmid_in_hw_id << _VMID_SHIFT
        self._templates = waves.templates(dispatch, behaviour, start, queue)
        machine.template = self._templates.ctypes.data
        self._cache = DataCache(behaviour)
        self._hired = 0
        self._sequencers = [self._hire()]
        self._turnstile, self._lock = threading.Lock(), threading.Lock()
        self._changed = threading.Event()
        self._is_configured = False
        self._polls_are_checked = False

    def finish(self) -> None:
        length, calm_since = _SHORTEST, time.monotonic()
        while self._sequencers:
            began = time.thread_time()
            with self._holding():
                self._changed.clear()
                self._machine.interrupted = False
                self._context.job.heed_cancel()
                self._configure()
                polling, length = self._round(length)
            if polling:
                calm, cost = time.monotonic() - calm_since, time.thread_time() - began
                self._changed.wait(min(calm * _REST, max(POLL_SECONDS, cost / _REST)))
            else:
                calm_since = time.monotonic()

    def reconfigure(self) -> None:
        """Once this returns, no wave runs under the registers and page tables that were."""
        with self._paused():
            self._is_configured = False

    def command(self, command: Command) -> None:
        behaviour, machine = self._context.behaviour, self._machine
        with self._paused():
            if not self._sequencers:
                return
            if command.order is not Order.TRAP:  # or we would go on starting the others
                scheduler.fill_places(self._sequencers[0].driver.worker)
            for resident in list(self._residents):
                wave = Wave(resident, self._design.arch)
                if not (
                    command.is_for_all or command.reaches(wave.location(self._design, machine))
                ):
                    continue
                if command.order is Order.SETHALT and behaviour.halting:
                    wave.set_halt(bool(command.data & 1))
                elif command.order is Order.KILL and behaviour.killing:
                    wave.kill(machine)
                elif command.order is Order.TRAP and behaviour.host_traps:
                    wave.request_trap(wave.bits.causes.host)

    def abandon(self) -> None:
        """Its core is about to serve another."""
        with self._holding():
            self._sequencers = []
            self._cache.write_back()

    @contextmanager
    def _holding(self, hurry: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Whoever waits gets the lock next, however soon its holder asks again."""
        with self._turnstile:
            while not self._lock.acquire(blocking=False):
                hurry()
                if self._lock.acquire(timeout=POLL_SECONDS):
                    break
        try:
            yield
        finally:
            self._lock.release()

    @contextmanager
    def _paused(self) -> Iterator[None]:
        with self._holding(hurry=self._interrupt):
            yield
            self._changed.set()

    def _interrupt(self) -> None:
        self._machine.interrupted = True

    def _configure(self) -> None:
        if self._is_configured:
            return
        self._is_configured = True
        context, machine, registers = self._context, self._machine, self._registers
        behaviour, vmid = context.behaviour, context.job.vmid
        translation = context.mmu.translation(vmid)
        self._core.map(self._cache.over(translation))
        machine.trap_handler = debugging.trap_address(registers, "TBA", vmid)
        machine.trap_memory = debugging.trap_address(registers, "TMA", vmid) * behaviour.trap_memory
        watches = list(debugging.watches(behaviour, registers, vmid))
        if not behaviour.system_atomics:
            watches += (
                debugging.Watch(None, False, mapping.address, mapping.data.size, (Use.ATOMIC,))
                for mapping in translation.system
            )
        self._watchers = (Watcher * len(watches))(*map(_watcher, watches))
        machine.watchers, machine.watcher_count = ctypes.addressof(self._watchers), len(watches)
        context.watches = list(zip(watches, self._watchers, strict=True))
        for sequencer in self._sequencers:
            sequencer.driver.forget_sites()

    # Rounds

    def _round(self, length: int) -> tuple[bool, int]:
        """Whether the waves did nothing but poll, and the length for the next round."""
        machine = self._machine
        residents: int = min(machine.slots_taken, machine.capacity) * machine.waves_per_group
        shortest = max(_SHORTEST, NAP_TICKS * residents)  # in which every wave can poll
        longest = max(_LONGEST, shortest)
        if length > longest and not self._context.watches:  # watchers can serve only one thread
            self._on_every_core(longest * _BETWEEN_LOOKS)
            return False, shortest
        length = max(min(length, longest), shortest)
        outcome = self._in_turn(length)
        if outcome is _Outcome.POLLING and not self._polls_are_checked:
            self._check_polls()
        return outcome is _Outcome.POLLING, 2 * length if outcome is _Outcome.BUSY else shortest

    def _in_turn(self, length: int) -> _Outcome:
        outcomes = [self._work(sequencer, length) for sequencer in self._sequencers]
        self._dismiss(outcomes)
        return max(outcomes, default=_Outcome.DONE)

    def _on_every_core(self, length: int) -> None:
        """Until the dispatch ends, a thread finds its waves waiting, or there is a pause."""
        while self._hired < min(cores(), self._machine.capacity):
            self._sequencers.append(self._hire())
        with concurrent.futures.ThreadPoolExecutor(len(self._sequencers), "wavedbg-shader") as pool:
            try:
                runs = [pool.submit(self._work_on, each, length) for each in self._sequencers]
                while concurrent.futures.wait(runs, POLL_SECONDS).not_done:
                    self._context.job.heed_cancel()
            finally:
                self._interrupt()
        self._dismiss([run.result() for run in runs])

    def _work_on(self, sequencer: Sequencer, length: int) -> _Outcome:
        outcome = _Outcome.BUSY
        try:
            while outcome is _Outcome.BUSY and not self._machine.interrupted:
                outcome = self._work(sequencer, length)
        finally:
            if outcome is not _Outcome.DONE:
                self._interrupt()
        return outcome

    def _work(self, sequencer: Sequencer, length: int) -> _Outcome:
        driver, worker = sequencer.driver, sequencer.driver.worker
        deadline, worker.polled, worker.stirred = worker.clock + length, 0, False
        while worker.clock < deadline:
            status = driver.run(deadline=deadline)
            if status is Status.IDLE:
                return _Outcome.DONE
            if status is not Status.DEADLINE and status is not Status.INTERRUPTED:
                sequencer.serve(status)
            if self._machine.interrupted:
                return _Outcome.BUSY
        if not worker.stirred and worker.polled > length - _LONGEST_POLL:
            return _Outcome.POLLING
        return _Outcome.ANSWERING if worker.polled > length * _MOSTLY else _Outcome.BUSY

    def _hire(self) -> Sequencer:
        self._hired += 1
        return Sequencer(Driver(self._residents, self._core.memory, self._core.code), self._context)

    def _dismiss(self, outcomes: Sequence[_Outcome]) -> None:
        working = zip(self._sequencers, outcomes, strict=True)
        self._sequencers = [each for each, outcome in working if outcome is not _Outcome.DONE]

    def _check_polls(self) -> None:
        """Watch a wave go round each loop, and see whether a card would let it hear the host."""
        sequencer = self._sequencers[0]
        translation = self._context.mmu.translation(self._context.job.vmid)
        places = {each.header.pc: each for each in itertools.islice(self._residents, _SAMPLE)}
        for resident in places.values():
            sequencer.driver.forget_sites()
            if loop := sequencer.poll_once(Wave(resident, self._design.arch)):
                self._cache.check_poll(translation, loop, sequencer.driver.worker.sites)
                self._polls_are_checked = True


def _watcher(watch: debugging.Watch) -> Watcher:
    return Watcher(
        start=watch.start,
        end=watch.start + watch.size,
        wave_count=NO_LIMIT,
        lanes=NO_LIMIT,
        uses=sum(1 << use for use in watch.uses),
        condition=ALWAYS,
        foresight=ALWAYS,
    )
