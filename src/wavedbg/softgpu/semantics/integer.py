"""The vector unit's integer instructions. A `Bool` result is a carry, written as a lane mask."""

from collections.abc import Callable

from wavedbg.jit import I16, I32, I64, SIGNED, U16, U32, U64, UNSIGNED, Bool, Integer, N
from wavedbg.softgpu.semantics import bits
from wavedbg.softgpu.vocabulary.meaning import define, family, instruction
from wavedbg.softgpu.vocabulary.operands import Pair

_NO_CARRY = Bool(False)


def _widened(a: N) -> Integer:
    return (SIGNED if a.signed else UNSIGNED)[2 * a.width](a)


def _narrowed(wide: Integer, kind: type[N], clamp: bool) -> N:
    return wide.saturated(kind) if clamp else kind(wide)


# Moves


@family(v_mov_b32=U32, v_mov_b16=U16, v_dual_mov_b32=U32)
def move(a: N) -> N:
    return a


@family(v_cndmask_b32=U32, v_cndmask_b16=U16, v_dual_cndmask_b32=U32)
def choose(a: N, b: N, mask: Bool) -> N:
    return b.where(mask, a)


family(v_cvt_u32_u16=U16, v_cvt_i32_i16=I16)(_widened)


@family(v_cvt_pk_u16_u32=U32, v_cvt_pk_i16_i32=I32)
def narrow_and_pack(a: N, b: N) -> Pair[Integer]:
    half = I16 if a.signed else U16
    return Pair(a.saturated(half), b.saturated(half))


# Sums


@family(v_add_nc_u32=U32, v_add_nc_i32=I32, v_add_nc_u16=U16, v_add_nc_i16=I16)
@family(v_dual_add_nc_u32=U32)
def add(a: N, b: N, *, clamp: bool) -> N:
    return a.saturating_add(b) if clamp else a + b


@family(v_sub_nc_u32=U32, v_sub_nc_i32=I32, v_sub_nc_u16=U16, v_sub_nc_i16=I16)
def subtract(a: N, b: N, *, clamp: bool) -> N:
    return a.saturating_sub(b) if clamp else a - b


@instruction("v_subrev_nc_u32")
def subtract_reversed(a: U32, b: U32, *, clamp: bool) -> U32:
    return subtract(b, a, clamp=clamp)


@instruction("v_add_co_u32", "v_add_co_ci_u32")
def add_with_carry(a: U32, b: U32, carry: Bool | None, *, clamp: bool) -> tuple[U32, Bool]:
    total, carried = bits.add_with_carry(a, b, _NO_CARRY if carry is None else carry)
    return total.where(~(carried & clamp), U32.highest()), carried


@instruction("v_sub_co_u32", "v_sub_co_ci_u32")
def subtract_with_borrow(a: U32, b: U32, borrow: Bool | None, *, clamp: bool) -> tuple[U32, Bool]:
    rest, borrowed = bits.subtract_with_borrow(a, b, _NO_CARRY if borrow is None else borrow)
    return rest.where(~(borrowed & clamp), 0), borrowed


@instruction("v_subrev_co_u32", "v_subrev_co_ci_u32")
def subtract_reversed_with_borrow(
    a: U32, b: U32, borrow: Bool | None, *, clamp: bool
) -> tuple[U32, Bool]:
    return subtract_with_borrow(b, a, borrow, clamp=clamp)


# Products


@family(v_mul_lo_u32=U32, v_mul_lo_u16=U16)
def multiply(a: N, b: N) -> N:
    return a * b


family(v_mul_hi_u32=U32, v_mul_hi_i32=I32)(bits.high_product)


@family(v_mad_u16=U16, v_mad_i16=I16)
def multiply_add(a: N, b: N, c: N, *, clamp: bool) -> N:
    return _narrowed(_widened(a) * _widened(b) + _widened(c), type(a), clamp)


@family(v_mad_u32_u24=U32, v_mad_i32_i24=I32)
def multiply_add_24(a: N, b: N, c: N, *, clamp: bool) -> N:
    a, b = a.field(0, 24), b.field(0, 24)
    return (_widened(a) * _widened(b) + _widened(c)).saturated(type(c)) if clamp else a * b + c


@family(v_mul_u32_u24=U32, v_mul_i32_i24=I32)
def multiply_24(a: N, b: N, *, clamp: bool) -> N:
    return multiply_add_24(a, b, type(a)(0), clamp=clamp)


@family(v_mul_hi_u32_u24=U32, v_mul_hi_i32_i24=I32)
def high_product_24(a: N, b: N) -> U32:
    return bits.high_product(a.field(0, 24), b.field(0, 24))


@family(v_mad_u32_u16=U16, v_mad_i32_i16=I16)
def multiply_add_16(a: N, b: N, c: U32, *, clamp: bool) -> Integer:
    product = _widened(a) * _widened(b)
    return add(product, type(product)(c), clamp=clamp)


