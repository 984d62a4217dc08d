"""A debugging session: the debugger's typed methods, and the commands over them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

from wavedbg.debugger.commands.interpreter import Interpreter
from wavedbg.debugger.debugger import Debugger


class Session(Debugger):
    """A launch that has stopped. `Launch.debug` makes one."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def execute(self, command: str) -> str:
        """Run console commands, one to a line, for their text. A bad one raises InputError."""
        return "\n".join(self.stream(command))

    def stream(self, command: str) -> Iterator[str]:
        """As `execute`, but with each piece of text as soon as it is ready."""
        return self._interpreter.execute(command)

    @property
    def awaits_end(self) -> bool:
        """Whether lines are being kept as a breakpoint's commands, until `end`."""
        return self._interpreter.context.recording is not None

    def complete(self, line: str) -> tuple[str, list[str]]:
        """The word that half a command ends in, and the words that it may become."""
        return self._interpreter.complete(line)

    @property
    def quit_requested(self) -> bool:
        return self._interpreter.context.quit

    @cached_property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self)
