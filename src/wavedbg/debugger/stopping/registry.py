"""A session's breakpoints and watchpoints, which share their numbers."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TypeVar

from wavedbg.debugger.stopping.breakpoints import Breakpoint
from wavedbg.debugger.stopping.triggers import Trigger
from wavedbg.debugger.stopping.watchpoints import Watchpoint
from wavedbg.errors import InputError

_T = TypeVar("_T", bound=Trigger)


class Registry:
    def __init__(self) -> None:
        self._by_number: dict[int, Trigger] = {}
        self._numbers = itertools.count(1)

    def __iter__(self) -> Iterator[Trigger]:
        return iter(list(self._by_number.values()))

    def __getitem__(self, number: int) -> Trigger:
        if number not in self._by_number:
            raise InputError(f"there is no breakpoint {number}")
        return self._by_number[number]

    @property
    def breakpoints(self) -> list[Breakpoint]:
        return [trigger for trigger in self if isinstance(trigger, Breakpoint)]

    @property
    def watchpoints(self) -> list[Watchpoint]:
        return [trigger for trigger in self if isinstance(trigger, Watchpoint)]

    def add(self, trigger: _T) -> _T:
        trigger.number = next(self._numbers)
        self._by_number[trigger.number] = trigger
        return trigger

    def inherit(self, other: "Registry") -> None:
        self._by_number, self._numbers = other._by_number, other._numbers

    def remove(self, numbers: Iterable[int]) -> None:
        """All of them, or none if one is unknown."""
        for trigger in {self[number] for number in numbers}:
            del self._by_number[trigger.number]
