"""The maths functions against mpmath, and their special values against the host's C library."""

import ctypes
import ctypes.util
import functools
import itertools
import math
import os
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from mpmath import mp

from tests.support.elementwise import DTYPES, Expressions, assert_same

COUNT = int(os.environ.get("WAVEDBG_MATH_SAMPLES", "100"))  # of each kind, for each function
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))


@dataclass(frozen=True)
class Function:
    """`span` is where the function does most, and the bounds are in units in the last place."""

    exact: object
    span: float
    double_bound: float
    float_bound: float = 0.501
    second: str | None = None  # the type of y: "real" or "int"
    language: str = "cl"


def saturating(function, limit):
    """Past the limit the result no longer changes in double, and mpmath would be slow."""
    return lambda x: function(max(-limit, min(x, limit)))


def power(x, y):
    if x < 0 and y != mp.floor(y):
        return mp.nan
    size = saturating(mp.exp, 2000)(y * mp.log(abs(x)))
    return -size if x < 0 and y % 2 else size


def root(x, n):
    return mp.nan if x < 0 and n % 2 == 0 else mp.sign(x) * abs(x) ** (1 / n)


def remainder(rounding):
    def exact(x, y):
        a, b = Fraction(float(x)), Fraction(float(y))
        return mp.mpf(float(a - rounding(a / b) * b))

    return exact


def erfcx(x):
    if x > 1e10:
        return 1 / (x * mp.sqrt(mp.pi))
    with mp.extraprec(100):  # exp magnifies the rounding of the square
        return saturating(mp.exp, 1e30)(x * x) * erfc(x)


def erfc(x):
    return mp.erfc(max(-40, min(x, 1e10)))


def erfcinv(q):
    if 0 < q < 1e-10:
        return mp.findroot(lambda y: mp.log(mp.erfc(y) / q), mp.sqrt(-mp.log(q)))
    return mp.nan if q < 0 else mp.erfinv(1 - q)


def over_pi(function):
    return lambda *arguments: function(*arguments) / mp.pi


FUNCTIONS = {
    "sqrt": Function(mp.sqrt, 4, 0.5, 3),
    "rsqrt": Function(lambda x: 1 / mp.sqrt(x), 4, 2, 2),
    "cbrt": Function(lambda x: root(x, mp.mpf(3)), 30, 1),
    "exp": Function(saturating(mp.exp, 2000), 750, 1, 3),
    "exp2": Function(saturating(lambda x: 2**x, 2000), 1080, 1, 3),
    "exp10": Function(saturating(lambda x: 10**x, 2000), 330, 1, 3),
    "expm1": Function(saturating(mp.expm1, 2000), 45, 2),
    "log": Function(mp.log, 4, 1, 3),
    "log2": Function(lambda x: mp.log(x, 2), 4, 1, 3),
    "log10": Function(mp.log10, 4, 1, 3),
    "log1p": Function(lambda x: mp.log1p(x) if x > -1 else mp.log(1 + x), 2, 2),
    "sin": Function(mp.sin, 100, 1.5),
    "cos": Function(mp.cos, 100, 1.5),
    "tan": Function(mp.tan, 100, 3),
    "sinpi": Function(mp.sinpi, 10, 1.5),
    "cospi": Function(mp.cospi, 10, 1.5),
    "tanpi": Function(lambda x: mp.sinpi(x) / mp.cospi(x), 10, 3),
    "asin": Function(mp.asin, 1, 3),
    "acos": Function(mp.acos, 1, 3),
    "atan": Function(mp.atan, 4, 3),
    "asinpi": Function(over_pi(mp.asin), 1, 4),
    "acospi": Function(over_pi(mp.acos), 1, 4),
    "atanpi": Function(over_pi(mp.atan), 4, 4),
    "sinh": Function(saturating(mp.sinh, 2000), 712, 3),
    "cosh": Function(saturating(mp.cosh, 2000), 712, 3),
    "tanh": Function(saturating(mp.tanh, 2000), 22, 3),
    "asinh": Function(mp.asinh, 4, 3),
    "acosh": Function(mp.acosh, 4, 3),
    "atanh": Function(mp.atanh, 1, 3),
    "erf": Function(saturating(mp.erf, 40), 7, 2),
    "erfc": Function(erfc, 28, 6),
    "tgamma": Function(lambda x: mp.gamma(min(x, 200)), 180, 6),
    "lgamma": Function(lambda x: mp.re(mp.loggamma(x)), 30, 4),
    "pow": Function(power, 30, 2, second="real"),
    "powr": Function(lambda x, y: power(x, y) if x > 0 else mp.nan, 30, 2, second="real"),
    "pown": Function(power, 30, 2, second="int"),
    "rootn": Function(root, 30, 1, second="int"),
    "atan2": Function(mp.atan2, 4, 3, second="real"),
    "atan2pi": Function(over_pi(mp.atan2), 4, 4, second="real"),
    "hypot": Function(mp.hypot, 4, 2, second="real"),
    "fmod": Function(remainder(math.trunc), 100, 0, 0, second="real"),
    "remainder": Function(remainder(round), 100, 0, 0, second="real"),
    "erfcx": Function(erfcx, 27, 6, language="hip"),
    "erfinv": Function(mp.erfinv, 1, 4, language="hip"),
    "erfcinv": Function(erfcinv, 2, 4, language="hip"),
    "normcdf": Function(lambda x: erfc(-x / mp.sqrt(2)) / 2, 39, 8, language="hip"),
}
KINDS = ("float", "double")

