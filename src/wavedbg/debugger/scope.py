"""Expressions in one frame of one wave, and as conditions for any wave that comes to an address."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from wavedbg.debugger.calls.stack import StackFrame
from wavedbg.debugger.code.image import Image
from wavedbg.debugger.expressions import building, operators
from wavedbg.debugger.expressions.compiler import Compiled, compile_expression, compile_type
from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.expressions.terms import Computed, InMemory, Known, Missing, Piece, Term
from wavedbg.debugger.expressions.typenames import spell
from wavedbg.debugger.names.dollars import AllNames, SavedValues
from wavedbg.debugger.names.source import SourceNames
from wavedbg.errors import InputError
from wavedbg.program.datatypes import DataType, Number, Pointer
from wavedbg.target import Execution, Probe, Registers, Space, unflatten
from wavedbg.target.evaluation import Evaluation, Evaluator
from wavedbg.target.probes import LaneIndex, Load, ScalarRegister, Type, VectorRegister

MAX_VALUE_SIZE = 1 << 20


class MemoryPlace(NamedTuple):
    space: Space
    address: int
    size: int


class RegisterPlace(NamedTuple):
    register: ScalarRegister | VectorRegister  # a vector register's `lane` is always stated
    offset: int  # in bytes, within the register
    size: int


Place = MemoryPlace | RegisterPlace


def condition_at(
    image: Image,
    text: str,
    address: int | None,
    depth: int | None = None,
    saved: SavedValues | None = None,
) -> Probe:
    """A probe that is not zero where a condition holds, for a wave that is at `address`.

    Names are those of the inlined frame at `depth`, by default the innermost of the user's. With
    no address they are those that hold everywhere. A variable with no value there is refused.
    """
    compiled = compile_expression(text, names_at(image, address, depth, saved))
    if compiled.assignments:
        raise InputError("a condition cannot assign; to compare, write ==")
    return operators.condition(compiled.term)


def names_at(
    image: Image, address: int | None, depth: int | None, saved: SavedValues | None
) -> AllNames:
    def control(name: str) -> int:
        if name != "pc" or address is None:
            raise InputError(f"${name} cannot be used here")
        return address

    return AllNames(image, SourceNames(image, address, depth), saved or SavedValues(), control)


@dataclass(frozen=True)
class Scope:
    """Good until the kernel next runs or is edited. Without a wave, there is only global memory."""

    image: Image
    execution: Execution
    wave: int | None
    frame: StackFrame | None = None
    lane: int = 0  # the one whose count `x[0]@n` takes
    saved: SavedValues = field(default_factory=SavedValues)

    def value(self, text: str) -> "Value":
        """Of an expression that changes nothing."""
        compiled = self.compile(text)
        if compiled.assignments:
            raise InputError("an assignment is not allowed here; to compare, write ==")
        return Value(self, compiled.term, compiled.notes)

    def compile(self, text: str) -> Compiled:
        return compile_expression(text, self._names, self._peek)

    def type_of(self, text: str) -> DataType:
        return compile_type(text, self._names, self._peek)

    @cached_property
    def source(self) -> SourceNames:
        if self.frame is None:
            return SourceNames(self.image, None)
        return SourceNames(self.image, self.frame.address, self.frame.depth, self.frame)

    @cached_property
    def registers(self) -> Registers:
        return self.execution.registers(self.require_wave())

    @property
    def active_lanes(self) -> list[int]:
        """With no wave, all of them."""
        mask = -1 if self.wave is None else self.registers.exec
        return [lane for lane in range(self.image.wave_size) if mask >> lane & 1]

    def evaluate(self, probe: Probe, lanes: Iterable[int]) -> Evaluation:
        return self._evaluator(building.bounded(probe), lanes)

    def read(self, space: Space, address: int, size: int, lane: int) -> bytes:
        """A global address may lie in the aperture of LDS or scratch."""
        if space is Space.GLOBAL:
            space, address = unflatten(address)
        wave = 0 if space is Space.GLOBAL else self.require_wave()
        return self.execution.read(space, address, size, wave, lane)

    def require_wave(self) -> int:
        if self.wave is None:
            raise InputError("no wave is running, so there are no registers, LDS or scratch")
        return self.wave

    @cached_property
    def _names(self) -> AllNames:
        return AllNames(self.image, self.source, self.saved, self._control)

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.execution, self.wave, self.image.wave_size)

    def _control(self, name: str) -> int:
        if name == "pc" and self.frame and not self.frame.live:
            return self.frame.pc
        return self.registers.pc if name == "pc" else self.registers.mode

    def _peek(self, probe: Probe) -> int:
        values, problems = self.evaluate(probe, [self.lane])
        if problems:
            raise InputError(problems[self.lane])
        return int(values[self.lane])


@dataclass(frozen=True)
class Value:
    """An expression in a scope. Each lane is read only when it is asked for."""

    scope: Scope
    term: Term
    notes: tuple[str, ...] = ()

    @property
    def type(self) -> DataType:
        return self.term.type

    @property
    def varies(self) -> bool:
        """Whether lanes can differ."""
        return any(map(_varies, self.term.pieces))

    def datum(self, lane: int) -> Datum:
        """Raises InputError if the lane cannot be read. Parts that are missing are marked."""
        result = self.read([lane])[lane]
        if isinstance(result, str):
            raise InputError(result)
        return result

    def read(self, lanes: Sequence[int]) -> dict[int, Datum | str]:
        """For each lane its value, or why it cannot be read."""
        if self.type.size > MAX_VALUE_SIZE:
            raise InputError(
                f"the value has {self.type.size} bytes, and the limit is {MAX_VALUE_SIZE}"
            )
        problems: dict[int, str] = {}
        columns = [self._bytes(piece, lanes, problems) for piece in self.term.pieces]
        holes = tuple((at, piece) for at, piece in self.term.spans() if isinstance(piece, Missing))

        def assemble(lane: int) -> Datum:
            datum = Datum(self.type, b"".join(column[lane] for column in columns), holes)
            return datum.bit_field(self.type, self.term.bits) if self.term.bits else datum

        return {lane: problems.get(lane) or assemble(lane) for lane in lanes}

    def places(self, lane: int) -> list[Place]:
        """Where the bytes are, in order. Raises InputError with the reason if any have none."""
        return [self._place(piece, lane) for piece in self.term.pieces]

    def address(self, lane: int) -> tuple[Space, int]:
        """Where it points. An array points to itself, and an integer to global memory."""
        term = operators.decay(self.term)
        if isinstance(term.type, Pointer):
            space = operators.SPACES.get(term.type.space)
        elif isinstance(term.type, Number) and not term.type.is_float:
            space = None
        else:
            raise InputError(f"a value of type {spell(term.type)} is not an address")
        target = self._located(InMemory(0, space, building.convert(term.probe(), Type.U64)), lane)
        return target.space, target.address

    def _place(self, piece: Piece, lane: int) -> Place:
        match piece:
            case Missing():
                raise InputError(f"'{piece.variable}' has no place: {piece.reason}")
            case InMemory():
                return self._located(piece, lane)
            case Computed(size, ScalarRegister() as register, start):
                return RegisterPlace(register, start, size)
            case Computed(size, VectorRegister(number, chosen), start):
                register_lane = lane if chosen is None else chosen
                return RegisterPlace(VectorRegister(number, register_lane), start, size)
        raise InputError("the value has no place: it is computed or constant, not stored")

    def _located(self, piece: InMemory, lane: int) -> MemoryPlace:
        addresses, problems = self.scope.evaluate(piece.address, [lane])
        if problems:
            raise InputError(problems[lane])
        return _memory_place(piece, int(addresses[lane]))

    def _bytes(
        self, piece: Piece, lanes: Sequence[int], problems: dict[int, str]
    ) -> dict[int, bytes]:
        if isinstance(piece, Known | Missing):
            return dict.fromkeys(
                lanes, piece.data if isinstance(piece, Known) else bytes(piece.size)
            )
        probe = piece.address if isinstance(piece, InMemory) else piece.probe
        values, failed = self.scope.evaluate(probe, lanes)
        problems.update(failed | problems)
        if isinstance(piece, Computed):
            return {i: values[i : i + 1].tobytes()[piece.start :][: piece.size] for i in lanes}
        found: dict[int, bytes] = {}
        common: dict[MemoryPlace, bytes] = {}
        for lane in (lane for lane in lanes if lane not in problems):
            place = _memory_place(piece, int(values[lane]))
            try:
                if place.space is Space.SCRATCH or place not in common:
                    common[place] = self.scope.read(*place, lane)
                found[lane] = common[place]
            except InputError as error:
                problems[lane] = str(error)
        return found


def _varies(piece: Piece) -> bool:
    if isinstance(piece, Known | Missing):
        return False
    probe = (
        Load(Type.U8, piece.space, piece.address) if isinstance(piece, InMemory) else piece.probe
    )
    return any(
        isinstance(node, LaneIndex)
        or (isinstance(node, VectorRegister) and node.lane is None)
        or (isinstance(node, Load) and node.space is Space.SCRATCH)
        for node in building.nodes(probe)
    )


def _memory_place(piece: InMemory, address: int) -> MemoryPlace:
    space, offset = (piece.space, address) if piece.space else unflatten(address)
    return MemoryPlace(space, offset, piece.size)
