"""Bits with the type that an instruction gives them."""

import math
from typing import Any, NamedTuple

import numpy as np

from wavedbg.isa.signatures import BOOL, width
from wavedbg.program import datatypes
from wavedbg.program.datatypes import Encoding

FLOATS = {"f16": 0x7C00, "bf16": 0x7F80, "f32": 0x7F80_0000, "f64": 0x7FF << 52}  # infinities

_PREFIXES: dict[object, str] = {Encoding.FLOAT: "f", Encoding.BFLOAT: "bf", Encoding.SIGNED: "i"}
_LONGEST_WHOLE = 2**24  # above this, a float's digits say more than it knows
_LONGEST_DECIMAL = 2**36  # above this, an integer is likely to be an address


class Number(NamedTuple):
    type: str  # as mnemonics spell it, where `b32` is 32 bits of unknown meaning
    bits: int

    @property
    def width(self) -> int:
        return width(self.type)

    @property
    def is_float(self) -> bool:
        return self.type in FLOATS

    @property
    def is_nan(self) -> bool:
        return math.isnan(self.value)

    @property
    def is_infinite(self) -> bool:
        return math.isinf(self.value)

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.value)

    @property
    def value(self) -> int | float:
        if self.is_float:
            return float(self._real)
        negative = self.type[0] in "ib" and self.type != BOOL and self.bits >> self.width - 1
        return self.bits - (negative << self.width)

    def like(self, other: "Number") -> "Number":
        """With the type of another of its width, unless its own says more."""
        better = other.is_float or (not self.is_float and other.type[0] in "iu")
        return Number(other.type, self.bits) if other.width == self.width and better else self

    def __str__(self) -> str:
        value = self.value
        if self.type == BOOL:
            return "true" if value else "false"
        if isinstance(value, int):
            return str(value) if abs(value) < _LONGEST_DECIMAL else hex(self.bits)
        if value.is_integer() and abs(value) <= _LONGEST_WHOLE:
            return f"{value:.0f}"
        return f"{value:.4g}" if self.type == "bf16" else str(self._real)

    @property
    def _real(self) -> "np.floating[Any]":
        bits, size = (self.bits << 16, 4) if self.type == "bf16" else (self.bits, self.width // 8)
        real: np.floating[Any] = np.frombuffer(bits.to_bytes(size, "little"), f"<f{size}")[0]
        return real


def kind_of(declared: datatypes.DataType) -> str | None:
    """A C type as mnemonics would spell it, if it is one number."""
    if not isinstance(declared, datatypes.Number | datatypes.Pointer) or declared.size > 8:
        return None
    encoding = declared.encoding if isinstance(declared, datatypes.Number) else None
    return f"{_PREFIXES.get(encoding, 'u')}{8 * declared.size}"


def bit_field(bits: int, shift: int, count: int) -> int:
    return bits >> shift & (1 << count) - 1
