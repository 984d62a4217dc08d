"""Commands that show and change values."""

import re
from dataclasses import replace

from wavedbg.debugger.commands import memory, settings
from wavedbg.debugger.commands.command import Command, Repeat, Takes
from wavedbg.debugger.commands.context import Context, number, path_in, split_modifiers
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.methods.values import Display, Reading
from wavedbg.debugger.names import registers
from wavedbg.debugger.values.matrices import ROLES, Matrix
from wavedbg.errors import InputError
from wavedbg.text import format_ranges, format_table, unquoted

_REGISTERS_PER_ROW = 4
_MATRIX_DIGITS = 5


def print_(context: Context, text: str) -> str:
    letter, expression = split_modifiers(text)
    return str(context.debugger.read(expression or "$", letter or None, keep=True))


def output(context: Context, text: str) -> str:
    letter, expression = split_modifiers(text)
    return context.debugger.read(expression, letter or None).text


def printf(context: Context, text: str) -> str:
    return context.debugger.printf(text).removesuffix("\n")


def lanes(context: Context, text: str) -> str:
    letter, expression = split_modifiers(text)
    runs = context.debugger.read_lanes(expression, letter or None)
    return format_table(
        [(_lanes(run.lanes) + ("" if run.active else " (inactive)"), run.text) for run in runs]
    )


def _lanes(numbers: tuple[int, ...]) -> str:
    step = numbers[1] - numbers[0] if len(numbers) > 3 else 1
    if step > 1 and numbers == tuple(range(numbers[0], numbers[-1] + 1, step)):
        return f"lanes {numbers[0]}, {numbers[1]} ... {numbers[-1]}"
    return format_ranges("lane", numbers)


def set_variable(context: Context, text: str) -> str:
    if settings.IDLE.fullmatch(text):
        return ""
    if re.fullmatch(r"[a-z-]+(\s+[\w-]+)+", text):
        raise InputError(f"there is no setting '{text}'; to assign, write set var x = 3")
    context.debugger.assign(text)
    return ""


def set_lanes(context: Context, text: str) -> str:
    context.debugger.assign(text, all_lanes=True)
    return ""


def whatis(context: Context, text: str) -> str:
    return f"type = {context.debugger.type_of(text or '$')}"


def ptype(context: Context, text: str) -> str:
    return f"type = {context.debugger.type_of(text or '$', expand=True)}"


def info_locals(context: Context, _: str) -> str:
    return _listed(context.debugger, context.debugger.locals(), "No locals.")


def info_args(context: Context, _: str) -> str:
    return _listed(context.debugger, context.debugger.arguments(), "No arguments.")


def info_variables(context: Context, _: str) -> str:
    return "\n".join(map(str, context.debugger.globals())) or "No global variables."


def _listed(debugger: Debugger, readings: list[Reading], otherwise: str) -> str:
    lines = list(map(str, readings))
    if lines and debugger.wave is not None and not debugger.registers().exec >> debugger.lane & 1:
        lines.append(f"Lane {debugger.lane} is inactive, so its values may be stale.")
    return "\n".join(lines) or otherwise


def display(context: Context, text: str) -> str:
    letter, expression = split_modifiers(text)
    if not expression:
        return displayed(context)
    return _display_line(context, context.debugger.add_display(expression, letter or None))


def displayed(context: Context) -> str:
    """What follows every stop. As in gdb, an expression that is out of scope is passed over."""
    lines = (_display_line(context, each) for each in context.debugger.displays)
    return "\n".join(filter(None, lines))


def _display_line(context: Context, shown: Display) -> str:
    debugger = context.debugger
    prefix = f"{shown.number}: " + (f"/{shown.format} " if shown.format else "")
    try:
        debugger.type_of(shown.expression)
    except InputError:
        return ""
    try:
        if shown.format == "i":
            listing = memory.examine(replace(context, examined=None), f"/i {shown.expression}")
            return f"{shown.number}: x/i {shown.expression}\n{listing}"
        return f"{prefix}{debugger.read(shown.expression, shown.format)}"
    except InputError as error:
        return "" if debugger.wave is None else f"{prefix}{shown.expression} = <{error}>"


def undisplay(context: Context, text: str) -> str:
    debugger = context.debugger
    numbers = [number(word, "a display's number") for word in text.split()]
    debugger.delete_displays(*(numbers or (each.number for each in debugger.displays)))
    return ""


def info_display(context: Context, _: str) -> str:
    return (
        "\n".join(
            f"{each.number}: {f'/{each.format} ' if each.format else ''}{each.expression}"
            for each in context.debugger.displays
        )
        or "No expressions are displayed."
    )


def dump(context: Context, text: str) -> str:
    file = r"""("[^"]*"|'[^']*'|[^\s"']\S*)"""
    words = re.fullmatch(rf"(?:(?:binary\s+)?value\s+)?{file}\s+(.+)", text)
    if words is None or not unquoted(words[1]).endswith(".npy"):
        raise InputError("give a .npy file and an expression, as in: dump out.npy y")
    path = unquoted(words[1])
    array = context.debugger.dump(path_in(words[1]), words[2])
    kind = "records" if array.dtype.names else array.dtype
    return f"Wrote {path}: {kind}[{'x'.join(map(str, array.shape))}]"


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
    style = "d" if shown.values.dtype.kind == "i" else f".{_MATRIX_DIGITS}g"
    cells = [["", *map(str, range(columns))]]
    cells += ([f"{i}:", *(format(x, style) for x in row)] for i, row in enumerate(shown.values))
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    heading = f"{shown.role.upper()} = {shown.source}, {rows}x{columns} {shown.element}"
    lines = (" ".join(map(str.rjust, row, widths)) for row in cells)
    return "\n".join((heading + (f"  ({shown.note})" if shown.note else ""), *lines))


