"""Breakpoints that outlast a dispatch, for a program that makes many."""

import re
from collections.abc import Callable

from wavedbg.debugger.code.image import Site
from wavedbg.debugger.code.locations import Located
from wavedbg.debugger.scope import Scope
from wavedbg.debugger.stopping.breakpoints import Breakpoint
from wavedbg.debugger.stopping.triggers import Trigger
from wavedbg.errors import InputError

Locate = Callable[[str], Located]

_RELATIVE = re.compile(r"[+-][0-9]+")


class StandingBreakpoint(Breakpoint):
    """It is looked up again in each kernel, and is pending in those that do not have it."""

    def __init__(self, location: str, message: str | None, *, temporary: bool) -> None:
        Trigger.__init__(self, temporary=temporary)
        self.location, self.message = location, message
        self.was_placed = False
        self._code: bytes | None = None  # of the one kernel in which an address has a meaning
        self._unplace("no kernel has been seen")

    def place_first(self, locate: Locate, scope: Callable[[], Scope]) -> None:
        """Pin down a location that depends on where the user is."""
        try:
            located, here = locate(self.location), scope()
        except InputError as error:
            if self.location.startswith("*") or _RELATIVE.fullmatch(self.location):
                raise
            self._unplace(str(error))
            return
        self._place(located, here)
        self.pending, self.was_placed = None, True
        if self.location.startswith("*"):
            self.location = f"*{self.site.address - here.image.base:#x}"
            self._code = here.image.code.image
        elif self.location.isdigit():
            self.location = f"{self.site.file}:{self.location}"
        elif _RELATIVE.fullmatch(self.location):
            self.location = f"{self.site.file}:{self.site.line}"

    def place_again(self, locate: Locate, scope: Scope) -> None:
        location = self.location
        try:
            if self._code is not None:
                if self._code != scope.image.code.image:
                    raise InputError("its address is in another kernel")
                location += f" + {scope.image.base:#x}"
            located = locate(location)
        except InputError as error:
            self._unplace(str(error))
            return
        self.site, self.addresses, self._lane_filter = located
        self._scope, self.pending, self.was_placed = scope, None, True
        try:
            self.set_condition(self.condition)
        except InputError as error:  # the user hears of it at the first hit
            self._conditions = dict.fromkeys(self.addresses, InputError(str(error)))

    def set_condition(self, condition: str | None) -> None:
        if self.pending is None:
            super().set_condition(condition)
        else:
            self.condition = condition

    def leave(self) -> None:
        """Its kernel has ended."""
        self._unplace("no dispatch is under way")

    def _unplace(self, reason: str) -> None:
        self.site, self.addresses = Site(0, None, None, None, None), ()
        self.pending, self._lane_filter, self._conditions = reason, None, {}
        vars(self).pop("_scope", None)
