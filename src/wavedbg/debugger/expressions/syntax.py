"""The tree that an expression parses to."""

from dataclasses import dataclass

from wavedbg.program.datatypes import Number


@dataclass(frozen=True)
class Literal:
    type: Number
    value: int | float


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Dollar:
    """A register or a value of the debugger's own, named without its `$`."""

    name: str


@dataclass(frozen=True)
class TypeName:
    words: tuple[str, ...]
    derivations: tuple[int | None, ...]  # applied in order: None for a pointer, or an array's count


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
    type: TypeName
    operand: "Node"


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Index:
    base: "Node"
    index: "Node"


@dataclass(frozen=True)
class Member:
    base: "Node"
    name: str


@dataclass(frozen=True)
class Assignment:
    target: "Node"
    value: "Node"
    gives_old_value: bool = False  # as `i++` does


@dataclass(frozen=True)
class Sequence:
    """Expressions with commas between them."""

    items: tuple["Node", ...]


Node = (
    Literal
    | Name
    | Dollar
    | TypeName
    | Unary
    | Binary
    | Conditional
    | Cast
    | Call
    | Index
    | Member
    | Assignment
    | Sequence
)
