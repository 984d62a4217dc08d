"""Watchpoints: on memory through the target's watches, and on registers through breakpoints."""

from wavedbg.debugger.expressions.terms import InMemory
from wavedbg.debugger.scope import MemoryPlace, Scope
from wavedbg.debugger.stopping.watchpoints.base import ACCESSES, Sighting, Watchpoint
from wavedbg.debugger.stopping.watchpoints.memory import MemoryWatchpoint
from wavedbg.debugger.stopping.watchpoints.registers import RegisterWatchpoint
from wavedbg.errors import InputError

__all__ = ["Sighting", "Watchpoint", "watch"]


def watch(scope: Scope, expression: str, on: str) -> Watchpoint:
    if on not in ACCESSES:
        raise InputError(f"a watchpoint is on {', '.join(ACCESSES)}, not on '{on}'")
    value = scope.value(expression)
    if [type(piece) for piece in value.term.pieces] != [InMemory]:
        return RegisterWatchpoint(scope, expression, on, value)
    (place,) = value.places(scope.lane)
    assert isinstance(place, MemoryPlace)
    return MemoryWatchpoint(scope, expression, on, value, place)
