"""Float sums and products, and the modifiers and constants around them, against fractions."""

import math
import random
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from tests.support.exact_floats import F16, F32, F64, FORMATS, KEEP_OUTPUTS, Mode, is_nan
from tests.support.float_cases import (
    ALL_MODES,
    IDLE_HALF,
    Operation,
    Values,
    check_operations,
    mnemonics,
)
from wavedbg.isa import Arch


def subtract(f, mode, a, b):
    return f.add(mode, a, b ^ f.sign)


def subtract_reversed(f, mode, a, b):
    return f.add(mode, a ^ f.sign, b)


def dx9_multiply(mode, a, b):
    return 0 if 0 in (F32.read(mode, a), F32.read(mode, b)) else F32.multiply(mode, a, b)


def dx9_fma(mode, a, b, c):
    has_zero = 0 in (F32.read(mode, a), F32.read(mode, b))
    return F32.add(mode, 0, c) if has_zero else F32.fma(mode, a, b, c)


def mullit(mode, a, b, c):
    lowest, y, z = 0xFF7F_FFFF, F32.read(mode, b), F32.read(mode, c)
    unlit = b == lowest or y == -math.inf or is_nan(y) or z <= 0 or is_nan(z)
    return lowest if unlit else dx9_multiply(mode, a, b)


def basics(f, unit, suffix=""):
    """`suffix` follows the operands."""
    k = f.encode(Fraction(-22, 7))
    two = "{d}, {0}, {1}"
    for stem, count, model, operands in (
        ("add", 2, f.add, two),
        ("sub", 2, partial(subtract, f), two),
        ("subrev", 2, partial(subtract_reversed, f), two),
        ("mul", 2, f.multiply, two),
        ("fma", 3, f.fma, two + ", {2}"),
        ("fmac", 3, f.fma, two),
        ("fmaak", 2, lambda mode, a, b: f.fma(mode, a, b, k), f"{two}, {k:#x}"),
        ("fmamk", 2, lambda mode, a, c: f.fma(mode, a, k, c), f"{{d}}, {{0}}, {k:#x}, {{1}}"),
    ):
        yield Operation(f"{unit}_{stem}_{f.name}", f, [f] * count, model, operands + suffix)


FAMILIES = [
    *(operation for f in FORMATS for unit in "vs" for operation in basics(f, unit)),
    *basics(F32, "v_dual", IDLE_HALF),
    Operation("v_mul_dx9_zero_f32", F32, [F32] * 2, dx9_multiply, limit=512),
    Operation("v_dual_mul_dx9_zero_f32", F32, [F32] * 2, dx9_multiply, "{d}, {0}, {1}" + IDLE_HALF),
    Operation("v_fma_dx9_zero_f32", F32, [F32] * 3, dx9_fma, limit=512),
    Operation("v_fmac_dx9_zero_f32", F32, [F32] * 3, dx9_fma, "{d}, {0}, {1}"),
    Operation("v_mullit_f32", F32, [F32] * 3, mullit, limit=512),
]
COVERED = mnemonics(FAMILIES)


@pytest.mark.parametrize("arch", Arch)
def test_each_instruction(arch):
    check_operations(FAMILIES, arch)


@pytest.mark.parametrize("f", FORMATS, ids=lambda f: f.name)
def test_every_mode(f):
    specials = Values(f.width, f.specials)
    operations = []
    for stem, count, model in (("add", 2, f.add), ("mul", 2, f.multiply), ("fma", 3, f.fma)):
        name = f"v_{stem}_{f.name}"
        operations.append(Operation(name, f, [f] * count, model, modes=ALL_MODES, limit=256))
        operations.append(Operation(name, f, [specials] * count, model, limit=256))
    check_operations(operations, Arch.GFX1100)


@pytest.mark.parametrize("f", FORMATS, ids=lambda f: f.name)
def test_fma_rounds_once(f):
    """Products that lie on a tie, beside addends far too small to survive a first rounding."""
    odd = Values(f.width, [f.encode(1.5) - n for n in (1, 3)] + [f.encode(1) + n for n in (1, 3)])
    small = Values(f.width, f.signed(0, f.value(1), f.tiny, 1.5))
    sources = [odd, Values(f.width, f.signed(1.5, 1.25, 192)), small]
    check_operations([Operation(f"v_fma_{f.name}", f, sources, f.fma, limit=256)], Arch.GFX1201)


