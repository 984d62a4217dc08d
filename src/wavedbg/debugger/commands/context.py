"""What every command is given."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.dispatches import Program
from wavedbg.debugger.scope import Scope
from wavedbg.errors import InputError
from wavedbg.program.datatypes import Number
from wavedbg.target import Space
from wavedbg.text import unquoted


@dataclass(frozen=True)
class Page:
    """Lines of a source file."""

    file: str
    first: int
    last: int


@dataclass(frozen=True)
class Cursor:
    """Where and how `x` goes on."""

    space: Space
    address: int
    letter: str
    unit: Number
    count: int


@dataclass(frozen=True)
class Recording:
    """The lines between `commands` and `end`, so far."""

    breakpoints: list[int]
    lines: list[str]


@dataclass
class Context:
    """The debugger, and what gdb's commands remember from one use to the next."""

    debugger: Debugger
    execute: Callable[[str], Iterator[str]]  # for a command that runs another
    listed: Page | None = None
    examined: Cursor | None = None
    recording: Recording | None = None
    due: list[str] | None = None  # after a stop, its breakpoints' commands, until they are taken
    reverse: bool = False
    quit: bool = False
    program: Program | None = None  # under `exec`, which replaces `debugger` at each dispatch

    @property
    def scope(self) -> Scope:
        return self.debugger._scope()


def number(text: str, what: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise InputError(f"'{text}' is not {what}")
    return int(text)


def path_in(word: str) -> Path:
    return Path(os.path.expanduser(unquoted(word)))  # noqa: PTH111 - never raises


def split_modifiers(text: str) -> tuple[str, str]:
    """`4xw` and `y + 1` from `/4xw y + 1`."""
    modified = re.fullmatch(r"/(\w*)\s*(.*)", text, re.DOTALL)
    return (modified[1], modified[2]) if modified else ("", text)
