"""The scalar unit's integer instructions. A `Bool` result is the new SCC."""

import operator
from collections.abc import Callable
from functools import reduce

from wavedbg.isa import Scalar
from wavedbg.jit import I8, I16, I32, I64, U16, U32, U64, Bool, Integer, N
from wavedbg.softgpu.semantics import bits
from wavedbg.softgpu.vocabulary.meaning import define, family, instruction
from wavedbg.softgpu.vocabulary.operands import Pair
from wavedbg.softgpu.vocabulary.wave import Wave

Binary = Callable[[N, N], N]

_WIDTHS: dict[str, type[Integer]] = {"b32": U32, "b64": U64}


def _flagged(result: N) -> tuple[N, Bool]:
    return result, result != 0


# Moves


@family(s_mov_b32=U32, s_mov_b64=U64)
def move(a: N) -> N:
    return a


@family(s_cmov_b32=U32, s_cmov_b64=U64)
def move_if(wave: Wave, a: N, dst: N) -> N:
    return a.where(wave.scc, dst)


@family(s_cselect_b32=U32, s_cselect_b64=U64)
def choose(wave: Wave, a: N, b: N) -> N:
    return a.where(wave.scc, b)


@instruction("s_movk_i32")
def move_immediate(*, simm16: I16) -> I32:
    return I32(simm16)


@instruction("s_cmovk_i32")
def move_immediate_if(wave: Wave, dst: I32, *, simm16: I16) -> I32:
    return I32(simm16).where(wave.scc, dst)


def pack(a: U32, b: U32, *, shifts: tuple[int, int]) -> Pair[U16]:
    return Pair(U16(a >> shifts[0]), U16(b >> shifts[1]))


for halves, shifts in {"ll": (0, 0), "lh": (0, 16), "hl": (16, 0), "hh": (16, 16)}.items():
    define(f"s_pack_{halves}_b32_b16", pack, shifts=shifts)


# Arithmetic


@instruction("s_add_u32", "s_add_co_u32")
def add(a: U32, b: U32) -> tuple[U32, Bool]:
    return a + b, a + b < a


@instruction("s_sub_u32", "s_sub_co_u32")
def subtract(a: U32, b: U32) -> tuple[U32, Bool]:
    return a - b, a < b


@instruction("s_addc_u32", "s_add_co_ci_u32")
def add_with_carry(wave: Wave, a: U32, b: U32) -> tuple[U32, Bool]:
    return bits.add_with_carry(a, b, wave.scc)


@instruction("s_subb_u32", "s_sub_co_ci_u32")
def subtract_with_borrow(wave: Wave, a: U32, b: U32) -> tuple[U32, Bool]:
    return bits.subtract_with_borrow(a, b, wave.scc)


@instruction("s_add_i32", "s_add_co_i32")
def add_signed(a: I32, b: I32) -> tuple[I32, Bool]:
    total = a + b
    return total, (total ^ a) & (total ^ b) < 0


@instruction("s_sub_i32", "s_sub_co_i32")
def subtract_signed(a: I32, b: I32) -> tuple[I32, Bool]:
    difference = a - b
    return difference, (a ^ b) & (difference ^ a) < 0


@instruction("s_addk_i32", "s_addk_co_i32")
def add_immediate(dst: I32, *, simm16: I16) -> tuple[I32, Bool]:
    return add_signed(dst, I32(simm16))


@instruction("s_add_nc_u64")
def add_wide(a: U64, b: U64) -> U64:
    return a + b


@instruction("s_sub_nc_u64")
def subtract_wide(a: U64, b: U64) -> U64:
    return a - b


def shift_and_add(a: U32, b: U32, *, places: int) -> tuple[U32, Bool]:
    total = (U64(a) << places) + U64(b)
    return U32(total), total >> 32 != 0


for places in (1, 2, 3, 4):
    define(f"s_lshl{places}_add_u32", shift_and_add, places=places)


@family(s_mul_i32=I32, s_mul_u64=U64)
def multiply(a: N, b: N) -> N:
    return a * b


@instruction("s_mulk_i32")
def multiply_immediate(dst: I32, *, simm16: I16) -> I32:
    return dst * I32(simm16)


family(s_mul_hi_u32=U32, s_mul_hi_i32=I32)(bits.high_product)


@instruction("s_abs_i32")
def absolute(a: I32) -> tuple[I32, Bool]:
    return _flagged(abs(a))


@instruction("s_absdiff_i32")
def absolute_difference(a: I32, b: I32) -> tuple[I32, Bool]:
    return _flagged(abs(a - b))


@family(s_min_i32=I32, s_min_u32=U32)
def minimum(a: N, b: N) -> tuple[N, Bool]:
    return a.min(b), a < b


