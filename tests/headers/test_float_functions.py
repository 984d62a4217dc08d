"""Geometry, functions with two results, half precision and the fast forms, against NumPy."""

import functools
import math
from fractions import Fraction

import numpy as np
import pytest

from tests.support.elementwise import Expressions, assert_same, samples, split_type

PREAMBLES = {
    "cl": """
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define SECOND(type, call) ({ type second; call; second; })
        #define FIRST(type, call) ({ type second; call; })
    """,
    "hip": """
        #include <hip/hip_fp16.h>
        #define SECOND(type, call) ({ type second; call; second; })
        #define FIRST(type, call) ({ type second; call; })
    """,
}


def fract(x):
    below_one = np.nextafter(x.dtype.type(1), x.dtype.type(0))
    special = np.where(np.isinf(x), np.copysign(0, x), x)
    return np.where(np.isfinite(x) & (x != 0), np.minimum(x - np.floor(x), below_one), special)


def low_quotient(x, y):
    def one(a, b):
        if not (math.isfinite(a) and math.isfinite(b) and b):
            return 0
        quotient = round(Fraction(a) / Fraction(b))
        return abs(quotient) % 128 * (-1 if quotient < 0 else 1)

    return list(map(one, x.tolist(), y.tolist()))


def ilogb(x):
    special = np.where(x == 0, -(2**31), 2**31 - 1)
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, special)


def exact_cases(language, kind):
    integer = "int" + kind.lstrip("abcdefghijklmnopqrstuvwxyz")
    cases = {
        (kind, f"FIRST({integer}, frexp(x, &second))", kind): lambda x: np.frexp(x)[0],
        (integer, f"SECOND({integer}, frexp(x, &second))", kind): lambda x: np.frexp(x)[1],
        (kind, f"FIRST({kind}, modf(x, &second))", kind): lambda x: np.modf(x)[0],
        (kind, f"SECOND({kind}, modf(x, &second))", kind): np.trunc,
        (integer, f"SECOND({integer}, remquo(x, y, &second))", kind, kind): low_quotient,
        (kind, "ldexp(x, y)", kind, integer): np.ldexp,
        (integer, "ilogb(x)", kind): ilogb,
        (kind, "nextafter(x, y)", kind, kind): lambda x, y: np.where(x == y, y, np.nextafter(x, y)),
        (kind, "fmod(x, y)", kind, kind): np.fmod,
        (kind, "rint(x)", kind): np.rint,
    }
    if language == "cl":
        cases[kind, f"FIRST({kind}, fract(x, &second))", kind] = fract
    return {(language, case): model for case, model in cases.items()}


EXACT = {
    **exact_cases("cl", "half2"),
    **exact_cases("cl", "float3"),
    **exact_cases("cl", "double"),
    **exact_cases("hip", "float"),
    **exact_cases("hip", "double"),
    ("hip", ("float", "sqrtf(x)", "float")): np.sqrt,
    ("hip", ("float", "__fdiv_rn(x, y)", "float", "float")): np.divide,
    ("hip", ("float", "__fadd_rn(__fmul_rn(x, y), x)", "float", "float")): lambda x, y: x * y + x,
    ("hip", ("float", "__saturatef(x) + 0.0f", "float")): lambda x: np.fmin(np.fmax(x, 0), 1) + 0,
    ("hip", ("double", "max(x, y) + 0.0", "float", "double")): lambda x, y: np.fmax(x, y) + 0,
    ("hip", ("long", "min(x, y)", "long", "int")): np.minimum,
    ("hip", ("uint", "max(x, y)", "int", "uint")): lambda x, y: np.maximum(x.view(np.uint32), y),
}


def rows(function, width):
    """A function of whole vectors, as a function of flat arrays."""

    def flat(*arrays):
        vectors = [array.reshape(-1, width) for array in arrays]
        return np.broadcast_to(function(*vectors), vectors[0].shape).ravel()

    return flat


def norm(x):
    return np.linalg.norm(x, axis=1, keepdims=True)


def smoothstep(x):
    share = np.clip((x - 1) / 2, 0, 1)
    return share * share * (3 - 2 * share)


def gamma_sign(x):
    return [math.copysign(1, math.gamma(-value)) for value in x]


