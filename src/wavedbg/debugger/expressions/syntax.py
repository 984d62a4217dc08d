"""The tree that an expression parses to."""

from dataclasses import dataclass

from wavedbg.debugger.expressions.types import Type
from wavedbg.debugger.expressions.values import Value


@dataclass(frozen=True)
class Constant:
    value: Value


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Dollar:
    """A register or a value of the debugger's own, named without its `$`."""

    name: str


@dataclass(frozen=True)
class Unary:
    operator: str
    operand: "Node"


@dataclass(frozen=True)
class Binary:
    left: "Node"
    operator: str
    right: "Node"


@dataclass(frozen=True)
class Conditional:
    condition: "Node"
    if_true: "Node"
    if_false: "Node"


@dataclass(frozen=True)
class Cast:
    type: Type
    operand: "Node"


@dataclass(frozen=True)
class Reinterpret:
    """OpenCL's `as_float(x)` and the like: the same bits under another type."""

    type: Type
    operand: "Node"


@dataclass(frozen=True)
class Index:
    base: "Node"
    index: "Node"


@dataclass(frozen=True)
class Member:
    base: "Node"
    name: str


Node = Constant | Name | Dollar | Unary | Binary | Conditional | Cast | Reinterpret | Index | Member
