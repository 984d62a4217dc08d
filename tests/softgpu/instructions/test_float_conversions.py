"""Conversions, roundings to whole numbers, exponents and cube maps, against fractions."""

import math
from fractions import Fraction
from functools import partial

import pytest

from tests.support.exact_floats import (
    F16,
    F32,
    F64,
    FORMATS,
    TOWARD_ZERO,
    TWO,
    binade,
    is_nan,
    is_negative,
    product,
    total,
)
from tests.support.float_cases import ALL_MODES, Operation, Values, check_operations, mnemonics
from tests.support.models import integer_edges
from wavedbg.isa import Arch

RANGES = {
    "i16": range(-(2**15), 2**15),
    "u16": range(2**16),
    "i32": range(-(2**31), 2**31),
    "u32": range(2**32),
}
HALF = Values(16, (*integer_edges(16), 2049, 2051, 65519, 65520))
WORD = Values(32, (*integer_edges(32), 2**24 + 1, 2**24 + 3, 2**32 - 2**24 - 1))


def around(f, *sizes):
    """A format's edges, and some numbers of both signs with their neighbours."""
    near = [bits + step for bits in f.signed(*sizes) for step in (-1, 0, 1)]
    return Values(f.width, (*f.edges, *near))


def limits_of_integers(f):
    return around(f, 0.5, 254.5, 255.5, 2**15, *([] if f is F16 else [2**16, 2**31, 2**32]))


def limits_of(f, source):
    """Where a wider format meets the ties, the underflow and the overflow of a narrower one."""
    least, largest = f.value(1), f.value(f.infinity - 1)
    ties = (1 + f.ulp(Fraction(1)) * n / 2 for n in (1, 3))
    ends = (least / 2, least * 3 / 2, f.tiny - least / 2, largest + f.ulp(largest) / 2)
    return around(source, *ties, *ends)


def signed(bits, width):
    return bits - 2**width * (bits >> (width - 1))


def convert(source, target, mode, a, rounding=None):
    if not source.is_nan(a):
        return target.write(mode, source.read(mode, a), rounding=rounding)
    payload = a % source.hidden * target.hidden // source.hidden
    nan = target.sign * (a >= source.sign) + target.infinity + payload
    return nan | target.quiet if target.width < source.width else target.passed(mode, nan)


def from_integer(f, kind, mode, a):
    return f.write(mode, Fraction(signed(a, int(kind[1:])) if kind[0] == "i" else a))


def to_integer(f, limits, whole, mode, a):
    x = f.read(mode, a)
    return 0 if is_nan(x) else whole(Fraction(min(max(x, limits[0]), limits[-1])))


def normalised(f, limits, mode, a):
    unit = range(-1 if limits[0] else 0, 2)
    return to_integer(f, unit, lambda x: round(x * limits[-1]), mode, a)


def both(model, mode, a, b):
    return model(mode, a) % 2**16 + (model(mode, b) << 16)


def into_byte(mode, a, position, word):
    data = bytearray(word.to_bytes(4, "little"))
    data[position % 4] = to_integer(F32, range(256), round, mode, a)
    return int.from_bytes(data, "little")


def conversions():
    for unit in "vs":
        for wide, narrow in ((F32, F16), (F64, F32)):
            name, down = f"{unit}_cvt_{narrow.name}_{wide.name}", partial(convert, wide, narrow)
            yield Operation(name, narrow, [limits_of(narrow, wide)], down, modes=ALL_MODES)
            name, up = f"{unit}_cvt_{wide.name}_{narrow.name}", partial(convert, narrow, wide)
            yield Operation(name, wide, [narrow], up)
        for f in FORMATS:
            for kind, limits in RANGES.items():
                integers = HALF if kind.endswith("16") else WORD
                there, back = partial(from_integer, f, kind), partial(to_integer, f, limits, int)
                yield Operation(f"{unit}_cvt_{f.name}_{kind}", f, [integers], there)
                yield Operation(
                    f"{unit}_cvt_{kind}_{f.name}", integers, [limits_of_integers(f)], back
                )
        model = partial(both, partial(convert, F32, F16, rounding=TOWARD_ZERO))
        yield Operation(f"{unit}_cvt_pk_rtz_f16_f32", WORD, [limits_of(F16, F32)] * 2, model)
    yield Operation("s_cvt_hi_f32_f16", F32, [WORD], lambda m, a: convert(F16, F32, m, a >> 16))


