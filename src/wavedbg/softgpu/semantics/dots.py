"""Dot products within a lane, and the arithmetic that matrix products share with them.

Of MODE, that arithmetic heeds only the saturation of F16. It rounds to nearest, but cuts a BF16
short; a zero result is positive and a NaN is the default one; and gfx11 keeps only an F16's
denormals, where gfx12 keeps all.
"""

import re
from collections.abc import Iterable
from itertools import product

from wavedbg.isa import Arch
from wavedbg.jit import I32, U32, Bool, Double, N, Real, Single
from wavedbg.softgpu.semantics.fp8 import BYTE_FLOATS, ByteFloat
from wavedbg.softgpu.vocabulary.float_mode import Rounding, mode
from wavedbg.softgpu.vocabulary.floats import BF16, F16, F32, F, Float
from wavedbg.softgpu.vocabulary.meaning import (
    APPROXIMATIONS,
    MEANINGS,
    UnsupportedError,
    define,
    family,
    instruction,
)
from wavedbg.softgpu.vocabulary.operands import Pair
from wavedbg.softgpu.vocabulary.rounding import BINARY16, narrow


def term(number: Float) -> Single:
    """The value that a dot product sees."""
    return Single(_flushed_by_target(number).exact)


def finished(total: Real, kind: type[F]) -> F:
    """The result that a sum gives."""
    if kind is F16:
        number = kind(narrow(total, BINARY16, U32(Rounding.NEAREST), mode().saturates_f16))
    else:
        number = _flushed_by_target(kind(Single(total).bits >> (32 - kind.width)))
    return kind.default_nan().where(total.is_nan, kind(0).where(number.is_zero, number))


def _flushed_by_target(number: F) -> F:
    keeps = mode().arch is not Arch.GFX1100 or isinstance(number, F16)
    return number if keeps else number.flushed()


# Floats


def _dot(factors: Iterable[tuple[Single, Single]], addend: Float) -> Double:
    total = Double(term(addend))
    for a, b in factors:
        total = Double(a).fma(Double(b), total)
    return total


def _dot2(a: Pair[F], b: Pair[F], c: Float) -> Double:
    return _dot([(term(a.low), term(b.low)), (term(a.high), term(b.high))], c)


@family(v_dot2_f32_f16=F16, v_dot2_f32_bf16=BF16)
def dot2(a: Pair[F], b: Pair[F], c: F32, *, clamp: bool) -> F32:
    if clamp:
        raise UnsupportedError("a float dot product is not supported with clamp")
    return finished(_dot2(a, b, c), F32)


@family(v_dot2acc_f32_f16=F16, v_dual_dot2acc_f32_f16=F16, v_dual_dot2acc_f32_bf16=BF16)
def dot2_accumulate(a: Pair[F], b: Pair[F], dst: F32) -> F32:
    return finished(_dot2(a, b, dst), F32)


@instruction("v_dot2_f16_f16")
def dot2_f16(a: Pair[F16], b: Pair[F16], c: F16) -> F16:
    return finished(_dot2(a, b, c), F16)


@instruction("v_dot2_bf16_bf16")
def dot2_bf16(a: Pair[BF16], b: Pair[BF16], c: BF16) -> BF16:
    """This one has no denormals on either target."""
    a, b = (Pair(pair.low.flushed(), pair.high.flushed()) for pair in (a, b))
    result = finished(_dot2(a, b, c.flushed()), BF16)
    return BF16(0).where(result.is_tiny, result)


def dot4(a: U32, b: U32, c: F32, *, neg_lo: int, neg_hi: int, kinds: tuple[ByteFloat, ...]) -> F32:
    c = abs(c) if neg_hi else c
    factors = [(kinds[0].exact(a >> bit), kinds[1].exact(b >> bit)) for bit in range(0, 32, 8)]
    return finished(_dot(factors, -c if neg_lo else c), F32)


for first, second in product(BYTE_FLOATS, repeat=2):
    define(f"v_dot4_f32_{first}_{second}", dot4, kinds=(BYTE_FLOATS[first], BYTE_FLOATS[second]))

_BOUND = "within 2^-50 of the largest term before its one rounding; hardware keeps about 24 bits"
APPROXIMATIONS |= {name: _BOUND for name in MEANINGS if re.search(r"_dot\w+_b?f(16|32)_", name)}


# Integers


def element(word: U32, bit: int, width: int, signed: Bool) -> I32:
    sign = I32(signed) << (width - 1)
    return (I32(word.field(bit, width)) ^ sign) - sign


def dot_integers(a: U32, b: U32, c: N, *, neg_lo: int, clamp: bool, width: int) -> N:
    """The bits of `neg_lo` say which factors are signed."""
    if neg_lo & ~(0b011 if c.signed else 0):
        raise UnsupportedError("an integer dot product is not supported with this neg_lo")
    a_signed, b_signed = Bool(neg_lo & 1), Bool(neg_lo >> 1)
    total = I32(0)
    for bit in range(0, 32, width):
        total += element(a, bit, width, a_signed) * element(b, bit, width, b_signed)
    return c.saturating_add(type(c)(total)) if clamp else c + type(c)(total)


for width in (8, 4):
    define(f"v_dot{32 // width}_i32_iu{width}", dot_integers, I32, width=width)
    define(f"v_dot{32 // width}_u32_u{width}", dot_integers, U32, width=width)
