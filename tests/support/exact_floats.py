"""IEEE 754 arithmetic on fractions, under the GPU's modes, to check float instructions against.

A value is a Fraction, or a Python float if it is zero, infinite or not a number.
"""

import functools
import math
import random
from dataclasses import dataclass, replace
from fractions import Fraction

from wavedbg.isa import Arch

NEAREST, UP, DOWN, TOWARD_ZERO = range(4)
KEEP_INPUTS, KEEP_OUTPUTS = 1, 2
TWO = Fraction(2)


@dataclass(frozen=True)
class Mode:
    """The settings for floats of one width. Those for the other widths are made to differ."""

    arch: Arch
    width: int
    rounding: int = NEAREST
    denormals: int = KEEP_INPUTS | KEEP_OUTPUTS
    ieee: bool = True
    dx10_clamp: bool = True
    f16_overflow: bool = False

    @property
    def register(self):
        single, other = self.at(32), self.at(64)
        fields = single.rounding + 4 * other.rounding + 16 * single.denormals + 64 * other.denormals
        return fields + 0x100 * self.dx10_clamp + 0x200 * self.ieee + 0x80_0000 * self.f16_overflow

    @property
    def quiets(self):
        return self.ieee or self.arch is Arch.GFX1201

    def at(self, width):
        if (width == 32) == (self.width == 32):
            return self
        return replace(self, width=width, rounding=3 - self.rounding, denormals=3 - self.denormals)


def is_negative(value):
    return math.copysign(1, value) < 0 if isinstance(value, float) else value < 0


def is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def binade(size):
    """The floor of a positive fraction's logarithm to base 2."""
    guess = size.numerator.bit_length() - size.denominator.bit_length()
    return guess - (size < TWO**guess)


def product(x, y):
    return x * y if type(x) is type(y) is Fraction else _stand_in(x) * _stand_in(y)


def total(x, y, rounding):
    if x == -y and abs(x) != math.inf and is_negative(x) != is_negative(y):
        return -0.0 if rounding == DOWN else 0.0
    if type(x) is type(y) is Fraction:
        return x + y
    return (x or y) if (x == 0) != (y == 0) else _stand_in(x) + _stand_in(y)


def _stand_in(value):
    """Beside a zero, an infinity or a NaN, only a number's sign matters."""
    return value if isinstance(value, float) else -1.0 if value < 0 else 1.0


class Format:
    def __init__(self, width, precision):
        self.width, self.precision = width, precision
        self.name = f"f{width}"
        self.emax = 2 ** (width - precision - 1) - 1
        self.sign = 2 ** (width - 1)
        self.hidden = 2 ** (precision - 1)
        self.quiet = self.hidden // 2
        self.infinity = self.sign - self.hidden
        self.invalid = self.sign + self.infinity + self.quiet
        self.tiny = TWO ** (1 - self.emax)
        self.value = functools.cache(self._value)

    def _value(self, bits):
        sign = -1 if bits >= self.sign else 1
        exponent, fraction = divmod(bits % self.sign, self.hidden)
        if exponent > 2 * self.emax:
            return math.nan if fraction else sign * math.inf
        if exponent == 0:
            return sign * Fraction(fraction, self.hidden) * self.tiny or sign * 0.0
        return sign * (1 + Fraction(fraction, self.hidden)) * TWO ** (exponent - self.emax)

    def exponent(self, bits):
        return bits % self.sign // self.hidden

    def is_nan(self, bits):
        return bits % self.sign > self.infinity

    def is_signalling(self, bits):
        return self.is_nan(bits) and not bits & self.quiet

    def flush(self, bits):
        return bits if self.exponent(bits) else bits & self.sign

    def taken(self, mode, bits):
        return bits if mode.at(self.width).denormals & KEEP_INPUTS else self.flush(bits)

    def given(self, mode, bits):
        return bits if mode.at(self.width).denormals & KEEP_OUTPUTS else self.flush(bits)

    def read(self, mode, bits):
        return self.value(self.taken(mode, bits))

    def passed(self, mode, bits):
        return bits | self.quiet if self.is_nan(bits) and mode.quiets else bits

    def ulp(self, size):
        return TWO ** (binade(max(size, self.tiny)) - self.precision + 1)

    def encode(self, value, rounding=NEAREST, saturate=False):
        sign = self.sign * is_negative(value)
        if value == 0 or abs(value) == math.inf:
            return sign + self.infinity * (value != 0)
        size = abs(Fraction(value))
        ulp = self.ulp(size)
        away = rounding == (DOWN if sign else UP)
        units = (round if rounding == NEAREST else math.ceil if away else math.floor)(size / ulp)
        # Encodings count up through the binades, so a carry needs no care.
        bits = binade(ulp * self.hidden / self.tiny) * self.hidden + units
        reaches_infinity = (away or rounding == NEAREST) and not saturate
        return sign + min(bits, self.infinity - (not reaches_infinity))

    def write(self, mode, value, *operands, rounding=None):
        """The bits of a result. A NaN is the first among the operands, if they have one."""
        if is_nan(value):
            return next((self.passed(mode, x) for x in operands if self.is_nan(x)), self.invalid)
        rounding = mode.at(self.width).rounding if rounding is None else rounding
        saturate = mode.f16_overflow and self.width == 16
        return self.given(mode, self.encode(value, rounding, saturate))

    def add(self, mode, a, b):
        value = total(self.read(mode, a), self.read(mode, b), mode.at(self.width).rounding)
        return self.write(mode, value, a, b)

    def multiply(self, mode, a, b):
        return self.write(mode, product(self.read(mode, a), self.read(mode, b)), a, b)

    def fma(self, mode, a, b, c):
        exact = product(self.read(mode, a), self.read(mode, b))
        if is_nan(exact):
            return self.write(mode, exact, a, b)
        return self.write(mode, total(exact, self.read(mode, c), mode.at(self.width).rounding), c)

    def signed(self, *sizes):
        """The encodings of some numbers and of their negatives."""
        return tuple(self.encode(size) + sign for size in sizes for sign in (0, self.sign))

    @functools.cached_property
    def specials(self):
        nans = (self.infinity + 5, self.infinity + self.quiet + self.quiet // 2 + 3)
        sizes = (0, 1, self.hidden - 1, self.hidden, self.encode(1), self.infinity, *nans)
        return tuple(size + sign for size in sizes for sign in (0, self.sign))

    @functools.cached_property
    def edges(self):
        """The specials, the neighbours of what rounds differently, and some ordinary numbers."""
        seeded, one = random.Random(self.width), self.encode(1)
        near = (one - 1, one + 1, 3, self.hidden + 1, 2 * self.hidden - 1, self.infinity - 1)
        half_ulp = Fraction(1, 2 * self.hidden)
        plain = self.signed(0.5, 1.5, 2, 2.5, half_ulp, self.hidden - Fraction(1, 2))
        modest = (one + seeded.randrange(-3 * self.hidden, 3 * self.hidden) for _ in range(6))
        anywhere = (seeded.randrange(self.infinity) for _ in range(3))
        sizes = (*near, *modest, *anywhere)
        return (*self.specials, *plain, *(size + sign for size in sizes for sign in (0, self.sign)))


F16, F32, F64 = FORMATS = Format(16, 11), Format(32, 24), Format(64, 53)
