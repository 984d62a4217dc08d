"""Vector instructions that treat a register as a row of bytes or of halves."""

import operator
from functools import reduce

from wavedbg.jit import I16, U8, U16, U32, U64
from wavedbg.softgpu.vocabulary.meaning import define, instruction
from wavedbg.softgpu.vocabulary.operands import Dwords

_BYTES = range(0, 32, 8)


@instruction("v_perm_b32")
def permute_bytes(high: U32, low: U32, selectors: U32) -> U32:
    """0 to 7 pick a byte, 8 to 11 the sign of a 16-bit half, 12 gives 0x00 and the rest 0xff."""
    result = U32(0)
    for position in _BYTES:
        selector = selectors.field(position, 8)
        byte = high.where(selector.bit(2), low) >> selector * 8
        sign = -high.where(selector.bit(1), low).field(selector * 16 + 15, 1)
        chosen = byte.where(selector < 8, sign.where(selector < 12, -U32(selector > 12)))
        result |= (chosen & 0xFF) << position
    return result


@instruction("v_lerp_u8")
def average_bytes(a: U32, b: U32, round_up: U32) -> U32:
    sums = {at: a.field(at, 8) + b.field(at, 8) + round_up.field(at, 1) for at in _BYTES}
    return reduce(operator.or_, (total >> 1 << at for at, total in sums.items()))


@instruction("v_sat_pk_u8_i16")
def narrow_to_bytes(a: U32) -> U16:
    low, high = (U16(I16(a >> at).saturated(U8)) for at in (0, 16))
    return low | high << 8


# Sums of absolute differences. A masked one leaves out the places where the reference is zero.


def _distance(a: U32, reference: U32, width: int, masked: bool) -> U32:
    total = U32(0)
    for at in range(0, 32, width):
        x, y = a.field(at, width), reference.field(at, width)
        difference = x.max(y) - x.min(y)
        total += difference.where(y != 0, 0) if masked else difference
    return total


def add_distance(
    a: U32, b: U32, c: U32, *, clamp: bool, width: int, masked: bool = False, shift: int = 0
) -> U32:
    distance = _distance(a, b, width, masked) << shift
    return distance.saturating_add(c) if clamp else distance + c


define("v_sad_u8", add_distance, width=8)
define("v_sad_u16", add_distance, width=16)
define("v_sad_u32", add_distance, width=32)
define("v_sad_hi_u8", add_distance, width=8, shift=16)
define("v_msad_u8", add_distance, width=8, masked=True)


def add_sliding_distances(a: U64, b: U32, c: U64, *, clamp: bool, masked: bool) -> U64:
    """Four windows of `a`, a byte apart, each add to a 16-bit sum of their own."""
    result = U64(0)
    for at in _BYTES:
        total = _distance(U32(a >> at), b, 8, masked) + U32(c.field(2 * at, 16))
        result |= U64(total.saturated(U16) if clamp else U16(total)) << 2 * at
    return result


define("v_qsad_pk_u16_u8", add_sliding_distances, masked=False)
define("v_mqsad_pk_u16_u8", add_sliding_distances, masked=True)


@instruction("v_mqsad_u32_u8")
def add_sliding_distances_wide(a: U64, b: U32, sums: Dwords, *, clamp: bool) -> Dwords:
    return Dwords(
        add_distance(U32(a >> at), b, c, clamp=clamp, width=8, masked=True)
        for at, c in zip(_BYTES, sums, strict=True)
    )
