"""Floats of 32 bits or fewer, as ml_dtypes defines them, for models of mixed arithmetic."""

import functools
import math
from fractions import Fraction

import ml_dtypes
import numpy as np

from tests.support.exact_floats import F16, F32, NEAREST, Format, is_nan, product, total

TYPES = {
    "f32": np.dtype(np.float32),
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "fp8": np.dtype(ml_dtypes.float8_e4m3fn),
    "bf8": np.dtype(ml_dtypes.float8_e5m2),
}
KEEP_DENORMALS = 0xF0
SATURATE = 1 << 23

_FORMATS = {"f32": F32, "f16": F16, "bf16": Format(16, 8)}


def unsigned(kind):
    return np.dtype(f"u{TYPES[kind].itemsize}")


@functools.cache
def value(bits, kind):
    with np.errstate(invalid="ignore"):
        return float(np.array(bits).astype(unsigned(kind)).view(TYPES[kind]))


def encoded(number, kind):
    with np.errstate(all="ignore"):
        return int(np.array(number).astype(TYPES[kind]).view(unsigned(kind)))


def edges(kind):
    limits = ml_dtypes.finfo(TYPES[kind])
    tiny, normal = float(limits.smallest_subnormal), float(limits.smallest_normal)
    sizes = (0, tiny, normal, 0.3, 1, 1 + float(limits.eps), 3.7, float(limits.max), math.inf)
    return (
        *(encoded(s * size, kind) for size in sizes for s in (1.0, -1.0)),
        encoded(np.nan, kind),
    )


def flushed(number, kind):
    is_tiny = abs(number) < float(ml_dtypes.finfo(TYPES[kind]).smallest_normal)
    return math.copysign(0, number) if is_tiny else number


def spacing(number, kind):
    """The distance between the floats on either side of a number."""
    limits = ml_dtypes.finfo(TYPES[kind])
    _, exponent = math.frexp(max(abs(number), float(limits.smallest_normal)))
    return Fraction(2) ** (exponent - 1 - limits.nmant)


def rounded(exact, kind, rounding=NEAREST):
    return value(_FORMATS[kind].encode(exact, rounding), kind)


def fused(a, b, c, kind, rounding=NEAREST):
    """IEEE 754's a * b + c."""
    a, b, c = (Fraction(x) if x and math.isfinite(x) else x for x in (a, b, c))
    exact = total(product(a, b), c, rounding)
    return exact if is_nan(exact) else rounded(exact, kind, rounding)


def clamped(number):
    return min(number, 1.0) if number > 0 else 0.0


def is_float(kind):
    """An `accept` for models that give Python floats. Any NaN stands for any other."""
    return lambda bits, expected: repr(value(bits, kind)) == repr(expected)