# Results that the OpenCL specification lists, for functions that C lacks.
INF, NAN = math.inf, math.nan
SPECIFIED = {
    "rsqrt": [(0.0, INF), (-0.0, -INF), (INF, 0.0), (-1, NAN)],
    "sinpi": [(0.0, 0.0), (-0.0, -0.0), (1, 0.0), (-1, -0.0), (2**60, 0.0), (INF, NAN), (0.5, 1)],
    "cospi": [(0.0, 1), (0.5, 0.0), (-0.5, 0.0), (1.5, 0.0), (3, -1), (-INF, NAN)],
    "tanpi": [(-0.0, -0.0), (2, 0.0), (-2, -0.0), (1, -0.0), (-1, 0.0), (0.5, INF), (1.5, -INF)],
    "asinpi": [(0.0, 0.0), (-0.0, -0.0), (2, NAN)],
    "acospi": [(1, 0.0), (-1, 1), (2, NAN)],
    "atanpi": [(-0.0, -0.0), (INF, 0.5), (-INF, -0.5)],
    "atan2pi": [(0.0, -0.0, 1), (-0.0, 0.0, -0.0), (-1, 0.0, -0.5), (INF, -INF, 0.75)],
    "pown": [(NAN, 0, 1), (-0.0, -3, -INF), (-0.0, -2, INF), (-0.0, 3, -0.0), (-0.0, 2, 0.0)],
    "rootn": [(-0.0, -3, -INF), (-0.0, 2, 0.0), (-0.0, 3, -0.0), (-1, 2, NAN), (8, 0, NAN)],
    "powr": [
        *[(3, 0.0, 1), (-0.0, -1, INF), (0.0, -INF, INF), (-0.0, 3, 0.0), (1, 5, 1)],
        *[(-1, 2, NAN), (0.0, 0.0, NAN), (INF, 0.0, NAN), (1, INF, NAN), (1, NAN, NAN)],
    ],
}
IN_LIBM = [name for name, f in FUNCTIONS.items() if f.language == "cl" and name not in SPECIFIED]


def case(name, kind):
    match FUNCTIONS[name].second:
        case None:
            return (kind, f"{name}(x)", kind)
        case second:
            return (kind, f"{name}(x, y)", kind, kind if second == "real" else second)


