"""Commands that show and change values."""

import re

from wavedbg.debugger.commands import settings
from wavedbg.debugger.commands.command import Command, Repeat, Takes
from wavedbg.debugger.commands.context import Context, path_in, split_modifiers
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.values.readings import Reading
from wavedbg.errors import InputError
from wavedbg.text import format_ranges, format_table, unquoted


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


def dump(context: Context, text: str) -> str:
    file = r"""("[^"]*"|'[^']*'|[^\s"']\S*)"""
    words = re.fullmatch(rf"(?:(?:binary\s+)?value\s+)?{file}\s+(.+)", text)
    if words is None or not unquoted(words[1]).endswith(".npy"):
        raise InputError("give a .npy file and an expression, as in: dump out.npy y")
    path = unquoted(words[1])
    array = context.debugger.dump(path_in(words[1]), words[2])
    kind = "records" if array.dtype.names else array.dtype
    return f"Wrote {path}: {kind}[{'x'.join(map(str, array.shape))}]"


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
