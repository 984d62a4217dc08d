"""The form under investigation, and what has been seen of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wavedbg.isa.fields import Field
from wavedbg.isa.formats import DUAL_X, DUAL_Y, Format

from .hypotheses import Hypotheses, Values, Variant
from .inquiry import Inquiry

LITERAL = 0x12345678
_DUAL_MOV = 8
_SUFFIX = re.compile(r"(_e32|_e64)?(_dpp)?$")
_WORD = re.compile(r"(?:\(.*?\)|\[(?:\[.*?\]|.)*?\]|\S)+")


class UnexplainedError(Exception):
    """No hypothesis agrees with llvm-mc."""


class Pattern(NamedTuple):
    mask: int
    match: int

    def covers(self, bits: int) -> bool:
        return bits & self.mask == self.match


@dataclass
class Subject:
    format: Format
    opcode: int
    variant: Variant
    shadows: Sequence[Pattern]  # of the opcode's earlier forms, which take precedence
    base: int = 0  # a valid encoding, which each probe departs from
    seen: dict[int, str | None] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.format.size + self.variant.extra_size

    @property
    def literal(self) -> Field:
        return Field(8 * self.size, 32)

    @property
    def selector(self) -> Pattern:
        selectors = self.variant.selectors
        return Pattern(
            sum(self.format.fields[name].mask for name in selectors), self.put(0, selectors)
        )

    @property
    def free_bits(self) -> list[int]:
        """The position of each bit that is left to explain."""
        if self.format in (DUAL_X, DUAL_Y):
            free = sum(field.put(0, -1) for field in self.format.fields.values())
        else:
            free = ~(self.format.mask | self.format.opcode.mask | self.selector.mask)
        return [bit for bit in range(8 * self.size) if free >> bit & 1]

    @property
    def free_fields(self) -> list[str]:
        return [
            name
            for name, field in self.format.fields.items()
            if field.low < 8 * self.size and not field.mask & self.selector.mask
        ]

    @property
    def text(self) -> str:
        return self.seen[self.base] or ""

    @property
    def mnemonic(self) -> str:
        return self.text.partition(" ")[0]

    @property
    def name(self) -> str:
        return _SUFFIX.sub("", self.mnemonic)

    @property
    def suffix(self) -> str:
        """What follows the name, including a second space that LLVM prints after a few."""
        return self.mnemonic.removeprefix(self.name) + " " * ("  " in self.text)

    def put(self, bits: int, values: Values) -> int:
        for name, value in values.items():
            if name in self.format.fields:
                bits = self.format.fields[name].put(bits, value)
        return bits

    def find_base(self, hypotheses: Hypotheses) -> Inquiry[bool]:
        bits = self.literal.put(blank(self.format, self.opcode), LITERAL)
        seeds = (
            {**seed, **self.variant.seed, **self.variant.selectors} for seed in hypotheses.seeds
        )
        tries = list(dict.fromkeys(self.put(bits, seed) for seed in seeds))
        for candidate, text in zip(tries, (yield tries), strict=True):
            own = self._own_part(text)
            if own and own.startswith(hypotheses.stem) and self.variant.evidence in own:
                self.base = candidate
                self.seen[candidate] = own
                return True
        return False

    def observe(self, probes: Iterable[int]) -> Inquiry[None]:
        """Add to `seen`. A probe that becomes another mnemonic counts as rejected."""
        new = [
            bits
            for bits in dict.fromkeys(probes)
            if bits not in self.seen and not any(shadow.covers(bits) for shadow in self.shadows)
        ]
        mnemonic = self.mnemonic
        for bits, text in zip(new, (yield new), strict=True):
            own = self._own_part(text)
            self.seen[bits] = own if own.partition(" ")[0] == mnemonic else None

    def vary(self) -> Inquiry[None]:
        """Flip each free bit alone, and fill each free field with ones."""
        flips = [self.base ^ 1 << bit for bit in self.free_bits]
        fields = (self.format.fields[name] for name in self.free_fields)
        return self.observe([*flips, *(field.put(self.base, -1) for field in fields)])

    def words(self, bits: int) -> list[str]:
        """What follows the mnemonic, split at spaces outside brackets, without commas."""
        return [word.rstrip(",") for word in split(self.seen.get(bits) or "")]

    def unexplained(self, what: str) -> UnexplainedError:
        return UnexplainedError(f"{self.format.name} {self.base:#x} ({self.text}): {what}")

    def _own_part(self, text: str | None) -> str:
        halves = (text or "").split(" :: ")
        return halves[-1] if self.format is DUAL_Y else halves[0]


def blank(format: Format, opcode: int) -> int:
    """An opcode with every other field zero. Half of a dual instruction is paired with a move."""
    bits = format.match
    if format in (DUAL_X, DUAL_Y):
        bits = DUAL_X.opcode.put(DUAL_Y.opcode.put(bits, _DUAL_MOV), _DUAL_MOV)
    return format.opcode.put(bits, opcode)


def split(text: str) -> list[str]:
    return _WORD.findall(text)[1:]
