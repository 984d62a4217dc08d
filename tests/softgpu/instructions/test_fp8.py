"""Conversions from and to 8-bit floats, against ml_dtypes."""

import itertools
import math
from fractions import Fraction

import ml_dtypes
import pytest

from tests.support.models import Case, check, covered
from tests.support.narrow_floats import (
    SATURATE,
    TYPES,
    edges,
    encoded,
    is_float,
    spacing,
    value,
)
from wavedbg.isa import Arch

EVERY_BYTE_IN_EACH_PLACE = [
    int.from_bytes(bytes((byte + 77 * place) % 256 for place in range(4)), "little")
    for byte in range(256)
]
NOISES = (0, 1, 0xFFF, 0x4000_0000, 0x7FFF_FFFF, 0x8000_0000, 0xC000_0000, 0xFFFF_FFFF)
UNHEEDED = 0x0F  # a MODE that rounds toward zero and flushes denormals
NANS = {"fp8": 0xFF, "bf8": 0xFE}


def widening(kind, text, *places):
    return Case(
        text,
        {"v0": EVERY_BYTE_IN_EACH_PLACE},
        ("v2", "v3")[: len(places)],
        lambda word: tuple(value(word >> 8 * place & 0xFF, kind) for place in places),
        UNHEEDED,
        is_float("f32"),
    )


def widening_cases(kind):
    yield widening(kind, f"v_cvt_f32_{kind}_e32 v2, v0", 0)
    for place in range(4):
        yield widening(kind, f"v_cvt_f32_{kind}_e64 v2, v0 byte_sel:{place}", place)
    for encoding in ("e32", "e64"):
        yield widening(kind, f"v_cvt_pk_f32_{kind}_{encoding} v[2:3], v0.l", 0, 1)
        yield widening(kind, f"v_cvt_pk_f32_{kind}_{encoding} v[2:3], v0.h", 2, 3)


def boundaries(kind):
    """Each finite value and the tie above it, and the F32s on either side of both."""
    numbers = [x for x in (value(byte, kind) for byte in range(256)) if math.isfinite(x)]
    ties = [x + math.copysign(spacing(x, kind) / 2, x) for x in numbers]
    words = (encoded(number, "f32") for number in numbers + ties)
    return (*((word + step) % 2**32 for word in words for step in (-1, 0, 1)), *edges("f32"))


def nearest(number, kind, mode):
    if math.isnan(number):
        return NANS[kind]
    if mode & SATURATE and math.isfinite(number):
        largest = float(ml_dtypes.finfo(TYPES[kind]).max)
        number = sorted((-largest, number, largest))[1] or number
    return encoded(number, kind)


def stochastic(number, noise, kind, mode):
    """The chance of the outer neighbour is the distance from the inner one, to F32's precision."""
    if math.isfinite(number):
        step, grains = spacing(number, kind), 2 ** (23 - ml_dtypes.finfo(TYPES[kind]).nmant)
        chance = Fraction(noise * grains // 2**32, grains)
        number = math.copysign(math.floor(Fraction(abs(number)) / step + chance) * step, number)
    return nearest(number, kind, mode)


def narrowing_cases(kind):
    words = boundaries(kind)
    for mode in (UNHEEDED, SATURATE):

        def convert(word, mode=mode):
            return nearest(value(word, "f32"), kind, mode)

        yield Case(
            f"v_cvt_pk_{kind}_f32 v2.l, v0, -v0",
            {"v0": words},
            ("v2.l",),
            lambda a, convert=convert: convert(a) | convert(a ^ 2**31) << 8,
            mode,
            limit=len(words),
        )
        yield Case(
            f"v_cvt_pk_{kind}_f32 v2.h, |v0|, v1",
            {"v0": edges("f32"), "v1": edges("f32")},
            ("v2.h",),
            lambda a, b, convert=convert: convert(a % 2**31) | convert(b) << 8,
            mode,
        )
    for place, mode in enumerate((UNHEEDED, SATURATE) * 2):

        def model(a, noise, old, place=place, mode=mode):
            result = bytearray(old.to_bytes(4, "little"))
            result[place] = stochastic(value(a, "f32"), noise, kind, mode)
            return int.from_bytes(result, "little")

        for numbers in (words, edges("f32")):
            inputs = {"v0": numbers, "v1": NOISES, "v2": (0x1234_5678,)}
            text = f"v_cvt_sr_{kind}_f32 v2, v0, v1 byte_sel:{place}"
            yield Case(text, inputs, ("v2",), model, mode)


CASES = {kind: [*widening_cases(kind), *narrowing_cases(kind)] for kind in NANS}
COVERED = covered(itertools.chain(*CASES.values()))


@pytest.mark.parametrize("kind", CASES)
def test_against_models(kind):
    check(CASES[kind], Arch.GFX1201)
