"""A watchpoint on one wave's registers, or on a variable that moves among them.

No target watches registers. So this stops the wave on both sides of each instruction that may
use the value, and compares what it sees from one stop to the next, in either direction.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from wavedbg import isa
from wavedbg.debugger.code.lines import Lines, shared_level
from wavedbg.debugger.expressions import operators
from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.expressions.terms import Computed, Term
from wavedbg.debugger.scope import Scope, Value
from wavedbg.debugger.stopping.triggers import Verdict, judge
from wavedbg.debugger.stopping.watchpoints.base import Sighting, Use, Watchpoint
from wavedbg.debugger.workitems import lanes_in
from wavedbg.errors import InputError
from wavedbg.isa import Kind, Scalar
from wavedbg.program import Symbol
from wavedbg.target import Access, Probe, Wave, WaveEvent
from wavedbg.target.probes import Binary, Constant, ScalarRegister, Type, VectorRegister, WaveId


class _Sample(NamedTuple):
    pc: int
    active: list[int]
    values: dict[int, Datum]  # by lane
    verdict: Verdict


class RegisterWatchpoint(Watchpoint):
    """A register is watched in every lane, and a variable in the focused one."""

    def __init__(self, scope: Scope, expression: str, on: str, value: Value) -> None:
        self._is_variable = not expression.lstrip("( ").startswith("$")
        self._wave = scope.require_wave()
        where = f"wave {self._wave}" + (f", lane {scope.lane}" if self._is_variable else "")
        super().__init__(scope, expression, on, f"registers of {where}")
        assert scope.frame is not None
        self._frame = scope.frame
        self._terms: dict[int, Term] = {}
        self._readers: set[int] = set()
        self._traps: set[int] = set()
        self._is_scalar = all(kind is not Kind.VECTOR for kind, _ in _registers(value.term))
        self._last: _Sample | None = None
        calls = self._calls(self._wave)[self._frame.call :]
        self._depth = len(calls)
        self._end_with(calls if self._is_variable else calls[-1:])
        for function in self._functions():
            self._survey(function, value.term)
        if not any(map(_registers, self._terms.values())):
            if all(isinstance(piece, Computed) for piece in value.term.pieces):
                raise InputError(
                    f"{expression} has no place: it is computed or constant;"
                    " watch what it is made of, as in: watch x if x > 3"
                )
            value.places(scope.lane)  # which says why, if it knows
            raise InputError(f"{expression} is in no one place, so it cannot be watched")

    def set_condition(self, condition: str | None) -> None:
        if condition is not None:
            operators.condition(self._scope.value(condition).term)
        self.condition = condition

    def traps(self, *, backward: bool) -> Iterator[tuple[int, Probe | None]]:
        yield from super().traps(backward=backward)
        # A condition holds only in an active lane, and a scalar may change without one.
        needs_lanes = self._is_variable or not self._is_scalar
        this_wave = Binary("==", WaveId(), Constant(Type.U64, self._wave)) if needs_lanes else None
        if self.enabled:
            yield from ((address, this_wave) for address in self._traps)

    def look(self) -> None:
        self._last = None
        if wave := next((w for w in self._scope.execution.waves() if w.id == self._wave), None):
            self._last = self._sample(wave)

    def observe(self, event: WaveEvent, wave: Wave, *, backward: bool) -> Sighting | None:
        if wave.id != self._wave or wave.pc not in self._traps or not self.enabled:
            return None
        last, now = self._last, self._sample(wave)
        # While the variable has no value, it is taken to keep the one that it had.
        self._last = now._replace(values=now.values or (last.values if last else {}))
        if last is None or last.pc == now.pc or not (last.values and now.values):
            return None
        before, after = (now, last) if backward else (last, now)
        lanes = [lane for lane in after.values if before.values[lane] != after.values[lane]]
        access = Access.WRITE
        if self.on == "read" or not lanes:
            reads = self.on != "write" and before.pc in self._readers
            lanes = [n for n in after.values if reads and (self._is_scalar or n in before.active)]
            access = Access.READ
        if not (lanes := [lane for lane in lanes if lane in after.verdict.lanes]):
            return None
        lane = self._scope.lane if self._scope.lane in lanes else lanes[0]
        responsible = [] if self._is_scalar and not self._is_variable else [lane, *lanes]
        use = Use(before.pc, wave.id, access, responsible, before.values[lane], after.values[lane])
        return Sighting(self._describe(use, self.expression), after.verdict.failure)

    def _functions(self) -> list[Symbol]:
        image = self._scope.image
        own = image.function_at(self._frame.address)
        return [own] if own and self._is_variable else image.launch.kernel.functions()

    def _survey(self, function: Symbol, fixed: Term) -> None:
        image = self._scope.image
        code, graph = image.decoded(function), image.code.flow.graph(function)
        for address in code:
            if term := self._term_at(image.base + address) if self._is_variable else fixed:
                self._terms[image.base + address] = term
        for address, instruction in code.items():
            here = image.base + address
            following = [image.base + each for each in graph.successors(address)]
            before, after = self._terms.get(here), [self._terms.get(each) for each in following]
            if _registers(before) & isa.reads(instruction, image.wave_size):
                self._readers.add(here)
            written = isa.writes(instruction, image.wave_size)
            changes = any(term != before or _registers(term) & written for term in after)
            if changes or (self.on != "write" and here in self._readers):
                self._traps.update([here, *following])

    def _scope_at(self, address: int) -> Scope | None:
        """None where the code is not that of the watched frame, or of what is inlined into it."""
        image, frame = self._scope.image, self._frame
        lines = Lines(image)
        level = len(image.code.debug.frames(frame.address - image.base)) - 1 - frame.depth
        if shared_level(lines.chain(frame.address), lines.chain(address)) < level:
            return None
        depth = len(image.code.debug.frames(address - image.base)) - 1 - level
        there = replace(frame, pc=address, address=address, depth=depth, call=0)
        return replace(self._scope, frame=there)

    def _term_at(self, address: int) -> Term | None:
        try:
            return scope.value(self.expression).term if (scope := self._scope_at(address)) else None
        except InputError:  # outside its block
            return None

    def _sample(self, wave: Wave) -> _Sample:
        active = lanes_in(wave.exec)
        scope = self._scope_at(wave.pc) or replace(self._scope)  # a copy reads the registers anew
        lanes = list(range(scope.image.wave_size))
        if self._is_variable:
            is_own = scope.lane in active and len(self._calls(wave.id)) == self._depth
            lanes = [scope.lane] if is_own else []
        term = self._terms.get(wave.pc)
        read = Value(scope, term).read(lanes) if term and lanes else {}
        values = {n: d for n, d in read.items() if isinstance(d, Datum) and not d.gap()}
        return _Sample(wave.pc, active, values, self._judge(scope, lanes))

    def _judge(self, scope: Scope, lanes: list[int]) -> Verdict:
        if self.condition is None:
            return Verdict(lanes)
        try:
            truth = operators.condition(scope.value(self.condition).term)
        except InputError as error:
            return Verdict(lanes, f"The condition failed: {error}")
        return judge(scope.evaluate, truth, lanes)


def _registers(term: Term | None) -> set[isa.Register]:
    found = set()
    for piece in term.pieces if term else ():
        match piece:
            case Computed(probe=VectorRegister(number=number)):
                found.add(isa.Register(Kind.VECTOR, number))
            case Computed(probe=ScalarRegister(code=code)):
                found.add(isa.Register(Kind.SPECIAL if code == Scalar.SCC else Kind.SCALAR, code))
    return found
