"""Values that have been read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.debugger.expressions.terms import Known, Missing, Piece, Term, probe_type
from wavedbg.debugger.expressions.typenames import spell
from wavedbg.errors import InputError
from wavedbg.program.datatypes import Array, DataType, Encoding, Member, Number, Pointer, Struct
from wavedbg.target.evaluation import dtype_of


@dataclass(frozen=True)
class Datum:
    """One lane's value at one moment."""

    type: DataType
    data: bytes
    holes: tuple[tuple[int, Missing], ...] = ()  # by offset: where `data` means nothing

    @property
    def unsigned(self) -> int:
        return int.from_bytes(self.data, "little")

    @property
    def signed(self) -> int:
        return int.from_bytes(self.data, "little", signed=True)

    @property
    def is_absent(self) -> bool:
        return bool(self.holes) and sum(hole.size for _, hole in self.holes) == len(self.data)

    def part(self, kind: DataType, offset: int) -> "Datum":
        end = offset + kind.size
        bounds = ((max(at, offset), min(at + hole.size, end), hole) for at, hole in self.holes)
        holes = (
            (low - offset, hole.cut(0, high - low)) for low, high, hole in bounds if low < high
        )
        return Datum(kind, self.data[offset:end], tuple(holes))

    def member(self, member: Member) -> "Datum":
        if member.bits is None:
            return self.part(member.type, member.offset)
        unit = self.part(DataType("", member.size), member.offset)
        return unit.bit_field(member.type, member.bits)

    def bit_field(self, kind: DataType, bits: range) -> "Datum":
        number = self.unsigned >> bits.start & (1 << len(bits)) - 1
        if isinstance(kind, Number) and kind.encoding is Encoding.SIGNED:
            number -= number >> len(bits) - 1 << len(bits)
        holes = tuple((0, hole.cut(0, kind.size)) for _, hole in self.holes[:1])
        return Datum(kind, (number % (1 << 8 * kind.size)).to_bytes(kind.size, "little"), holes)

    def parts(self) -> Iterator["Datum"]:
        """Its members or elements, if it has any."""
        match self.type:
            case Array(element=element, count=count, step=step):
                yield from (self.part(element, index * step) for index in range(count))
            case Struct(members=members):
                yield from map(self.member, members)

    def gap(self) -> Missing | None:
        """The first part without a value. Padding does not count."""
        if self.holes and self.data and isinstance(self.type, Array | Struct):
            return next(filter(None, (part.gap() for part in self.parts())), None)
        return self.holes[0][1] if self.holes else None

    def whole(self) -> "Datum":
        if gap := self.gap():
            raise gap.error()
        return self

    def term(self) -> Term:
        pieces: list[Piece] = []
        done = 0
        for offset, hole in self.holes:
            pieces += Known(self.data[done:offset]), hole
            done = offset + hole.size
        pieces.append(Known(self.data[done:]))
        return Term(self.type, tuple(piece for piece in pieces if piece.size))

    def to_numpy(self) -> NDArray[Any]:
        rows = np.frombuffer(self.whole().data, np.uint8).reshape(1, len(self.data))
        return np.asarray(to_numpy(self.type, rows)[0])


def to_numpy(kind: DataType, rows: NDArray[np.uint8]) -> NDArray[Any]:
    """One item for each row of bytes. Arrays gain an axis, and structs become records."""
    match kind:
        case Array(element=element, count=count):
            each = element_bytes(kind, rows).reshape(len(rows) * count, element.size)
            flat = to_numpy(element, each)
            return flat.reshape(len(rows), count, *flat.shape[1:])
        case Struct():
            columns = {member.name: _column(member, rows) for member in kind.members}
            layout = [(name, data.dtype, data.shape[1:]) for name, data in columns.items()]
            records = np.empty(len(rows), layout)
            for name, data in columns.items():
                records[name] = data
            return records
        case Number() | Pointer() if kind.size <= 8:
            return _numbers(kind, np.ascontiguousarray(rows))
    if not kind.size:
        raise InputError(f"{spell(kind)} has no values")
    return rows.copy()


def element_bytes(kind: Array, rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """For each row that holds an array, a row for each of its elements."""
    count, size = kind.count, kind.element.size
    if kind.stride:
        return rows[:, np.arange(count)[:, np.newaxis] * kind.stride + np.arange(size)]
    return rows[:, : count * size].reshape(len(rows), count, size)


def _numbers(kind: Number | Pointer, rows: NDArray[np.uint8]) -> NDArray[Any]:
    numbers = rows.view(dtype_of(probe_type(kind)))[:, 0]
    match kind:
        case Number(encoding=Encoding.BFLOAT):  # NumPy has none
            return (numbers.astype(np.uint32) << 16).view(np.float32)
        case Number(encoding=Encoding.BOOL):
            return numbers.astype(np.bool_)
    return numbers.copy()


def _column(member: Member, rows: NDArray[np.uint8]) -> NDArray[Any]:
    if member.bits is None:
        return to_numpy(member.type, rows[:, member.offset : member.offset + member.type.size])
    stream = np.unpackbits(rows[:, member.offset :], axis=1, bitorder="little")
    digits = stream[:, member.bits.start : member.bits.stop]
    padding = ((0, 0), (0, 8 * member.type.size - len(member.bits)))
    signed = isinstance(member.type, Number) and member.type.encoding is Encoding.SIGNED
    extended = np.pad(digits, padding, "edge") if signed else np.pad(digits, padding)
    return to_numpy(member.type, np.packbits(extended, axis=1, bitorder="little"))