def with_omod(f, mode, bits, factor, always_flushes=False):
    keeps = mode.at(f.width).denormals & KEEP_OUTPUTS and not always_flushes
    if factor == 1 or f.is_nan(bits) or (mode.arch is Arch.GFX1100 and (mode.ieee or keeps)):
        return bits
    if abs(f.value(bits)) < f.tiny:
        return 0
    value = f.value(bits) * factor
    return bits & f.sign if abs(value) < f.tiny else f.write(mode, value)


def with_clamp(f, mode, bits):
    if f.is_nan(bits):
        return 0 if mode.dx10_clamp or mode.arch is Arch.GFX1201 else bits
    return f.encode(min(f.value(bits), 1)) if f.value(bits) > 0 else 0


def modified_sum(f, factor, clamp, mode, a, b):
    """Of -a and -|b|."""
    bits = with_omod(f, mode, f.add(mode, a ^ f.sign, b | f.sign), factor)
    return with_clamp(f, mode, bits) if clamp else bits


@pytest.mark.parametrize("arch", Arch)
def test_modifiers(arch):
    modifiers = {"mul:2": 2, "div:2": Fraction(1, 2), "clamp": 1, "clamp mul:4": 4}
    operations = [
        Operation(
            f"v_add_{f.name}",
            f,
            [f, Values(f.width, f.signed(0, 0.25))],
            partial(modified_sum, f, factor, "clamp" in text),
            "{d}, -{0}, -|{1}| " + text,
            modes=[*ALL_MODES[::3], {"ieee": False, "denormals": 1, "dx10_clamp": False}],
            limit=256,
        )
        for f in FORMATS
        for text, factor in modifiers.items()
    ]
    check_operations(operations, arch)


@pytest.mark.parametrize("arch", Arch)
def test_omod_where_denormals_are_always_flushed(arch):
    def model(mode, a):
        return with_omod(F32, mode, F32.encode(1 / F32.value(a)), 4, always_flushes=True)

    modes = [{"ieee": False}, {"ieee": True}]
    sources = [Values(32, F32.signed(3, 2.0**-126))]
    operation = Operation("v_rcp_f32", F32, sources, model, "{d}, {0} mul:4", modes)
    check_operations([operation], arch)


def times_constant(f, text, bits):
    def model(mode, a):
        return f.multiply(mode, bits, a)

    return Operation(f"v_mul_{f.name}_e64", f, [f], model, f"{{d}}, {text}, {{0}}", [{}])


@pytest.mark.parametrize("arch", Arch)
def test_constants(arch):
    """An integer constant is a bit pattern, and a literal is the top of a 64-bit float."""
    operations = []
    for f, inverse_turn, literal in (
        (F16, 0x3118, 0x4321),
        (F32, 0x3E22_F983, 0x4321_8765),
        (F64, 0x3FC4_5F30_6DC9_C882, 0x4321_8765),
    ):
        constants = {str(number): f.encode(number) for number in (0.5, -1.0, 2.0, -4.0)}
        constants |= {"neg(2.0)": f.encode(-2), "|-0.5|": f.encode(0.5), "64": 64}
        constants["-1"] = 2**f.width - 1
        constants["0.15915494309189532"] = inverse_turn
        constants[hex(literal)] = literal << max(f.width - 32, 0)
        constants["neg(1234.0)"] = f.encode(-1234)
        operations += [times_constant(f, text, bits) for text, bits in constants.items()]
    check_operations(operations, arch)


@pytest.mark.parametrize("f", FORMATS, ids=lambda f: f.name)
def test_the_model_agrees_with_numpy(f):
    seeded, mode = random.Random(0), Mode(Arch.GFX1201, f.width)
    a, b = (np.array(seeded.choices(f.edges, k=2000), f"u{f.width // 8}") for _ in range(2))
    x, y = a.view(f"f{f.width // 8}"), b.view(f"f{f.width // 8}")
    with np.errstate(all="ignore"):
        for model, expected in ((f.add, x + y), (f.multiply, x * y)):
            bits = np.array([model(mode, *pair) for pair in np.c_[a, b].tolist()], a.dtype)
            both_nan = np.isnan(expected) & np.isnan(bits.view(x.dtype))
            assert ((bits == expected.view(a.dtype)) | both_nan).all()
