"""The VALUE forms of `--arg`, such as `zeros:f32:1024` and `x+16`."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.api import arrays
from wavedbg.errors import InputError
from wavedbg.program import Local, Offset, datatypes, files, limits
from wavedbg.program.abi.buffers import Unwritten

_WORDS = {"null": None, "true": True, "false": False}
_POINTER = re.compile(r"(\w+(?:\.\w+)*)\+(\w+)")
_ENUMERATOR = re.compile(r"(?:\w+::)*([^\W\d]\w*)")
_C_SUFFIX = re.compile(r"(-?(?:\d+|0x[\da-f]+))(?:ul{0,2}|ll?)|(-?\d*[\d.][\d.e+-]*)f", re.I)
_TIMES = re.compile(r"(?<!^0)x")  # in a shape, but not in 0x400
_FORMS = "a number, f16:1.5, null, FILE.npy, raw:FILE, NAME+BYTES, zeros:f32:1024 or local:BYTES"


def parse_value(text: str, name: str, kind: datatypes.DataType | None, folder: Path) -> object:
    """The value for the argument `name` of type `kind`. Paths are relative to `folder`."""
    try:
        return _parse(text, name, kind, folder)
    except InputError as error:
        raise InputError(f"argument {name}: {error}") from None
    except MemoryError:
        raise InputError(f"argument {name}: there is not enough memory for {text}") from None


def _parse(text: str, name: str, kind: datatypes.DataType | None, folder: Path) -> object:
    prefix, colon, rest = text.partition(":")
    if colon and prefix == "raw":
        return np.frombuffer(bytearray(files.read(folder / rest, limits.BUFFER)), np.uint8)
    if text.lower().endswith(".npy"):
        return arrays.load_npy(folder / text)
    if text.lower().endswith(".npy:bf16"):
        return arrays.as_bfloat16(arrays.load_npy(folder / text.rpartition(":")[0]))
    if colon and prefix in arrays.FILLS:
        array = _filled(prefix, rest, name)
        return array.view(Unwritten) if prefix == "empty" else array
    if colon and prefix == "local":
        return Local(_size(rest))
    if "," in text:
        element = kind.element if isinstance(kind, datatypes.Array) else None
        return [_parse(item.strip(), name, element, folder) for item in text.split(",")]
    if colon and prefix in arrays.ELEMENT_TYPES:
        return _typed_number(prefix, rest, kind)
    return _plain(text, kind)


def _plain(text: str, kind: datatypes.DataType | None) -> object:
    if text in _WORDS:
        return _WORDS[text]
    if (number := _number(text)) is not None:
        return number
    if pointer := _POINTER.fullmatch(text):
        return Offset(pointer[1], _size(pointer[2]))
    if (name := _ENUMERATOR.fullmatch(text)) and isinstance(kind, datatypes.Number):
        return name[1]
    raise InputError(f"'{text}' is not a value; give {_FORMS}")


def _number(text: str) -> int | float | None:
    if suffixed := _C_SUFFIX.fullmatch(text):
        text = suffixed[1] or suffixed[2]
    for convert in (int, lambda digits: int(digits, 0), float):
        try:
            return convert(text)
        except ValueError:
            continue
    return None


def _size(text: str) -> int:
    size = _number(text)
    if not isinstance(size, int) or size < 0:
        raise InputError(f"'{text}' is not a size")
    return size


def _filled(fill: str, description: str, name: str) -> NDArray[Any]:
    element, colon, shape = description.partition(":")
    if not colon:
        raise InputError(f"{fill} needs a type and a size, as in {fill}:f32:1024")
    if element not in arrays.ELEMENT_TYPES:
        raise InputError(f"'{element}' is not a type; they are {', '.join(arrays.ELEMENT_TYPES)}")
    sizes = tuple(map(_size, _TIMES.split(shape)))
    try:
        return arrays.filled(fill, arrays.ELEMENT_TYPES[element], sizes, name)
    except (ValueError, OverflowError):
        raise InputError(f"NumPy cannot make an array of shape {shape}") from None


def _typed_number(element: str, text: str, kind: datatypes.DataType | None) -> object:
    dtype, number = arrays.ELEMENT_TYPES[element], _number(text)
    if dtype.kind in "iu":
        if not isinstance(number, int) or not np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
            raise InputError(f"'{text}' is not a value of type {element}")
        return dtype.type(number)
    if number is None:
        raise InputError(f"'{text}' is not a number")
    real = float(str(number))  # through text, so that a huge integer becomes infinite
    narrow = arrays.narrowed(np.array([real]), dtype)
    wide = arrays.widened(narrow)[0]
    if np.isinf(wide) and not np.isinf(real):
        raise InputError(f"{text} is too large for {element}")
    # A parameter of known type takes the number, and any other takes the bits.
    return wide if isinstance(kind, datatypes.Number) else narrow[0]
