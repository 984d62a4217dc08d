"""From a value to what made it, past every copy, spill and reload on the way."""

import re
from dataclasses import dataclass, replace
from typing import Self

from wavedbg.debugger.origin import arithmetic, lanes, loops, matrices, memory
from wavedbg.debugger.origin.flow import (
    Cause,
    Cell,
    Datum,
    End,
    EndKind,
    InMemory,
    InRegister,
    Operation,
    Place,
    Role,
    Visit,
)
from wavedbg.debugger.origin.names import Names
from wavedbg.debugger.origin.numbers import Number, bit_field
from wavedbg.debugger.origin.past import Past, Write
from wavedbg.isa import Scalar, signatures
from wavedbg.isa.matrices import is_product


@dataclass(frozen=True, eq=False)
class Trail:
    path: tuple[Datum, ...]  # the places that held the value, latest first
    producer: Operation | End
    load: Operation | None = None  # that brought it from LDS or a buffer

    @classmethod
    def to(cls, producer: Operation | End, moment: int, number: Number) -> Self:
        """Of a value that is in no place."""
        return cls((Datum(moment, None, number.bits, number),), producer)

    @property
    def number(self) -> Number:
        """The value, with the best type that is known for it."""
        own, made = self.path[0].number, self.made
        return own.like(made) if made and made.bits == own.bits and not own.is_float else own

    @property
    def made(self) -> Number | None:
        """What its producer gave, of which the value may be a part."""
        producer = self.producer
        return producer.result if isinstance(producer, Operation) else producer.number

    def stopping_at_load(self) -> "Trail":
        """A load is no step of a chain, but the first step is whatever gave the value asked for."""
        return Trail(self.path[:1], self.load) if self.load else self

    @property
    def end(self) -> EndKind | None:
        return self.producer.kind if isinstance(self.producer, End) else None

    @property
    def identity(self) -> object:
        """Equal for the trails of one value."""
        if isinstance(producer := self.producer, Operation):
            return producer.visit.moment, producer.lane, producer.result.bits, producer.target
        return producer.kind, producer.name, self.path[0].number.bits

    @property
    def assignments(self) -> list[Place]:
        """Where the user's own code put it in a variable in scratch, latest first."""
        pairs = zip(self.path, self.path[1:], strict=False)
        stores = (to.reader for at, to in pairs if isinstance(at.cell, InMemory) and to.reader)
        places = (store.place for store in stores)
        return [at for at in places if at.site.line and not (at.library or at.borrowed)]


