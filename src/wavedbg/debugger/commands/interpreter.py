"""From a typed line to a command's text, and from half a line to its completions."""

import re

from wavedbg.debugger import registers
from wavedbg.debugger.commands.context import Context
from wavedbg.debugger.commands.table import COMMANDS, Repeat, Takes, find, is_info
from wavedbg.debugger.debugger import Debugger
from wavedbg.errors import InputError
from wavedbg.text import printable


class Interpreter:
    def __init__(self, debugger: Debugger) -> None:
        self.context = Context(debugger)
        self._on_empty_line = ""

    def execute(self, line: str) -> str:
        line = line.strip() or self._on_empty_line
        self._on_empty_line = ""
        if not line or line.startswith("#"):
            return ""
        command, arguments = find(line)
        if arguments and not command.usage:
            raise InputError(f"{command.name} takes no arguments")
        text = command.run(self.context, arguments)
        repeats = {Repeat.AGAIN: line, Repeat.ONWARD: command.name}
        self._on_empty_line = line if arguments == "-" else repeats.get(command.repeat, "")
        return printable(text)

    def complete(self, line: str) -> tuple[str, list[str]]:
        """The word that a line ends in, and the words that it may become."""
        before, word = re.split(r"(?=[\w$.-]*\Z)", line, maxsplit=1)
        choices = {choice for choice in self._choices(before.strip()) if choice.startswith(word)}
        return word, sorted(filter(str.isprintable, choices))

    def _choices(self, before: str) -> list[str]:
        names = [command.name.split() for command in COMMANDS]
        if not before:
            return [name[0] for name in names]
        if is_info(before):
            return [name[1] for name in names if name[0] == "info"]
        try:
            command, arguments = find(before)
        except InputError:
            return []
        image = self.context.debugger.image
        match command.takes:
            case Takes.COMMAND:
                return self._choices(arguments)
            case Takes.REGISTERS:
                return self._registers()
            case Takes.LOCATION if not re.search(r"\bif\b|\*", arguments):
                return [function.name for function in image.launch.kernel.functions()]
            case Takes.LOCATION | Takes.EXPRESSION:
                parameters = [parameter.name for parameter in image.launch.parameters]
                return parameters + [f"${name}" for name in (*self._registers(), "_lane", "_wave")]
        return []

    def _registers(self) -> list[str]:
        vgprs = self.context.debugger.image.launch.dispatch.vgpr_count
        return [
            *registers.SPECIAL,
            *(f"s{index}" for index in range(registers.SGPR_COUNT)),
            *(f"v{index}" for index in range(vgprs)),
        ]
