"""Dot products, against exact sums."""

import itertools
import math
import random
from fractions import Fraction

import pytest

from tests.support.llvm import assemble
from tests.support.models import Case, check, covered, integer_edges
from tests.support.narrow_floats import (
    KEEP_DENORMALS,
    SATURATE,
    edges,
    encoded,
    flushed,
    rounded,
    value,
)
from tests.support.rig import refusal
from wavedbg.isa import Arch

IDLE_HALF = " :: v_dual_mov_b32 v6, v6"
SEEDED = random.Random(0)
WORDS = (0, 0x7F7F_7F7F, 0x8080_8080, 0x7777_7777, 0x8888_8888, 0xFFFF_FFFF)
WORDS += tuple(SEEDED.getrandbits(32) for _ in range(4))


def elements(word, width, signed):
    digits = [word // 2**bit % 2**width for bit in range(0, 32, width)]
    return [d - 2**width if signed and d >= 2 ** (width - 1) else d for d in digits]


def integer_cases():
    forms = [("u32_u", 0, 0), *(("i32_iu", a, b) for a in (0, 1) for b in (0, 1))]
    for (form, a_signed, b_signed), width, clamp in itertools.product(forms, (8, 4), (0, 1)):

        def model(
            a, b, c, least=-(2**31) * (form[0] == "i"), at=(width, a_signed, b_signed, clamp)
        ):
            width, a_signed, b_signed, clamp = at
            pairs = zip(elements(a, width, a_signed), elements(b, width, b_signed), strict=True)
            total = sum(x * y for x, y in pairs) + (c - least) % 2**32 + least
            return sorted((least, total, least + 2**32 - 1))[1] if clamp else total

        modifiers = f"neg_lo:[{a_signed},{b_signed},0]" + " clamp" * clamp
        text = f"v_dot{32 // width}_{form}{width} v3, v0, v1, v2 {modifiers}"
        yield Case(text, {"v0": WORDS, "v1": WORDS, "v2": integer_edges(32)}, ("v3",), model)


def bounds(products, addend, kind, flush):
    """The least and greatest results that the stated bound allows."""
    terms = [addend, *products]
    if not all(map(math.isfinite, terms)):
        return sum(terms), sum(terms)
    sums = list(itertools.accumulate(map(Fraction, terms)))
    inexact = any(float(total) != total for total in sums)
    slack = inexact * Fraction(max(map(abs, terms))) / 2**50
    ends = (sums[-1] - slack, sums[-1] + slack)
    if kind == "bf16":
        ends = (value(encoded(rounded(end, "f32"), "f32") >> 16, kind) for end in ends)
    else:
        ends = (rounded(end, kind) for end in ends)
    return tuple(flushed(end, kind) if flush else end for end in ends)


def within(kind):
    def accept(bits, limits):
        (least, greatest), result = limits, value(bits, kind)
        if math.isnan(least):
            return math.isnan(result)
        return least <= result <= greatest and repr(result) != "-0.0"

    return accept


def dot2(text, factor, result, arch, addend="v2", output="v3", modify=lambda *x: x, mode=0x0F):
    """MODE flushes denormals and rounds toward zero, to show that it is not heeded."""
    flush = result == "bf16" or arch is Arch.GFX1100

    def seen(bits, kind):
        return flushed(value(bits, kind), kind) if flush and kind != "f16" else value(bits, kind)

    def model(*bits):
        a, aa, b, bb, c = modify(*map(seen, bits, [factor] * 4 + [result]))
        return (bounds([a * b, aa * bb], c, result, flush and result != "f16"),)

    inputs = dict.fromkeys(("v0.l", "v0.h", "v1.l", "v1.h"), edges(factor))
    inputs[addend] = edges(result)
    return Case(text, inputs, (output,), model, mode, within(result), archs=(arch,))


def dot2_cases():
    for arch, kind in itertools.product(Arch, ("f16", "bf16")):
        yield dot2(f"v_dot2_f32_{kind} v3, v0, v1, v2", kind, "f32", arch)
        yield dot2(
            f"v_dot2_f32_{kind} v3, v0, v1, v2 op_sel:[1,0,0] op_sel_hi:[0,0,1]"
            " neg_lo:[0,1,1] neg_hi:[0,0,1]",
            *(kind, "f32", arch),
            modify=lambda a, aa, b, bb, c: (aa, a, -b, b, -c),
        )
        name = f"v_dot2_{kind}_{kind}"
        yield dot2(f"{name} v3.h, v0, v1, v2.l", kind, kind, arch, "v2.l", "v3.h")
        yield dot2(
            f"{name} v3.l, -v0, |v1|, -v2.h",
            *(kind, kind, arch, "v2.h", "v3.l"),
            modify=lambda a, aa, b, bb, c: (-a, -aa, abs(b), abs(bb), -c),
        )
    yield dot2("v_dot2acc_f32_f16 v3, v0, v1", "f16", "f32", Arch.GFX1100, "v3")
    for kind in ("f16", "bf16"):
        text = f"v_dual_dot2acc_f32_{kind} v3, v0, v1{IDLE_HALF}"
        yield dot2(text, kind, "f32", Arch.GFX1201, "v3")
    big = {"v0": (0x7BFF_7BFF,)}
    text = "v_dot2_f16_f16 v3.l, v0, v0, 0"
    yield Case(text, big, ("v3.l",), lambda _: 0x7BFF, KEEP_DENORMALS | SATURATE)


def constant_cases():
    """Against the pair (1, 16), a constant of 2 gives 2 if it is low alone and 34 if repeated."""
    for text, kind, output, expected in (
        ("v_dot2_f32_f16 v3, 2.0, v0, 0", "f16", "f32", 2),
        ("v_dot2_f32_f16 v3, 2.0, v0, 0.5 op_sel_hi:[0,1,1]", "f16", "f32", 34.5),
        ("v_dot2_f32_bf16 v3, 2.0, v0, 0", "bf16", "f32", 34),
        ("v_dot2_f32_bf16 v3, 0x40404000, v0, 0", "bf16", "f32", 50),
        ("v_dot2acc_f32_f16 v3, 2.0, v0", "f16", "f32", 2),
        (f"v_dual_dot2acc_f32_f16 v3, 2.0, v0{IDLE_HALF}", "f16", "f32", 34),
        ("v_dot2_f16_f16 v3.l, 2.0, v0, 1.0", "f16", "f16", 35),
        ("v_dot2_bf16_bf16 v3.l, 2.0, v0, 1.0", "bf16", "bf16", 35),
    ):
        inputs = {"v0": (encoded(1, kind) | encoded(16, kind) << 16,), "v3": (0,)}
        bits = encoded(expected, output)
        archs = [Arch.GFX1201] if "::" in text else list(Arch)  # the one that is run in wave32
        yield Case(text, inputs, ("v3",), lambda *_, bits=bits: bits, archs=archs)


def byte_cases():
    words = WORDS + tuple(SEEDED.getrandbits(32) & 0xBFBF_BFBF for _ in range(12))
    modifiers = {"": lambda c: c, "neg_lo:[0,0,1] neg_hi:[0,0,1]": lambda c: -abs(c)}
    for first, second, modifier in itertools.product(("fp8", "bf8"), ("fp8", "bf8"), modifiers):

        def model(a, b, c, first=first, second=second, modify=modifiers[modifier]):
            pairs = zip(a.to_bytes(4, "little"), b.to_bytes(4, "little"), strict=True)
            products = [value(x, first) * value(y, second) for x, y in pairs]
            return (bounds(products, modify(value(c, "f32")), "f32", flush=False),)

        text = f"v_dot4_f32_{first}_{second} v3, v0, v1, v2 {modifier}"
        inputs = {"v0": words, "v1": words, "v2": edges("f32")}
        yield Case(text, inputs, ("v3",), model, accept=within("f32"), limit=512)


CASES = [*integer_cases(), *dot2_cases(), *constant_cases(), *byte_cases()]
COVERED = covered(CASES) - {"v_dual_mov_b32"}


@pytest.mark.parametrize("arch", Arch)
def test_against_models(arch):
    check(CASES, arch)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("v_dot2_f32_f16 v3, v0, v1, v2 clamp", "clamp"),
        ("v_dot2_f32_f16 v3, v0, v1, v2 neg_hi:[0,0,1]", "neg_hi on its src2"),
        ("v_dot2_f32_f16 v3, v0, v1, v2 op_sel:[0,0,1]", "op_sel on its src2"),
        ("v_dot4_u32_u8 v3, v0, v1, v2 neg_lo:[1,0,0]", "neg_lo"),
        ("v_dot4_i32_iu8 v3, v0, v1, v2 neg_lo:[0,0,1]", "neg_lo"),
        ("v_dot4_i32_iu8 v3, v0, v1, v2 neg_hi:[1,0,0]", "neg_hi on its src0"),
    ],
)
def test_modifiers_without_a_meaning_are_refused(text, reason):
    assert reason in refusal(text, Arch.GFX1100)


@pytest.mark.parametrize(
    ("text", "bit", "reason"),
    [
        ("v_dot2_f16_f16 v3.l, v0, v1, v2.l", 11, "op_sel on its src0"),
        ("v_dot4_u32_u8 v3, v0, v1, v2", 60, "op_sel_hi on its src1"),
    ],
)
def test_bits_that_the_assembler_cannot_change_are_refused(text, bit, reason):
    word = int.from_bytes(assemble(text, Arch.GFX1100), "little") ^ 1 << bit
    assert reason in refusal(word.to_bytes(8, "little"), Arch.GFX1100)
