"""Where a value came from."""

import re

from wavedbg.debugger.commands.command import Command, Takes
from wavedbg.debugger.commands.context import Context, number, split_modifiers
from wavedbg.debugger.origin.results import DEPTH
from wavedbg.errors import InputError

_MODIFIERS = re.compile(r"([0-9]{0,9})([ai]*)")


def origin(context: Context, text: str) -> str:
    modifiers, expression = split_modifiers(text)
    if not (parsed := _MODIFIERS.fullmatch(modifiers)):
        raise InputError(f"origin takes a depth and the letters a and i, not /{modifiers}")
    depth, letters = int(parsed[1] or DEPTH), parsed[2]
    try:
        found = context.debugger.origin(
            expression, depth=depth, every_iteration="a" in letters, instructions="i" in letters
        )
    except KeyboardInterrupt:
        return "Interrupted. The session is where it was."
    return str(found)


def goto(context: Context, text: str) -> str:
    step = number(text.removeprefix("#"), "a step's number")
    return str(context.debugger.go_to_origin(step))


COMMANDS = (
    Command(
        "origin",
        "or",
        "[/[DEPTH][a][i]] [EXPRESSION]",
        origin,
        "Follow a value backward, and show the source lines that made it.",
        "A NaN or infinity leads to where it began. At a memory fault, `origin` alone follows\n"
        "the address. `origin #2b` follows operand b of step 2 of the latest origin. DEPTH is\n"
        "the most lines to go through, by default 100; `a` shows all iterations of loops,\n"
        "and `i` every instruction.",
        takes=Takes.EXPRESSION,
    ),
    Command(
        "origin goto",
        "or goto",
        "STEP",
        goto,
        "Go to a step of the latest origin, in its wave and lane.",
    ),
)
