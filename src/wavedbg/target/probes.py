"""Expressions over a wave's lanes, small enough for any target to evaluate.

The debugger reduces whatever the user writes to one of these. The host evaluates it to print it;
the software GPU compiles it to filter breakpoints and watches without leaving native code.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar

from wavedbg.target.spaces import Access, Space


class Type(StrEnum):
    """The two 16-bit floats are for storage: convert them to compute."""

    I8 = "i8"
    U8 = "u8"
    I16 = "i16"
    U16 = "u16"
    I32 = "i32"
    U32 = "u32"
    I64 = "i64"
    U64 = "u64"
    F16 = "f16"
    BF16 = "bf16"
    F32 = "f32"
    F64 = "f64"

    @property
    def size(self) -> int:
        return int(self.lstrip("bfiu")) // 8

    @property
    def is_float(self) -> bool:
        return "f" in self


@dataclass(frozen=True)
class Constant:
    type: Type  # not a 16-bit float
    value: int | float


@dataclass(frozen=True)
class ScalarRegister:
    code: int  # an operand code below 128, or that of SCC
    type: ClassVar = Type.U32


@dataclass(frozen=True)
class VectorRegister:
    number: int
    lane: int | None = None  # one lane's, for all
    type: ClassVar = Type.U32


@dataclass(frozen=True)
class LaneIndex:
    type: ClassVar = Type.U32


@dataclass(frozen=True)
class WaveId:
    type: ClassVar = Type.U64


@dataclass(frozen=True)
class Load:
    type: Type
    space: Space | None  # None for a flat address, whose aperture says where it points
    address: "Probe"  # a U64


@dataclass(frozen=True)
class Convert:
    """By value, to anything but a 16-bit float. A float saturates an integer, and NaN gives 0."""

    type: Type
    operand: "Probe"


@dataclass(frozen=True)
class Reinterpret:
    type: Type  # of the operand's size
    operand: "Probe"


# As Python spells them, but for the division of integers, which rounds the other way in C.
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


@dataclass(frozen=True)
class Binary:
    """One of C's operators, other than && and ||, on operands of one type.

    Integers wrap, and so does a shift count. A comparison gives an I32.
    """

    operator: str
    left: "Probe"
    right: "Probe"

    @property
    def type(self) -> Type:
        return Type.I32 if self.operator in COMPARISONS else self.left.type


@dataclass(frozen=True)
class Select:
    """Each lane evaluates only the side that it takes."""

    condition: "Probe"
    if_true: "Probe"
    if_false: "Probe"

    @property
    def type(self) -> Type:
        return self.if_true.type


@dataclass(frozen=True)
class Undefined:
    """A lane that evaluates this has no value."""

    type: Type
    reason: str


Probe = (
    Constant
    | ScalarRegister
    | VectorRegister
    | LaneIndex
    | WaveId
    | Load
    | Convert
    | Reinterpret
    | Binary
    | Select
    | Undefined
)


def depends_on_ids_alone(probe: Probe) -> bool:
    """Whether it has one value in a lane for the whole of the wave's life."""
    if isinstance(probe, ScalarRegister | VectorRegister | Load):
        return False
    parts = (part for part in vars(probe).values() if isinstance(part, Probe))
    return all(map(depends_on_ids_alone, parts))


# Code addresses, each with a condition or None. A condition holds if it is not zero in some
# active lane, or cannot be evaluated in one; then it is for the debugger to say why.
Places = Mapping[int, Probe | None]


@dataclass(frozen=True)
class Watch:
    """Bytes whose use stops the wave, after the instruction. An atomic both reads and writes."""

    space: Space
    address: int
    size: int
    accesses: frozenset[Access]  # of READ and WRITE
    waves: range | None = None  # ids: one workgroup's for LDS, one wave for scratch, or all
    lane: int | None = None
    condition: Probe | None = None  # evaluated afterwards, in the lanes that used the bytes
