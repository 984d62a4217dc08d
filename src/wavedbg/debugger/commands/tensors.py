"""The command that shows what a line of Triton has computed."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from wavedbg.debugger.code.listing import place_name
from wavedbg.debugger.commands.command import Command, Takes
from wavedbg.debugger.commands.context import Context
from wavedbg.errors import InputError
from wavedbg.text import format_count, format_table

_LANES = 8  # that are shown, from a multiple of this
_ROWS = 16


def tensor(context: Context, text: str) -> str:
    if not text:
        raise InputError("tensor needs a name, or [FILE:]LINE")
    debugger = context.debugger
    found = debugger.tensor(text)
    first = debugger.lane - debugger.lane % _LANES
    lanes = range(first, first + _LANES)
    limit = debugger.style.elements
    most = limit and max(_ROWS, limit // _LANES)
    rows = [
        (f"[{index}]", register, *(_text(found.values[index, lane]) for lane in lanes))
        for index, register in itertools.islice(enumerate(found.registers), most)
    ]
    title = ": ".join(filter(None, (found.name, found.type))) or "The result"
    lines = [
        f"{title}, from {place_name(found.file, found.line)}",
        f"Wave {debugger.wave} has {', '.join(_summary(found.values))}.",
        format_table([("", "", *(f"lane {lane}" for lane in lanes)), *rows]),
    ]
    if hidden := len(found.registers) - len(rows):
        lines.append(f"... and {hidden} more, which 'set print elements unlimited' shows")
    if found.doubt:
        lines.append(f"These registers may not be the tensor: {found.doubt}.")
    return "\n".join(lines)


def _summary(values: "np.ma.MaskedArray[Any, Any]") -> Iterator[str]:
    known = values.compressed()
    yield format_count(known.size, "value")
    if known.dtype == np.bool_:
        yield f"{known.sum()} true"
    elif (finite := known[np.isfinite(known)]).size:
        yield f"from {_text(finite.min())} to {_text(finite.max())}"
    odd = {"NaN": np.isnan(known), "inf": np.isposinf(known), "-inf": np.isneginf(known)}
    yield from (f"{found.sum()} {name}" for name, found in odd.items() if found.any())
    if known.size < values.size:
        yield f"and {values.size - known.size} still to come"


def _text(value: Any) -> str:
    if value is np.ma.masked:
        return "-"
    return f"{value:.6g}" if value.dtype.kind == "f" else str(value).lower()


COMMANDS = (
    Command(
        "tensor",
        "ten",
        "NAME | [FILE:]LINE",
        tensor,
        "Show what a line of Triton last computed in the focused wave.",
        "It goes by the registers that the line writes, and looks back if they have been reused.\n"
        "The summary is of every lane, and the table of the eight around the focused one.",
        takes=Takes.EXPRESSION,
    ),
)
