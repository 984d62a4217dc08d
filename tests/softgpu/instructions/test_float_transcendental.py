"""Transcendental instructions against mpmath, each within the bound that is published for it."""

import math
import random
import re
from fractions import Fraction
from functools import cache, partial

import mpmath
import numpy as np
import pytest

from tests.support.elementwise import Expressions
from tests.support.exact_floats import F32, F64, FORMATS, NEAREST, TOWARD_ZERO, TWO, is_nan
from tests.support.float_cases import Operation, Values, check_operations, mnemonics
from wavedbg.isa import Arch
from wavedbg.softgpu.semantics import MEANINGS
from wavedbg.softgpu.vocabulary.meaning import APPROXIMATIONS

INF, NAN = math.inf, math.nan

# Each function, and its values at -infinity, -0, +0 and +infinity.
FUNCTIONS = {
    "rcp": (lambda x: 1 / x, (-0.0, -INF, INF, 0.0)),
    "sqrt": (mpmath.sqrt, (NAN, -0.0, 0.0, INF)),
    "rsq": (lambda x: 1 / mpmath.sqrt(x), (NAN, -INF, INF, 0.0)),
    "exp": (lambda x: 2 ** min(max(x, -999), 999), (0.0, 1.0, 1.0, INF)),
    "log": (lambda x: mpmath.log(x, 2), (NAN, -INF, -INF, INF)),
    "sin": (lambda x: mpmath.sinpi(2 * x), (NAN, -0.0, 0.0, NAN)),
    "cos": (lambda x: mpmath.cospi(2 * x), (NAN, 1.0, 1.0, NAN)),
}


def true_value(stem, x):
    function, ends = FUNCTIONS[stem]
    if isinstance(x, float):
        return x if is_nan(x) else ends[["-inf", "-0.0", "0.0", "inf"].index(str(x))]
    with mpmath.workprec(120):
        y = function(mpmath.mpf(x.numerator) / x.denominator)
        if isinstance(y, mpmath.mpc):
            return NAN
        mantissa, exponent = mpmath.frexp(y)
        return int(mpmath.ldexp(mantissa, 120)) * TWO ** (exponent - 120) or 0.0


def allowed(f, stem, ulps, mode, a):
    """The lowest and the highest encoding within the bound."""
    flushes = f is F32 and stem not in ("sin", "cos")
    y = true_value(stem, f.value(f.flush(a)) if flushes else f.read(mode, a))
    # Whatever rounds to nearest from here is at most `ulps` from the true value.
    slack = (ulps - Fraction(1, 2)) * f.ulp(abs(y)) if isinstance(y, Fraction) else 0
    ends = (y - slack, y + slack) if slack and abs(y) > slack else (y, y)
    bits = [f.write(mode, end, a, rounding=NEAREST) for end in ends]
    bits = list(map(f.flush, bits)) if flushes else bits
    return range(min(bits), max(bits) + 1)


def arguments(f):
    seeded, one = random.Random(0), f.encode(1)
    turning = f.signed(0.25, 0.5, 0.75, 1, math.sqrt(2), f.emax + 1, f.emax - 1, f.emax + 9)
    modest = [one + seeded.randrange(-8 * f.hidden, 7 * f.hidden) for _ in range(64)]
    near = [bits + step for bits in turning for step in (-1, 0, 1)]
    return Values(f.width, [*f.edges, *near, *modest, *(bits + f.sign for bits in modest[:24])])


def bound(name):
    (ulps,) = re.findall(r"([\d.]+) ulp", APPROXIMATIONS[name])
    return Fraction(ulps)


def transcendentals():
    for stem in (*FUNCTIONS, "rcp_iflag"):
        for f in FORMATS:
            for name in {f"v_{stem}_{f.name}", f"v_s_{stem}_{f.name}"} & MEANINGS.keys():
                model = partial(allowed, f, stem.removesuffix("_iflag"), bound(name))
                yield Operation(name, f, [arguments(f)], model, limit=256, accept=is_among)


def is_among(actual, expected):
    return actual in expected


@cache
def two_over_pi():
    with mpmath.workprec(1400):
        return Fraction(int(mpmath.ldexp(2 / mpmath.pi, 1184)), 2**1184)


def trig_preop(mode, angle, segment):
    exponent = F64.exponent(angle)
    start = 53 * (segment % 32) + max(exponent - 1077, 0)
    window = two_over_pi() % TWO**-start - two_over_pi() % TWO ** (-start - 53)
    return F64.write(mode, window * 2 ** (128 * (exponent >= 1968)), rounding=TOWARD_ZERO)


ANGLES = [exponent * F64.hidden for exponent in (0, 1023, 1077, 1078, 1109, 1967, 1968, 2046, 4095)]
OPERATIONS = [
    *transcendentals(),
    Operation(
        "v_trig_preop_f64", F64, [Values(64, ANGLES), Values(32, range(34))], trig_preop, limit=512
    ),
]
COVERED = mnemonics(OPERATIONS)


@pytest.mark.parametrize("arch", Arch)
def test_against_mpmath(arch):
    check_operations(OPERATIONS, arch)


def sine(turns):
    """Reduced exactly, so that NumPy's answer is also accurate near the zeros."""
    halves = np.rint(2 * turns)
    return np.sin(np.pi * (2 * turns - halves)) * (-1) ** (halves % 2)


@pytest.mark.parametrize(
    ("stem", "builtin", "reference"),
    [
        ("exp", "exp2f", np.exp2),
        ("log", "logf", np.log2),
        ("sin", "sinf", sine),
        ("cos", "cosf", lambda turns: sine(np.fmod(turns, 1) + 0.25)),
    ],
)
def test_series_across_binary32(stem, builtin, reference):
    case = "float", f"__builtin_amdgcn_{builtin}(x)", "float"
    sizes = np.arange(F32.hidden, F32.infinity, 20_011, dtype=np.uint32).view(np.float32)
    x = np.concatenate([sizes, -sizes])
    actual = Expressions("hip", [case], arch=Arch.GFX1201)(case, x)
    with np.errstate(all="ignore"):
        true = reference(x.astype(np.float64))
        errors = abs(actual - true) / np.ldexp(1.0, np.frexp(true)[1] - F32.precision)
    normal = (abs(true) >= float(F32.tiny)) & (abs(true) <= np.finfo(np.float32).max)
    assert errors[normal].max() <= float(bound(f"v_{stem}_f32"))
