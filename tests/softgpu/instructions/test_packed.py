"""Packed 16-bit and mixed-precision arithmetic, against Python's integers and fractions."""

import itertools
import math
import operator

import pytest

from tests.support.models import Case, check, covered
from tests.support.narrow_floats import (
    KEEP_DENORMALS,
    SATURATE,
    clamped,
    edges,
    encoded,
    flushed,
    fused,
    is_float,
    value,
)
from tests.support.rig import refusal
from wavedbg.isa import Arch

WORDS = (0, 1, 2, 15, 16, 17, 255, 0x1234, 0x7FFF, 0x8000, 0x8001, 0xFFFE, 0xFFFF)
HALVES = edges("f16")
USUAL = KEEP_DENORMALS | 0x300  # with gfx11's IEEE and DX10_CLAMP
RESULT = ("v3.l", "v3.h")


def packed(name, model, values, sources=2, modifiers="", **options):
    """Each half of the result comes from the same half of each source."""
    registers = [f"v{number}" for number in range(sources)]
    return Case(
        f"{name} v3, {', '.join(registers)} {modifiers}",
        {f"{register}.{half}": values for half in "lh" for register in registers},
        RESULT,
        lambda *inputs: (model(*inputs[:sources]), model(*inputs[sources:])),
        **options,
    )


