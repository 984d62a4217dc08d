"""The `plot` command."""

import re

from wavedbg.debugger.commands.command import Command, Takes
from wavedbg.debugger.commands.context import Context, path_in
from wavedbg.debugger.commands.matrices import operands
from wavedbg.debugger.plots.plot import Plot
from wavedbg.debugger.values.matrices import Matrix
from wavedbg.errors import InputError
from wavedbg.text import format_count, unquoted

_OPTION = re.compile(r"""-(o|shape|scale|limits)(?:\s+("[^"]*"|'[^']*'|\S+)\s*|\Z)""")
_MISSPELT = re.compile(r"(--?[a-z]+)\s+[\w\"'~]")
_MATRIX = re.compile(r"matrix(?:/(\w+))?\s+([a-dA-D])(?:\s+(.+))?")


def plot(context: Context, text: str) -> str:
    options = {}
    while option := _OPTION.match(text):
        options[option[1]], text = unquoted(option[2] or ""), text[option.end() :]
    if unknown := _MISSPELT.match(text):
        raise InputError(f"plot takes -o, -shape, -scale and -limits, not {unknown[1]}")
    if not text:
        raise InputError("plot needs an expression after its options, as in: plot -o y.png y")
    written = context.debugger.plot(
        _matrix(context, text) or text,
        path_in(options.get("o", "plot.png")),
        shape=_shape(options["shape"]) if "shape" in options else None,
        scale=options.get("scale", "linear"),
        limits=_limits(options["limits"]) if "limits" in options else None,
    )
    return _report(written)


def _matrix(context: Context, text: str) -> Matrix | None:
    if not (parts := _MATRIX.fullmatch(text)):
        return None
    element, role, expression = parts[1], parts[2].lower(), parts[3]
    if expression or element:
        return context.debugger.matrix(role, expression or "", element)
    return operands(context, role)[0]


def _shape(text: str) -> tuple[int, int]:
    if not (parts := re.fullmatch(r"(-1|[0-9]{1,18})x(-1|[0-9]{1,18})", text)):
        raise InputError(f"a shape is ROWSxCOLUMNS, such as 64x128 or -1x128, not '{text}'")
    return int(parts[1]), int(parts[2])


def _limits(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise InputError(f"limits are LOW,HIGH, such as -1,1, not '{text}'") from None
    return low, high


def _report(written: Plot) -> str:
    (rows, columns), (low, high) = written.shape, written.limits
    lines = [f"Wrote {written.path}: {rows}x{columns}, coloured from {low:.6g} to {high:.6g}"]
    for count, noun, first in (
        (written.nans, "NaN", written.first_nan),
        (written.infinities, "infinite value", written.first_infinity),
    ):
        if first:
            place = f"row {first[0]}, column {first[1]} (element {first[0] * columns + first[1]})"
            lines.append(f"{format_count(count, noun)}, {'the first ' * (count > 1)}at {place}")
    if written.block != (1, 1):
        tall, wide = written.block
        lines.append(f"Each cell shows a NaN, or else the largest magnitude, of {tall}x{wide}.")
    return "\n".join(lines)


COMMANDS = (
    Command(
        "plot",
        "pl",
        "[-o FILE.png] [-shape ROWSxCOLUMNS] [-scale linear|log] [-limits LOW,HIGH] EXPRESSION",
        plot,
        "Write a buffer, an array or a matrix as a heat map, with NaNs and infinities marked.",
        "The file is `plot.png` unless you name one. A buffer argument's name stands for the\n"
        "whole buffer, a single number is shown across the lanes, and `matrix ROLE ...` is as\n"
        "in `matrix`: `plot y`, `plot -shape -1x64 *x@4096`, `plot $v3`, `plot matrix d acc`.",
        takes=Takes.EXPRESSION,
    ),
)
