"""Data-parallel primitives: a first source that comes from another lane."""

from collections.abc import Mapping
from typing import NamedTuple

from wavedbg.softgpu.jit import U32, Bool
from wavedbg.softgpu.meaning import UnsupportedError
from wavedbg.softgpu.wave import Wave

FIELDS = {"dpp_ctrl", "dpp8", "row_mask", "bank_mask", "bound_ctrl", "fi"}

_ROW = 16


class Routing(NamedTuple):
    sources: list[int]
    readable: Bool  # lanes whose source exists; the others get zero
    written: Bool

    def fetch(self, value: U32) -> U32:
        return value.shuffle(self.sources).where(self.readable, 0)


def applies(fields: Mapping[str, int]) -> bool:
    return "dpp_ctrl" in fields or "dpp8" in fields


def route(wave: Wave, fields: Mapping[str, int]) -> Routing:
    lanes = range(wave.size)
    if "dpp8" in fields:
        within_row = [lane & 8 | fields["dpp8"] >> 3 * (lane % 8) & 7 for lane in lanes]
    else:
        within_row = [_source(fields["dpp_ctrl"], lane % _ROW) for lane in lanes]
    sources = [lane // _ROW * _ROW + within_row[lane] % _ROW for lane in lanes]

    readable = Bool.each(0 <= source < _ROW for source in within_row)
    if not fields.get("fi"):
        readable &= wave.active.shuffle(sources)
    if "dpp8" in fields:
        return Routing(sources, readable, wave.active)

    rows, banks = fields["row_mask"], fields["bank_mask"]
    enabled = Bool.each(rows >> lane // _ROW & banks >> lane // 4 % 4 & 1 for lane in lanes)
    written = wave.active & enabled
    return Routing(sources, readable, written if fields.get("bound_ctrl") else written & readable)


def _source(control: int, lane: int) -> int:
    """Which lane of its row a lane reads. A shift can point outside the row."""
    amount = control & 0xF
    if control <= 0xFF:  # quad_perm
        return lane & ~3 | control >> 2 * (lane & 3) & 3
    match control >> 4, amount:
        case 0x10, _ if amount:  # row_shl
            return lane + amount
        case 0x11, _ if amount:  # row_shr
            return lane - amount
        case 0x12, _ if amount:  # row_ror
            return (lane - amount) % _ROW
        case 0x14, 0:  # row_mirror
            return lane ^ 15
        case 0x14, 1:  # row_half_mirror
            return lane ^ 7
        case 0x15, _:  # row_share
            return amount
        case 0x16, _:  # row_xmask
            return lane ^ amount
    raise UnsupportedError(f"DPP control {control:#x} is not supported")