class Tracer:
    def __init__(self, past: Past, names: Names, most_searches: int) -> None:
        self._past, self._names, self._most_searches = past, names, most_searches
        self._trails: dict[Datum, Trail] = {}
        self._causes: dict[object, Cause] = {}

    def follow(self, datum: Datum) -> Trail:
        """The same datum gives the same trail, so a value that is used twice is explored once."""
        if datum not in self._trails:
            self._trails[datum] = self._follow(datum)
        return self._trails[datum]

    def _follow(self, datum: Datum) -> Trail:
        path, seen, load = [datum], loops.Sightings(self._past), None
        while True:
            cause = self._cause(path[-1])
            if isinstance(cause, Operation) and cause.role is Role.LOADS:
                load, cause = load or cause, cause.inputs[0]
            if not isinstance(cause, Datum):
                break
            count = min(each.cell.width if each.cell else 32 for each in (cause, path[-1]))
            if bit_field(cause.bits ^ path[-1].bits, 0, count):
                cause = End(EndKind.UNKNOWN, "the trail is lost at a copy")
                break
            copy = replace(cause, number=datum.number)
            path.append(seen.shortcut([copy]) or copy)
        trail = Trail(tuple(path), cause, load)
        if isinstance(cause, End) and cause.kind is EndKind.CONSTANT and trail.assignments:
            return replace(trail, producer=cause._replace(place=trail.assignments[-1]))
        return self._widened(trail, datum.upper) if datum.upper else trail

    def _cause(self, datum: Datum) -> Cause:
        if datum.cell is None:
            return End(EndKind.CONSTANT, place=datum.reader.place if datum.reader else None)
        if _is_bit_of_exec(datum.cell):
            return End(EndKind.BUILT_IN, "the lane's bit of EXEC")  # which is control, not data
        if max(self._past.searches, len(self._trails) // 2) >= self._most_searches:
            return End(EndKind.LIMIT)
        write = self._past.last_write(datum)
        if self._past.was_edited(datum, write):
            return End(EndKind.EDIT)
        if write is None:
            return self._names.at_launch(datum)
        key = write.visit.moment, datum.cell, datum.number
        if key not in self._causes:
            self._causes[key] = self._explain(write, datum) or _halved(write, datum)
        return self._causes[key]

    def _explain(self, write: Write, datum: Datum) -> Cause | None:
        """None if the instruction wrote only part of the datum."""
        cell, part = datum.cell, write.part
        if isinstance(cell, InMemory):
            return memory.explain_store(self._past, write, datum, cell)
        assert isinstance(cell, InRegister)
        if cell.lane is not None and cell.width > len(signatures.written_bits(part)):
            return None
        if lanes.is_shuffle(part):
            return lanes.explain(self._past, write, datum, cell)
        if is_product(part.name):
            return matrices.explain(self._past, write, datum, cell)
        if part.encoding.startswith(("VOP", "SOP")):
            return arithmetic.explain(self._past, write, datum, cell)
        return memory.explain_load(self._past, write, datum, cell)

    def _widened(self, trail: Trail, upper: Datum) -> Trail:
        """Join the halves of a 64-bit integer, where its lower half does not tell the story."""
        low, datum = trail.producer, trail.path[0]
        is_zero = trail.end is EndKind.CONSTANT and not datum.bits
        if is_zero and datum.reader and self.follow(upper).end is not EndKind.CONSTANT:
            return replace(trail, producer=_raised(datum, upper, datum.reader))
        if isinstance(low, Operation) and low.name in ("store", "select"):
            high = self.follow(upper).producer
            if isinstance(high, Operation) and high.name == low.name:
                inputs = [replace(low.inputs[0], upper=high.inputs[0]), *low.inputs[1:]]
                return replace(trail, producer=replace(low, inputs=inputs))
        if isinstance(low, Operation) and low.name.startswith("mad"):
            high = self.follow(upper).producer
            if not (isinstance(high, Operation) and high.visit is low.visit):
                return self.follow(replace(datum, number=Number("b32", datum.bits), upper=None))
        if not (isinstance(low, Operation) and re.fullmatch("(add|sub)(_co)?", low.name)):
            return trail
        high = self.follow(upper).producer
        if not (isinstance(high, Operation) and re.fullmatch("(add|sub)(_co_ci|c|b)", high.name)):
            return trail
        uppers = high.inputs[:2]
        if "add" in low.name and _files(low.inputs) == _files(uppers[::-1]) != _files(uppers):
            uppers.reverse()  # the compiler is free to swap the operands of either half
        inputs = [
            replace(a, number=Number("b64", b.bits << 32 | a.bits), upper=b)
            for a, b in zip(low.inputs, uppers, strict=True)
        ]
        return replace(trail, producer=replace(low, result=datum.number, inputs=inputs))


def _is_bit_of_exec(cell: Cell) -> bool:
    if not isinstance(cell, InRegister) or cell.lane is not None:
        return False
    return cell.width == 1 and cell.register.number in (Scalar.EXEC_LO, Scalar.EXEC_HI)


def _raised(datum: Datum, upper: Datum, reader: Visit) -> Operation:
    """A 64-bit number whose lower half is a constant zero."""
    lane = upper.cell.lane if upper.cell else None
    return Operation(reader, lane, "raise", datum.number, "{0} << 32", [upper])


def _files(data: list[Datum]) -> list[object]:
    return [isinstance(each.cell, InRegister) and each.cell.register.kind for each in data]


def _halved(write: Write, datum: Datum) -> Cause:
    assert datum.cell is not None
    half = datum.cell.width // 2
    if datum.cell.width % 16:
        return End(EndKind.UNKNOWN, "its bytes were written separately")
    parts = [datum.part(0, half), datum.part(half, half)]
    lane = write.lanes[-1] if write.lanes else datum.cell.lane
    return Operation(write.visit, lane, "pack", datum.number, "pack({0}, {1})", parts)