# These get arguments between 0.1 and 4.
CLOSE = {
    ("cl", ("float4", "(float4)dot(x, y)", "float4", "float4")): rows(
        lambda x, y: (x * y).sum(1, keepdims=True), 4
    ),
    ("cl", ("double3", "cross(x, y)", "double3", "double3")): rows(np.cross, 3),
    ("cl", ("float3", "(float3)length(x * 1e30f) / 1e30f", "float3")): rows(norm, 3),
    ("cl", ("double2", "(double2)distance(x * 1e-300, 0) * 1e300", "double2")): rows(norm, 2),
    ("cl", ("float4", "normalize(x * 1e-30f)", "float4")): rows(lambda x: x / norm(x), 4),
    ("cl", ("float2", "normalize((float2)(x.x, -INFINITY))", "float2")): rows(lambda x: [0, -1], 2),
    ("cl", ("float2", "normalize(x * 0)", "float2")): np.zeros_like,
    ("cl", ("float3", "fast_normalize(x) * fast_length(x)", "float3")): np.copy,
    ("cl", ("float4", "mix(x, y, 0.25f)", "float4", "float4")): lambda x, y: 0.75 * x + y / 4,
    ("cl", ("float2", "smoothstep(1.0f, 3.0f, x)", "float2")): smoothstep,
    ("cl", ("double", "degrees(x) + radians(x)", "double")): lambda x: (
        np.degrees(x) + np.radians(x)
    ),
    ("cl", ("float8", "clamp(x, 1.0f, M_PI_F)", "float8")): lambda x: np.clip(x, 1, np.pi),
    ("cl", ("float2", "FIRST(float2, sincos(x, &second))", "float2")): np.sin,
    ("cl", ("float2", "SECOND(float2, sincos(x, &second))", "float2")): np.cos,
    ("cl", ("int", "SECOND(int, lgamma_r(-x, &second))", "double")): gamma_sign,
    ("cl", ("half4", "tanh(x) + pow(x, y)", "half4", "half4")): lambda x, y: np.tanh(x) + x**y,
    ("cl", ("float2", "native_powr(x, y)", "float2", "float2")): np.power,
    ("cl", ("float", "native_divide(x, y) + half_recip(x)", "float", "float")): (
        lambda x, y: x / y + 1 / x
    ),
    ("hip", ("float", "SECOND(float, sincosf(x, &x, &second))", "float")): np.cos,
    ("hip", ("double", "std::pow(2, x) + std::sqrt(int(x))", "double")): (
        lambda x: 2**x + np.sqrt(np.trunc(x))
    ),
    ("hip", ("half2", "h2exp(x) + h2sqrt(x)", "half2")): lambda x: np.exp(x) + np.sqrt(x),
}
FAST = {
    **{name: getattr(np, name) for name in ("exp", "log", "log2", "log10", "sin", "cos")},
    "exp10": lambda x: 10**x,
}
for name, model in FAST.items():
    CLOSE["hip", ("float", f"__{name}f(x)", "float")] = model
    CLOSE["cl", ("float", f"native_{name}(x) + half_{name}(x)", "float")] = lambda x, model=model: (
        2 * model(x)
    )


@functools.cache
def compiled(language):
    cases = [case for of, case in (*EXACT, *CLOSE) if of == language]
    return Expressions(language, cases, PREAMBLES[language])


def label(key):
    return f"{key[0]}-{key[1][1]}-{key[1][2]}"


@pytest.mark.parametrize("key", EXACT, ids=label)
def test_exact(key):
    language, case = key
    arguments = [samples(kind, 384, seed) for seed, kind in enumerate(case[2:])]
    with np.errstate(all="ignore"):
        assert_same(compiled(language)(case, *arguments), EXACT[key](*arguments), *arguments)


@pytest.mark.parametrize("key", CLOSE, ids=label)
def test_close(key):
    language, case = key
    random = np.random.default_rng(0)
    arguments = [random.uniform(0.1, 4, 192).astype(split_type(kind)[0]) for kind in case[2:]]
    results = compiled(language)(case, *arguments)
    expected = CLOSE[key](*(argument.astype(np.float64) for argument in arguments))
    tolerance = 0 if results.dtype.kind == "i" else 16 * float(np.finfo(results.dtype).eps)
    np.testing.assert_allclose(results, expected, rtol=tolerance, atol=tolerance)
