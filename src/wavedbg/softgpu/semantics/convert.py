"""Conversions between floats, and between floats and integers."""

from collections.abc import Callable

from wavedbg.jit import I16, I32, U8, U16, U32, Double, Integer, N, Single
from wavedbg.softgpu.vocabulary.float_mode import Rounding
from wavedbg.softgpu.vocabulary.floats import F16, F32, F64, F, Float
from wavedbg.softgpu.vocabulary.meaning import define, instruction
from wavedbg.softgpu.vocabulary.operands import Number, Pair


def between_floats(a: F, *, to: type[Float]) -> Float:
    return a.to(to)


def to_float(a: N, *, to: type[Float]) -> Float:
    return to.rounded(Single(I32(a)) if a.width == 16 else Double(a))


def to_integer(a: F, *, to: type[Integer]) -> Integer:
    return a.real.saturated(to)


def to_normalised(a: F, *, to: type[Integer]) -> Integer:
    """With 1 as the type's highest value, and -1 as the negative of that."""
    real = Double(a.real)
    return (Double(-1.0).where(real < -1.0, real) * to.highest()).rint().saturated(to)


def toward_zero(a: F, *, to: type[Float]) -> Float:
    return a.to(to, U32(Rounding.TOWARD_ZERO))


def packed(a: F, b: F, *, convert: Callable[..., Number], to: type) -> Pair[Number]:
    return Pair(convert(a, to=to), convert(b, to=to))


@instruction("v_pack_b32_f16")
def pack(a: F16, b: F16) -> Pair[F16]:
    """Not a move: denormals and NaNs fare as they do in arithmetic."""
    return Pair(*(half.as_input().passed_on().as_output() for half in (a, b)))


@instruction("s_cvt_hi_f32_f16")
def from_high_half(a: U32) -> F32:
    return F16(a >> 16).to(F32)


@instruction("v_cvt_floor_i32_f32")
def to_floor(a: F32) -> I32:
    return a.real.floor().saturated(I32)


@instruction("v_cvt_nearest_i32_f32")
def to_nearest(a: F32) -> I32:
    """A tie goes up."""
    return (Double(a.real) + 0.5).floor().saturated(I32)


@instruction("v_cvt_off_f32_i4")
def from_sixteenths(a: I32) -> F32:
    return F32((Single(a.field(0, 4)) / 16).bits)


@instruction("v_cvt_pk_u8_f32")
def into_byte(a: F32, position: U32, others: U32) -> U32:
    shift = position * 8
    return others & ~(U32(0xFF) << shift) | U32(a.real.rint().saturated(U8)) << shift


def from_byte(a: U32, *, position: int) -> F32:
    return F32(Single(I32(a.field(8 * position, 8))).bits)


def _name(target: type, source: type) -> str:
    return f"{target.__name__}_{source.__name__}".lower()


def _both_ways(unit: str, one: type, other: type[Float]) -> None:
    is_integer = issubclass(one, Integer)
    there, back = (to_float, to_integer) if is_integer else (between_floats, between_floats)
    define(f"{unit}_cvt_{_name(other, one)}", there, one, to=other)
    define(f"{unit}_cvt_{_name(one, other)}", back, other, to=one)


kind: type
for unit in ("v", "s"):
    for kind in (I32, U32, F16):
        _both_ways(unit, kind, F32)
    define(f"{unit}_cvt_pk_rtz_f16_f32", packed, F32, convert=toward_zero, to=F16)
for kind in (I32, U32, F32):
    _both_ways("v", kind, F64)
for kind in (I16, U16):
    _both_ways("v", kind, F16)
    define(f"v_cvt_norm_{_name(kind, F16)}", to_normalised, F16, to=kind)
    define(f"v_cvt_pk_{_name(kind, F32)}", packed, F32, convert=to_integer, to=kind)
    for source in (F16, F32):
        name = f"v_cvt_pk_norm_{_name(kind, source)}"
        define(name, packed, source, convert=to_normalised, to=kind)
for position in range(4):
    define(f"v_cvt_f32_ubyte{position}", from_byte, position=position)
