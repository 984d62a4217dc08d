"""Commands that scripts are made of."""

import re
from collections.abc import Iterator

from wavedbg.debugger.commands.command import Command
from wavedbg.debugger.commands.context import Context, path_in
from wavedbg.errors import InputError
from wavedbg.program import files, limits
from wavedbg.text import unquoted

_ESCAPES = {"n": "\n", "t": "\t"}


def source(context: Context, text: str) -> Iterator[str]:
    if not (name := unquoted(text)):
        raise InputError("source needs a file")
    script = files.read_text(path_in(text), limits.SOURCE_FILE)
    try:
        for number, line in enumerate(script.split("\n"), 1):
            yield from _run_line(context, line, f"{name}:{number}: ")
            if context.quit:
                return
        if context.recording:
            raise InputError(f"{name} ended before 'commands' had its 'end'")
    finally:
        context.recording = None  # or it would swallow what is typed next


def _run_line(context: Context, line: str, place: str) -> Iterator[str]:
    before = context.debugger.stop
    try:
        yield from context.execute(line)
    except InputError as error:
        raise InputError(place + str(error).removeprefix(place)) from None
    if (stop := context.debugger.stop) is not before and stop.was_interrupted:
        raise InputError(f"{place}interrupted")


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
        "Run the commands in a file, up to the first that fails or is interrupted.",
        "`wavedbg debug -x FILE` does the same.",
    ),
    Command("echo", "ec", "TEXT", echo, "Print a line of text, which may have escapes as in C."),
    Command("quit", "q", "", quit_, "End the session.", aliases=("exit",)),
)
