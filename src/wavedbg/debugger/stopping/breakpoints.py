"""Breakpoints: where they are, and whether a wave that has come there is to stop."""

from collections.abc import Iterator
from dataclasses import replace

from wavedbg.debugger.calls.stack import backtrace
from wavedbg.debugger.code.locations import Located
from wavedbg.debugger.names.dollars import NotInScopeError
from wavedbg.debugger.scope import Scope, condition_at
from wavedbg.debugger.stopping.triggers import Trigger, Verdict, judge
from wavedbg.debugger.values.printf import check_printf, printf
from wavedbg.debugger.workitems import lanes_in
from wavedbg.errors import InputError
from wavedbg.target import Probe, Wave


class Breakpoint(Trigger):
    """With a `message` it prints that for each lane, and stops nothing."""

    pending: str | None = None  # in a program of many dispatches, why it is not in this one

    def __init__(
        self, located: Located, scope: Scope, message: str | None, *, temporary: bool
    ) -> None:
        super().__init__(temporary=temporary)
        self.message = message
        self._place(located, scope)

    def _place(self, located: Located, scope: Scope) -> None:
        self.site, self.addresses, self._lane_filter = located
        self._scope = scope
        self._conditions: dict[int, Probe | InputError] = {}
        if self.message is not None:
            first = self.addresses[0]
            check_printf(scope.image, self.message, first, self._depth(first), scope.saved)

    def __repr__(self) -> str:
        return f"<Breakpoint {self.number} in {self.site}>"

    def set_condition(self, condition: str | None) -> None:
        self._conditions = {} if condition is None else self._compile(condition)
        self.condition = condition

    def traps(self) -> Iterator[tuple[int, Probe | None]]:
        for address in self.addresses:
            condition = self._conditions.get(address)
            if not isinstance(condition, NotInScopeError):
                yield address, condition if isinstance(condition, Probe) else self._lane_filter

    def test(self, wave: Wave) -> Verdict | None:
        lanes, condition = lanes_in(wave.exec), self._conditions.get(wave.pc)
        if wave.pc not in self.addresses or not (lanes or self._stops_without_lanes):
            return None
        if condition is None:
            return Verdict(lanes)
        if isinstance(condition, NotInScopeError):  # as in gdb, it is meant for the other places
            return None
        if isinstance(condition, InputError):
            return Verdict(lanes, f"The condition failed: {condition}")
        verdict = judge(replace(self._scope, wave=wave.id).evaluate, condition, lanes)
        return verdict if verdict.lanes else None

    def format(self, wave: Wave, lanes: list[int]) -> str:
        assert self.message is not None
        frames = backtrace(self._scope.image, self._scope.execution, wave.id)
        depth = self._depth(wave.pc)
        frame = next((each for each in frames if each.live and each.depth == depth), frames[0])
        try:
            scope = replace(self._scope, wave=wave.id, frame=frame)
            return "".join(printf(scope, self.message, lanes))
        except InputError as error:
            return f"[dprintf {self.number}, wave {wave.id}: {error}]\n"

    @property
    def _stops_without_lanes(self) -> bool:
        return self._lane_filter is None and self.condition is None

    def _compile(self, text: str) -> dict[int, Probe | InputError]:
        """Optimised code may have a variable in only some of a line's copies."""
        image, saved = self._scope.image, self._scope.saved
        compiled: dict[int, Probe | InputError] = {}
        for address in self.addresses:
            try:
                compiled[address] = condition_at(image, text, address, self._depth(address), saved)
            except InputError as error:
                compiled[address] = error
        errors = [each for each in compiled.values() if isinstance(each, InputError)]
        if len(errors) == len(compiled):
            raise errors[0]
        return compiled

    def _depth(self, address: int) -> int | None:
        """Of the inlined frame that is on the breakpoint's line."""
        image, line = self._scope.image, (self.site.file, self.site.line)
        places = (frame.location for frame in image.code.debug.frames(address - image.base))
        return next((at for at, place in enumerate(places) if place and place[:2] == line), None)
