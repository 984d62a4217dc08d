"""The graph of a run's data flow: values in places, and what made them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple, Self

from wavedbg.debugger.code.image import Site
from wavedbg.debugger.origin.numbers import Number, bit_field
from wavedbg.isa import Instruction, Kind, Operand, Register, Scalar
from wavedbg.isa.signatures import BOOL, constant_bits, width
from wavedbg.target import Registers, Space


@dataclass(frozen=True)
class InRegister:
    wave: int
    register: Register
    lane: int | None  # None for a scalar
    shift: int = 0
    width: int = 32

    def read(self, registers: Registers) -> int:
        kind, number = self.register
        if kind is Kind.VECTOR:
            dword = int(registers.vgprs[number, self.lane or 0])
        else:
            dword = registers.scc if number == Scalar.SCC else int(registers.scalars[number])
        return bit_field(dword, self.shift, self.width)


@dataclass(frozen=True)
class InMemory:
    space: Space
    address: int
    wave: int  # one that can reach it
    lane: int
    shift: int = 0
    width: int = 32

    @property
    def addresses(self) -> range:
        start = 8 * self.address + self.shift
        return range(start // 8, -(-(start + self.width) // 8))


Cell = InRegister | InMemory  # at most a dword


class Place(NamedTuple):
    """Where in the user's source an instruction belongs."""

    site: Site  # whose address is that of the call, for an instruction that was `called`
    column: int = 0
    callers: tuple[object, ...] = ()  # tells inlined copies apart
    library: bool = False
    called: bool = False
    borrowed: bool = False  # the compiler gave it no line, so this is a neighbour's

    @property
    def line(self) -> tuple[object, ...]:
        """Equal for the instructions of one source line."""
        site = self.site
        return (site.file, site.line, self.callers) if site.line else (site.address,)

    @property
    def spot(self) -> tuple[object, ...]:
        """Equal for the instructions of one operator or call."""
        return *self.line, self.column

    @property
    def text(self) -> str:
        """The source from that operator or call on, if it is known."""
        is_known = self.column and not self.borrowed
        return (self.site.source or "")[self.column - 1 :] if is_known else ""


@dataclass(frozen=True, eq=False)
class Visit:
    """One execution of an instruction."""

    moment: int
    wave: int
    instruction: Instruction
    registers: Registers  # beforehand
    place: Place

    def is_active(self, lane: int) -> bool:
        return bool(self.registers.exec >> lane & 1)

    def cell(self, operand: Operand, lane: int | None, bit: int = 0, count: int = 32) -> InRegister:
        """Some of an operand's bits, counted through all its registers."""
        register = Register(operand.kind, operand.value + bit // 32)
        lane = lane if operand.kind is Kind.VECTOR else None
        return InRegister(self.wave, register, lane, bit % 32, count)

    def read(self, operand: Operand, kind: str, lane: int | None, bit: int = 0) -> "Datum":
        """A source of some type, at some bit of its registers. A mask gives the lane's bit."""
        size = width(kind)
        bit += (lane or 0) if kind == BOOL and operand.kind is not Kind.SPECIAL else 0
        if not is_register(operand):
            bits = bit_field(constant_bits(operand, "b64" if bit else kind), bit, size)
            return Datum(self.moment, None, bits, Number(kind, bits), self)
        bit += 16 * operand.high
        cells = [self.cell(operand, lane, bit + at, min(size, 32)) for at in range(0, size, 32)]
        return Datum.of(self.moment, kind, [(c, c.read(self.registers)) for c in cells], self)


def is_register(operand: Operand) -> bool:
    if operand.kind is Kind.SPECIAL:
        return operand.value == Scalar.SCC
    return (
        operand.value != Scalar.NULL if operand.kind is Kind.SCALAR else operand.kind is Kind.VECTOR
    )


@dataclass(frozen=True)
class Datum:
    """A value in a place at a moment. Of a wide value, the more telling dword is followed."""

    moment: int
    cell: Cell | None  # None for a constant in an instruction
    bits: int  # the cell's
    number: Number  # the whole value
    reader: Visit | None = None
    upper: "Datum | None" = None  # the other half of a 64-bit integer
    label: str = ""  # what its reader calls it, such as `A[1][5]`

    @classmethod
    def of(
        cls,
        moment: int,
        kind: str,
        dwords: Sequence[tuple[Cell, int]],
        reader: Visit | None = None,
    ) -> Self:
        number = Number(kind, sum(bits << 32 * index for index, (_, bits) in enumerate(dwords)))
        if len(dwords) == 1 or number.is_float:
            return cls(moment, *dwords[-1], number, reader)
        upper = cls(moment, *dwords[1], Number("b32", dwords[1][1]), reader)
        return cls(moment, *dwords[0], number, reader, upper)

    def part(self, shift: int, count: int) -> "Datum":
        assert self.cell is not None
        cell = replace(self.cell, shift=self.cell.shift + shift, width=count)
        bits = bit_field(self.bits, shift, count)
        return Datum(self.moment, cell, bits, Number(f"u{count}", bits), self.reader)


class Role(StrEnum):
    COMPUTES = "computes"
    LOADS = "loads"
    STORES = "stores"
    SHUFFLES = "shuffles"


@dataclass(eq=False)
class Operation:
    """What one instruction did for one lane."""

    visit: Visit
    lane: int | None
    name: str  # the stem of the mnemonic
    result: Number
    template: str  # such as `{0} + {1}`. Inputs that it leaves out are shown only if followed.
    inputs: list[Datum]
    role: Role = Role.COMPUTES
    chosen: list[int] = field(default_factory=list)  # the inputs to follow, if not just any
    target: InMemory | None = None  # of a store or atomic
    warning: str = ""


class EndKind(StrEnum):
    """Where a chain can end, from the least to the most worth following."""

    LIMIT = "limit"
    CONSTANT = "constant"
    BUILT_IN = "built-in"
    ARGUMENT = "argument"
    INPUT = "input"
    UNKNOWN = "unknown"
    EDIT = "edit"
    UNWRITTEN = "unwritten"


class End(NamedTuple):
    """A value that no instruction computed."""

    kind: EndKind
    name: str = ""  # such as `x[201]`; for UNKNOWN, the reason
    number: Number | None = None  # if the launch says what it is
    place: Place | None = None  # of a constant


# An instruction either passes on a value that was elsewhere, makes one, or is where it starts.
Cause = Datum | Operation | End
