"""What all watchpoints do: describe what they saw, and end with what they watch."""

import functools
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from wavedbg.debugger.calls.stack import backtrace
from wavedbg.debugger.calls.unwinding import Call, unwind
from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.names.registers import natural_format
from wavedbg.debugger.scope import Scope
from wavedbg.debugger.stopping.triggers import Trigger
from wavedbg.debugger.stops import Change
from wavedbg.debugger.values.formats import format_value
from wavedbg.debugger.workitems import WorkItems
from wavedbg.target import Access, Probe, Watch, Wave, WaveEvent

ACCESSES = {
    "write": frozenset({Access.WRITE}),
    "read": frozenset({Access.READ}),
    "access": frozenset({Access.READ, Access.WRITE}),
}


class Sighting(NamedTuple):
    change: Change
    failure: str = ""  # why the condition could not be evaluated


class Use(NamedTuple):
    pc: int
    wave: int
    access: Access
    lanes: Sequence[int]  # the one that is responsible, then any others; none for a scalar
    old: Datum
    new: Datum


class _Lifetime(NamedTuple):
    """Of one call in one wave."""

    wave: int
    depth: int  # with the kernel as 1
    ends: tuple[int, ...]
    start: int


class Watchpoint(Trigger):
    def __init__(self, scope: Scope, expression: str, on: str, place: str) -> None:
        super().__init__()
        self.expression, self.on, self.place = expression, on, place
        self._scope = scope
        self._lifetime: _Lifetime | None = None

    def __repr__(self) -> str:
        return f"<Watchpoint {self.number} on {self.expression}>"

    @property
    def is_local(self) -> bool:
        """Whether it ends with a frame or a wave."""
        return self._lifetime is not None

    @property
    def watch(self) -> Watch | None:
        """What the target is to watch."""
        return None

    def traps(self, *, backward: bool) -> Iterator[tuple[int, Probe | None]]:
        """Where it needs to see a wave."""
        if life := self._lifetime:
            yield from ((address, None) for address in ([life.start] if backward else life.ends))

    def look(self) -> None:
        """Called before each run, since anything may have been edited."""

    @abstractmethod
    def observe(self, event: WaveEvent, wave: Wave, *, backward: bool) -> Sighting | None: ...

    def ends_at(self, wave: Wave, *, backward: bool) -> bool:
        life = self._lifetime
        if not life or wave.id != life.wave:
            return False
        at_edge = wave.pc == life.start if backward else wave.pc in life.ends
        return at_edge and (life.depth == 1 or len(self._calls(wave.id)) < life.depth)

    def obituary(self, *, backward: bool) -> str:
        assert self._lifetime is not None
        wave, is_kernel = self._lifetime.wave, self._lifetime.depth == 1
        reason = "has left the function that it belongs to"
        if is_kernel:
            reason = "is at its start" if backward else "is about to end"
        return f"Watchpoint {self.number} on {self.expression} is deleted: wave {wave} {reason}."

    def _end_with(self, calls: Sequence[Call]) -> None:
        """End with the first of some calls, which run out to the kernel."""
        image, wave = self._scope.image, self._scope.require_wave()
        if len(calls) > 1 and not image.in_stub(calls[1].address):
            self._lifetime = _Lifetime(wave, len(calls), (calls[1].pc,), calls[1].address)
            return
        ends = (
            image.base + address
            for function in image.launch.kernel.functions()
            for address, name in image.code.flow.graph(function).mnemonics.items()
            if name.startswith("s_endpgm")
        )
        self._lifetime = _Lifetime(wave, 1, tuple(ends), image.launch.dispatch.entry)

    def _calls(self, wave: int) -> list[Call]:
        return list(unwind(self._scope.image, self._scope.execution, wave))

    def _describe(self, use: Use, expression: str) -> Change:
        image, items = self._scope.image, WorkItems(self._scope.image.launch)
        site = image.site(use.pc)
        if site.line is None:  # in the library
            site = replace(
                backtrace(image, self._scope.execution, use.wave)[0].site, address=use.pc
            )
        lane = next(iter(use.lanes), None)
        item = None if lane is None else items.id_of(use.wave, lane)
        letter = natural_format(expression[1:]) if expression.startswith("$") else None
        show = functools.partial(format_value, letter=letter, label=image.label)
        return Change(
            watchpoint=self.number,
            expression=expression,
            access=use.access,
            old=_number(use.old),
            new=_number(use.new),
            wave=use.wave,
            lane=lane,
            lanes=tuple(sorted(set(use.lanes))),
            site=site,
            texts=(show(use.old), show(use.new)),
            work_item=items.name(item) if item else "none",
        )


def _number(datum: Datum) -> Any:
    return None if datum.gap() else datum.to_numpy()[()]
