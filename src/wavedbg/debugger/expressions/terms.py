"""What an expression compiles to: a C type, and where each lane finds the bytes.

Nothing here has been read yet, so a term can be printed, assigned to, watched, or handed to the
target as a condition.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from wavedbg.debugger.expressions import building
from wavedbg.debugger.expressions.typenames import spell
from wavedbg.errors import InputError
from wavedbg.program.datatypes import DataType, Encoding, Member, Number, Pointer
from wavedbg.target import Probe, Space
from wavedbg.target.probes import Constant, Load, Type


@dataclass(frozen=True)
class InMemory:
    size: int
    space: Space | None  # None for a flat address
    address: Probe

    def cut(self, start: int, size: int) -> "InMemory":
        return InMemory(size, self.space, building.binary(self.address, "+", start))


@dataclass(frozen=True)
class Computed:
    """Some bytes of a probe's result. They have a place if the probe is a register."""

    size: int
    probe: Probe
    start: int = 0

    def cut(self, start: int, size: int) -> "Computed":
        return Computed(size, self.probe, self.start + start)


@dataclass(frozen=True)
class Known:
    data: bytes
    register: str | None = None  # `pc` or `mode`, which no probe reads

    @property
    def size(self) -> int:
        return len(self.data)

    def cut(self, start: int, size: int) -> "Known":
        return self if size == self.size else Known(self.data[start : start + size])


@dataclass(frozen=True)
class Missing:
    size: int
    variable: str
    reason: str

    def cut(self, start: int, size: int) -> "Missing":
        return replace(self, size=size)

    def error(self) -> InputError:
        return InputError(f"'{self.variable}' has no value: {self.reason}")


Piece = InMemory | Computed | Known | Missing

_PREFIXES = {Encoding.SIGNED: "i", Encoding.FLOAT: "f", Encoding.BFLOAT: "bf"}


def probe_type(kind: DataType) -> Type:
    if not isinstance(kind, Number | Pointer):
        raise InputError(f"a value of type {spell(kind)} is not a number")
    if kind.size not in building.UNSIGNED:
        raise InputError(f"there is no arithmetic on {spell(kind)}")
    prefix = _PREFIXES.get(kind.encoding, "u") if isinstance(kind, Number) else "u"
    return Type(f"{prefix}{8 * kind.size}")


@dataclass(frozen=True)
class Term:
    type: DataType
    pieces: tuple[Piece, ...]  # end to end
    bits: range | None = None  # of a bit-field, within the pieces
    note: str = ""  # what a reader should know before trusting it

    @classmethod
    def of(cls, kind: DataType, probe: Probe) -> Self:
        return cls(kind, (Computed(kind.size, building.convert(probe, probe_type(kind))),))

    @classmethod
    def literal(cls, kind: DataType, value: int | float) -> Self:
        wanted = probe_type(kind)
        return cls.of(kind, Constant(Type.F64 if wanted.is_float else wanted, value))

    @classmethod
    def at(cls, kind: DataType, space: Space | None, address: Probe | int) -> Self:
        probe = Constant(Type.U64, address) if isinstance(address, int) else address
        return cls(kind, (InMemory(kind.size, space, probe),))

    @classmethod
    def joined(cls, kind: DataType, pieces: Iterable[Piece]) -> Self:
        """Padded with zeros, as a vector of three is."""
        whole = tuple(pieces)
        padding = kind.size - sum(piece.size for piece in whole)
        return cls(kind, (*whole, Known(bytes(padding))) if padding else whole)

    @property
    def memory(self) -> InMemory | None:
        """Where it is, if it has an address."""
        whole = self.pieces[0] if len(self.pieces) == 1 and self.bits is None else None
        return whole if isinstance(whole, InMemory) else None

    @property
    def absence(self) -> Missing | None:
        """Why it has no value, if no part of it has one."""
        missing = [piece for piece in self.pieces if isinstance(piece, Missing)]
        return missing[0] if missing and len(missing) == len(self.pieces) else None

    def spans(self) -> Iterator[tuple[int, Piece]]:
        offset = 0
        for piece in self.pieces:
            yield offset, piece
            offset += piece.size

    def part(self, kind: DataType, offset: int) -> "Term":
        return Term(kind, self._cut(offset, kind.size))

    def member(self, member: Member) -> "Term":
        if member.bits is None:
            return self.part(member.type, member.offset)
        return Term(member.type, self._cut(member.offset, member.size), member.bits)

    def probe(self) -> Probe:
        """The number or address itself."""
        kind = probe_type(self.type)
        match self.pieces:
            case [InMemory(space=space, address=address)] if _is_wide_bool(self.type):
                return building.convert(building.binary(Load(kind, space, address), "!=", 0), kind)
            case [InMemory(space=space, address=address)] if self.bits is None:
                return Load(kind, space, address)
            case [Computed(probe=probe, start=0)] if probe.type is kind and self.bits is None:
                return probe
        bits = self.raw_bits()
        if self.bits:
            bits = building.field(bits, self.bits.start, len(self.bits), kind.startswith("i"))
        return building.from_bits(bits, kind)

    def raw_bits(self) -> Probe:
        """All the pieces as one U64."""
        result: Probe | None = None
        for offset, piece in self.spans():
            if offset + piece.size > Type.U64.size:
                raise InputError("the bit-field spans more than eight bytes")
            shifted = building.binary(_bits(piece), "<<", 8 * offset)
            result = shifted if result is None else building.binary(result, "|", shifted)
        return result or Constant(Type.U64, 0)

    def _cut(self, offset: int, size: int) -> tuple[Piece, ...]:
        if self.memory:  # C lets an index run past an array's end
            return (self.memory.cut(offset, size),)
        pieces = []
        for start, piece in self.spans():
            low, high = max(offset, start), min(offset + size, start + piece.size)
            if low < high:
                pieces.append(piece.cut(low - start, high - low))
        return tuple(pieces)


def _is_wide_bool(kind: DataType) -> bool:
    """A shader's, whose `true` the driver may store as all ones."""
    return isinstance(kind, Number) and kind.encoding is Encoding.BOOL and kind.size == 4


def _bits(piece: Piece) -> Probe:
    match piece:
        case Missing():
            raise piece.error()
        case Known(data=data):
            return Constant(Type.U64, int.from_bytes(data, "little"))
        case Computed(size, probe, start):
            bits = building.bits_of(probe)
            return bits if size == probe.type.size else building.field(bits, 8 * start, 8 * size)
        case InMemory(size, space, address) if size in building.UNSIGNED:
            return building.bits_of(Load(building.UNSIGNED[size], space, address))
    halves = piece.cut(0, piece.size - 1), piece.cut(piece.size - 1, 1)
    return Term(DataType("", piece.size), halves).raw_bits()
