"""The text of immediates that pack several settings: waits, delays, messages and swizzles."""

from collections.abc import Mapping, Sequence

from wavedbg.isa.errors import BadOperand
from wavedbg.isa.fields import Field

WAIT_COUNTERS = {"vmcnt": Field(10, 6), "expcnt": Field(0, 3), "lgkmcnt": Field(4, 6)}
_DEPENDENCY_COUNTERS = {
    "depctr_hold_cnt": Field(7),
    "depctr_sa_sdst": Field(0),
    "depctr_va_vdst": Field(12, 4),
    "depctr_va_sdst": Field(9, 3),
    "depctr_va_ssrc": Field(8),
    "depctr_va_vcc": Field(1),
    "depctr_vm_vsrc": Field(2, 3),
}
_DEPENDENCY_BITS = sum(field.mask for field in _DEPENDENCY_COUNTERS.values())
_VERSION_FLAGS = {13: "UC_VERSION_W64_BIT", 14: "UC_VERSION_W32_BIT", 15: "UC_VERSION_MDP_BIT"}


def _counters(value: int, counters: Mapping[str, Field]) -> str:
    """A counter at its maximum waits for nothing, and is shown only if all of them are."""
    waiting = [name for name, field in counters.items() if ~value & field.mask]
    return " ".join(f"{name}({counters[name].get(value)})" for name in waiting or counters)


def waitcnt(value: int) -> str:
    return _counters(value, WAIT_COUNTERS)


def depctr(value: int) -> str:
    return hex(value) if value & ~_DEPENDENCY_BITS else _counters(value, _DEPENDENCY_COUNTERS)


def delay(causes: Mapping[int, str], skips: Mapping[int, str], value: int) -> str:
    parts = []
    for label, names, code in (
        ("instid0", causes, value & 15),
        ("instskip", skips, value >> 4 & 7),
        ("instid1", causes, value >> 7 & 15),
    ):
        if code:
            if code not in names:
                raise BadOperand(f"{label} cannot be {code}")
            parts.append(f"{label}({names[code]})")
    return " | ".join(parts) or "0"


def hardware_register(names: Mapping[int, str], value: int) -> str:
    register, offset, width = value & 63, value >> 6 & 31, (value >> 11) + 1
    part = "" if (offset, width) == (0, 32) else f", {offset}, {width}"
    return f"hwreg({names.get(register, register)}{part})"


def message(names: Mapping[int, str], value: int) -> str:
    if value & 0xFF in names:
        return f"sendmsg({names[value & 0xFF]})"
    return str(value) if value > 0xFF else f"sendmsg({value}, 0, 0)"


def version(names: Mapping[int, str], value: int) -> str:
    if value & 0x1F00:
        return hex(value)
    text = names.get(value & 0xFF, str(value & 0xFF))
    for bit, flag in _VERSION_FLAGS.items():
        if value >> bit & 1:
            text = f"({text})|{flag}" if "|" in text else f"{text}|{flag}"
    return text


def _lanes(value: int, count: int, width: int) -> str:
    return ",".join(str(value >> width * lane & (1 << width) - 1) for lane in range(count))


def swizzle(value: int) -> str:
    if value >= 0xE000:
        return f"swizzle(FFT,{value & 31})"
    if value >= 0xC000:
        return f"swizzle(ROTATE,{value >> 10 & 1},{value >> 5 & 31})"
    if value >= 0x8100:
        return str(value)
    if value >= 0x8000:
        return f"swizzle(QUAD_PERM,{_lanes(value, 4, 2)})"
    return f"swizzle({_lane_arithmetic(value & 31, value >> 5 & 31, value >> 10)})"


def _lane_arithmetic(keep: int, force: int, flip: int) -> str:
    """Describe reading from lane `(lane & keep | force) ^ flip`."""
    if keep == 31 and not force and flip:
        if flip.bit_count() == 1:
            return f"SWAP,{flip}"
        if (flip + 1).bit_count() == 1:
            return f"REVERSE,{flip + 1}"
    group = 32 - keep
    if group > 1 and group.bit_count() == 1 and force < group and not flip:
        return f"BROADCAST,{group},{force}"
    if_clear, if_set = force ^ flip, (keep | force) ^ flip
    letters = ("0pi1"[(if_clear >> bit & 1) * 2 + (if_set >> bit & 1)] for bit in range(4, -1, -1))
    return f'BITMASK_PERM,"{"".join(letters)}"'


_ROW_CONTROLS: Mapping[int, tuple[str, Sequence[int]]] = {
    0x10: ("row_shl", range(1, 16)),
    0x11: ("row_shr", range(1, 16)),
    0x12: ("row_ror", range(1, 16)),
    0x15: ("row_share", range(16)),
    0x16: ("row_xmask", range(16)),
}
_MIRRORS = {0x140: "row_mirror", 0x141: "row_half_mirror"}


def dpp16(value: int) -> str:
    if value <= 0xFF:
        return f"quad_perm:[{_lanes(value, 4, 2)}]"
    if value in _MIRRORS:
        return _MIRRORS[value]
    name, amounts = _ROW_CONTROLS.get(value >> 4, ("", ()))
    if value & 15 not in amounts:
        raise BadOperand(f"dpp_ctrl cannot be {value:#x}")
    return f"{name}:{value & 15}"


def dpp8(value: int) -> str:
    return f"dpp8:[{_lanes(value, 8, 3)}]"
