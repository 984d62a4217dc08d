"""The `x` command."""

import re
from dataclasses import replace

from wavedbg.debugger.commands.code import instruction_line
from wavedbg.debugger.commands.context import Context, Cursor, split_modifiers
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.expressions import types
from wavedbg.debugger.expressions.types import Number, Pointer
from wavedbg.debugger.expressions.values import Value
from wavedbg.debugger.formats import FORMATS, format_value
from wavedbg.errors import InputError
from wavedbg.target import Space
from wavedbg.text import format_table

_SIZES = {"b": 1, "h": 2, "w": 4, "g": 8}
_MAX_COUNT = 1 << 16
_LONGEST_INSTRUCTION = 16


def examine(context: Context, text: str) -> str:
    cursor = _cursor(context, *split_modifiers(text))
    show = _instructions if cursor.letter == "i" else _units
    shown, size = show(context.debugger, cursor)
    context.examined = replace(cursor, address=cursor.address + size)
    return shown


def _cursor(context: Context, modifiers: str, expression: str) -> Cursor:
    count, letter, size = _parse_modifiers(modifiers)
    last = context.examined
    if expression:
        pointer = context.debugger.value(expression, decay=True).lane(context.debugger.lane)
        space, address = pointer.address()
        target = pointer.type.target if isinstance(pointer.type, Pointer) else None
        unit = target if isinstance(target, Number) else last.unit if last else types.UINT
    elif last:
        space, address, unit = last.space, last.address, last.unit
    else:
        raise InputError("x needs an address")
    letter = letter or (last.letter if last else "x")
    count = count or (last.count if last and not expression and not modifiers else 1)
    return Cursor(space, address, letter, _unit(letter, size, unit), count)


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
        return types.UNSIGNED[size or {"a": 8, "c": 1}.get(letter, default.size)]
    if size == 1:
        raise InputError("a float has the size h, w or g")
    if size is None and default.is_float:
        return default
    return types.FLOATS.get(size or default.size, types.FLOAT)


def _units(debugger: Debugger, cursor: Cursor) -> tuple[str, int]:
    size, label = cursor.unit.size, debugger.image.label
    data = debugger.read_memory(cursor.address, cursor.count * size, cursor.space)
    letter = "z" if cursor.letter == "x" else cursor.letter
    cells = [
        format_value(Value.from_bytes(cursor.unit, data[at : at + size]), letter, label)
        for at in range(0, len(data), size)
    ]
    width = min(8, 16 // size)
    cells += [""] * (-len(cells) % width)
    rows = [
        (f"{label(cursor.space, cursor.address + first * size)}:", *cells[first : first + width])
        for first in range(0, len(cells), width)
    ]
    return format_table(rows), len(data)


def _instructions(debugger: Debugger, cursor: Cursor) -> tuple[str, int]:
    if cursor.space is not Space.GLOBAL:
        raise InputError("there are no instructions in LDS or scratch")
    end = cursor.address + cursor.count * _LONGEST_INSTRUCTION
    listed = debugger.disassemble(cursor.address, end)[: cursor.count]
    pc = debugger.pc
    lines = (instruction_line(debugger.image, item, pc, raw=False) for item in listed)
    return "\n".join(lines), sum(len(item.encoding) for item in listed)
