"""A Python or NumPy number as the bytes of a C type."""

import math
import struct

import numpy as np

from wavedbg.errors import InputError
from wavedbg.program.abi.arguments import Local, Offset
from wavedbg.program.datatypes import Encoding, Number

_FLOAT_LAYOUTS = {2: "<e", 4: "<f", 8: "<d"}


def encode_number(value: object, kind: Number, name: str, bits: int | None = None) -> bytes:
    """`bits` is the width of a bit-field."""
    if isinstance(value, str) and value in kind.enumerators:
        value = kind.enumerators[value]
    number = value
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        number = value.item()
    if not isinstance(number, int | float):
        choices = f" or one of {', '.join(kind.enumerators)}" if kind.enumerators else ""
        raise InputError(
            f"argument {name} ({kind.name}) needs a number{choices}, not {describe(value)}"
        )
    try:
        if kind.is_float:
            return _encode_float(float(number), kind)
        if isinstance(number, float):
            raise InputError(f"argument {name} ({kind.name}) needs an integer, not {number!r}")
        return _encode_integer(number, kind, bits or 8 * kind.size)
    except OverflowError as error:
        raise InputError(f"argument {name} ({kind.name}) is out of range: {error}") from None


def describe(value: object) -> str:
    if value is None:
        return "null"
    if isinstance(value, int | float | np.integer | np.floating):
        return "a number"
    if isinstance(value, str):
        return repr(value[:40])
    if isinstance(value, Local):
        return f"local:{value.size}"
    if isinstance(value, Offset):
        return "a pointer"
    return "a buffer" if isinstance(value, np.ndarray) else f"a {type(value).__name__}"


def _encode_integer(number: int, kind: Number, bits: int) -> bytes:
    if kind.encoding is Encoding.SIGNED:
        low, high = -(1 << bits - 1), (1 << bits - 1) - 1
    else:
        low, high = 0, 1 if kind.encoding is Encoding.BOOL else (1 << bits) - 1
    if not low <= number <= high:
        shown = number if number.bit_length() <= 256 else "the number"
        raise OverflowError(f"{shown} is not from {low} to {high}")
    return (number % (1 << bits)).to_bytes(kind.size, "little")


def _encode_float(number: float, kind: Number) -> bytes:
    try:
        if kind.encoding is Encoding.BFLOAT:
            return struct.pack("<f", _round_to_bfloat(number))[2:]
        return struct.pack(_FLOAT_LAYOUTS[kind.size], number)
    except OverflowError:
        raise OverflowError(f"{number!r} would become infinite") from None


def _round_to_bfloat(number: float) -> float:
    """To nearest even, in one step: going through binary32 would round twice."""
    if not math.isfinite(number):
        return number
    last_place = max(math.frexp(number)[1] - 8, -133)
    return math.copysign(math.ldexp(round(math.ldexp(number, -last_place)), last_place), number)
