"""Bit fields of an instruction, whose dwords are read as one little-endian integer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Field:
    low: int
    width: int = 1
    scale: int = 1  # the field counts aligned groups of this many registers
    signed: bool = False

    @property
    def mask(self) -> int:
        """Every bit that the value depends on."""
        return (1 << self.width) - 1 << self.low

    def get(self, bits: int) -> int:
        value = bits >> self.low & (1 << self.width) - 1
        if self.signed:
            value -= value >> self.width - 1 << self.width
        return value * self.scale

    def put(self, bits: int, value: int) -> int:
        mask = (1 << self.width) - 1 << self.low
        return bits & ~mask | value // self.scale << self.low & mask


@dataclass(frozen=True, kw_only=True)
class SplitField(Field):
    """A field with one more bit, its highest, somewhere else."""

    top: int

    @property
    def mask(self) -> int:
        return super().mask | 1 << self.top

    def get(self, bits: int) -> int:
        return super().get(bits) | (bits >> self.top & 1) << self.width

    def put(self, bits: int, value: int) -> int:
        return Field(self.top).put(super().put(bits, value), value >> self.width)


@dataclass(frozen=True, kw_only=True)
class OppositeParityField(Field):
    """A register number that is odd when the bit at `partner` is clear, and even otherwise."""

    partner: int

    @property
    def mask(self) -> int:
        return super().mask | 1 << self.partner

    def get(self, bits: int) -> int:
        return super().get(bits) | ~bits >> self.partner & 1
