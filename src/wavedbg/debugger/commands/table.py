"""Every command. Help, completion and the manual page all come from this table."""

import difflib
import re

from wavedbg.debugger.commands import (
    breaking,
    code,
    dispatches,
    displays,
    frames,
    history,
    matrices,
    memory,
    origin,
    paging,
    plotting,
    registers,
    running,
    scripts,
    settings,
    tensors,
    values,
    waves,
)
from wavedbg.debugger.commands.command import Command, Takes
from wavedbg.debugger.commands.context import Context
from wavedbg.errors import InputError
from wavedbg.text import format_table

_WORD = re.compile(r"[\w-]+")
# What to do in place of gdb's commands that have no counterpart.
_INSTEAD = {
    "jump": "'set var $pc = ADDRESS' moves a wave",
    "return": "'finish' runs a function to its end",
    "checkpoint": "every moment is kept, and the reverse commands go back to it",
    "define": "'source' runs a file of commands",
    "python": "import wavedbg in Python, and use launch.debug()",
}


def _help(_: Context, text: str) -> str:
    if not text or is_info(text):
        listed = [command for command in COMMANDS if not text or command.name.startswith("info ")]
        return f"{_summaries(listed)}\n'help COMMAND' says more. An empty line repeats or goes on."
    command, _rest = find(text)
    forms = f"Also: {', '.join(command.short_forms)}" if command.short_forms else ""
    parts = (command.synopsis, command.summary, command.details.replace("`", ""), forms)
    return "\n".join(filter(None, parts))


def _apropos(_: Context, text: str) -> str:
    if not (word := text.lower()):
        raise InputError("apropos needs a word to look for")
    found = [c for c in COMMANDS if word in f"{c.name} {c.summary} {c.details}".lower()]
    return _summaries(found) if found else f"No command's help mentions '{text}'."


def _summaries(commands: list[Command]) -> str:
    return format_table([(command.name, command.summary) for command in commands])


_HELP = (
    Command(
        "help", "h", "[COMMAND]", _help, "List the commands, or explain one.", takes=Takes.COMMAND
    ),
    Command("apropos", "apr", "WORD", _apropos, "List the commands whose help has a word."),
)
GROUPS: dict[str, tuple[Command, ...]] = {
    "Running": running.COMMANDS,
    "Running backward": history.COMMANDS,
    "Breakpoints": breaking.COMMANDS,
    "The stack": frames.COMMANDS,
    "Waves and lanes": waves.COMMANDS,
    "Values": (*values.COMMANDS, *displays.COMMANDS),
    "Registers and memory": (*registers.COMMANDS, *memory.COMMANDS, *paging.COMMANDS),
    "Matrices and plots": (*matrices.COMMANDS, *plotting.COMMANDS),
    "Origins": origin.COMMANDS,
    "Code": code.COMMANDS,
    "Triton": tensors.COMMANDS,
    "Dispatches": dispatches.COMMANDS,
    "The session": (*_HELP, *settings.COMMANDS, *scripts.COMMANDS),
}
COMMANDS = tuple(command for group in GROUPS.values() for command in group)


def is_info(word: str) -> bool:
    return bool(word) and "info".startswith(word)


def find(line: str) -> tuple[Command, str]:
    """The command that a line begins with, and the rest of the line."""
    first, rest = _first_word(line)
    second, remainder = _first_word(rest)
    for words, arguments in (([first, second], remainder), ([first], rest)):
        for command in COMMANDS:
            if command.is_named(words):
                return command, arguments
    if is_info(first):
        topics = [each.name.split()[1] for each in COMMANDS if each.name.startswith("info ")]
        raise InputError(f"info takes one of {', '.join(sorted(topics))}")
    raise InputError(f"'{first or line}' is not a command; {_hint(first)}")


def _hint(word: str) -> str:
    if word in _INSTEAD:
        return _INSTEAD[word]
    names = sorted({command.name.split()[0] for command in COMMANDS})
    begun = [name for name in names if word and name.startswith(word)]
    close = begun or difflib.get_close_matches(word, names, 1, 0.75)
    if len(close) > 1:
        return f"it may be any of {', '.join(close)}"
    return f"did you mean '{close[0]}'?" if close else "'help' lists them"


def _first_word(text: str) -> tuple[str, str]:
    word = _WORD.match(text)
    return (word[0], text[word.end() :].strip()) if word else ("", text)
