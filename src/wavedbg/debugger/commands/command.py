"""One row of the table of commands."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from wavedbg.debugger.commands.context import Context


class Repeat(Enum):
    """What an empty line does after a command."""

    NOTHING = auto()
    AGAIN = auto()
    ONWARD = auto()  # the command without its arguments, which goes on from where it ended


class Takes(Enum):
    """What completion offers for a command's arguments."""

    NOTHING = auto()
    LOCATION = auto()
    EXPRESSION = auto()
    REGISTERS = auto()
    COMMAND = auto()


@dataclass(frozen=True)
class Command:
    name: str
    # Anything from this to the full name will do. Being fixed, it survives new commands.
    shortest: str
    usage: str  # empty if the command takes no arguments
    run: Callable[[Context, str], str | Iterator[str]]  # in pieces, if it runs other commands
    summary: str
    details: str = ""
    aliases: tuple[str, ...] = ()
    repeat: Repeat = Repeat.NOTHING
    takes: Takes = Takes.NOTHING

    @property
    def synopsis(self) -> str:
        return f"{self.name}{'' if self.usage.startswith('[/') else ' '}{self.usage}".rstrip()

    @property
    def short_forms(self) -> tuple[str, ...]:
        return self.aliases if self.shortest == self.name else (self.shortest, *self.aliases)

    def is_named(self, words: list[str]) -> bool:
        """An alias can be cut down as far as another, as `thread` to `t`."""
        ranges = [(self.shortest, self.name), *itertools.product(self.aliases, repeat=2)]
        return any(_is_between(least.split(), words, whole.split()) for least, whole in ranges)


def _is_between(shortest: list[str], words: list[str], full: list[str]) -> bool:
    return len(shortest) == len(words) == len(full) and all(
        word.startswith(least) and whole.startswith(word)
        for least, word, whole in zip(shortest, words, full, strict=True)
    )
