"""Where the elements of a WMMA or SWMMAC instruction's matrices lie in a wave's registers.

D = A B + C, where A has 16 rows, B has 16 columns, and C lies as D does. An element's row of A, or
its column of the others, is always its lane modulo 16. Its other coordinate chooses the group of
16 lanes and the place among that lane's bits.

A sparse A keeps two of every four elements of a row. Their columns are numbered as they are
kept, and each has a two-bit index that says which of the four it is.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from wavedbg.isa.instruction import Arch, Instruction
from wavedbg.isa.signatures import width as width

SIDE = 16

_HIGH_HALF = 0b100  # of op_sel
_NAME = re.compile(r"v_(wmma|swmmac)_(\w+)_16x16x(\d+)_([a-z]+\d+)(?:_(\w+))?")


class Place(NamedTuple):
    register: int  # counted from the operand's first
    lane: int
    bit: int  # the element's lowest


class Product(NamedTuple):
    """What a mnemonic multiplies. Types are spelt as it spells them, such as `bf16` or `iu4`."""

    a: str
    b: str
    d: str
    depth: int  # the rows of B
    sparse: bool

    @property
    def kept(self) -> int:
        """The columns of A that its registers hold."""
        return self.depth // 2 if self.sparse else self.depth


def is_product(mnemonic: str) -> bool:
    return _NAME.fullmatch(mnemonic) is not None


def product(mnemonic: str) -> Product:
    if not (parts := _NAME.fullmatch(mnemonic)):
        raise ValueError(f"{mnemonic} is not a matrix instruction")
    family, d, depth, a, b = parts.groups()
    return Product(a, b or a, d, int(depth), sparse=family == "swmmac")


@dataclass(frozen=True)
class Layout:
    product: Product
    arch: Arch
    wave_size: int
    high: bool = False  # gfx11's op_sel, for the half of each register that holds a 16-bit D
    index_key: int = 0  # which of the sets of indices in their register is used

    @classmethod
    def of(cls, instruction: Instruction, arch: Arch, wave_size: int) -> Self:
        fields = instruction.fields
        high = bool(fields.get("op_sel", 0) & _HIGH_HALF)
        return cls(product(instruction.name), arch, wave_size, high, fields.get("index_key", 0))

    @property
    def is_replicated(self) -> bool:
        """Whether every group of 16 lanes must have a copy of A and B. Places are the first's."""
        return self.arch is Arch.GFX1100

    def a(self, row: int, column: int) -> Place:
        return self._factor(row, column, self.product.kept)

    def b(self, row: int, column: int) -> Place:
        return self._factor(column, row, self.product.depth)

    def d(self, row: int, column: int) -> Place:
        if self.arch is Arch.GFX1100:
            register, group = divmod(row, self.wave_size // SIDE)
            return Place(register, SIDE * group + column, 16 * self.high)
        return self._dealt(column, row, SIDE, width(self.product.d), run=SIDE // 2)

    def index(self, row: int, column: int) -> Place:
        """Indices are in the lanes of their elements of A, and in the same order."""
        bits = width(self.product.a)
        element = self.a(row, column)
        position = (32 * element.register + element.bit) // bits
        per_lane = self._per_lane(self.product.kept, bits)
        return Place(0, element.lane, 2 * (self.index_key * per_lane + position))

    def _factor(self, lane: int, k: int, count: int) -> Place:
        bits = width(self.product.a)
        if self.is_replicated:
            return _place(lane, k * bits)
        return self._dealt(lane, k, count, bits, run=count // (4 if bits == 16 else 2))

    def _dealt(self, lane: int, number: int, count: int, bits: int, run: int) -> Place:
        """gfx12 deals runs of elements to lanes 0-15 and 16-31 in turn.

        In wave64, lanes 32-63 take what would be the upper half of wave32's registers.
        """
        turn, offset = divmod(number, run)
        upper, position = divmod(turn // 2 * run + offset, self._per_lane(count, bits))
        return _place(32 * upper + SIDE * (turn % 2) + lane, position * bits)

    def _per_lane(self, count: int, bits: int) -> int:
        """A line's elements are shared among the groups, but never less than a register each."""
        return max(count * SIDE // self.wave_size, 32 // bits)


def _place(lane: int, bit: int) -> Place:
    return Place(bit // 32, lane, bit % 32)
