"""The scalar unit's integer instructions, against Python's integers and strings of bits."""

import pytest

from tests.support.models import BIT, Case, check, covered, integer_edges
from tests.support.waves import signed
from wavedbg.isa import Arch

# A scalar instruction takes a run for each combination, so pairs draw on few values.
FEW = {
    32: (0, 1, 2**31 - 1, 2**31, 2**32 - 1, 0x9E37_79B9, 0x1234_5678),
    64: (0, 1, 2**32 - 1, 2**32, 2**63, 2**64 - 1, 0x9E37_79B9_7F4A_7C15),
}
COUNTS = (0, 1, 31, 32, 63, 64 + 5)
IMMEDIATES = (0, 0x7FFF, 0x8000, 0xFFFF)

A, B, OUT = ({32: f"s{n}", 64: f"s[{n}:{n + 1}]"} for n in (0, 2, 4))
EXEC = {32: "s126", 64: "s[126:127]"}


def case(name, sources, width, model, *, scc=False, reads=()):
    """`sources` has the width of each, or its values if it is a 32-bit count."""
    inputs = {}
    for places, source in zip((A, B), sources, strict=False):
        if isinstance(source, int):
            inputs[places[source]] = FEW[source] if len(sources) > 1 else integer_edges(source)
        else:
            inputs[places[32]] = source
    text = f"{name} {', '.join([OUT[width], *inputs])}"
    return Case(text, inputs | dict(reads), (OUT[width], "scc")[: 1 + scc], model)


def flagged(name, sources, width, model, **options):
    """SCC says whether the result is not zero."""

    def with_flag(*inputs):
        result = model(*inputs) % 2**width
        return result, int(result != 0)

    return case(name, sources, width, with_flag, scc=True, **options)


def text_of(value, width):
    return f"{value:0{width}b}"


def carried(total):
    return total, int(not 0 <= total < 2**32)


def overflowed(total):
    return total, int(total != signed(total))


