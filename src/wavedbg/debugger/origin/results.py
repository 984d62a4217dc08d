"""What `origin` answers, and how that reads."""

import itertools
import string
from dataclasses import dataclass

from wavedbg.debugger.code.listing import place_name
from wavedbg.errors import InputError
from wavedbg.program import Dim3
from wavedbg.text import format_dimensions, printable

DEPTH = 100
MAX_DEPTH = 100_000
LETTERS = string.ascii_lowercase  # of a step's operands


@dataclass(frozen=True)
class Options:
    depth: int = DEPTH  # the most source lines to go through
    every_iteration: bool = False
    instructions: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.depth <= MAX_DEPTH:
            raise InputError(f"the depth must be from 1 to {MAX_DEPTH}")


@dataclass(frozen=True)
class OriginOperand:
    """A value that went into a step, or the one at which a chain ends."""

    name: str | None  # a variable, an element such as `x[201]`, a built-in or `lane 8`
    value: int | float
    text: str  # the value, with no more digits than its type has
    kind: str  # computed, input, argument, constant, built-in, unwritten, edit, unknown or limit
    description: str  # where it came from, in words
    file: str | None = None  # of the line that computed it, or of a constant
    line: int | None = None
    followed: bool = False

    def __str__(self) -> str:
        return f"{f'{self.name} = ' if self.name else ''}{self.text}, {self.description}"


@dataclass(frozen=True)
class OriginStep:
    """One pass of one lane through a source line."""

    number: int  # from 1, for the latest
    file: str | None
    line: int | None
    source: str | None
    function: str | None
    pc: int  # of its last instruction
    instruction: str
    workgroup: Dim3
    wave: int
    lane: int | None  # None for a scalar
    iteration: int | None  # how often the lane had been here before, in a loop and if certain
    name: str | None  # of the variable or memory that got its value
    value: int | float
    expression: str  # such as `3.5 = 1.5 + 2`
    operands: tuple[OriginOperand, ...]
    folded: bool = False  # whether iterations are left out between this step and the next

    @property
    def location(self) -> str:
        return place_name(self.file, self.line) if self.file and self.line else f"{self.pc:#x}"

    @property
    def owner(self) -> str:
        lane = "" if self.lane is None else f", lane {self.lane}"
        return f"workgroup {format_dimensions(self.workgroup)}, wave {self.wave}{lane}"

    def __str__(self) -> str:
        iteration = "" if self.iteration is None else f", iteration {self.iteration}"
        source = (self.source or self.instruction).strip()
        lines = [f"#{self.number:<3}{self.location}{iteration}:  {source}"]
        lines.append(f"    {f'{self.name} = ' if self.name else ''}{self.expression}")
        for letter, operand in zip(LETTERS, self.operands, strict=False):
            lines.append(f"    {'>' if operand.followed else ' '} {letter}  {operand}")
        lines += ["    ... earlier iterations are folded; origin/a shows all ..."] * self.folded
        return "\n".join(lines)


@dataclass(frozen=True)
class Origin:
    """The chain of source lines behind a value, latest first. `str` gives the whole report."""

    subject: str
    value: int | float
    text: str
    steps: tuple[OriginStep, ...]
    end: OriginOperand
    nan: OriginStep | None  # the step that made a NaN from operands that were not
    infinity: OriginStep | None  # likewise
    findings: tuple[str, ...]  # what stands out, in sentences

    def __str__(self) -> str:
        lines = [f"{self.subject} = {self.text}"]
        for owner, steps in itertools.groupby(self.steps, key=lambda step: step.owner):
            lines += [f"In {owner}:", *map(str, steps)]
        return printable("\n".join([*lines, *self.findings]))
