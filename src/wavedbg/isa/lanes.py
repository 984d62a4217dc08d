"""Which lane a lane reads, where an instruction's own bits decide that."""

from collections.abc import Mapping

from wavedbg.isa.instruction import Arch

_ROW = 16


def has_dpp(fields: Mapping[str, int]) -> bool:
    return "dpp_ctrl" in fields or "dpp8" in fields


def dpp_source(fields: Mapping[str, int], lane: int) -> int | None:
    """None if a shift points outside the row. Raises ValueError for a reserved control."""
    if "dpp8" in fields:
        return lane & ~7 | fields["dpp8"] >> 3 * (lane % 8) & 7
    source = _within_row(fields["dpp_ctrl"], lane % _ROW)
    return lane // _ROW * _ROW + source if 0 <= source < _ROW else None


def dpp_enables(fields: Mapping[str, int], lane: int) -> bool:
    """Whether the row and bank masks of a `dpp_ctrl` form let a lane be written."""
    return bool(fields["row_mask"] >> lane // _ROW & fields["bank_mask"] >> lane // 4 % 4 & 1)


def swizzle_source(pattern: int, lane: int) -> int:
    return lane & 32 | _swizzled(pattern, lane % 32) % 32


def permute_reach(arch: Arch, wave_size: int) -> int:
    """How many lanes `ds_bpermute` spans. On gfx11 each half of a wave64 keeps to itself."""
    return 32 if arch is Arch.GFX1100 else wave_size


def _within_row(control: int, lane: int) -> int:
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
    raise ValueError(f"DPP control {control:#x} is not supported")


def _swizzled(pattern: int, lane: int) -> int:
    low, middle, high = (pattern >> position & 31 for position in (0, 5, 10))
    if pattern >= 0xE000:  # the bit reversal of a Fourier transform
        return int(f"{lane:05b}"[::-1], 2) >> low.bit_count() | lane & low
    if pattern >= 0xC000:  # a rotation that leaves some bits of the lane's number alone
        return lane & low | lane + (-middle if high & 1 else middle) & ~low
    if pattern >= 0x8000:  # any order within four lanes
        return lane & ~3 | pattern >> 2 * (lane & 3) & 3
    return (lane & low | middle) ^ high
