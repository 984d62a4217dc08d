"""Rounding and saturating conversions in both languages, against exact arithmetic."""

import functools
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from tests.support.elementwise import Expressions, assert_same, samples, split_type

COUNT = 192
INTEGERS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong")
FLOATS = ("half", "float", "double")
ROUNDINGS = {"rte": round, "rtz": math.trunc, "rtp": math.ceil, "rtn": math.floor}
HIP_MODES = {"rn": "rte", "rz": "rtz", "ru": "rtp", "rd": "rtn"}
HIP_WORDS = {"long": "ll", "ulong": "ull"}


def to_integer(value, dtype, mode):
    if math.isnan(value):
        return 0
    whole = ROUNDINGS[mode](value) if math.isfinite(value) else value
    return max(np.iinfo(dtype).min, min(whole, np.iinfo(dtype).max))


def to_float(value, dtype, mode):
    if not math.isfinite(value):
        return value
    info = np.finfo(dtype)
    exponent = max(abs(int(value)).bit_length() or math.frexp(value)[1], info.minexp + 1)
    last_place = Fraction(2) ** (exponent - 1 - info.nmant)
    size = abs(ROUNDINGS[mode](Fraction(value) / last_place) * last_place)
    if size > float(info.max):
        inward = mode in ("rtz", "rtp" if value < 0 else "rtn")
        size = info.max if inward else math.inf
    return math.copysign(size, value)


def opencl_cases():
    """Every pair of types, with the widths and the modes taking turns."""
    widths = itertools.cycle(("", "2", "", "3", ""))
    modes = itertools.cycle((*ROUNDINGS, "rtp", "rtn", "rte"))
    for source in (*INTEGERS, *FLOATS):
        for target in (*INTEGERS, *FLOATS):
            width, mode = next(widths), next(modes)
            suffix = f"_sat_{mode}" if target in INTEGERS else f"_{mode}"
            yield (
                "cl",
                (target + width, f"convert_{target}{width}{suffix}(x)", source + width),
                mode,
            )
    yield "cl", ("uchar16", "convert_uchar16_sat(x)", "float16"), "rtz"
    yield "cl", ("half8", "convert_half8(x)", "double8"), "rte"


def hip_cases():
    pairs = [("double", "float"), ("float", "half"), ("short", "half"), ("half", "ushort")]
    for real, integer in itertools.product(FLOATS, INTEGERS[4:]):
        pairs += [(real, integer), (integer, real)]
    modes = itertools.cycle((*HIP_MODES, "rd"))
    for (source, target), suffix in zip(pairs, modes, strict=False):
        name = f"__{HIP_WORDS.get(source, source)}2{HIP_WORDS.get(target, target)}_{suffix}"
        yield "hip", (target, f"{name}(x)", source), HIP_MODES[suffix]


CASES = [*opencl_cases(), *hip_cases()]
PREAMBLES = {
    "cl": "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
    "hip": "#include <hip/hip_fp16.h>",
}


@functools.cache
def compiled(language):
    cases = [case for of, case, _ in CASES if of == language]
    return Expressions(language, cases, PREAMBLES[language])


def around_the_limits(dtype):
    """The source's numbers on either side of each integer type's limits."""
    limits = [sign * 2**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64) for sign in (1, -1)]
    if dtype.kind in "iu":
        near = (limit + step for limit in limits for step in (-1, 0, 1))
        return np.array([to_integer(value, dtype, "rte") for value in near], dtype)
    with np.errstate(over="ignore"):
        on = np.array(limits, np.float64).astype(dtype)
    return np.concatenate([on, np.nextafter(on, dtype.type(0)), on - dtype.type(0.5)])


@pytest.mark.parametrize(
    ("language", "case", "mode"), CASES, ids=[f"{case[1]}-{case[2]}" for _, case, _ in CASES]
)
def test_conversion(language, case, mode):
    (target, _), (source, _) = split_type(case[0]), split_type(case[2])
    x = np.concatenate([samples(case[2], COUNT, 0), around_the_limits(source)])
    convert = to_integer if target.kind in "iu" else to_float
    expected = np.array([convert(value, target, mode) for value in x.tolist()], target)
    assert_same(compiled(language)(case, x), expected, x)
