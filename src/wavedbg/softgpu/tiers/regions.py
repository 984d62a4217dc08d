"""The second tier: all the instructions of a hot window in one function, with constant operands.

Registers reach memory only at commits: the ends of blocks, and around effects such as stores.
Whatever is unusual (a fault, a NaN) is merely noted as a doubt. A commit that finds one drops
everything since the last commit and returns REDO, and the handlers run those instructions again.
So the state that anyone else can see is always precise, and the code here has few branches.
"""

from collections.abc import Callable, Collection, Mapping
from ctypes import Structure
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

from wavedbg.isa import Arch
from wavedbg.jit import U32, U64, UNIFORM, Bool, V, View, give, when
from wavedbg.jit.control import parameter
from wavedbg.jit.function import Function, current
from wavedbg.jit.memory import Constants, embedded
from wavedbg.softgpu.runtime.patterns import Pattern
from wavedbg.softgpu.runtime.state import MODE, WINDOW_BYTES, Status, WaveHeader
from wavedbg.softgpu.tiers.forms import Lowered
from wavedbg.softgpu.tiers.issue import issue
from wavedbg.softgpu.tiers.observed import HotWave
from wavedbg.softgpu.vocabulary.audience import Audience
from wavedbg.softgpu.vocabulary.float_mode import branch_for_exact
from wavedbg.softgpu.vocabulary.meaning import Flow
from wavedbg.softgpu.vocabulary.wave import Wave


@dataclass(frozen=True)
class Plan:
    arch: Arch
    wave_size: int
    mode: int  # the only MODE under which the region runs
    instructions: Mapping[int, tuple[Lowered, int]]  # with their sizes, by address
    entries: Collection[int]  # the starts of its blocks
    breakpoints: Collection[int]  # entries that only the scheduler may lead a wave to
    careful: bool  # deal with NaNs in place, for code that meets them often
    patterns: Mapping[int, Pattern | None] = field(default_factory=dict)  # by address
    audience: Audience | None = None
    facts: Mapping[int, Structure] = field(default_factory=dict)  # for the audience, by address


def trace_region(plan: Plan) -> Function:
    """A function of a worker, a wave at one of the entries, and a horizon; it returns a Status.

    It takes no backward branch once the wave has retired `horizon` instructions.
    """
    function = Function()
    with function.tracing():
        _Region(plan).trace()
    return function


class _Region:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.worker, self.header, self.horizon = (parameter(U64) for _ in range(3))
        self.labels = {address: current().label() for address in sorted(plan.entries)}
        self.redo = current().label()

    def trace(self) -> None:
        function = current()
        offset = U32(View(WaveHeader, self.header).pc) & (WINDOW_BYTES - 1)
        cases = {address % WINDOW_BYTES: label for address, label in self.labels.items()}
        function.switch(offset.ref, cases, self.redo)
        for address, label in self.labels.items():
            function.begin(label)
            with function.scope():
                _Block(self).trace(address)
        function.begin(self.redo)
        give(U32(Status.REDO))


class _Block(Wave):
    def __init__(self, region: _Region) -> None:
        plan = region.plan
        super().__init__(plan.arch, plan.wave_size, region.worker, region.header, plan.mode)
        self._region = region
        self._doubts: list[Bool] = []
        self._uncounted = 0
        self._had_effect = False
        self.audience = plan.audience
        self._views = HotWave.each_of(plan.audience, self) if plan.audience else []

    def trace(self, address: int) -> None:
        plan = self._region.plan
        self.header.pc = address
        while True:
            lowered, size = plan.instructions[address]
            self.pc, self.next_pc = U64(address), U64(address + size)
            self.pattern = plan.patterns.get(address)
            self._run(lowered, plan.facts.get(address))
            following = address + size
            ends = lowered.flow in (Flow.BRANCH, Flow.JUMP) or self.status is not Status.OK
            if ends or following in plan.entries or following not in plan.instructions:
                break
            if self._had_effect:
                self._commit(self.next_pc)
            address = following
        self._leave(address)

    def stop_if(self, condition: Bool, status: Status, detail: U64 | None = None) -> None:
        if self._registers.in_branch:
            current().jump_if(condition.ref, self._region.redo, likely=False)
        elif condition.known != 0:
            self._doubts.append(condition)

    def effect(self) -> None:
        assert not self._registers.in_branch
        self._commit(self.pc)
        self._had_effect = True

    def audience_for(self, event: str) -> Audience | None:
        if self.audience and self._registers.in_branch:
            self.stop_if(Bool(True), Status.REDO)
            return None
        return super().audience_for(event)

    def rarely(self, usual: V, condition: Bool, exact: Callable[[], V]) -> V:
        if self._registers.in_branch or self._region.plan.careful:
            return branch_for_exact(usual, condition, exact)
        self._doubts.append(condition if condition.lanes == UNIFORM else condition & self.active)
        return usual

    def unusually(self, condition: Bool, action: Callable[[], None]) -> None:
        self._doubts.append(condition & self.active)

    def _run(self, lowered: Lowered, facts: Structure | None) -> None:
        if facts is not None:
            self.facts, self.accesses = embedded(bytes(facts)), 0
            for view in self._views:
                view.turn_to(facts)
                view.observer.before()
        self._had_effect = False
        for form, parameters in zip(lowered.forms, lowered.parameters, strict=True):
            issue(self, form, Constants(parameters))
        if self._had_effect:
            self._settle_doubts()  # a write to a computed register goes straight to memory
        self._land_writes()
        self._uncounted += 1
        self.pc = self.next_pc
        for view in self._views:
            view.observer.after()

    def _settle_doubts(self) -> None:
        if self._doubts:
            per_lane = [doubt for doubt in self._doubts if doubt.lanes != UNIFORM]
            uniform = [doubt for doubt in self._doubts if doubt.lanes == UNIFORM]
            doubtful = reduce(or_, uniform, reduce(or_, per_lane, Bool(False)).any())
            current().jump_if(doubtful.ref, self._region.redo, likely=False)
            self._doubts.clear()

    def _commit(self, pc: U64 | None) -> None:
        self._settle_doubts()
        self._registers.flush()
        for view in self._views:
            view.cells.flush()
        if self._uncounted:
            self.header.retired += self._uncounted
            self._uncounted = 0
            if pc is not None:
                self.header.pc = pc

    def _leave(self, address: int) -> None:
        self._commit(None)
        if self.destination is not None:
            target, taken = self.destination
            with when(taken):
                self._go(address, target)
        self._go(address, self.next_pc)

    def _go(self, source: int, target: U64) -> None:
        region, plan = self._region, self._region.plan
        internal = target.known in plan.entries and target.known not in plan.breakpoints
        if target.known is not None and internal and self.status is Status.OK:
            stays = self.scalar(U32, MODE) == plan.mode
            if target.known <= source:
                stays &= self.header.retired < region.horizon
            current().jump_if(stays.ref, region.labels[target.known], likely=True)
        self.header.pc = target
        give(U32(self.status))
