"""Values as text, in gdb's output formats."""

import itertools
from collections.abc import Callable, Iterable

import numpy as np

from wavedbg.debugger.expressions.types import BOOL, FLOATS, Array, Number, Pointer, Struct
from wavedbg.debugger.expressions.values import Value
from wavedbg.target import Space

FORMATS = "xzdutocfa"
MAX_ELEMENTS = 200
_REPEAT_THRESHOLD = 10

# Gives an address with the name of what it points into, such as `0x1008 <y+8>`.
Labeller = Callable[[Space, int], str]


def format_value(value: Value, letter: str | None, label: Labeller) -> str:
    """The first row of a value."""
    match value.type:
        case Array(element, count):
            parts = (value.part(element, index * element.size) for index in range(count))
            return format_list(parts, letter, label)
        case Struct(fields=fields):
            members = (
                f"{field.name} = {format_value(value.member(field), letter, label)}"
                for field in fields
            )
            return "{" + ", ".join(members) + "}"
        case Pointer(space=space) if letter in (None, "a"):
            return label(space, int(value.numbers()[0]))
        case Number() if letter == "a":
            return label(Space.GLOBAL, int.from_bytes(value.bits[0].tobytes(), "little"))
    return _format_number(value, letter)


def format_list(values: Iterable[Value], letter: str | None, label: Labeller) -> str:
    texts: list[str] = []
    for _, group in itertools.groupby(values, key=lambda value: value.bits[0].tobytes()):
        if len(texts) >= MAX_ELEMENTS:
            return "{" + ", ".join(texts) + "...}"
        run = list(group)
        text = format_value(run[0], letter, label)
        repeats = len(run) >= _REPEAT_THRESHOLD
        texts += [f"{text} <repeats {len(run)} times>"] if repeats else [text] * len(run)
    return "{" + ", ".join(texts) + "}"


def _format_number(value: Value, letter: str | None) -> str:
    size = value.type.size
    unsigned = int.from_bytes(value.bits[0].tobytes(), "little")
    signed = int.from_bytes(value.bits[0].tobytes(), "little", signed=True)
    number = value.numbers()[0]
    match letter:
        case "x":
            return hex(unsigned)
        case "z":
            return f"0x{unsigned:0{2 * size}x}"
        case "t":
            return f"{unsigned:b}"
        case "o":
            return f"0{unsigned:o}" if unsigned else "0"
        case "d" | "u" if isinstance(number, np.floating) and np.isfinite(number):
            return str(int(number))
        case "d" | "u" if not isinstance(number, np.floating):
            return str(signed if letter == "d" else unsigned)
        case "c":
            return f"{signed} {chr(unsigned & 0xFF)!a}"
        case "f" if isinstance(number, np.unsignedinteger) and size in FLOATS:
            number = Value(FLOATS[size], value.bits).numbers()[0]
    if value.type == BOOL:
        return "true" if unsigned else "false"
    return str(number).removesuffix(".0")
