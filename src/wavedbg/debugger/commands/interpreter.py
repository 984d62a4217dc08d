"""From a typed line to a command's text, and from half a line to its completions."""

import re
from collections.abc import Iterator

from wavedbg.debugger import registers
from wavedbg.debugger.commands.context import Context, Recording
from wavedbg.debugger.commands.table import COMMANDS, Repeat, Takes, find, is_info
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.names.workitems import VARIABLES
from wavedbg.errors import InputError
from wavedbg.text import printable


class Interpreter:
    def __init__(self, debugger: Debugger) -> None:
        self.context = Context(debugger)
        self._on_empty_line = ""

    def execute(self, text: str) -> Iterator[str]:
        """Run lines, and the commands of the breakpoints that they stop at, as output is taken."""
        for line in text.strip().split("\n"):
            if self.context.recording:
                self._record(self.context.recording, line.strip())
            elif line.strip() or not text.strip():
                yield from filter(None, self._typed(line.strip()))

    def _typed(self, line: str) -> Iterator[str]:
        line, self._on_empty_line = line or self._on_empty_line, ""
        if not line or line.startswith("#"):
            return
        self.context.due = []
        yield self._run(line)
        command, arguments = find(line)
        repeats = {Repeat.AGAIN: line, Repeat.ONWARD: command.name}
        self._on_empty_line = line if arguments == "-" else repeats.get(command.repeat, "")
        try:
            while self.context.due and not self.context.quit:
                yield self._run(self.context.due.pop(0))
        except InputError as error:  # raising it would lose the text of the stop
            yield printable(f"The breakpoint's commands failed: {error}")

    def _run(self, line: str) -> str:
        command, arguments = find(line)
        if arguments and not command.usage:
            raise InputError(f"{command.name} takes no arguments")
        return printable(command.run(self.context, arguments))

    def _record(self, recording: Recording, line: str) -> None:
        if line == "end":
            self.context.recording = None
            for number in recording.breakpoints:
                self.context.debugger.set_commands(number, recording.lines)
        elif line and not line.startswith("#"):
            if line != "silent" and find(line)[0].name == "commands":
                raise InputError("a breakpoint's commands cannot define others")
            recording.lines.append(line)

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
                scope = self.context.scope
                dollars = (*self._registers(), *scope.memory.convenience, "lane", "wave")
                return [*scope.source.names(), *VARIABLES, *(f"${name}" for name in dollars)]
        return []

    def _registers(self) -> list[str]:
        vgprs = self.context.debugger.image.launch.dispatch.vgpr_count
        return [
            *registers.SPECIAL,
            *(f"s{index}" for index in range(registers.SGPR_COUNT)),
            *(f"v{index}" for index in range(vgprs)),
        ]
