"""The C types that values have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wavedbg.errors import InputError
from wavedbg.target import Space


@dataclass(frozen=True)
class Number:
    name: str
    dtype: np.dtype[Any]  # what it computes as; a bfloat16 is the upper half of a float32
    size: int

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Pointer:
    target: "Type | None"  # None for void
    space: Space = Space.GLOBAL  # a global pointer reaches the others through their apertures

    @property
    def size(self) -> int:
        return 8 if self.space is Space.GLOBAL else 4

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"u{self.size}")

    def __str__(self) -> str:
        qualifier = {Space.LDS: "local ", Space.SCRATCH: "private "}.get(self.space, "")
        return f"{qualifier}{self.target or 'void'} *"


@dataclass(frozen=True)
class Array:
    element: "Type"
    count: int
    is_vector: bool = False

    @property
    def size(self) -> int:
        return self.element.size * (4 if self.is_vector and self.count == 3 else self.count)

    def __str__(self) -> str:
        return f"{self.element}{self.count}" if self.is_vector else f"{self.element} [{self.count}]"


@dataclass(frozen=True)
class Field:
    name: str
    type: "Type"
    offset: int
    bits: range | None = None  # of a bit-field, counted from `offset`


@dataclass(frozen=True)
class Struct:
    name: str
    size: int
    fields: tuple[Field, ...]

    def __str__(self) -> str:
        return self.name


Type = Number | Pointer | Array | Struct


def _number(name: str, code: str) -> Number:
    return Number(name, np.dtype(code), np.dtype(code).itemsize)


BOOL = _number("bool", "?")
CHAR, UCHAR = _number("char", "i1"), _number("uchar", "u1")
SHORT, USHORT = _number("short", "i2"), _number("ushort", "u2")
INT, UINT = _number("int", "i4"), _number("uint", "u4")
LONG, ULONG = _number("long", "i8"), _number("ulong", "u8")
HALF, FLOAT, DOUBLE = _number("half", "f2"), _number("float", "f4"), _number("double", "f8")
BFLOAT16 = Number("bfloat16", np.dtype("f4"), 2)

SIGNED = {number.size: number for number in (CHAR, SHORT, INT, LONG)}
UNSIGNED = {number.size: number for number in (UCHAR, USHORT, UINT, ULONG)}
FLOATS = {number.size: number for number in (HALF, FLOAT, DOUBLE)}

SPACES = {
    **dict.fromkeys(("global", "__global", "constant", "__constant", "generic"), Space.GLOBAL),
    **dict.fromkeys(("local", "__local", "__shared__"), Space.LDS),
    **dict.fromkeys(("private", "__private", "private_lane"), Space.SCRATCH),
}

_NUMBERS = {
    **{number.name: number for kind in (SIGNED, UNSIGNED, FLOATS) for number in kind.values()},
    **{f"int{8 * size}_t": number for size, number in SIGNED.items()},
    **{f"uint{8 * size}_t": number for size, number in UNSIGNED.items()},
    **dict.fromkeys(("bfloat16", "__bf16", "__hip_bfloat16"), BFLOAT16),
    **dict.fromkeys(("_Float16", "__half"), HALF),
    **dict.fromkeys(("size_t", "uintptr_t"), ULONG),
    "bool": BOOL,
}
_QUALIFIERS = {"const", "volatile", *SPACES}
_VECTOR = re.compile(r"([a-z]+)(2|3|4|8|16)")


def is_type_word(word: str) -> bool:
    return word in _QUALIFIERS or word in ("signed", "unsigned", "void") or bool(named(word))


def named(word: str) -> Number | Array | None:
    """The built-in type with a one-word name, such as `uint` or `float4`."""
    if word in _NUMBERS:
        return _NUMBERS[word]
    if (vector := _VECTOR.fullmatch(word)) and vector[1] in _NUMBERS:
        return Array(_NUMBERS[vector[1]], int(vector[2]), is_vector=True)
    return None


def spelled(words: Sequence[str], stars: int) -> Type:
    """The type that a cast writes as `words` and then `stars` asterisks."""
    space = next((SPACES[word] for word in words if word in SPACES), Space.GLOBAL)
    specifiers = [word for word in words if word not in _QUALIFIERS]
    result: Type | None = None if specifiers == ["void"] else _specified(specifiers)
    for _ in range(stars):
        result, space = Pointer(result, space), Space.GLOBAL
    if result is None:
        raise InputError("void has no values")
    return result


def _specified(specifiers: Sequence[str]) -> Type:
    signs = [word for word in specifiers if word in ("signed", "unsigned")]
    rest = " ".join(word for word in specifiers if word not in signs)
    if rest in ("short int", "long int", "long long", "long long int"):
        rest = rest.split()[0]
    base = named(rest or "int") if specifiers else None
    if base and not signs:
        return base
    if isinstance(base, Number) and base in SIGNED.values() and len(signs) == 1:
        return UNSIGNED[base.size] if signs == ["unsigned"] else base
    raise InputError(f"'{' '.join(specifiers)}' is not a type")
