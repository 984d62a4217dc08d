"""From a typed line to a command's text, and from half a line to its completions."""

import re
from collections.abc import Iterator

from wavedbg.debugger.commands.command import Repeat, Takes
from wavedbg.debugger.commands.context import Context, Recording
from wavedbg.debugger.commands.table import COMMANDS, find, is_info
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.names import registers
from wavedbg.debugger.names.ids import VARIABLES
from wavedbg.errors import InputError
from wavedbg.text import printable

_DEEPEST = 16  # of commands that run commands


def _trimmed(line: str) -> str:
    """Scripts that have been joined have byte order marks within them."""
    return line.removeprefix("\ufeff").strip()


class Interpreter:
    def __init__(self, debugger: Debugger) -> None:
        self.context = Context(debugger, self._nested)
        self._on_empty_line = ""
        self._depth = 0

    def execute(self, text: str) -> Iterator[str]:
        """Run lines, and the commands of the breakpoints that they stop at, as output is taken."""
        lines = [line for line in map(_trimmed, re.split(r"[\r\n]", text)) if line]
        for line in lines or [""]:
            yield from self._typed(line)

    def _typed(self, line: str) -> Iterator[str]:
        line, self._on_empty_line = line or self._on_empty_line, ""
        repeatable = not self.context.recording
        yield from self._line(line)
        if repeatable and line and not line.startswith("#"):
            command, arguments = find(line)
            repeats = {Repeat.AGAIN: line, Repeat.ONWARD: command.name}
            self._on_empty_line = line if arguments == "-" else repeats.get(command.repeat, "")

    def _nested(self, line: str) -> Iterator[str]:
        if self._depth == _DEEPEST:
            raise InputError(f"commands are nested more than {_DEEPEST} deep")
        self._depth += 1
        try:
            yield from self._line(_trimmed(line))
        finally:
            self._depth -= 1

    def _line(self, line: str) -> Iterator[str]:
        if not line or line.startswith("#"):
            return
        if self.context.recording:
            self._record(self.context.recording, line)
        else:
            self.context.due = None
            yield from self._run(line)
            yield from self._run_due()

    def _run_due(self) -> Iterator[str]:
        context = self.context
        pending: list[str] = []
        try:
            while not context.quit:
                if context.due is not None:  # a new stop drops what is left from the one before
                    pending, context.due = context.due, None
                if not pending:
                    return
                yield from self._run(pending.pop(0))
        except InputError as error:  # raising it would lose the text of the stop
            yield printable(f"The breakpoint's commands failed: {error}")

    def _run(self, line: str) -> Iterator[str]:
        command, arguments = find(line)
        if arguments and not command.usage:
            raise InputError(f"{command.name} takes no arguments")
        result = command.run(self.context, arguments)
        return map(printable, filter(None, [result] if isinstance(result, str) else result))

    def _record(self, recording: Recording, line: str) -> None:
        if line == "end":
            self.context.recording = None
            for number in recording.breakpoints:
                self.context.debugger.set_commands(number, recording.lines)
        elif line != "silent" and find(line)[0].name == "commands":
            raise InputError("a breakpoint's commands cannot define others")
        else:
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
                dollars = (*self._registers(), *scope.saved.convenience, "lane", "wave")
                return [*scope.source.names(), *VARIABLES, *(f"${name}" for name in dollars)]
        return []

    def _registers(self) -> list[str]:
        vgprs = self.context.debugger.image.launch.dispatch.vgpr_count
        return [
            *registers.SPECIAL,
            *(f"s{index}" for index in range(registers.SGPR_COUNT)),
            *(f"v{index}" for index in range(vgprs)),
        ]