@functools.cache
def compiled(language):
    names = [name for name, function in FUNCTIONS.items() if function.language == language]
    return Expressions(language, [case(name, kind) for name in names for kind in KINDS])


def evaluate(name, kind, *arguments):
    return compiled(FUNCTIONS[name].language)(case(name, kind), *arguments)


def reals(random, dtype, span):
    """Over all exponents, over the span at several scales, and close to small whole numbers."""
    info = np.finfo(dtype)
    span = min(span, 150) if dtype is np.float32 else span
    closeness = random.uniform(-1, 1, COUNT) * 2.0 ** random.integers(-info.nmant, 0, COUNT)
    sizes = [info.smallest_subnormal, info.tiny, info.max, 1 - info.epsneg, 1 + info.eps, 0.5]
    return np.concatenate(
        [
            np.frombuffer(random.bytes(COUNT * info.dtype.itemsize), dtype),
            (random.uniform(-span, span, COUNT) / random.choice([1, 1, 8, 64], COUNT)).astype(
                dtype
            ),
            (random.choice([-1, 0, 1, 2], COUNT) + closeness).astype(dtype),
            np.array([*sizes, *(-size for size in sizes)], dtype),
        ]
    )


def inputs(name, kind):
    function, dtype = FUNCTIONS[name], DTYPES[kind]
    random = np.random.default_rng(list(name.encode()))
    arguments = [reals(random, dtype, function.span)]
    if function.second == "int":
        arguments.append(random.integers(-40, 40, len(arguments[0]), np.int32))
    elif function.second:
        arguments.append(random.permutation(reals(random, dtype, function.span)))
    with np.errstate(all="ignore"):
        if name in ("pow", "powr"):  # Results of every size, which is where errors are magnified.
            sizes = random.uniform(-1, 1, len(arguments[0])) * np.finfo(dtype).maxexp
            arguments[1][::2] = (sizes / np.log2(np.abs(arguments[0])))[::2]
        usable = np.all([np.isfinite(values) & (values != 0) for values in arguments], axis=0)
    return [values[usable] for values in arguments]


def ulps(result, exact, dtype, floor=0):
    """The error in units in the last place of the exact value, or of `floor` if that is larger."""
    info = np.finfo(dtype)
    if isinstance(exact, mp.mpc) or mp.isnan(exact):
        return 0 if math.isnan(result) else INF
    if math.isnan(result):
        return INF
    overflow = mp.ldexp(1, info.maxexp)
    result, exact = (max(-overflow, min(mp.mpf(value), overflow)) for value in (result, exact))
    exponent = mp.frexp(min(max(abs(exact), float(info.tiny), floor), float(info.max)))[1]
    return float(mp.ldexp(abs(result - exact), info.nmant + 1 - exponent))


def assert_accurate(name, kind, results, *arguments):
    function = FUNCTIONS[name]
    floor = 1 if name == "lgamma" else 0  # Near its zeros, the error is absolute.
    errors = []
    with mp.workprec(100):
        for result, *point in zip(results.tolist(), *(a.tolist() for a in arguments), strict=True):
            try:
                exact = function.exact(*map(mp.mpf, point))
            except (ValueError, ZeroDivisionError):  # a pole, or outside the domain
                assert not math.isfinite(result), point
            else:
                errors.append((ulps(result, exact, DTYPES[kind], floor), point, result))
    worst, point, result = max(errors)
    print(f"{name} in {kind}: {worst:.2f} ulp at {point}")
    bound = function.float_bound if kind == "float" else function.double_bound
    assert worst <= bound, f"{name}{point} gave {result!r}"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_accuracy(name, kind):
    arguments = inputs(name, kind)
    assert_accurate(name, kind, evaluate(name, kind, *arguments), *arguments)


