"""Instructions that only rearrange bits: which bit of a source each bit of the result is."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Bit(NamedTuple):
    source: int  # counted in the order of the text
    position: int


def route(stem: str, values: Sequence[int], position: int, count: int) -> Bit | None:
    """Where `count` bits of a 32-bit result begin in a source, if they are a plain copy."""
    if stem not in _ROUTES:
        return None
    first = _ROUTES[stem](position, (1 << count) - 1, *values)
    last = _ROUTES[stem](position + count - 1, 1, *values)
    if first is None or not 0 <= first.position <= 32 - count:
        return None
    contiguous = stem in _MASKING or last == Bit(first.source, first.position + count - 1)
    return first if contiguous else None


def _and(at: int, ones: int, a: int, b: int) -> Bit | None:
    return Bit(1, at) if a >> at & ones == ones else Bit(0, at) if b >> at & ones == ones else None


def _or(at: int, ones: int, a: int, b: int) -> Bit | None:
    """Zeros could be either source's."""
    in_a, in_b = a >> at & ones, b >> at & ones
    return Bit(int(not in_a), at) if bool(in_a) != bool(in_b) else None


def _shift_then_or(at: int, ones: int, a: int, amount: int, c: int) -> Bit | None:
    if ones << at < 1 << amount % 32:
        return Bit(2, at)
    return None if c >> at & ones else Bit(0, at - amount % 32)


def _and_then_or(at: int, ones: int, a: int, b: int, c: int) -> Bit | None:
    if not b >> at & ones:
        return Bit(2, at)
    return None if c >> at & ones else _and(at, ones, a, b)


def _insert(at: int, ones: int, mask: int, a: int, b: int) -> Bit | None:
    return {ones: Bit(1, at), 0: Bit(2, at)}.get(mask >> at & ones)


def _extract(at: int, ones: int, a: int, start: int, count: int | None = None) -> Bit | None:
    """The scalar form has the count in the upper half of `start`."""
    return Bit(0, start % 32 + at) if at < (start >> 16 if count is None else count % 32) else None


def _of_pair(position: int) -> Bit:
    """Of the 64 bits that have the first source on top."""
    return Bit(int(position < 32), position % 32)


def _permute(at: int, ones: int, a: int, b: int, selectors: int) -> Bit | None:
    byte = selectors >> at // 8 * 8 & 0xFF
    return _of_pair(8 * byte + at % 8) if byte < 8 else None


def _packing(halves: str) -> Callable[..., Bit]:
    return lambda at, *_: Bit(at // 16, at % 16 + 16 * (halves[at // 16] == "h"))


_MASKING: dict[str, Callable[..., Bit | None]] = {
    "and": _and,
    "or": _or,
    "lshl_or": _shift_then_or,
    "and_or": _and_then_or,
    "bfi": _insert,
}
_ROUTES: dict[str, Callable[..., Bit | None]] = {
    **_MASKING,
    "bfe": _extract,
    "perm": _permute,
    "lshlrev": lambda at, _, amount, a: Bit(1, at - amount % 32),
    "lshl": lambda at, _, a, amount: Bit(0, at - amount % 32),
    **dict.fromkeys(("lshrrev", "ashrrev"), lambda at, _, amount, a: Bit(1, at + amount % 32)),
    **dict.fromkeys(("lshr", "ashr"), lambda at, _, a, amount: Bit(0, at + amount % 32)),
    "alignbit": lambda at, _, a, b, amount: _of_pair(at + amount % 32),
    "alignbyte": lambda at, _, a, b, amount: _of_pair(at + 8 * (amount % 4)),
    "pack": _packing("ll"),
    **{f"pack_{halves}": _packing(halves) for halves in ("ll", "lh", "hl", "hh")},
}
