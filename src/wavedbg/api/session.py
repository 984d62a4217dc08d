"""A debugging session: the debugger's typed methods, and the commands over them."""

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
        """Run a console command and return its text. A bad command raises InputError."""
        return self._interpreter.execute(command)

    def complete(self, line: str) -> tuple[str, list[str]]:
        """The word that half a command ends in, and the words that it may become."""
        return self._interpreter.complete(line)

    @property
    def quit_requested(self) -> bool:
        return self._interpreter.context.quit

    @cached_property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self)