def info_registers(context: Context, text: str) -> str:
    debugger = context.debugger
    names = [word.removeprefix("$") for word in text.split()]
    if names:
        return _register_table(debugger, names)
    state, launch = debugger.registers(), context.scope.image.launch
    sgprs = min(launch.kernel.sgpr_count or registers.SGPR_COUNT, registers.SGPR_COUNT)
    sections = (
        _register_table(debugger, list(registers.SPECIAL)),
        _grid("s", state.scalars[:sgprs].tolist()),
        f"In lane {debugger.lane}:",
        _grid("v", state.vgprs[: launch.dispatch.vgpr_count, debugger.lane].tolist()),
    )
    return "\n".join(sections)


def _register_table(debugger: Debugger, names: list[str]) -> str:
    rows = []
    for name in names:
        if not registers.is_register(name):
            raise InputError(f"there is no register ${name}")
        if natural := registers.natural_format(name) or ("x" if name[0] == "v" else None):
            text = debugger.read(f"${name}", natural).text
        else:
            text = "  ".join(debugger.read(f"${name}", letter).text for letter in "zu")
        rows.append((f"{name:<4}", text))
    return format_table(rows)


def _grid(prefix: str, values: list[int]) -> str:
    cells = [f"{prefix}{index:<4} {value:#010x}" for index, value in enumerate(values)]
    starts = range(0, len(cells), _REGISTERS_PER_ROW)
    return "\n".join("    ".join(cells[start : start + _REGISTERS_PER_ROW]) for start in starts)


COMMANDS = (
    Command(
        "print",
        "p",
        "[/FORMAT] EXPRESSION",
        print_,
        "Show a C expression in the focused lane.",
        "A vector register alone, as in `print $v3`, shows every lane. FORMAT is `x` (hex),\n"
        "`z` (hex, padded), `d` (signed), `u` (unsigned), `o` (octal), `t` (binary), `c`\n"
        "(character), `s` (string), `a` (address) or `f` (float). `f` reads the bits of a\n"
        "register or other unsigned value as a float, and `x`, `z`, `o` and `t` show the bits\n"
        "of a float. The expression may assign, as in `print x = 3`.",
        aliases=("call", "inspect"),
        repeat=Repeat.AGAIN,
        takes=Takes.EXPRESSION,
    ),
    Command(
        "lanes",
        "lanes",
        "[/FORMAT] EXPRESSION",
        lanes,
        "Show an expression in every lane of the focused wave.",
        "Equal and evenly spaced values are folded, and inactive lanes are marked.",
        takes=Takes.EXPRESSION,
    ),
    Command(
        "output",
        "outp",
        "[/FORMAT] EXPRESSION",
        output,
        "As print, but bare, and not kept in the value history.",
        takes=Takes.EXPRESSION,
    ),
    Command(
        "printf",
        "printf",
        '"FORMAT", EXPRESSION...',
        printf,
        "Format values of the focused lane, as C and OpenCL do.",
        "`%V` takes a value of any type, and shows it as `print` does.",
        takes=Takes.EXPRESSION,
    ),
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
    Command(
        "set lanes",
        "set lanes",
        "ASSIGNMENT",
        set_lanes,
        "As set variable, in every active lane.",
        "Each lane computes its own value: `set lanes x = $lane * 2`.",
        takes=Takes.EXPRESSION,
    ),
    Command(
        "set variable",
        "set var",
        "ASSIGNMENT",
        set_variable,
        "Change a variable, register or memory in the focused lane.",
        "`set $name = 1` makes a convenience variable. A change to the kernel's state starts\n"
        "a new future.",
        aliases=("set",),
        takes=Takes.EXPRESSION,
    ),
    Command(
        "whatis",
        "wha",
        "EXPRESSION | TYPE",
        whatis,
        "Show the name of a type.",
        takes=Takes.EXPRESSION,
    ),
    Command(
        "ptype",
        "pt",
        "EXPRESSION | TYPE",
        ptype,
        "Show a type in full, with its members.",
        takes=Takes.EXPRESSION,
    ),
    Command(
        "display",
        "disp",
        "[/FORMAT] [EXPRESSION]",
        display,
        "Show an expression at every stop where it is in scope.",
        "`display/i $pc` shows the next instruction.",
        takes=Takes.EXPRESSION,
    ),
    Command(
        "undisplay",
        "und",
        "[N]...",
        undisplay,
        "Stop displaying expressions by number, or all of them.",
        aliases=("delete display", "d d"),
    ),
    Command("info display", "i di", "", info_display, "List the displayed expressions."),
    Command(
        "dump",
        "du",
        "FILE.npy EXPRESSION",
        dump,
        "Write a buffer, an array or any other value to a NumPy file.",
        "A buffer argument's name stands for the whole buffer: `dump y.npy y`,\n"
        "`dump tile.npy tile`, `dump row.npy x[64]@64`.",
        takes=Takes.EXPRESSION,
    ),
    Command(
        "info registers",
        "i r",
        "[REGISTER]...",
        info_registers,
        "Show the focused wave's registers.",
        "A vector register that is named is shown for every lane.",
        aliases=("info all-registers",),
        takes=Takes.REGISTERS,
    ),
    Command(
        "info args",
        "i ar",
        "",
        info_args,
        "Show the selected function's arguments.",
        "Once the kernel has finished, they are those that it was launched with.",
    ),
    Command("info locals", "i lo", "", info_locals, "Show the variables in scope."),
    Command("info variables", "i va", "", info_variables, "Show the global variables."),
)
