"""`set` and `show`, for those of gdb's settings that mean something here."""

import re
from dataclasses import replace

from wavedbg.debugger.commands.command import Command
from wavedbg.debugger.commands.context import Context, number
from wavedbg.errors import InputError

# How gdb scripts begin. Nothing here is ever paged, wrapped, confirmed or loaded later.
IDLE = re.compile(r"(pagination|confirm|verbose|breakpoint\s+pending|width|height)(\s+\w+)?")

_SWITCH = {"": True, "on": True, "1": True, "off": False, "0": False}


def set_print(context: Context, text: str) -> str:
    debugger = context.debugger
    name, value = (*text.split(maxsplit=1), "", "")[:2]
    if name.startswith("ele") and "elements".startswith(name):
        most = 0 if value == "unlimited" else number(value, "a number of elements")
        debugger.style = replace(debugger.style, elements=most or None)
    elif name == "pretty" and value in _SWITCH:
        debugger.style = replace(debugger.style, pretty=_SWITCH[value])
    else:
        raise InputError("set print takes 'elements N', 'elements unlimited' or 'pretty on|off'")
    return ""


def set_direction(context: Context, text: str) -> str:
    if not text or not ("forward".startswith(text) or "reverse".startswith(text)):
        raise InputError("the direction is forward or reverse")
    context.reverse = text.startswith("r")
    return ""


def show(context: Context, text: str) -> str:
    style = context.debugger.style
    settings = {
        "exec-direction": "reverse" if context.reverse else "forward",
        "print elements": style.elements or "unlimited",
        "print pretty": "on" if style.pretty else "off",
    }
    if not (chosen := [name for name in settings if name.startswith(text)]):
        raise InputError(f"show takes one of {', '.join(settings)}")
    return "\n".join(f"{name}: {settings[name]}" for name in chosen)


COMMANDS = (
    Command(
        "set print",
        "set print",
        "elements N | pretty [on | off]",
        set_print,
        "Choose how values are shown.",
        "A value shows 200 array elements in all, or N, which may be `unlimited`. `pretty` gives\n"
        "each member of a struct a line. gdb's `pagination`, `confirm`, `verbose`, `width`,\n"
        "`height` and `breakpoint pending` can be set too, and have no effect.",
    ),
    Command(
        "set exec-direction",
        "set exec-dir",
        "forward | reverse",
        set_direction,
        "Choose which way continue, finish and the steps go.",
    ),
    Command("show", "sho", "[SETTING]", show, "Show the settings."),
)
