"""Run control: which parked waves go on, and which one's news the debugger hears.

Waves run side by side, in rounds. A round ends when all are parked or blocked, and the host then
looks at them in order. News is told once no earlier wave can move, so the order of stops does not
depend on which wave happened to be quicker. A wave that runs long is waited for only so long.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from wavedbg import target
from wavedbg.amdgpu.traps.layout import Order
from wavedbg.amdgpu.waves import accesses, jumps
from wavedbg.amdgpu.waves.barriers import Barriers
from wavedbg.amdgpu.waves.bounds import Bounds
from wavedbg.amdgpu.waves.code import Code
from wavedbg.amdgpu.waves.fleet import Fleet
from wavedbg.amdgpu.waves.parked import Parked
from wavedbg.amdgpu.waves.patience import Patience
from wavedbg.amdgpu.waves.private import PrivateMemory
from wavedbg.amdgpu.waves.roles import BARRIER_ROLES, Role
from wavedbg.amdgpu.waves.watching import Contact, Watching
from wavedbg.isa import DecodeError
from wavedbg.program.dispatch import Dispatch
from wavedbg.target import Event, Execution, Places, Probe, Space, WaveEvent
from wavedbg.target.evaluation import Evaluator


@dataclass(frozen=True)
class LateFault(target.WaveFault):
    """The card says that an access went wrong, some time before the wave got here."""


class _State(Enum):
    READY = auto()
    BLOCKED = auto()


_News = WaveEvent | list[Contact]  # contacts become an event, or not, once the access is made


@dataclass(frozen=True)
class Scene:
    """The parts of one run of a dispatch."""

    dispatch: Dispatch
    fleet: Fleet
    code: Code
    bounds: Bounds
    barriers: Barriers
    private: PrivateMemory
    watching: Watching
    execution: Execution  # which evaluates conditions
    rank: Callable[[int], tuple[int, int]]  # of a wave, in the order in which they are looked at


class Run:
    """One call of `resume`, `step` or `advance`."""

    def __init__(
        self,
        scene: Scene,
        breakpoints: Places,
        is_interrupted: Callable[[], bool],
        followed: int | None = None,
        stops: Places | None = None,
    ) -> None:
        """A followed wave without stops has one everywhere."""
        self._scene, self._fleet, self._code = scene, scene.fleet, scene.code
        self._breakpoints, self._is_interrupted = breakpoints, is_interrupted
        self._followed, self._stops = followed, stops
        self._patience = Patience(scene.fleet.ping)
        self._keeps_waiting = False  # whether a wave is held back for the sake of those that run

    def __call__(self) -> Event:
        if self._followed is not None:
            self._fleet.find(self._followed).reported = True
        while (event := self._round()) is None:
            pass
        return event

    def _plant(self) -> None:
        breaks, detours = self._scene.watching.arm()
        self._code.plant({*breaks, *self._breakpoints, *(self._stops or ())}, detours)

    def _round(self) -> Event | None:
        fleet = self._fleet
        is_gone = self._followed is not None and fleet.has_ended(self._followed)
        if is_gone or fleet.is_finished or self._is_interrupted():
            return self._conclude()
        ready, news = self._survey()
        if news and (not ready or self._patience.is_spent):
            if fleet.is_halted:
                return self._tell(*news)
            fleet.halt()  # which may bring other news first
        elif not ready and (stuck := self._deadlocked()) is not None:
            fleet.halt()
            return target.Deadlock(stuck)
        elif ready and (ready[0].id, self._stops) == (self._followed, None):
            fleet.halt()
            self._step(ready[0])
        else:
            self._let_run(ready, has_news=news is not None)
        return None

    def _conclude(self) -> Event:
        fleet, followed = self._fleet, self._followed
        fleet.halt()
        self._scene.private.forget()
        if fleet.is_finished:
            return target.Finished()
        if followed is None:
            return target.Interrupted(min(fleet.parked))
        return (target.WaveEnded if fleet.has_ended(followed) else target.Interrupted)(followed)

    # Looking at the parked waves

    def _survey(self) -> tuple[list[Parked], tuple[Parked, _News] | None]:
        """The first wave that has news, and those before it that can go on."""
        ready = []
        for wave in self._candidates():
            if (found := self._examine(wave)) is _State.READY:
                ready.append(wave)
            elif found is not _State.BLOCKED:
                return ready, (wave, found)
        return ready, None

    def _candidates(self) -> Iterator[Parked]:
        """Others run only if a followed wave waits for them, or may be waiting."""
        parked, size = self._fleet.parked, self._scene.dispatch.waves_per_group
        others = list(parked) if self._all_may_run else []
        if self._followed in parked:
            yield (followed := parked[self._followed])
            if not others and self._scene.barriers.blocks(followed):
                first = followed.id - followed.id % size
                others = [wave for wave in range(first, first + size) if wave in parked]
        ranked = sorted(others, key=self._scene.rank)
        yield from (parked[wave] for wave in ranked if wave != self._followed)

    @property
    def _all_may_run(self) -> bool:
        return self._followed is None or self._patience.is_spent

    def _examine(self, wave: Parked) -> _News | _State:
        scene, pc = self._scene, wave.pc
        if not wave.reported and not wave.fault_is_late:
            stops = self._stops
            if wave.id == self._followed and (stops is None or self._is_at(wave, stops)):
                return target.Stepped(wave.id)
            if self._is_at(wave, self._breakpoints):
                return target.BreakpointHit(wave.id)
        try:
            instruction = self._code.at(pc)
        except DecodeError as error:
            return target.IllegalInstruction(wave.id, error.reason)
        uses = list(
            accesses.uses(instruction, wave.registers, scene.dispatch.arch, scene.bounds.fold)
        )
        fault = scene.bounds.fault(wave.id, uses)
        if wave.fault_is_late and not (fault and wave.is_at_suspect):
            return LateFault(wave.id)
        if fault:
            return fault
        if wave.is_refused:
            return target.IllegalInstruction(wave.id, "the card does not take it")
        match self._code.role(instruction):
            case Role.TRAP | Role.DEBUGTRAP:
                return target.Trapped(wave.id, instruction.fields["simm16"] & 0xFF)
            case Role.HALT:
                return target.Trapped(wave.id, None)
            case Role.OTHER_BARRIER:
                reason = "only the workgroup's own barrier, -1, is supported"
                return target.IllegalInstruction(wave.id, reason)
        if scene.barriers.blocks(wave):
            return _State.BLOCKED
        return scene.watching.contacts(wave.id, uses) or _State.READY

    def _is_at(self, wave: Parked, places: Places) -> bool:
        if wave.pc not in places or (condition := places[wave.pc]) is None:
            return wave.pc in places
        mask = wave.registers.exec
        return bool(self._holding(wave, condition, [n for n in range(64) if mask >> n & 1]))

    def _holding(self, wave: Parked, condition: Probe, lanes: list[int]) -> set[int]:
        """The lanes in which a condition holds, or cannot be evaluated."""
        evaluate = Evaluator(self._scene.execution, wave.id, self._scene.dispatch.wave_size)
        values, problems = evaluate(condition, lanes)
        return {lane for lane in lanes if values[lane] or lane in problems}

    def _deadlocked(self) -> int | None:
        self._fleet.collect()
        census = self._fleet.census
        stuck = census.waves(census.deadlocked)
        if self._followed is None:
            return min(stuck, default=None)
        return self._followed if self._followed in stuck else None

    # Moving them

    def _tell(self, wave: Parked, news: _News) -> Event | None:
        if isinstance(news, list):
            return self._make_access(wave, news)
        wave.reported |= not isinstance(news, target.WaveFault)
        wave.fault_is_late = wave.is_refused = False
        return news

    def _make_access(self, wave: Parked, contacts: list[Contact]) -> Event | None:
        def read(space: Space, address: int, size: int, lane: int) -> bytes:
            return self._scene.execution.read(space, address, size, wave.id, lane)

        pc, olds = wave.pc, [contact.read(read) for contact in contacts]
        self._step(wave)
        after = self._fleet.find(wave.id)
        heeded = set()
        for watch in {contact.watch for contact in contacts}:
            lanes = sorted({contact.lane or 0 for contact in contacts if contact.watch == watch})
            if watch.condition is None or self._holding(after, watch.condition, lanes):
                heeded.add(watch)
        touches = tuple(
            contact.touch(old, contact.read(read))
            for contact, old in zip(contacts, olds, strict=True)
            if contact.watch in heeded
        )
        return target.WatchHit(wave.id, pc, touches) if touches else None

    def _step(self, wave: Parked) -> None:
        if not self._perform(wave):
            self._fleet.step(wave)
        elif wave.id not in self._fleet.parked:
            self._fleet.open(Order.STOP, admit=False)
            self._fleet.halt()
        self._scene.private.forget()

    def _let_run(self, ready: list[Parked], *, has_news: bool) -> None:
        fleet = self._fleet
        if fleet.is_halted:
            self._plant()
        order = Order.RUN if self._all_may_run else Order.FOLLOW
        fleet.open(order, admit=self._all_may_run and not has_news)
        moving = [wave for wave in ready if not self._perform(wave)]
        if sum(wave.id in fleet.parked for wave in ready) > len(moving):
            return  # some are at another instruction, and all should set out together
        for wave in moving:
            fleet.release(wave)
        self._keeps_waiting = has_news or self._followed is not None
        is_quiet = fleet.settle(self._has_waited_enough)
        self._patience.end_round(is_quiet=is_quiet, keeps_waiting=self._keeps_waiting)
        self._scene.private.forget()

    def _perform(self, wave: Parked) -> bool:
        """Deal with the wave's next instruction on the host, if it is one of those."""
        instruction = self._code.at(wave.pc)
        if (role := self._code.role(instruction)) is Role.END:
            self._fleet.end(wave)
        elif role in BARRIER_ROLES:
            is_past = self._scene.barriers.perform(wave, instruction, role)
            wave.registers.pc += instruction.size * is_past
            wave.reported = not is_past
        elif self._code.is_patched(wave.pc) and jumps.depends_on_its_address(instruction):
            registers = wave.copy_registers()
            jumps.perform(instruction, registers, self._scene.dispatch.arch)
            wave.set_registers(registers)
            wave.reported = False
        else:
            return False
        return True

    def _has_waited_enough(self, arrived: bool) -> bool:
        if self._is_interrupted():
            return True
        was_spent = self._patience.is_spent
        if arrived or self._keeps_waiting:
            self._patience.wait()
        elif self._fleet.has_unblocked:
            return True
        return self._patience.is_spent and (arrived or not was_spent or self._fleet.has_unblocked)
