"""Commands for the expressions that are shown at every stop."""

from dataclasses import replace

from wavedbg.debugger.commands import memory
from wavedbg.debugger.commands.command import Command, Takes
from wavedbg.debugger.commands.context import Context, number, split_modifiers
from wavedbg.debugger.methods.values import Display
from wavedbg.errors import InputError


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
    debugger, prefix = context.debugger, _prefix(shown)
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
    lines = (f"{_prefix(each)}{each.expression}" for each in context.debugger.displays)
    return "\n".join(lines) or "No expressions are displayed."


def _prefix(shown: Display) -> str:
    return f"{shown.number}: " + (f"/{shown.format} " if shown.format else "")


COMMANDS = (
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
)
