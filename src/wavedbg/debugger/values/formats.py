"""Values as text, in gdb's output formats."""

import itertools
import math
import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wavedbg.debugger.expressions.datum import Datum, element_bytes
from wavedbg.debugger.expressions.operators import NARROW_NULL, SPACES
from wavedbg.debugger.expressions.typenames import spell
from wavedbg.errors import InputError
from wavedbg.program.datatypes import FLOATS, Array, Encoding, Number, Pointer, Struct
from wavedbg.target import Space, unflatten

FORMATS = "xzdutocfas"
MAX_ELEMENTS = 200

_REPEAT_THRESHOLD = 10
_DIGITS = {2: 5, 4: 9, 8: 17}  # that gdb prints of a float, by its size

# Gives an address with the name of what it points into, such as `0x1008 <y+8>`.
Labeller = Callable[[Space, int], str]


@dataclass(frozen=True)
class Style:
    """gdb's `set print` settings."""

    elements: int | None = MAX_ELEMENTS  # of all the arrays in one value together
    pretty: bool = False  # a line for each member of a struct


PLAIN = Style()


def check_format(letter: str | None) -> None:
    if letter and letter not in tuple(FORMATS):
        raise InputError(f"'{letter}' is not a format for print; they are {', '.join(FORMATS)}")


def format_value(datum: Datum, letter: str | None, label: Labeller, style: Style = PLAIN) -> str:
    return _Printer(letter, label, style).text(datum)


def format_typed(datum: Datum, letter: str | None, label: Labeller, style: Style) -> str:
    """As `print` does, with the type ahead of a pointer."""
    text = format_value(datum, letter, label, style)
    is_pointer = isinstance(datum.type, Pointer) and not letter and not datum.holes
    return f"({spell(datum.type)}) {text}" if is_pointer else text


def format_list(data: Iterable[Datum], letter: str | None, label: Labeller) -> str:
    return _Printer(letter, label, PLAIN).listed((datum, 1) for datum in data)


def format_real(real: "np.floating[Any]") -> str:
    """The fewest digits that tell it from its neighbours, and an exponent only where C has one."""
    if real == 0 or 1e-4 <= abs(float(real)) < 10.0 ** _DIGITS[real.itemsize]:
        return np.format_float_positional(real, trim="-")
    return np.format_float_scientific(real, trim="-")


def quoted(data: bytes) -> str:
    """A C string, as far as its terminator."""
    text = data.partition(b"\0")[0]
    shown = text[:MAX_ELEMENTS].decode("latin-1").encode("unicode_escape").decode()
    return '"' + shown.replace('"', '\\"') + '"' + "..." * (len(text) > MAX_ELEMENTS)


class _Printer:
    def __init__(self, letter: str | None, label: Labeller, style: Style) -> None:
        self._letter, self._label, self._pretty = letter, label, style.pretty
        self._left = style.elements or math.inf

    def text(self, datum: Datum) -> str:
        kind = datum.type
        if datum.holes and (datum.is_absent or not isinstance(kind, Array | Struct)):
            return self._missing(datum)
        match kind:
            case Array(element=Number(size=1)) if self._letter == "s" and not datum.holes:
                return quoted(datum.data)
            case Array(count=0):  # it may go on, as at the end of a buffer
                return "{...}"
            case Array():
                return self.listed(_runs(datum, kind))
            case Struct(members=members):
                parts = [f"{m.name} = {self.text(datum.member(m))}" for m in members]
                if self._pretty and parts:
                    return "{\n" + textwrap.indent(",\n".join(parts), "  ") + "\n}"
                return "{" + ", ".join(parts) + "}"
            case Pointer() if self._letter in (None, "a"):
                return "@" * kind.is_reference + self._address(datum, SPACES.get(kind.space))
            case Number() if self._letter == "a":
                return self._address(datum, None)
            case Number() | Pointer():
                return _number(datum, self._letter)
        return f"<{spell(kind)}, which the file does not describe>"

    def listed(self, runs: Iterable[tuple[Datum, int]]) -> str:
        texts: list[str] = []
        for datum, group in itertools.groupby(runs, key=lambda run: run[0]):
            count = sum(run[1] for run in group)
            folded = count >= _REPEAT_THRESHOLD
            for suffix in [f" <repeats {count} times>"] if folded else [""] * count:
                if self._left <= 0:
                    return "{" + ", ".join(texts) + "...}"
                left = self._left
                texts.append(self.text(datum) + suffix)
                # An element that has arrays of its own counts as their elements.
                self._left = min(self._left, left - 1)
        return "{" + ", ".join(texts) + "}"

    def _missing(self, datum: Datum) -> str:
        reason = datum.holes[0][1].reason
        is_part = datum.is_absent and reason.startswith("part of it is ")
        return f"<{reason.removeprefix('part of it is ') if is_part else reason}>"

    def _address(self, datum: Datum, space: Space | None) -> str:
        if space and datum.unsigned == NARROW_NULL:
            return "null"
        return self._label(*((space, datum.unsigned) if space else unflatten(datum.unsigned)))


def _runs(datum: Datum, kind: Array) -> Iterator[tuple[Datum, int]]:
    """Equal neighbours are found at once, since there may be a million."""
    if datum.holes or not kind.count:
        yield from ((part, 1) for part in datum.parts())
        return
    rows = element_bytes(kind, np.frombuffer(datum.data, np.uint8)[np.newaxis])[0]
    changes = np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1)) + 1
    for start, end in itertools.pairwise([0, *changes.tolist(), kind.count]):
        yield datum.part(kind.element, start * kind.step), end - start


def _number(datum: Datum, letter: str | None) -> str:
    kind, unsigned = datum.type, datum.unsigned
    encoding = kind.encoding if isinstance(kind, Number) else Encoding.UNSIGNED
    is_float = isinstance(kind, Number) and kind.is_float
    match letter:
        case "x":
            return hex(unsigned)
        case "z":
            return f"0x{unsigned:0{2 * kind.size}x}"
        case "t":
            return f"{unsigned:b}"
        case "o":
            return f"0{unsigned:o}" if unsigned else "0"
        case "d" | "u" if is_float and np.isfinite(real := datum.to_numpy()):
            return str(int(real))
        case "d" | "u" if not is_float:
            return str(datum.signed if letter == "d" else unsigned)
        case "c":
            return f"{datum.signed} {chr(unsigned & 0xFF)!a}"
        case "f" if encoding is Encoding.UNSIGNED and kind.size in FLOATS:
            return _number(replace(datum, type=FLOATS[kind.size]), None)
    if is_float:
        return format_real(datum.to_numpy().flat[0])
    if encoding is Encoding.BOOL and unsigned in (0, 1, 0xFFFF_FFFF):  # as RADV keeps it in LDS
        return "true" if unsigned else "false"
    number = datum.signed if encoding is Encoding.SIGNED else unsigned
    return _enumerator(number, kind.enumerators if isinstance(kind, Number) else {})


def _enumerator(number: int, enumerators: dict[str, int]) -> str:
    if exact := [name for name, value in enumerators.items() if value == number]:
        return exact[0]
    flags = {value: name for name, value in enumerators.items() if value & number}
    are_flags = all(value >= 0 and value.bit_count() <= 1 for value in enumerators.values())
    if flags and are_flags and sum(flags) == number:
        return f"({' | '.join(flags.values())})"
    return str(number)
