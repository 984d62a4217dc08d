"""A watchpoint on global memory, LDS or scratch. The target does the watching."""

import re
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace

from wavedbg.debugger.expressions import operators
from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.scope import MemoryPlace, Scope, Value, condition_at
from wavedbg.debugger.stopping.triggers import Verdict, judge
from wavedbg.debugger.stopping.watchpoints.base import ACCESSES, Sighting, Use, Watchpoint
from wavedbg.debugger.workitems import WorkItems
from wavedbg.errors import InputError
from wavedbg.program.datatypes import Array, DataType
from wavedbg.target import Access, Probe, Space, Touch, Watch, WatchHit, Wave, WaveEvent
from wavedbg.text import format_dimensions

_POSTFIX = re.compile(r"[\w:]+(?:\[[^][]*\]|\.\w+|->\w+)*")
_FIRST_ELEMENTS = re.compile(r"(?:\*(\w+)|(\w+)\[0\])\s*@\s*\w+")


class MemoryWatchpoint(Watchpoint):
    def __init__(
        self, scope: Scope, expression: str, on: str, value: Value, place: MemoryPlace
    ) -> None:
        space, address, size = place
        if size == 0:
            raise InputError(f"{expression} has no size, so there is nothing to watch")
        for edge in (address, address + size - 1):
            scope.read(space, edge, 1, scope.lane)
        super().__init__(scope, expression, on, scope.image.label(space, address))
        self._type, self._bits = value.type, value.term.bits
        self._watch = Watch(space, address, size, ACCESSES[on])
        if space is Space.LDS:
            waves = WorkItems(scope.image.launch).waves_of_group(scope.require_wave())
            self._watch = replace(self._watch, waves=waves)
            group = format_dimensions(scope.execution.wave(scope.require_wave()).workgroup)
            self.place += f" of workgroup {group}"
        elif space is Space.SCRATCH:
            self._confine_to_lane(scope.require_wave(), scope.lane)

    @property
    def watch(self) -> Watch:
        return self._watch

    def set_condition(self, condition: str | None) -> None:
        probe = None if condition is None else self._compile(condition)
        self._watch, self.condition = replace(self._watch, condition=probe), condition

    def observe(self, event: WaveEvent, wave: Wave, *, backward: bool) -> Sighting | None:
        if not isinstance(event, WatchHit) or not self.enabled:
            return None
        touches = [touch for touch in event.touches if touch.watch == self._watch]
        telling = [each for each in touches if self.on != "write" or each.old != each.new]
        if not telling:
            return None
        lanes = [touch.lane or 0 for touch in telling]
        if not (verdict := self._judge(wave.id, lanes, backward)).lanes:
            return None
        telling = [touch for touch in telling if (touch.lane or 0) in verdict.lanes]
        chosen = telling[0]
        if chosen.access is Access.WRITE:  # of stores to one place, the last lane's stays
            chosen = [touch for touch in telling if touch.address == chosen.address][-1]
        name, kind, address = self._element(chosen.address)
        size = self._watch.size if self._bits else kind.size
        now = self._scope.execution.read(
            self._watch.space, address, size, wave.id, chosen.lane or 0
        )
        old = _patched(now, address, ((each, each.old) for each in reversed(touches)))
        new = _patched(now, address, ((each, each.new) for each in touches))
        values = [Datum(kind, data) for data in (old, new)]
        if self._bits:
            values = [datum.bit_field(kind, self._bits) for datum in values]
            if self.on == "write" and values[0] == values[1]:
                return None
        lanes = [touch.lane for touch in (chosen, *telling) if touch.lane is not None]
        use = Use(event.pc, wave.id, chosen.access, lanes, values[0], values[1])
        return Sighting(self._describe(use, name), verdict.failure)

    def _confine_to_lane(self, wave: int, lane: int) -> None:
        self._watch = replace(self._watch, waves=range(wave, wave + 1), lane=lane)
        self.place += f" of wave {wave}, lane {lane}"
        calls = self._calls(wave)
        while len(calls) > 1 and self._watch.address < (calls[1].stack_pointer or 0):
            del calls[0]
        self._end_with(calls)

    def _compile(self, text: str) -> Probe:
        """The access may be anywhere, so a name must not depend on where the wave then is."""
        scope, frame = self._scope, self._scope.frame

        def everywhere() -> Probe:
            return condition_at(scope.image, text, None, saved=scope.saved)

        if frame is None:
            return everywhere()
        if frame.function == scope.image.launch.kernel.name:
            with suppress(InputError):
                return everywhere()
        try:  # as from a callee, which finds the frame's variables at fixed addresses
            term = replace(scope, frame=replace(frame, call=1)).value(text).term
            return operators.condition(term)
        except InputError as error:
            raise InputError(f"the condition must hold wherever the access is: {error}") from None

    def _judge(self, wave: int, lanes: list[int], backward: bool) -> Verdict:
        """A condition speaks of the state after the access."""
        if self._watch.condition is None:
            return Verdict(lanes)
        with ExitStack() as stack:
            if backward and (history := self._scope.execution.history):
                stack.enter_context(history.excursion())
                history.observe(())
            return judge(replace(self._scope, wave=wave).evaluate, self._watch.condition, lanes)

    def _element(self, touched: int) -> tuple[str, DataType, int]:
        """The innermost element of an array that holds an address, or else the whole value."""
        name, kind, address = self.expression, self._type, self._watch.address
        if isinstance(kind, Array) and not _POSTFIX.fullmatch(name):
            pointer = _FIRST_ELEMENTS.fullmatch(name)
            name = pointer[1] or pointer[2] if pointer else f"({name})"
        while isinstance(kind, Array) and touched - address < kind.count * kind.step:
            index = (touched - address) // kind.step
            name, address, kind = f"{name}[{index}]", address + index * kind.step, kind.element
        return name, kind, address


def _patched(data: bytes, address: int, patches: Iterable[tuple[Touch, bytes]]) -> bytes:
    result = bytearray(data)
    for touch, patch in patches:
        for offset, byte in enumerate(patch, touch.address - address):
            if 0 <= offset < len(result):
                result[offset] = byte
    return bytes(result)
