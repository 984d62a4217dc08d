"""The vector unit's integer instructions, against Python's integers and bytes."""

import statistics

import pytest

from tests.support.models import BIT, Case, check, covered, integer_edges
from tests.support.waves import signed
from wavedbg.isa import Arch

# Three sources and a result, by width. Halves are mixed, so that each selector is exercised.
PLACES = {
    16: ("v0.h", "v2.l", "v4.h", "v8.h"),
    32: ("v0", "v2", "v4", "v8"),
    64: ("v[0:1]", "v[2:3]", "v[4:5]", "v[8:9]"),
    128: (None, None, "v[4:7]", "v[8:11]"),
}


def read(bits, kind):
    """A kind is `u` or `i`, and a width."""
    return signed(bits, int(kind[1:])) if kind[0] == "i" else bits % 2 ** int(kind[1:])


def saturated(value, kind):
    size = 2 ** int(kind[1:])
    lowest = -size // 2 if kind[0] == "i" else 0
    return min(max(value, lowest), lowest + size - 1)


def sources(kinds):
    widths = (32 if kind[1:] == "24" else int(kind[1:]) for kind in kinds)
    return {PLACES[width][number]: integer_edges(width) for number, width in enumerate(widths)}


def case(name, signature, model, modifiers=""):
    """The signature is the kind of the result, then of each source."""
    result, *kinds = signature.split()
    inputs, output = sources(kinds), PLACES[int(result[1:])][3]
    text = f"{name} {', '.join([output, *inputs])} {modifiers}"
    return Case(text, inputs, (output,), lambda *bits: model(*map(read, bits, kinds)))


def clampable(name, signature, model):
    yield case(name, signature, model)
    yield case(name, signature, lambda *x: saturated(model(*x), signature.split()[0]), "clamp")


def with_carry(name, signature, model, carry_in=False):
    """The carry out is the next bit of the exact result, above those that are kept."""
    result, *kinds = signature.split()
    width = int(result[1:])
    inputs, output = sources(kinds), PLACES[width][3]
    text = f"{name} {', '.join([output, '{vcc}', *inputs, *['{vcc}'] * carry_in])}"
    inputs |= {"vcc": BIT} if carry_in else {}

    def outcome(bits, clamp):
        exact = model(*map(read, bits, [*kinds, "u1"]))
        return saturated(exact, result) if clamp else exact, exact >> width & 1

    yield Case(text, inputs, (output, "vcc"), lambda *bits: outcome(bits, False))
    yield Case(f"{text} clamp", inputs, (output, "vcc"), lambda *bits: outcome(bits, True))


def mad(a, b, c):
    return a * b + c


