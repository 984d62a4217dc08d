"""Commands that scripts are made of."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from wavedbg.debugger.commands.command import Command
from wavedbg.debugger.commands.context import Context
from wavedbg.errors import InputError
from wavedbg.program import files, limits

_ESCAPES = {"n": "\n", "t": "\t"}


def source(context: Context, text: str) -> Iterator[str]:
    if not (name := re.sub(r"""^(["'])(.*)\1$""", r"\2", text)):
        raise InputError("source needs a file")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - never raises
    script = files.read(path, limits.SOURCE_FILE).decode("utf-8-sig", errors="replace")
    for number, line in enumerate(script.split("\n"), 1):
        try:
            if line.strip() and not context.quit:
                yield from context.execute(line)
        except InputError as error:
            place = f"{name}:{number}: "
            raise InputError(place + str(error).removeprefix(place)) from None
    if context.recording:
        context.recording = None
        raise InputError(f"{name} ended before 'commands' had its 'end'")


def echo(_: Context, text: str) -> str:
    shown = re.sub(r'\\(.?)|"', lambda found: _ESCAPES.get(found[1], found[1] or ""), text)
    return shown.removesuffix("\n")


def quit_(context: Context, _: str) -> str:
    context.quit = True
    return ""


COMMANDS = (
    Command(
        "source",
        "so",
        "FILE",
        source,
        "Run the commands in a file, up to the first that fails.",
        "`wavedbg debug -x FILE` does the same.",
    ),
    Command("echo", "ec", "TEXT", echo, "Print a line of text, which may have escapes as in C."),
    Command("quit", "q", "", quit_, "End the session.", aliases=("exit",)),
)