@functools.cache
def nearest_to_quarter_turns(kind):
    """At each exponent, the number closest to a multiple of pi/2, by continued fractions."""
    info = np.finfo(DTYPES[kind])
    with mp.workprec(1400):
        ratio = Fraction(int(mp.ldexp(2 / mp.pi, 1300)), 2**1300)
    exponents = range(-info.nmant, info.maxexp - info.nmant)
    steps = ((e, ratio * Fraction(2) ** e) for e in exponents)
    closest = [
        math.ldexp(s.limit_denominator(2 ** (info.nmant + 1) - 1).denominator, e) for e, s in steps
    ]
    return np.array(closest, DTYPES[kind])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
def test_arguments_next_to_multiples_of_half_pi(name, kind):
    x = nearest_to_quarter_turns(kind)
    assert_accurate(name, kind, evaluate(name, kind, x), x)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", IN_LIBM)
def test_special_values_are_those_of_c(name, kind):
    values = [sign * size for size in (0.0, 0.5, 1, 2, 3, 2**60, INF, NAN) for sign in (1, -1)]
    points = list(itertools.product(values, repeat=2 if FUNCTIONS[name].second else 1))
    reference = getattr(LIBM, name)
    reference.restype = ctypes.c_double
    expected = np.array([reference(*map(ctypes.c_double, point)) for point in points])
    arguments = np.array(points).T
    results = evaluate(name, kind, *arguments)
    exact = ~np.isfinite(expected) | (expected == 0)
    assert_same(results[exact], expected[exact], *arguments[:, exact])
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(results, expected.astype(DTYPES[kind]), rtol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", SPECIFIED)
def test_special_values_are_those_of_opencl(name, kind):
    *arguments, expected = np.array(SPECIFIED[name]).T
    assert_same(evaluate(name, kind, *arguments), expected, *arguments)


def test_whole_results_are_exact():
    """Programs write `(int)pow(10, 2)`, and expect 100."""
    x, y = np.array(list(itertools.product(range(2, 21), range(12)))).T
    assert_same(evaluate("pow", "double", x, y), x**y, x, y)
    n = np.arange(1, 500)
    assert_same(evaluate("cbrt", "double", n**3), n, n)
    assert_same(evaluate("log2", "double", 2.0**n), n, n)
    assert_same(evaluate("log10", "double", 10 ** n[:18]), n[:18], n)
    assert_same(evaluate("tgamma", "double", n[:18]), [math.factorial(k) for k in range(18)], n)


@pytest.mark.parametrize(
    ("language", "options"),
    [
        ("cl", {"opt": 0, "arch": "gfx1201", "wave_size": 64}),
        ("cl", {"flags": ["-cl-single-precision-constant"]}),
        ("hip", {"opt": 0}),
        ("hip", {"arch": "gfx1201", "wave_size": 64}),
    ],
)
def test_accuracy_holds_however_it_is_compiled(language, options):
    chosen = list(itertools.product(["exp", "log", "pow", "tan", "tanh", "erf", "asin"], KINDS))
    expressions = Expressions(language, [case(*choice) for choice in chosen], **options)
    for name, kind in chosen:
        arguments = inputs(name, kind)
        assert_accurate(name, kind, expressions(case(name, kind), *arguments), *arguments)


@pytest.mark.parametrize(
    ("language", "flag"), [("cl", "-cl-fast-relaxed-math"), ("hip", "-ffast-math")]
)
def test_fast_math_does_not_undo_the_algorithms(language, flag):
    names = ["exp", "log", "log1p", "pow", "sin", "sinh", "erf", "atan2", "fmod", "tgamma"]
    cases = {name: case(name, "double") for name in names}
    expressions = Expressions(language, cases.values(), flags=[flag])
    x, y = np.random.default_rng(0).uniform(0, 100, (2, 200))
    for name in names:
        arguments = [x, y] if FUNCTIONS[name].second else [x * 1e20 if name == "sin" else x]
        expected = list(map(getattr(math, name.replace("tgamma", "gamma")), *arguments))
        np.testing.assert_allclose(expressions(cases[name], *arguments), expected, 1e-13)