@instruction("v_mad_u64_u32", "v_mad_co_u64_u32")
def multiply_add_wide(a: U32, b: U32, c: U64, *, clamp: bool) -> tuple[U64, Bool]:
    product = U64(a) * U64(b)
    return add(product, c, clamp=clamp), product + c < c


@instruction("v_mad_i64_i32", "v_mad_co_i64_i32")
def multiply_add_wide_signed(a: I32, b: I32, c: I64, *, clamp: bool) -> tuple[I64, Bool]:
    """The carry is bit 64 of the exact sum, which is its sign."""
    product = I64(a) * I64(b)
    return add(product, c, clamp=clamp), product.saturating_add(c) < 0


# Order


@family(v_min_i32=I32, v_min_u32=U32, v_min_i16=I16, v_min_u16=U16)
def minimum(a: N, b: N) -> N:
    return a.min(b)


@family(v_max_i32=I32, v_max_u32=U32, v_max_i16=I16, v_max_u16=U16)
def maximum(a: N, b: N) -> N:
    return a.max(b)


def ternary(a: N, b: N, c: N, *, operation: Callable[[N, N, N], N]) -> N:
    return operation(a, b, c)


_Ternary = Callable[[Integer, Integer, Integer], Integer]
_ORDERINGS: dict[str, _Ternary] = {
    "min3": lambda a, b, c: a.min(b).min(c),
    "max3": lambda a, b, c: a.max(b).max(c),
    "med3": lambda a, b, c: a.min(b).max(a.max(b).min(c)),
    "minmax": lambda a, b, c: a.min(b).max(c),
    "maxmin": lambda a, b, c: a.max(b).min(c),
}
for name, operation in _ORDERINGS.items():
    for kind in (I32, U32, I16, U16) if name.endswith("3") else (I32, U32):
        define(f"v_{name}_{kind.__name__.lower()}", ternary, kind, operation=operation)


# Bits


@family(v_and_b32=U32, v_and_b16=U16, v_dual_and_b32=U32)
def conjoin(a: N, b: N) -> N:
    return a & b


@family(v_or_b32=U32, v_or_b16=U16)
def disjoin(a: N, b: N) -> N:
    return a | b


@family(v_xor_b32=U32, v_xor_b16=U16)
def differ(a: N, b: N) -> N:
    return a ^ b


@instruction("v_xnor_b32")
def agree(a: U32, b: U32) -> U32:
    return ~(a ^ b)


@family(v_not_b32=U32, v_not_b16=U16)
def invert(a: N) -> N:
    return ~a


@family(v_lshlrev_b32=U32, v_lshlrev_b16=U16, v_dual_lshlrev_b32=U32)
def shift_left(count: N, a: N) -> N:
    return a << count


@family(v_lshrrev_b32=U32, v_lshrrev_b16=U16, v_ashrrev_i32=I32, v_ashrrev_i16=I16)
def shift_right(count: N, a: N) -> N:
    return a >> count


@instruction("v_lshlrev_b64")
def shift_left_wide(count: U32, a: U64) -> U64:
    return a << count


@family(v_lshrrev_b64=U64, v_ashrrev_i64=I64)
def shift_right_wide(count: U32, a: N) -> N:
    return a >> count


@family(v_bfe_u32=U32, v_bfe_i32=I32)
def extract_field(a: N, position: U32, count: U32) -> N:
    return bits.extract(a, position, count & 31)


@instruction("v_bfm_b32")
def make_mask(count: U32, position: U32) -> U32:
    return bits.ones(U32, count, position)


@instruction("v_bcnt_u32_b32")
def count_ones(a: U32, b: U32) -> U32:
    return a.count_ones() + b


family(v_bfrev_b32=U32)(bits.reverse)
family(v_clz_i32_u32=U32)(bits.leading_zeros)
family(v_ctz_i32_b32=U32)(bits.trailing_zeros)
family(v_cls_i32=I32)(bits.leading_sign_bits)

_FUSED: dict[str, _Ternary] = {
    "v_add3_u32": lambda a, b, c: a + b + c,
    "v_xad_u32": lambda a, b, c: (a ^ b) + c,
    "v_lshl_add_u32": lambda a, b, c: (a << b) + c,
    "v_add_lshl_u32": lambda a, b, c: (a + b) << c,
    "v_lshl_or_b32": lambda a, b, c: a << b | c,
    "v_and_or_b32": lambda a, b, c: a & b | c,
    "v_or3_b32": lambda a, b, c: a | b | c,
    "v_xor3_b32": lambda a, b, c: a ^ b ^ c,
    "v_bfi_b32": lambda mask, a, b: mask & a | ~mask & b,
    "v_alignbit_b32": lambda high, low, count: high.intrinsic("fshr", high, low, count),
    "v_alignbyte_b32": lambda high, low, count: high.intrinsic("fshr", high, low, count * 8),
}
for name, operation in _FUSED.items():
    define(name, ternary, U32, operation=operation)
