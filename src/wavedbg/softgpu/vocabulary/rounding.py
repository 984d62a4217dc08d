"""Rounding in any direction, and conversion between float formats, without the host's help.

Hosts differ in the narrow formats that they know, and LLVM assumes that all round to nearest.
"""

from typing import NamedTuple, TypeVar

from wavedbg.jit import SIGNED, U32, Bool, Integer, Real, Single, host, routine
from wavedbg.softgpu.vocabulary.float_mode import Rounding

R = TypeVar("R", bound=Real)


class Format(NamedTuple):
    """An IEEE 754 binary format."""

    exponent_bits: int
    fraction_bits: int

    @property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def bias(self) -> int:
        return (1 << (self.exponent_bits - 1)) - 1

    @property
    def sign(self) -> int:
        return 1 << (self.width - 1)

    @property
    def smallest_normal(self) -> int:
        return 1 << self.fraction_bits

    @property
    def infinity(self) -> int:
        return self.sign - self.smallest_normal

    @property
    def quiet(self) -> int:
        return self.smallest_normal >> 1


BINARY16, BFLOAT16, BINARY32, BINARY64 = Format(5, 10), Format(8, 7), Format(8, 23), Format(11, 52)


def rounds_outward(rounding: U32, negative: Bool) -> Bool:
    """Whether every inexact number of a sign is rounded away from zero."""
    return (rounding == Rounding.DOWN).where(negative, rounding == Rounding.UP)


def narrow(real: Real, target: Format, rounding: U32, saturate: Bool) -> Integer:
    """The bits of a number in a narrower format. `saturate` keeps finite numbers finite."""
    source = BINARY32 if real.width == 32 else BINARY64
    kind = SIGNED[real.width]
    bits = kind(real.bits)
    negative, magnitude = bits < 0, bits & (source.sign - 1)
    dropped = source.fraction_bits - target.fraction_bits

    biased = (magnitude >> source.fraction_bits).max(1)
    significand = magnitude - ((biased - 1) << source.fraction_bits)
    exponent = biased - (source.bias - target.bias)
    shift = (dropped + (1 - exponent).max(0)).min(source.fraction_bits + 2)
    kept = significand >> shift
    rest = significand - (kept << shift)

    nearest = rounding == Rounding.NEAREST
    outward = rounds_outward(rounding, negative)
    up = (rest + (kept & 1) > kind(1) << (shift - 1)).where(nearest, outward & (rest != 0))
    rounded = ((exponent.max(1) - 1) << target.fraction_bits) + kept + kind(up)
    largest = target.infinity - kind(saturate | ~(nearest | outward))

    payload = (magnitude >> dropped) & (target.smallest_normal - 1) | target.quiet
    special = payload.where(magnitude > source.infinity, 0) | target.infinity
    result = special.where(magnitude >= source.infinity, rounded.min(largest))
    return result | kind(target.sign).where(negative, 0)


def widen(bits: Integer, source: Format) -> Single:
    """The exact value of a number in a narrower format."""
    word = U32(bits)
    magnitude = word & (source.sign - 1)
    aligned = magnitude << (BINARY32.fraction_bits - source.fraction_bits)
    if source.bias != BINARY32.bias:
        normal = aligned + ((BINARY32.bias - source.bias) << BINARY32.fraction_bits)
        unit = 2.0 ** (1 - source.bias - source.fraction_bits)
        denormal = U32((Single(SIGNED[32](magnitude)) * unit).bits)
        finite = denormal.where(magnitude < source.smallest_normal, normal)
        aligned = (aligned | BINARY32.infinity).where(magnitude >= source.infinity, finite)
    return (aligned | (word & source.sign) << (32 - source.width)).cast(Single)


def directed_fma(a: R, b: R, c: R, rounding: U32) -> R:
    """a * b + c, rounded once in a direction that is only known at run time."""
    lanes = max(a.lanes, b.lanes, c.lanes)
    return _fma_while_rounding(a.spread(lanes), b.spread(lanes), c.spread(lanes), rounding)


@routine
def _fma_while_rounding(a: R, b: R, c: R, rounding: U32) -> R:
    """By itself, so that LLVM can move none of the caller's arithmetic under this rounding."""
    with host.rounding((rounding + 1) & 3):
        return _fma(a, b, c)


@routine
def _fma(a: R, b: R, c: R) -> R:
    return a.fma(b, c)
