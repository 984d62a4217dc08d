"""The `x` command."""

import re
from dataclasses import replace

from wavedbg import isa
from wavedbg.debugger.commands.code import instruction_line
from wavedbg.debugger.commands.command import Command, Repeat, Takes
from wavedbg.debugger.commands.context import Context, Cursor, split_modifiers
from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.names.places import labeller
from wavedbg.debugger.values.formats import FORMATS, MAX_ELEMENTS, format_value, quoted
from wavedbg.debugger.values.printf import read_string
from wavedbg.errors import InputError
from wavedbg.program import datatypes
from wavedbg.program.datatypes import Array, DataType, Number, Pointer
from wavedbg.target import Space
from wavedbg.text import format_table

_SIZES = {"b": 1, "h": 2, "w": 4, "g": 8}
_MAX_COUNT = 1 << 16


def examine(context: Context, text: str) -> str:
    cursor = _cursor(context, *split_modifiers(text))
    show = {"i": _instructions, "s": _strings}.get(cursor.letter, _units)
    shown, size = show(context, cursor)
    context.examined = replace(cursor, address=cursor.address + size)
    return shown


def _cursor(context: Context, modifiers: str, expression: str) -> Cursor:
    count, letter, size = _parse_modifiers(modifiers)
    last = context.examined
    if expression:
        scope = context.scope
        pointer = scope.value(expression)
        space, address = pointer.address(scope.lane)
        unit = _number_behind(pointer.type) or (last.unit if last else datatypes.UINT)
    elif last:
        space, address, unit = last.space, last.address, last.unit
    else:
        raise InputError("x needs an address")
    letter = letter or (last.letter if last else "x")
    count = count or (last.count if last and not expression and not modifiers else 1)
    return Cursor(space, address, letter, _unit(letter, size, unit), count)


def _number_behind(kind: DataType) -> Number | None:
    if not isinstance(kind, Pointer | Array):
        return None
    kind = kind.target if isinstance(kind, Pointer) else kind
    while isinstance(kind, Array):
        kind = kind.element
    return kind if isinstance(kind, Number) and kind.size in datatypes.UNSIGNED else None


def _parse_modifiers(modifiers: str) -> tuple[int | None, str | None, int | None]:
    digits, letters = re.split(r"(?![0-9])", modifiers, maxsplit=1)
    if digits and (len(digits) > 9 or not 1 <= int(digits) <= _MAX_COUNT):
        raise InputError(f"the count must be from 1 to {_MAX_COUNT}")
    letter = size = None
    for character in letters:
        if character in _SIZES:
            size = _SIZES[character]
        elif character in f"{FORMATS}i":
            letter = character
        else:
            raise InputError(f"'{character}' is neither a format ({FORMATS}i) nor a size (bhwg)")
    return int(digits) if digits else None, letter, size


def _unit(letter: str, size: int | None, default: Number) -> Number:
    if letter != "f":
        return datatypes.UNSIGNED[size or {"a": 8, "c": 1}.get(letter, default.size)]
    if size == 1:
        raise InputError("a float has the size h, w or g")
    if size is None and default.is_float:
        return default
    return datatypes.FLOATS.get(size or default.size, datatypes.FLOAT)


def _units(context: Context, cursor: Cursor) -> tuple[str, int]:
    size, label = cursor.unit.size, labeller(context.scope)
    data = context.debugger.read_memory(cursor.address, cursor.count * size, cursor.space)
    letter = "z" if cursor.letter == "x" else cursor.letter
    cells = [
        format_value(Datum(cursor.unit, data[at : at + size]), letter, label)
        for at in range(0, len(data), size)
    ]
    width = min(8, 16 // size)
    cells += [""] * (-len(cells) % width)
    rows = [
        (f"{label(cursor.space, cursor.address + first * size)}:", *cells[first : first + width])
        for first in range(0, len(cells), width)
    ]
    return format_table(rows), len(data)


def _strings(context: Context, cursor: Cursor) -> tuple[str, int]:
    scope, address, lines = context.scope, cursor.address, []
    for _ in range(min(cursor.count, MAX_ELEMENTS)):
        data = read_string(scope, cursor.space, address, scope.lane)
        lines.append(f"{labeller(scope)(cursor.space, address)}:  {quoted(data)}")
        address += len(data)
    return "\n".join(lines), address - cursor.address


def _instructions(context: Context, cursor: Cursor) -> tuple[str, int]:
    debugger, image = context.debugger, context.scope.image
    if cursor.space is not Space.GLOBAL:
        raise InputError("there are no instructions in LDS or scratch")
    end = cursor.address + cursor.count * isa.MAX_SIZE
    listed = debugger.disassemble(cursor.address, end)[: cursor.count]
    pc = debugger.pc
    lines = (instruction_line(image, item, pc, raw=False) for item in listed)
    return "\n".join(lines), sum(len(item.encoding) for item in listed)


COMMANDS = (
    Command(
        "x",
        "x",
        "[/NFU] [ADDRESS]",
        examine,
        "Show memory.",
        "N is a count, F is one of `print`'s formats or `i` for instructions, and U is the\n"
        "size: `b` (1 byte), `h` (2), `w` (4) or `g` (8). The size defaults to that of what\n"
        "ADDRESS points to. Without ADDRESS, `x` goes on from where it ended. Examples:\n"
        "`x/4f y`, `x/8xw local#0`, `x/2dw private#16`, `x/3i $pc`.",
        repeat=Repeat.ONWARD,
        takes=Takes.EXPRESSION,
    ),
)