def special_conversions():
    singles = limits_of_integers(F32)
    for kind in ("i16", "u16"):
        truncate = partial(to_integer, F32, RANGES[kind], int)
        yield Operation(f"v_cvt_pk_{kind}_f32", WORD, [singles] * 2, partial(both, truncate))
        yield Operation(
            f"v_cvt_norm_{kind}_f16", HALF, [F16], partial(normalised, F16, RANGES[kind])
        )
        for f in (F16, F32):
            model = partial(both, partial(normalised, f, RANGES[kind]))
            yield Operation(f"v_cvt_pk_norm_{kind}_{f.name}", WORD, [f, f], model)
    for name, whole in (("floor", math.floor), ("nearest", lambda x: (2 * x + 1) // 2)):
        model = partial(to_integer, F32, RANGES["i32"], whole)
        yield Operation(f"v_cvt_{name}_i32_f32", WORD, [singles], model)
    for n in range(4):
        model = partial(lambda n, mode, a: F32.encode(a.to_bytes(4, "little")[n]), n)
        yield Operation(f"v_cvt_f32_ubyte{n}", F32, [WORD], model)
    nibbles = Values(32, range(48))
    yield Operation(
        "v_cvt_off_f32_i4", F32, [nibbles], lambda m, a: F32.encode(signed(a % 16, 4) / 16)
    )
    yield Operation("v_cvt_pk_u8_f32", WORD, [singles, nibbles, WORD], into_byte, limit=512)
    model = partial(both, lambda mode, a: F16.write(mode, F16.read(mode, a), a))
    yield Operation("v_pack_b32_f16", WORD, [F16, F16], model)


def modified_conversions():
    """Only a float is clamped, and only one that is not packed is scaled."""

    def clamped_half(mode, a):
        return F16.encode(min(max(0, F32.value(a)), 1), TOWARD_ZERO)

    def negated(mode, a):
        return to_integer(F32, RANGES["i32"], int, mode, a ^ F32.sign)

    numbers = [Values(32, F32.signed(0.3, 7))] * 2
    model, operands = partial(both, clamped_half), "{d}, {0}, {1} clamp mul:2"
    yield Operation("v_cvt_pk_rtz_f16_f32", WORD, numbers, model, operands)
    yield Operation("v_cvt_i32_f32", WORD, [F32], negated, "{d}, -{0} clamp mul:2")


def to_whole(f, whole, mode, a):
    x = f.read(mode, a)
    if isinstance(x, Fraction):
        x = Fraction(whole(x)) or product(x, 0.0)
    return f.write(mode, x, a)


def fract(f, mode, a):
    x = f.read(mode, a)
    floor = x if isinstance(x, float) else Fraction(math.floor(x)) or 0.0
    bits = f.write(mode, total(x, -floor, mode.rounding), a)
    return bits - (bits == f.encode(1))


def frexp_exponent(f, mode, a):
    x = f.read(mode, a)
    return binade(abs(x)) + 1 if isinstance(x, Fraction) else 0


def frexp_mantissa(f, mode, a):
    return f.write(mode, product(f.read(mode, a), TWO ** -frexp_exponent(f, mode, a)), a)


def ldexp(f, width, mode, a, power):
    power = min(max(signed(power, width), -5000), 5000)
    return f.write(mode, product(f.read(mode, a), TWO**power), a)


def parts(f):
    wholes = {"trunc": math.trunc, "ceil": math.ceil, "floor": math.floor, "rndne": round}
    for name, whole in wholes.items():
        for unit in "vs":
            yield Operation(f"{unit}_{name}_{f.name}", f, [f], partial(to_whole, f, whole))
    yield Operation(f"v_fract_{f.name}", f, [f], partial(fract, f))
    yield Operation(f"v_frexp_mant_{f.name}", f, [f], partial(frexp_mantissa, f))

    width, span = min(f.width, 32), 2 * f.emax + f.precision
    sizes = (0, 1, 2, f.precision, f.emax, f.emax + f.precision - 1, span - 2, span, span + 1)
    powers = [sign * size % 2**width for size in (*sizes, 2 ** (width - 1) - 1) for sign in (1, -1)]
    powers = Values(width, [*powers, 2 ** (width - 1)])
    yield Operation(f"v_frexp_exp_i{width}_{f.name}", powers, [f], partial(frexp_exponent, f))
    yield Operation(f"v_ldexp_{f.name}", f, [f, powers], partial(ldexp, f, width), modes=ALL_MODES)


# OpenGL's faces, in order, each with the coordinates that run across and down it.
FACES = {"+x": "-z-y", "-x": "+z-y", "+y": "+x+z", "-y": "+x-z", "+z": "+x-y", "-z": "-x-y"}


def cube(part, mode, *direction):
    bits = dict(zip("xyz", direction, strict=True))
    x, y, z = (abs(F32.value(F32.flush(axis))) for axis in direction)
    axis = "z" if z >= x and z >= y else "y" if y >= x else "x"
    major = F32.value(F32.flush(bits[axis]))
    face = ("-" if major and is_negative(major) else "+") + axis
    if part == "id":
        return F32.encode(list(FACES).index(face))
    if part == "ma":
        return F32.passed(mode, bits[axis]) if is_nan(major) else F32.encode(2 * major or 0)
    sign, name = FACES[face][:2] if part == "sc" else FACES[face][2:]
    return F32.passed(mode, bits[name] ^ F32.sign * (sign == "-"))


OPERATIONS = [
    *conversions(),
    *special_conversions(),
    *modified_conversions(),
    *(operation for f in FORMATS for operation in parts(f)),
    *(
        Operation(f"v_cube{part}_f32", F32, [F32] * 3, partial(cube, part), limit=256)
        for part in ("id", "sc", "tc", "ma")
    ),
]
COVERED = mnemonics(OPERATIONS)


@pytest.mark.parametrize("arch", Arch)
def test_against_fractions(arch):
    check_operations(OPERATIONS, arch)
