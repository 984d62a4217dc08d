"""The source's variables and types, by scope, free of DWARF's encoding."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from wavedbg.program.datatypes import DataType


class Operation(NamedTuple):
    """A step of a DWARF expression.

    Constants are all `const`, addresses `addr`, and registers `regx` or `bregx`. The operands of
    `convert` are a number of bits and whether they are signed.
    """

    name: str  # without `DW_OP_`
    operands: tuple[int, ...] = ()


Recipe = tuple[Operation, ...]


class Role(Enum):
    PARAMETER = auto()
    LOCAL = auto()
    STATIC = auto()  # of a function or a file; in global memory or in LDS
    CONSTANT = auto()  # an enumerator, or a template's argument


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    type: DataType
    role: Role
    line: int = 0
    function: str = ""  # for a static variable, the symbol of the function that has it
    recipe: Recipe = ()  # wherever it is in scope
    ranges: tuple[tuple[range, Recipe], ...] = ()  # or else by address

    def recipe_at(self, address: int) -> Recipe:
        return next((recipe for span, recipe in self.ranges if address in span), self.recipe)


@dataclass(eq=False)
class Block:
    """A function, an inlined copy of one, or a pair of braces."""

    ranges: list[range]
    symbol: str | None = None  # None for braces; an OpenCL kernel's body has the kernel's
    line: int = 0  # where a function is declared
    frame_base: Recipe = ()  # stated for whole functions only
    optimised: bool = False  # likewise
    result: DataType | None = None  # likewise
    variables: list[Variable] = field(default_factory=list)
    children: list["Block"] = field(default_factory=list)

    def __contains__(self, address: int) -> bool:
        return any(address in span for span in self.ranges)


@dataclass
class Namespace:
    """What lasts for the whole run, in a function or outside all of them."""

    variables: list[Variable] = field(default_factory=list)  # by qualified name
    types: dict[str, DataType] = field(default_factory=dict)
    # A function's variables without a location. Those in LDS look just like those optimised out.
    unplaced: list[Variable] = field(default_factory=list)


@dataclass
class Declarations:
    functions: list[Block] = field(default_factory=list)
    globals: Namespace = field(default_factory=Namespace)
    statics: dict[str, Namespace] = field(default_factory=dict)  # by the function's symbol

    def frames_at(self, address: int) -> list[list[Block]]:
        """As `DebugInfo.frames`, each with its blocks from the function's own inward."""
        frames: list[list[Block]] = []
        candidates = self.functions
        while block := next((block for block in candidates if address in block), None):
            if block.symbol is not None:
                frames.append([])
            frames[-1].append(block)
            candidates = block.children
        return frames[::-1]