def arithmetic():
    for k in ("u32", "i32", "u16", "i16"):
        yield from clampable(f"v_add_nc_{k}", f"{k} {k} {k}", lambda a, b: a + b)
        yield from clampable(f"v_sub_nc_{k}", f"{k} {k} {k}", lambda a, b: a - b)
    yield from clampable("v_subrev_nc_u32", "u32 u32 u32", lambda a, b: b - a)
    for name, model in {
        "add": lambda a, b, c=0: a + b + c,
        "sub": lambda a, b, c=0: a - b - c,
        "subrev": lambda a, b, c=0: b - a - c,
    }.items():
        yield from with_carry(f"v_{name}_co_u32", "u32 u32 u32", model)
        yield from with_carry(f"v_{name}_co_ci_u32", "u32 u32 u32", model, carry_in=True)
    for k in ("u32", "u16"):
        yield case(f"v_mul_lo_{k}", f"{k} {k} {k}", lambda a, b: a * b)
    for s in "ui":
        yield case(f"v_mul_hi_{s}32", f"u32 {s}32 {s}32", lambda a, b: a * b // 2**32)
        yield case(f"v_mul_hi_{s}32_{s}24", f"u32 {s}24 {s}24", lambda a, b: a * b // 2**32)
        yield from clampable(f"v_mul_{s}32_{s}24", f"{s}32 {s}24 {s}24", lambda a, b: a * b)
        yield from clampable(f"v_mad_{s}32_{s}24", f"{s}32 {s}24 {s}24 {s}32", mad)
        yield from clampable(f"v_mad_{s}32_{s}16", f"{s}32 {s}16 {s}16 {s}32", mad)
        yield from clampable(f"v_mad_{s}16", f"{s}16 {s}16 {s}16 {s}16", mad)
        for name in (f"v_mad_{s}64_{s}32", f"v_mad_co_{s}64_{s}32"):
            yield from with_carry(name, f"{s}64 {s}32 {s}32 {s}64", mad)


def order():
    for k in ("u32", "i32", "u16", "i16"):
        two, three = f"{k} {k} {k}", f"{k} {k} {k} {k}"
        yield case(f"v_min_{k}", two, min)
        yield case(f"v_max_{k}", two, max)
        yield case(f"v_min3_{k}", three, min)
        yield case(f"v_max3_{k}", three, max)
        yield case(f"v_med3_{k}", three, lambda *values: statistics.median_low(values))
        if k.endswith("32"):
            yield case(f"v_minmax_{k}", three, lambda a, b, c: max(min(a, b), c))
            yield case(f"v_maxmin_{k}", three, lambda a, b, c: min(max(a, b), c))


def moves():
    for w in (16, 32):
        yield case(f"v_mov_b{w}", f"u{w} u{w}", lambda a: a)
        a, b, _, output = PLACES[w]
        inputs = sources([f"u{w}"] * 2) | {"vcc": BIT}
        text = f"v_cndmask_b{w} {output}, {a}, {b}, {{vcc}}"
        yield Case(text, inputs, (output,), lambda a, b, chosen: (a, b)[chosen])
    for s in "ui":
        yield case(f"v_cvt_{s}32_{s}16", f"{s}32 {s}16", lambda a: a)
        yield case(
            f"v_cvt_pk_{s}16_{s}32",
            f"u32 {s}32 {s}32",
            lambda *pair, s=s: joined([saturated(value, f"{s}16") for value in pair], 16),
        )


def bits():
    for w in (16, 32):
        yield case(f"v_and_b{w}", f"u{w} u{w} u{w}", lambda a, b: a & b)
        yield case(f"v_or_b{w}", f"u{w} u{w} u{w}", lambda a, b: a | b)
        yield case(f"v_xor_b{w}", f"u{w} u{w} u{w}", lambda a, b: a ^ b)
        yield case(f"v_not_b{w}", f"u{w} u{w}", lambda a: -1 - a)
    for w in (16, 32, 64):
        count = f"u{min(w, 32)}"
        yield case(f"v_lshlrev_b{w}", f"u{w} {count} u{w}", lambda n, a, w=w: a * 2 ** (n % w))
        yield case(f"v_lshrrev_b{w}", f"u{w} {count} u{w}", lambda n, a, w=w: a // 2 ** (n % w))
        yield case(f"v_ashrrev_i{w}", f"u{w} {count} i{w}", lambda n, a, w=w: a // 2 ** (n % w))
    on_words = {
        "v_bfrev_b32": lambda a: int(f"{a:032b}"[::-1], 2),
        "v_clz_i32_u32": lambda a: f"{a:032b}".find("1"),
        "v_ctz_i32_b32": lambda a: f"{a:032b}"[::-1].find("1"),
        "v_cls_i32": lambda a: f"{a:032b}".find("0" if a >> 31 else "1"),
        "v_xnor_b32": lambda a, b: -1 - (a ^ b),
        "v_bcnt_u32_b32": lambda a, b: bin(a).count("1") + b,
        "v_bfm_b32": lambda n, at: int("0" + "1" * (n % 32) + "0" * (at % 32), 2),
        "v_bfe_u32": lambda a, at, n: a // 2 ** (at % 32) % 2 ** (n % 32),
        "v_bfe_i32": lambda a, at, n: n % 32 and signed(signed(a) >> at % 32, n % 32),
        "v_bfi_b32": lambda mask, a, b: b ^ (a ^ b) & mask,
        "v_add3_u32": lambda a, b, c: a + b + c,
        "v_xad_u32": lambda a, b, c: (a ^ b) + c,
        "v_lshl_add_u32": lambda a, n, c: a * 2 ** (n % 32) + c,
        "v_add_lshl_u32": lambda a, b, n: (a + b) * 2 ** (n % 32),
        "v_lshl_or_b32": lambda a, n, c: a * 2 ** (n % 32) | c,
        "v_and_or_b32": lambda a, b, c: a & b | c,
        "v_or3_b32": lambda a, b, c: a | b | c,
        "v_xor3_b32": lambda a, b, c: a ^ b ^ c,
        "v_alignbit_b32": lambda high, low, n: (high * 2**32 + low) // 2 ** (n % 32),
        "v_alignbyte_b32": lambda high, low, n: (high * 2**32 + low) // 256 ** (n % 4),
    }
    for name, model in on_words.items():
        yield case(name, "u32" + " u32" * model.__code__.co_argcount, model)


def parts(value, width, count):
    return [value >> width * number & 2**width - 1 for number in range(count)]


def joined(values, width):
    return sum(value % 2**width << width * number for number, value in enumerate(values))


def distance(a, reference, width=8, masked=False):
    pairs = zip(parts(a, width, 32 // width), parts(reference, width, 32 // width), strict=True)
    return sum(abs(x - y) for x, y in pairs if y or not masked)


def sliding(name, width, masked):
    def sums(a, b, c):
        return [
            distance(a >> 8 * n, b, 8, masked) + old for n, old in enumerate(parts(c, width, 4))
        ]

    def clamped(*inputs):
        return joined([saturated(total, f"u{width}") for total in sums(*inputs)], width)

    signature = f"u{4 * width} u64 u32 u{4 * width}"
    yield case(name, signature, lambda *inputs: joined(sums(*inputs), width))
    yield case(name, signature, clamped, "clamp")


def permuted(high, low, selectors):
    data = parts(high << 32 | low, 8, 8)
    choices = [*data, *(0xFF * (byte >> 7) for byte in data[1::2]), 0, *[0xFF] * 243]
    return joined([choices[selector] for selector in parts(selectors, 8, 4)], 8)


def averaged(*words):
    columns = zip(*(parts(word, 8, 4) for word in words), strict=True)
    return joined([(a + b + c % 2) // 2 for a, b, c in columns], 8)


def narrowed(a):
    return joined([saturated(signed(half, 16), "u8") for half in parts(a, 16, 2)], 8)


def bytewise():
    words = "u32 u32 u32 u32"
    for w in (8, 16, 32):
        yield from clampable(f"v_sad_u{w}", words, lambda a, b, c, w=w: distance(a, b, w) + c)
    yield from clampable("v_sad_hi_u8", words, lambda a, b, c: distance(a, b) * 2**16 + c)
    yield from clampable("v_msad_u8", words, lambda a, b, c: distance(a, b, masked=True) + c)
    yield from sliding("v_qsad_pk_u16_u8", 16, masked=False)
    yield from sliding("v_mqsad_pk_u16_u8", 16, masked=True)
    yield from sliding("v_mqsad_u32_u8", 32, masked=True)
    yield case("v_lerp_u8", words, averaged)
    yield case("v_sat_pk_u8_i16", "u16 u32", narrowed)
    selectors = [joined(range(first, first + 4), 8) for first in (*range(-3, 16), 0x80)]
    inputs = sources(["u32"] * 2) | {"v4": selectors}
    yield Case("v_perm_b32 v8, v0, v2, v4", inputs, ("v8",), permuted)


FAMILIES = {cases.__name__: list(cases()) for cases in (arithmetic, order, moves, bits, bytewise)}
COVERED = set().union(*map(covered, FAMILIES.values()))


@pytest.mark.parametrize("arch", Arch)
@pytest.mark.parametrize("family", FAMILIES)
def test_against_models(family, arch):
    check(FAMILIES[family], arch)
