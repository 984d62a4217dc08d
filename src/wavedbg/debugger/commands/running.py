"""Commands that run the kernel, and that choose where it stops."""

import re

from wavedbg.debugger.commands.context import Context, number
from wavedbg.errors import InputError
from wavedbg.text import format_table


def continue_(context: Context, _: str) -> str:
    context.listed = None
    return str(context.debugger.resume())


def stepi(context: Context, text: str) -> str:
    context.listed = None
    return str(context.debugger.step_instruction(number(text or "1", "a number of steps")))


def break_(context: Context, text: str) -> str:
    location, *condition = re.split(r"(?:^|\s+)if\b\s*", text, maxsplit=1)
    if condition == [""]:
        raise InputError("'if' needs a condition")
    added = context.debugger.add_breakpoint(location or "*$pc", *condition)
    places = f" ({len(added.addresses)} places)" if len(added.addresses) > 1 else ""
    return f"Breakpoint {added.number} at {added.site.address:#x}: {added.site}{places}"


def delete(context: Context, text: str) -> str:
    debugger = context.debugger
    numbers = [number(word, "a breakpoint's number") for word in text.split()]
    debugger.delete_breakpoints(*numbers or (each.number for each in debugger.breakpoints))
    return ""


def info_breakpoints(context: Context, _: str) -> str:
    rows = [
        (
            str(each.number),
            ", ".join(f"{address:#x}" for address in each.addresses),
            str(each.hits),
            str(each.site) + (f" if {each.condition}" if each.condition else ""),
        )
        for each in context.debugger.breakpoints
    ]
    return format_table([("Num", "Address", "Hits", "Where"), *rows]) if rows else "No breakpoints."


def quit_(context: Context, _: str) -> str:
    context.quit = True
    return ""
