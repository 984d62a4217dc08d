"""Two 16-bit operations in one instruction, and multiply-adds of mixed precision."""

from collections.abc import Callable
from typing import Any

from wavedbg.jit import I16, U16, U64, Double, replaced
from wavedbg.softgpu.semantics import arithmetic, integer, ordering
from wavedbg.softgpu.vocabulary.float_mode import Rounding, mode
from wavedbg.softgpu.vocabulary.floats import F16, F32, Float
from wavedbg.softgpu.vocabulary.meaning import define, instruction
from wavedbg.softgpu.vocabulary.operands import Pair, T
from wavedbg.softgpu.vocabulary.rounding import directed_fma

_Operation = Callable[..., Any]


def each_half(a: Pair[T], b: Pair[T], c: Pair[T] | None, *, operation: _Operation) -> Pair[T]:
    pairs = (a, b) if c is None else (a, b, c)
    return Pair(operation(*(p.low for p in pairs)), operation(*(p.high for p in pairs)))


def each_half_saturating(
    a: Pair[T], b: Pair[T], c: Pair[T] | None, *, clamp: bool, operation: _Operation
) -> Pair[T]:
    return each_half(a, b, c, operation=lambda *halves: operation(*halves, clamp=clamp))


_PLAIN: dict[str, _Operation] = {
    "add_f16": arithmetic.add,
    "mul_f16": arithmetic.multiply,
    "fma_f16": arithmetic.multiply_add,
    "min_f16": ordering.lesser,
    "max_f16": ordering.greater,
    "min_num_f16": ordering.min_num,
    "max_num_f16": ordering.max_num,
    "minimum_f16": ordering.minimum,
    "maximum_f16": ordering.maximum,
    "mul_lo_u16": integer.multiply,
    "min_i16": integer.minimum,
    "min_u16": integer.minimum,
    "max_i16": integer.maximum,
    "max_u16": integer.maximum,
    "lshlrev_b16": integer.shift_left,
    "lshrrev_b16": integer.shift_right,
    "ashrrev_i16": integer.shift_right,
}
_SATURATING: dict[str, _Operation] = {
    "add_i16": integer.add,
    "add_u16": integer.add,
    "sub_i16": integer.subtract,
    "sub_u16": integer.subtract,
    "mad_i16": integer.multiply_add,
    "mad_u16": integer.multiply_add,
}
_KINDS = {"f16": F16, "i16": I16, "u16": U16, "b16": U16}

for name, operation in (_PLAIN | _SATURATING).items():
    function = each_half_saturating if name in _SATURATING else each_half
    define(f"v_pk_{name}", function, _KINDS[name[-3:]], operation=operation)


@instruction("v_pk_fmac_f16")
def accumulate(a: Pair[F16], b: Pair[F16], dst: Pair[F16]) -> Pair[F16]:
    return each_half(a, b, dst, operation=arithmetic.multiply_add)


# Mixed precision: each source is an F16 or an F32.


@instruction("v_fma_mix_f32")
def mixed_multiply_add(a: Float, b: Float, c: Float) -> F32:
    x, y, z = (source if isinstance(source, F32) else source.to(F32) for source in (a, b, c))
    return x.fma(y, z)


def mixed_multiply_add_to_half(
    a: Float, b: Float, c: Float, dst: Pair[F16], *, clamp: bool, high: bool
) -> Pair[F16]:
    """The sum is rounded once, not by way of an F32."""
    x, y, z = (Double(source.real) for source in (a, b, c))
    rounding = mode().rounding(F16.width)
    directed = rounding != Rounding.NEAREST
    total = replaced(_sum_to_odd(x * y, z), directed, lambda: directed_fma(x, y, z, rounding))
    half = F16.result(total, a, b, c)
    half = half.clamped() if clamp else half
    return Pair(dst.low, half) if high else Pair(half, dst.high)


define("v_fma_mixlo_f16", mixed_multiply_add_to_half, high=False)
define("v_fma_mixhi_f16", mixed_multiply_add_to_half, high=True)


def _sum_to_odd(a: Double, b: Double) -> Double:
    """An inexact sum gets an odd last bit, so that rounding it again never meets a false tie."""
    total = a + b
    from_b = total - a
    error = (a - (total - from_b)) + (b - from_b)
    toward_zero = U64(total.bits) - U64((error < 0) ^ (total < 0))
    return (toward_zero | 1).cast(Double).where(abs(error) > 0, total)
