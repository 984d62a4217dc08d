"""Inline constants and literals, whose text depends on the type of the operand."""

import struct
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

INTEGERS: Mapping[int, int] = {128 + n: n for n in range(65)} | {192 + n: -n for n in range(1, 17)}
FLOAT_CODES = range(240, 249)
LITERAL_CODE = 255

_FLOATS = (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494309189532)  # ends with 1/(2 pi)


def _bits(layout: str) -> list[int]:
    return [int.from_bytes(struct.pack(layout, value), "little") for value in _FLOATS]


BINARY64 = _bits("<d")
_BINARY32 = _bits("<f")
_BINARY16 = _bits("<e")
_BFLOAT16 = [bits >> 16 for bits in _BINARY32]

_LONG_NAMES = [repr(value) for value in _FLOATS]
_SHORT_NAMES = [repr(round(value, 8)) for value in _FLOATS]


def narrowed(binary64: int, kind: str) -> int:
    """The bits of an inline float constant for a source of at most 32 bits, such as `f16`."""
    return {"f16": _BINARY16, "bf16": _BFLOAT16}.get(kind, _BINARY32)[BINARY64.index(binary64)]


class Spelling(NamedTuple):
    floats: Sequence[str]  # in the order of FLOAT_CODES
    literal: Callable[[int], str]


def _marked(width: int, floats: Sequence[int], shown: int = 32) -> Callable[[int], str]:
    """Spell a literal as `lit(...)` if its low `width` bits could have been inline."""
    inline = {value % (1 << width) for value in INTEGERS.values()} | set(floats)
    return lambda value: (
        f"lit({value:#x})" if value % (1 << width) in inline else hex(value % (1 << shown))
    )


def _as_inline(value: int) -> str:
    """Spell a literal as the inline constant that it equals, if any."""
    if value in _BINARY32:
        return _SHORT_NAMES[_BINARY32.index(value)]
    signed = value - (value >> 31 << 32)
    return str(signed) if signed in INTEGERS.values() else hex(value)


def _high_half_of_double(value: int) -> str:
    if value << 32 in BINARY64:
        return _LONG_NAMES[BINARY64.index(value << 32)]
    return hex(value) if value else "0"


_SPLATS = [half * 0x10001 for half in (*_BINARY16, *range(65))]

SPELLINGS: Mapping[str, Spelling] = {
    "b32": Spelling(_SHORT_NAMES, _marked(32, _BINARY32)),
    "i16": Spelling([hex(bits) for bits in _BINARY16], _marked(32, _BINARY32, shown=16)),
    "f16": Spelling(_SHORT_NAMES, _marked(16, _BINARY16, shown=16)),
    "wide_f16": Spelling(_SHORT_NAMES, _marked(16, _BINARY16)),
    "wide_bf16": Spelling(_SHORT_NAMES, _marked(16, _BFLOAT16)),
    "pk_f16": Spelling(_SHORT_NAMES, _marked(32, _BINARY16)),
    "pk_bf16": Spelling(_SHORT_NAMES, _marked(32, _BFLOAT16)),
    "splat_f16": Spelling(_SHORT_NAMES, _marked(32, _SPLATS)),
    "i64": Spelling(_LONG_NAMES, _marked(64, ())),
    "f64": Spelling(_LONG_NAMES, _high_half_of_double),
    "hex": Spelling(_SHORT_NAMES, hex),
    "plain_b32": Spelling(_SHORT_NAMES, _as_inline),
}