@family(s_max_i32=I32, s_max_u32=U32)
def maximum(a: N, b: N) -> tuple[N, Bool]:
    return a.max(b), a >= b


def extend_sign(a: U32, *, narrow: type[Integer]) -> I32:
    return I32(narrow(a))


define("s_sext_i32_i8", extend_sign, narrow=I8)
define("s_sext_i32_i16", extend_sign, narrow=I16)


# Logic, on its own and on EXEC

_LOGIC: dict[str, Binary[Integer]] = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "and_not0": lambda a, b: ~a & b,
    "or_not0": lambda a, b: ~a | b,
    "and_not1": lambda a, b: a & ~b,
    "or_not1": lambda a, b: a | ~b,
}


def logic(a: N, b: N, *, operation: Binary[N]) -> tuple[N, Bool]:
    return _flagged(operation(a, b))


def change_exec(wave: Wave, a: N, *, operation: Binary[N], save: bool) -> tuple[N, Bool]:
    old = wave.scalar(type(a), Scalar.EXEC_LO)
    new = operation(a, old)
    wave.set_scalar(Scalar.EXEC_LO, new)
    return old if save else new, new != 0


for suffix, kind in _WIDTHS.items():
    for name, operation in _LOGIC.items():
        define(f"s_{name}_saveexec_{suffix}", change_exec, kind, operation=operation, save=True)
        if name.startswith("and_not"):
            define(f"s_{name}_wrexec_{suffix}", change_exec, kind, operation=operation, save=False)
        if not name.endswith("not0"):
            define(f"s_{name}_{suffix}", logic, kind, operation=operation)


@family(s_not_b32=U32, s_not_b64=U64)
def invert(a: N) -> tuple[N, Bool]:
    return _flagged(~a)


# Bits


@family(s_lshl_b32=U32, s_lshl_b64=U64)
def shift_left(a: N, count: U32) -> tuple[N, Bool]:
    return _flagged(a << count)


@family(s_lshr_b32=U32, s_lshr_b64=U64, s_ashr_i32=I32, s_ashr_i64=I64)
def shift_right(a: N, count: U32) -> tuple[N, Bool]:
    return _flagged(a >> count)


@family(s_bfe_u32=U32, s_bfe_i32=I32, s_bfe_u64=U64, s_bfe_i64=I64)
def extract_field(a: N, where: U32) -> tuple[N, Bool]:
    return _flagged(bits.extract(a, where, where.field(16, 7)))


def make_mask(count: U32, position: U32, *, kind: type[N]) -> N:
    return bits.ones(kind, count, position)


def set_bit(position: U32, dst: N, *, to: bool) -> N:
    bit = type(dst)(1) << position
    return dst | bit if to else dst & ~bit


def count_bits(a: N, *, of: bool) -> tuple[U32, Bool]:
    return _flagged(U32((a if of else ~a).count_ones()))


def test_bit(a: N, position: U32, *, of: bool) -> Bool:
    return a.bit(position) ^ (not of)


for suffix, kind in _WIDTHS.items():
    define(f"s_bfm_{suffix}", make_mask, kind=kind)
    for digit in (0, 1):
        define(f"s_bitset{digit}_{suffix}", set_bit, kind, to=bool(digit))
        define(f"s_bcnt{digit}_i32_{suffix}", count_bits, kind, of=bool(digit))
        define(f"s_bitcmp{digit}_{suffix}", test_bit, kind, of=bool(digit))

family(s_brev_b32=U32, s_brev_b64=U64)(bits.reverse)
family(s_clz_i32_u32=U32, s_clz_i32_u64=U64)(bits.leading_zeros)
family(s_ctz_i32_b32=U32, s_ctz_i32_b64=U64)(bits.trailing_zeros)
family(s_cls_i32=I32, s_cls_i32_i64=I64)(bits.leading_sign_bits)


@instruction("s_bitreplicate_b64_b32")
def double_each_bit(a: U32) -> U64:
    return reduce(operator.or_, (U64(a.field(bit, 1)) * (3 << 2 * bit) for bit in range(32)))


def _occupied_quads(a: N) -> N:
    """The lowest bit of every four is set if any of the four is."""
    return (a | a >> 1 | a >> 2 | a >> 3) & 0x1111_1111_1111_1111


@family(s_wqm_b32=U32, s_wqm_b64=U64)
def fill_quads(a: N) -> tuple[N, Bool]:
    return _flagged(_occupied_quads(a) * 0xF)


@family(s_quadmask_b32=U32, s_quadmask_b64=U64)
def mask_of_quads(a: N) -> tuple[N, Bool]:
    quads = _occupied_quads(a)
    return _flagged(reduce(operator.or_, (quads.field(4 * q, 1) << q for q in range(a.width // 4))))