def integer_cases():
    for name, sources, exact in (
        ("add", 2, operator.add),
        ("sub", 2, operator.sub),
        ("mad", 3, lambda a, b, c: a * b + c),
        ("min", 2, min),
        ("max", 2, max),
    ):
        for kind, least in (("u16", 0), ("i16", -0x8000)):

            def wrapping(*words, exact=exact, least=least):
                return exact(*((word - least) % 2**16 + least for word in words))

            def saturating(*words, wrapping=wrapping, least=least):
                return sorted((least, wrapping(*words), least + 0xFFFF))[1]

            yield packed(f"v_pk_{name}_{kind}", wrapping, WORDS, sources)
            if exact not in (min, max):
                yield packed(f"v_pk_{name}_{kind}", saturating, WORDS, sources, "clamp")
    yield packed("v_pk_mul_lo_u16", operator.mul, WORDS)
    yield packed("v_pk_lshlrev_b16", lambda n, a: a * 2 ** (n % 16), WORDS)
    yield packed("v_pk_lshrrev_b16", lambda n, a: a // 2 ** (n % 16), WORDS)
    yield packed("v_pk_ashrrev_i16", lambda n, a: (a - a // 2**15 * 2**16) // 2 ** (n % 16), WORDS)


def on_halves(model):
    return lambda *bits: model(*(value(half, "f16") for half in bits))


def packed_floats(name, model, sources=2, modifiers="", mode=USUAL):
    accept = is_float("f16")
    return packed(name, on_halves(model), HALVES, sources, modifiers, mode=mode, accept=accept)


def extreme(choose, nan_wins):
    def model(a, b):
        numbers = [x for x in (a, b) if not math.isnan(x)]
        if len(numbers) < 1 + nan_wins:
            return math.nan
        return choose(numbers, key=lambda x: (x, math.copysign(1, x)))

    return model


def float_cases():
    yield packed_floats("v_pk_add_f16", lambda a, b: fused(a, 1.0, b, "f16"))
    yield packed_floats("v_pk_mul_f16", lambda a, b: fused(a, b, -0.0, "f16"))
    for direction in range(4):
        yield packed_floats(
            "v_pk_fma_f16",
            lambda a, b, c, direction=direction: fused(a, b, c, "f16", direction),
            sources=3,
            mode=USUAL | direction << 2,
        )
    yield packed_floats(
        "v_pk_add_f16",
        lambda a, b: flushed(fused(flushed(a, "f16"), 1.0, flushed(b, "f16"), "f16"), "f16"),
        mode=0x330,
    )
    yield packed_floats("v_pk_add_f16", lambda a, b: clamped(fused(a, 1.0, b, "f16")), 2, "clamp")
    for name, choose in (("min", min), ("max", max)):
        yield packed_floats(f"v_pk_{name}_f16", extreme(choose, nan_wins=False))
        yield packed_floats(f"v_pk_{name}_num_f16", extreme(choose, nan_wins=False))
        yield packed_floats(f"v_pk_{name}imum_f16", extreme(choose, nan_wins=True))


def on_six_halves(text, model, places=("v0", "v1", "v2")):
    """The model takes the low and high halves of each place in turn."""
    inputs = {f"{place}.{half}": HALVES for place in places for half in "lh"}
    return Case(text, inputs, RESULT, on_halves(model), USUAL, is_float("f16"), limit=128)


def modifier_cases():
    for name, bit in itertools.product(("op_sel", "op_sel_hi", "neg_lo", "neg_hi"), range(3)):
        lists = {"op_sel": [0] * 3, "op_sel_hi": [1] * 3, "neg_lo": [0] * 3, "neg_hi": [0] * 3}
        lists[name][bit] ^= 1

        def model(*x, lists=lists):
            return tuple(
                fused(*(x[2 * i + picks[i]] * (-1) ** signs[i] for i in range(3)), "f16")
                for picks, signs in (
                    (lists["op_sel"], lists["neg_lo"]),
                    (lists["op_sel_hi"], lists["neg_hi"]),
                )
            )

        yield on_six_halves(f"v_pk_fma_f16 v3, v0, v1, v2 {name}:{lists[name]}", model)
    yield Case(
        "v_pk_sub_u16 v3, v0, s0 op_sel:[1,0] op_sel_hi:[0,0]",
        {"v0.l": WORDS, "v0.h": WORDS, "s0": (0x0005_0007,)},
        RESULT,
        lambda low, high, _: (high - 7, low - 7),
    )
    yield on_six_halves(
        "v_pk_fmac_f16 v3, v0, v1",
        lambda a, aa, b, bb, c, cc: (fused(a, b, c, "f16"), fused(aa, bb, cc, "f16")),
        ("v0", "v1", "v3"),
    )


def constant_cases():
    """What each half of a constant is, shown by an operation that leaves it as it is."""
    for text, word in (
        ("v_pk_add_f16 v3, 2.0, 0", 0x0000_4000),
        ("v_pk_add_f16 v3, 2.0, 0 op_sel_hi:[0,1]", 0x4000_4000),
        ("v_pk_add_f16 v3, 2.0, 0 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[1,0]", 0xC000_0000),
        ("v_pk_add_f16 v3, 0x42004500, 0", 0x4200_4500),
        ("v_pk_add_u16 v3, 5, 0", 0x0000_0005),
        ("v_pk_add_u16 v3, -3, 0", 0xFFFF_FFFD),
        ("v_pk_add_u16 v3, -3, 0 op_sel_hi:[0,1]", 0xFFFD_FFFD),
        ("v_pk_add_u16 v3, 1.0, 0", 0x3F80_0000),
        ("v_pk_fmac_f16 v3, 0x40004000, v0", 0x4000_4000),  # assembled as the inline 2.0
        ("v_pk_fmac_f16 v3, 0x4200, v0", 0x0000_4200),
        ("v_fma_mix_f32 v3, 2.0, 1.0, 0", 0x4000_0000),
        ("v_fma_mix_f32 v3, 2.0, 1.0, 0 op_sel_hi:[1,0,0]", 0x4000_0000),
        ("v_fma_mix_f32 v3, 0.15915494, 1.0, 0 op_sel_hi:[1,1,0]", 0x3E23_0000),
    ):
        yield Case(text, {"v0": (0x3C00_3C00,), "v3": (0,)}, ("v3",), lambda *_, w=word: w, USUAL)


def mixed(name, sources, modifiers="", mode=USUAL, before=lambda *x: x, after=lambda x: x):
    """Each of `sources` is `l` or `h` for a half, or `w` for a whole F32."""
    kinds = ["f32" if source == "w" else "f16" for source in sources]
    places = [f"v{i}.{source}".removesuffix(".w") for i, source in enumerate(sources)]
    result = {"mix_f32": "v3", "mixlo_f16": "v3.l", "mixhi_f16": "v3.h"}[name]
    direction = mode >> 2 * name.endswith("16") & 3
    selects = f"op_sel:{[int(s == 'h') for s in sources]}"
    selects += f" op_sel_hi:{[int(s != 'w') for s in sources]}"
    return Case(
        f"v_fma_{name} v3, {modifiers or 'v0, v1, v2'} {selects}" + " clamp" * (after is clamped),
        dict(zip(places, map(edges, kinds), strict=True)),
        (result,),
        lambda *bits: after(fused(*before(*map(value, bits, kinds)), name[-3:], direction)),
        mode,
        is_float(name[-3:]),
        limit=512,
    )


def mixed_cases():
    for name in ("mix_f32", "mixlo_f16", "mixhi_f16"):
        yield mixed(name, "lhw")
        yield mixed(name, "wlh", after=clamped)
        yield mixed(name, "lhw", "-v0, |v1|, -|v2|", before=lambda a, b, c: (-a, abs(b), -abs(c)))
        for number in range(4):
            yield mixed(name, "www", mode=USUAL | number << 2 | (3 - number))
    yield mixed("mix_f32", "lhw", mode=0x330, before=lambda *x: (*map(flush_half, x[:2]), x[2]))
    # The product is a tie between two F16s, which the least of addends must break.
    yield Case(
        "v_fma_mixlo_f16 v3, v0, 1.0, v2",
        {"v0": [encoded(s * (1 + n / 2048), "f32") for n in (1, 3) for s in (1, -1)]}
        | {"v2": (0, 1, 0x8000_0001, 0x3000_0000, 0xB000_0000)},
        ("v3.l",),
        lambda a, c: fused(value(a, "f32"), 1.0, value(c, "f32"), "f16"),
        USUAL,
        is_float("f16"),
    )
    big = {"v0": (encoded(1e6, "f32"),)}
    yield Case("v_fma_mixlo_f16 v3, v0, 1.0, 0", big, ("v3.l",), lambda _: 0x7BFF, USUAL | SATURATE)


def flush_half(number):
    return flushed(number, "f16")


GROUPS = {
    group.__name__: list(group())
    for group in (integer_cases, float_cases, modifier_cases, constant_cases, mixed_cases)
}
COVERED = covered(itertools.chain(*GROUPS.values()))


@pytest.mark.parametrize("arch", Arch)
@pytest.mark.parametrize("group", GROUPS)
def test_against_models(group, arch):
    check(GROUPS[group], arch)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("v_pk_add_u16 v3, v0, v1 neg_lo:[0,1]", "neg_lo on its src1"),
        ("v_pk_add_u16 v3, v0, v1 neg_hi:[1,0]", "neg_hi on its src0"),
        ("v_pk_mul_lo_u16 v3, v0, v1 clamp", "clamp"),
    ],
)
def test_modifiers_without_a_meaning_are_refused(text, reason):
    assert reason in refusal(text, Arch.GFX1201)