def arithmetic():
    carry = {"scc": BIT}
    with_scc = {
        "s_add_u32 s_add_co_u32": lambda a, b: carried(a + b),
        "s_sub_u32 s_sub_co_u32": lambda a, b: carried(a - b),
        "s_add_i32 s_add_co_i32": lambda a, b: overflowed(signed(a) + signed(b)),
        "s_sub_i32 s_sub_co_i32": lambda a, b: overflowed(signed(a) - signed(b)),
        "s_min_u32": lambda a, b: (min(a, b), int(a < b)),
        "s_max_u32": lambda a, b: (max(a, b), int(a >= b)),
        "s_min_i32": lambda a, b: (min(a, b, key=signed), int(signed(a) < signed(b))),
        "s_max_i32": lambda a, b: (max(a, b, key=signed), int(signed(a) >= signed(b))),
        **{f"s_lshl{n}_add_u32": lambda a, b, n=n: carried(a * 2**n + b) for n in (1, 2, 3, 4)},
    }
    for names, model in with_scc.items():
        yield from (case(name, (32, 32), 32, model, scc=True) for name in names.split())
    for name in ("s_addc_u32", "s_add_co_ci_u32"):
        yield case(name, (32, 32), 32, lambda a, b, c: carried(a + b + c), scc=True, reads=carry)
    for name in ("s_subb_u32", "s_sub_co_ci_u32"):
        yield case(name, (32, 32), 32, lambda a, b, c: carried(a - b - c), scc=True, reads=carry)
    yield case("s_add_nc_u64", (64, 64), 64, lambda a, b: a + b)
    yield case("s_sub_nc_u64", (64, 64), 64, lambda a, b: a - b)
    yield case("s_mul_u64", (64, 64), 64, lambda a, b: a * b)
    yield case("s_mul_i32", (32, 32), 32, lambda a, b: a * b)
    yield case("s_mul_hi_u32", (32, 32), 32, lambda a, b: a * b // 2**32)
    yield case("s_mul_hi_i32", (32, 32), 32, lambda a, b: signed(a) * signed(b) // 2**32)
    yield flagged("s_abs_i32", (32,), 32, lambda a: abs(signed(a)))
    yield flagged("s_absdiff_i32", (32, 32), 32, lambda a, b: abs(signed(a - b)))
    yield case("s_sext_i32_i8", (32,), 32, lambda a: signed(a, 8))
    yield case("s_sext_i32_i16", (32,), 32, lambda a: signed(a, 16))


def with_immediate(bits):
    k, old = signed(bits, 16), {"s4": FEW[32]}
    yield Case(f"s_movk_i32 s4, {bits}", old, ("s4",), lambda _: k)
    yield Case(f"s_cmovk_i32 s4, {bits}", old | {"scc": BIT}, ("s4",), lambda d, c: k if c else d)
    yield Case(f"s_mulk_i32 s4, {bits}", old, ("s4",), lambda d: d * k)
    for name in ("s_addk_i32", "s_addk_co_i32"):
        yield Case(f"{name} s4, {bits}", old, ("s4", "scc"), lambda d: overflowed(signed(d) + k))


def packed(low, high):
    def half(value, which):
        return divmod(value, 2**16)[which == "l"]

    name = f"s_pack_{low}{high}_b32_b16"
    return case(name, (32, 32), 32, lambda a, b: half(a, low) + half(b, high) * 2**16)


# The result for the bits (0, 0), (0, 1), (1, 0) and (1, 1).
TRUTH_TABLES = {
    "and": "0001",
    "or": "0111",
    "xor": "0110",
    "nand": "1110",
    "nor": "1000",
    "xnor": "1001",
    "and_not0": "0100",
    "or_not0": "1101",
    "and_not1": "0010",
    "or_not1": "1011",
}


def logic(name, width):
    def apply(a, b):
        pairs = zip(text_of(a, width), text_of(b, width), strict=True)
        return int("".join(TRUTH_TABLES[name][int(x + y, 2)] for x, y in pairs), 2)

    def on_exec(form, saves):
        def model(a, old):
            new = apply(a, old)
            return old if saves else new, new, int(new != 0)

        text = f"s_{name}_{form}_b{width} {OUT[width]}, {A[width]}"
        inputs = {A[width]: FEW[width], EXEC[width]: FEW[width]}
        return Case(text, inputs, (OUT[width], EXEC[width], "scc"), model)

    yield on_exec("saveexec", saves=True)
    if name.startswith("and_not"):
        yield on_exec("wrexec", saves=False)
    if not name.endswith("not0"):
        yield flagged(f"s_{name}_b{width}", (width, width), width, apply)


def moves(w):
    yield case(f"s_mov_b{w}", (w,), w, lambda a: a)
    yield case(f"s_cselect_b{w}", (w, w), w, lambda a, b, c: a if c else b, reads={"scc": BIT})
    old = {OUT[w]: FEW[w][-1:], "scc": BIT}
    yield case(f"s_cmov_b{w}", (w,), w, lambda a, d, c: a if c else d, reads=old)


def shifts_and_fields(w):
    def extracted(a, where, is_signed):
        position, count = where % w, where >> 16 & 127
        value = ((signed(a, w) if is_signed else a) >> position) % 2**count
        return signed(value, count) if is_signed and count else value

    yield flagged(f"s_lshl_b{w}", (w, COUNTS), w, lambda a, n: a * 2 ** (n % w))
    yield flagged(f"s_lshr_b{w}", (w, COUNTS), w, lambda a, n: a // 2 ** (n % w))
    yield flagged(f"s_ashr_i{w}", (w, COUNTS), w, lambda a, n: signed(a, w) // 2 ** (n % w))
    fields = [count << 16 | at for count in (0, 1, 13, w, 127, 128 + 4) for at in (0, w - 3, w + 4)]
    yield flagged(f"s_bfe_u{w}", (w, fields), w, lambda a, f: extracted(a, f, False))
    yield flagged(f"s_bfe_i{w}", (w, fields), w, lambda a, f: extracted(a, f, True))
    yield case(
        f"s_bfm_b{w}",
        (COUNTS, COUNTS),
        w,
        lambda n, at: int("0" + "1" * (n % w) + "0" * (at % w), 2),
    )


def single_bits(w, digit):
    def replaced(position, old):
        bits = list(text_of(old, w))
        bits[-1 - position % w] = digit
        return int("".join(bits), 2)

    yield case(f"s_bitset{digit}_b{w}", (COUNTS,), w, replaced, reads={OUT[w]: FEW[w]})
    yield flagged(f"s_bcnt{digit}_i32_b{w}", (w,), 32, lambda a: text_of(a, w).count(digit))
    yield Case(
        f"s_bitcmp{digit}_b{w} {A[w]}, s2",
        {A[w]: FEW[w], "s2": COUNTS},
        ("scc",),
        lambda a, position: int(text_of(a, w)[-1 - position % w] == digit),
    )


def whole_words(w):
    def quads(a, occupied, empty):
        return int("".join(empty if digit == "0" else occupied for digit in f"{a:x}"), 2)

    def first_unlike_sign(a):
        return text_of(a, w).find("0" if signed(a, w) < 0 else "1")

    yield flagged(f"s_not_b{w}", (w,), w, lambda a: 2**w - 1 - a)
    yield case(f"s_brev_b{w}", (w,), w, lambda a: int(text_of(a, w)[::-1], 2))
    yield case(f"s_clz_i32_u{w}", (w,), 32, lambda a: text_of(a, w).find("1"))
    yield case(f"s_ctz_i32_b{w}", (w,), 32, lambda a: text_of(a, w)[::-1].find("1"))
    yield case("s_cls_i32" if w == 32 else "s_cls_i32_i64", (w,), 32, first_unlike_sign)
    yield flagged(f"s_wqm_b{w}", (w,), w, lambda a: quads(a, "1111", "0000"))
    yield flagged(f"s_quadmask_b{w}", (w,), w, lambda a: quads(a, "1", "0"))


def doubled(a):
    return int("".join(bit * 2 for bit in f"{a:b}"), 2)


WIDTHS = (32, 64)
FAMILIES = {
    "arithmetic": [*arithmetic(), *(c for bits in IMMEDIATES for c in with_immediate(bits))],
    "moves": [*moves(32), *moves(64), *(packed(low, high) for low in "lh" for high in "lh")],
    "logic": [c for name in TRUTH_TABLES for w in WIDTHS for c in logic(name, w)],
    "bits": [
        *(c for w in WIDTHS for c in (*shifts_and_fields(w), *whole_words(w))),
        *(c for w in WIDTHS for digit in "01" for c in single_bits(w, digit)),
        case("s_bitreplicate_b64_b32", (32,), 64, doubled),
    ],
}
COVERED = set().union(*map(covered, FAMILIES.values()))


@pytest.mark.parametrize("arch", Arch)
@pytest.mark.parametrize("family", FAMILIES)
def test_against_models(family, arch):
    check(FAMILIES[family], arch)
