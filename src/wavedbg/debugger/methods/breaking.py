"""The typed methods that choose where a launch stops."""

import re
from collections.abc import Iterable

from wavedbg.debugger.code import locations
from wavedbg.debugger.code.locations import Located
from wavedbg.debugger.methods.running import Running
from wavedbg.debugger.methods.values import Values
from wavedbg.debugger.stopping.breakpoints import Breakpoint
from wavedbg.debugger.stopping.standing import StandingBreakpoint
from wavedbg.debugger.stopping.watchpoints import Watchpoint, watch
from wavedbg.errors import InputError
from wavedbg.text import unquoted

_LINE = re.compile(r"(?:(.+):)?([0-9]{1,9})")
_OFFSET = re.compile(r"[+-][0-9]{1,9}")
_IN_FILE = re.compile(r"([^:]+):([^:].*)")  # one colon, as `::` is part of a name


class Breaking(Running, Values):
    """Breakpoints and watchpoints share their numbers, and the methods that take those."""

    _keeps_breakpoints = False  # for later dispatches

    @property
    def breakpoints(self) -> list[Breakpoint]:
        return self._triggers.breakpoints

    @property
    def watchpoints(self) -> list[Watchpoint]:
        return self._triggers.watchpoints

    def add_breakpoint(
        self,
        location: int | str,
        condition: str | None = None,
        *,
        temporary: bool = False,
        message: str | None = None,
    ) -> Breakpoint:
        """At LINE, FILE:LINE, FUNCTION or *ADDRESS. It stops where `condition` holds in a lane.

        With a `message`, which is `"FORMAT", EXPRESSION...`, it prints that instead.
        """
        added: Breakpoint
        if self._keeps_breakpoints:
            added = standing = StandingBreakpoint(str(location), message, temporary=temporary)
            standing.place_first(self.locate, self._scope)
        else:
            located = self.locate(str(location))
            added = Breakpoint(located, self._scope(), message, temporary=temporary)
        added.set_condition(condition)
        return self._triggers.add(added)

    def add_watchpoint(
        self, expression: str, condition: str | None = None, *, on: str = "write"
    ) -> Watchpoint:
        """On "write", "read" or "access". The expression is resolved now, in the focused lane."""
        added = watch(self._scope(), expression, on)
        added.set_condition(condition)
        return self._triggers.add(added)

    def delete_breakpoints(self, *numbers: int) -> None:
        self._triggers.remove(numbers)

    def enable_breakpoints(self, *numbers: int, enabled: bool = True) -> None:
        for trigger in [self._triggers[number] for number in numbers]:
            trigger.enabled = enabled

    def set_condition(self, number: int, condition: str | None) -> None:
        self._triggers[number].set_condition(condition)

    def ignore(self, number: int, count: int) -> None:
        """Pass the next hits, counting them all the same."""
        if count < 0:
            raise InputError("the count cannot be negative")
        self._triggers[number].ignore_count = count

    def set_commands(self, number: int, commands: Iterable[str]) -> None:
        """They run when a command, as opposed to a method, stops there."""
        self._triggers[number].commands = tuple(commands)

    def locate(self, location: str) -> Located:
        """A bare line is in the file of the selected frame, or else in the kernel's."""
        if location.startswith("*"):
            return locations.at_address(self.image, self.address_of(location[1:])[1])
        if line := _LINE.fullmatch(unquoted(location)):
            file = line[1] or (None if self.wave is None else self.frame.site.file)
            return locations.at_line(self.image, self._lines, file, int(line[2]))
        if _OFFSET.fullmatch(location):
            if (here := self.frame.line) is None:
                raise InputError("there is no line here to count from")
            return locations.at_line(self.image, self._lines, self.frame.file, here + int(location))
        qualified = _IN_FILE.fullmatch(location)
        file, name = qualified.groups() if qualified else (None, location)
        return locations.at_function(self.image, self._lines, file, name.strip("'\""))
