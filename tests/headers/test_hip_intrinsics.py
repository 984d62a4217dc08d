"""HIP's integer intrinsics, vector types and 16-bit floats, against Python, NumPy and ml_dtypes."""

import functools
import operator

import numpy as np
import pytest
from ml_dtypes import bfloat16

from tests.support.elementwise import Expressions, assert_same, samples, split_type

PREAMBLE = """
    #include <hip/hip_runtime.h>
    #include <hip/hip_fp16.h>
    #include <hip/hip_bf16.h>
    #include <hip/hip_bfloat16.h>
"""


def reverse(bits):
    return lambda x: int(f"{x:0{bits}b}"[::-1], 2)


def signed(x, bits):
    return (x + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def byte_perm(x, y, selector):
    source = (y << 32 | x).to_bytes(8, "little")
    return int.from_bytes(bytes(source[selector >> 4 * at & 7] for at in range(4)), "little")


def dot_of_bytes(x, y):
    return sum(signed(x >> at, 8) * signed(y >> at, 8) for at in range(0, 32, 8))


# name: (result, parameters, a model on Python's integers)
INTEGER = {
    "__popc": ("int", ["uint"], int.bit_count),
    "__popcll": ("int", ["ulong"], int.bit_count),
    "__clz": ("int", ["uint"], lambda x: 32 - x.bit_length()),
    "__clzll": ("int", ["ulong"], lambda x: 64 - x.bit_length()),
    "__ffs": ("int", ["int"], lambda x: (x & -x).bit_length()),
    "__ffsll": ("int", ["long"], lambda x: (x & -x).bit_length()),
    "__brev": ("uint", ["uint"], reverse(32)),
    "__brevll": ("ulong", ["ulong"], reverse(64)),
    "__mul24": ("int", ["int"] * 2, lambda x, y: signed(x, 24) * signed(y, 24)),
    "__umul24": ("uint", ["uint"] * 2, lambda x, y: (x % 2**24) * (y % 2**24)),
    "__mulhi": ("int", ["int"] * 2, lambda x, y: x * y >> 32),
    "__umulhi": ("uint", ["uint"] * 2, lambda x, y: x * y >> 32),
    "__mul64hi": ("long", ["long"] * 2, lambda x, y: x * y >> 64),
    "__umul64hi": ("ulong", ["ulong"] * 2, lambda x, y: x * y >> 64),
    "__hadd": ("int", ["int"] * 2, lambda x, y: (x + y) >> 1),
    "__urhadd": ("uint", ["uint"] * 2, lambda x, y: (x + y + 1) >> 1),
    "__sad": ("uint", ["int", "int", "uint"], lambda x, y, z: abs(x - y) + z),
    "__usad": ("uint", ["uint"] * 3, lambda x, y, z: abs(x - y) + z),
    "__byte_perm": ("uint", ["uint"] * 3, byte_perm),
    "__funnelshift_l": ("uint", ["uint"] * 3, lambda x, y, z: (y << 32 | x) << z % 32 >> 32),
    "__funnelshift_r": ("uint", ["uint"] * 3, lambda x, y, z: (y << 32 | x) >> z % 32),
    "__funnelshift_lc": ("uint", ["uint"] * 3, lambda x, y, z: (y << 32 | x) << min(z, 32) >> 32),
    "__funnelshift_rc": ("uint", ["uint"] * 3, lambda x, y, z: (y << 32 | x) >> min(z, 32)),
    "abs": ("long", ["long"], abs),
    "[](int x, int y) { return amd_mixed_dot((char4 &)x, (char4 &)y, 0, false); }": (
        "int",
        ["int"] * 2,
        dot_of_bytes,
    ),
}


def integer_case(name):
    result, parameters, _ = INTEGER[name]
    return (result, f"{name}({', '.join('xyz'[: len(parameters)])})", *parameters)


def swapped(x):
    return x.reshape(-1, 2)[:, ::-1].ravel()


def narrow_cases(kind, word):
    pair, dtype = kind + "2", split_type(kind)[0]
    cases = {
        (kind, f"__float2{word}(x)", "float"): lambda x: x.astype(dtype),
        ("float", f"__{word}2float(x)", kind): lambda x: x.astype(np.float32),
        (pair, f"__float22{word}2_rn(x)", "float2"): lambda x: x.astype(dtype),
        ("float2", f"__{word}22float2(x)", pair): lambda x: x.astype(np.float32),
        ("ushort", f"__{word}_as_ushort(x)", kind): lambda x: x.view(np.uint16),
        (pair, f"__halves2{word}2(__high2{word}(x), __low2float(x))", pair): swapped,
        (pair, "__hneg2(__habs2(x))", pair): lambda x: -abs(x),
        (pair, "__hlt2(x, y)", pair, pair): operator.lt,
        ("int", "__hgeu(x, y)", kind, kind): lambda x, y: ~(x < y),
        ("int", "(x < y) + 2 * (x == y)", kind, kind): lambda x, y: (x < y) + 2 * (x == y),
        ("float", "__hmax(x, y) + 0.0f", kind, kind): lambda x, y: np.fmax(x, y) + np.float32(0),
        ("float", "x * y", kind, "float"): lambda x, y: x.astype(np.float32) * y,
        (pair, "__hfma2(x, x, -x)", pair): lambda x: (
            x.astype(np.float64) ** 2 - x.astype(np.float64)
        ),
        (kind, "(x++, x *= 2, x)", kind): lambda x: (x + dtype.type(1)) * dtype.type(2),
    }
    for symbol, name in (("+", "add"), ("-", "sub"), ("*", "mul"), ("/", "truediv")):
        cases[kind, f"x {symbol} y", kind, kind] = getattr(operator, name)
        cases[pair, f"x {symbol} y", pair, pair] = getattr(operator, name)
    return cases


ARRAYS = {
    **narrow_cases("half", "half"),
    **narrow_cases("__hip_bfloat16", "bfloat16"),
    ("float", "hip_bfloat16(x) * hip_bfloat16(y)", "float", "float"): (
        lambda x, y: x.astype(bfloat16) * y.astype(bfloat16)
    ),
    ("float4", "-(x / 2 - y)", "float4", "float4"): lambda x, y: -(x / 2 - y),
    ("uint4", "(3 * x ^ ~y) >> 1", "uint4", "uint4"): lambda x, y: (3 * x ^ ~y) >> 1,
    ("double2", "make_double2(x.y, x.x)", "double2"): swapped,
    ("double", "__hiloint2double(__double2hiint(x), __double2loint(x))", "double"): np.copy,
    ("int", "__float_as_int(x)", "float"): lambda x: x.view(np.int32),
}


@functools.cache
def compiled():
    return Expressions("hip", [*map(integer_case, INTEGER), *ARRAYS], PREAMBLE)


def arguments_for(case):
    return [samples(kind, 256, seed) for seed, kind in enumerate(case[2:])]


@pytest.mark.parametrize("name", INTEGER)
def test_integer_intrinsic(name):
    case = integer_case(name)
    arguments = arguments_for(case)
    exact = map(INTEGER[name][2], *(argument.tolist() for argument in arguments))
    expected = np.array([value % 2**64 for value in exact], np.uint64)
    assert_same(compiled()(case, *arguments), expected, *arguments)


@pytest.mark.parametrize("case", ARRAYS, ids=lambda case: f"{case[1]}-{case[2]}")
def test_same_as_numpy(case):
    arguments = arguments_for(case)
    with np.errstate(all="ignore"):
        assert_same(compiled()(case, *arguments), ARRAYS[case](*arguments), *arguments)
