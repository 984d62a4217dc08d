"""The `matrix` command."""

from wavedbg.debugger.commands.command import Command, Takes
from wavedbg.debugger.commands.context import Context, split_modifiers
from wavedbg.debugger.values.matrices import ROLES, Matrix
from wavedbg.errors import InputError

_DIGITS = 5


def matrix(context: Context, text: str) -> str:
    element, rest = split_modifiers(text)
    role, _, expression = rest.partition(" ")
    role = role.lower()
    if expression or element or (role and role not in ROLES):
        return _matrix_text(context.debugger.matrix(role, expression, element or None))
    return "\n".join(map(_matrix_text, operands(context, role)))


def operands(context: Context, role: str) -> list[Matrix]:
    """Those of the WMMA at the pc, or with a role, that one."""
    found = context.debugger.matrices()
    if not (chosen := [each for each in found if role in ("", each.role)]):
        roles = ", ".join(each.role.upper() for each in found)
        raise InputError(f"the pc gives only {roles}; say where {role.upper()} is after its role")
    return chosen


def _matrix_text(shown: Matrix) -> str:
    rows, columns = shown.values.shape
    style = "d" if shown.values.dtype.kind == "i" else f".{_DIGITS}g"
    cells = [["", *map(str, range(columns))]]
    cells += ([f"{i}:", *(format(x, style) for x in row)] for i, row in enumerate(shown.values))
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    heading = f"{shown.role.upper()} = {shown.source}, {rows}x{columns} {shown.element}"
    lines = (" ".join(map(str.rjust, row, widths)) for row in cells)
    return "\n".join((heading + (f"  ({shown.note})" if shown.note else ""), *lines))


COMMANDS = (
    Command(
        "matrix",
        "mat",
        "[/TYPE] [ROLE [EXPRESSION]]",
        matrix,
        "Show operands of a WMMA instruction as matrices.",
        "Alone it shows A, B and C of the instruction at the pc, or else D of the last one\n"
        "before it. ROLE is `a`, `b`, `c` or `d`, and EXPRESSION a variable or a range of\n"
        "registers: `matrix d acc`, `matrix/bf16 a $v[8:15]`.",
        takes=Takes.EXPRESSION,
    ),
)
