"""What breakpoints and watchpoints have in common: conditions and counts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from wavedbg.target import Places, Probe
from wavedbg.target.evaluation import Evaluation
from wavedbg.target.probes import Constant, Select, Type


class Trigger(ABC):
    def __init__(self, *, temporary: bool = False) -> None:
        self.number = 0
        self.condition: str | None = None
        self.enabled = True
        self.temporary = temporary
        self.hits = 0
        self.ignore_count = 0
        self.commands: tuple[str, ...] = ()

    @abstractmethod
    def set_condition(self, condition: str | None) -> None:
        """A bad condition changes nothing."""

    def count_hit(self) -> bool:
        """Whether it is to be heeded."""
        self.hits += 1
        if self.ignore_count:
            self.ignore_count -= 1
            return False
        return True


class Verdict(NamedTuple):
    """As in gdb, a condition that cannot be evaluated stops the wave."""

    lanes: list[int]  # where the condition holds or fails
    failure: str = ""


def judge(
    evaluate: Callable[[Probe, list[int]], Evaluation], condition: Probe, lanes: list[int]
) -> Verdict:
    values, problems = evaluate(condition, lanes)
    if problems:
        lane = min(problems)
        return Verdict([lane], f"The condition failed in lane {lane}: {problems[lane]}")
    holding = set(np.flatnonzero(values).tolist())
    return Verdict([lane for lane in lanes if lane in holding])


def merged(traps: Iterator[tuple[int, Probe | None]]) -> Places:
    """An address has one condition, which holds if any that is wanted there does."""
    places: dict[int, Probe | None] = {}
    for address, condition in traps:
        other = places.get(address, condition)
        places[address] = condition if other == condition else _either(other, condition)
    return places


def _either(first: Probe | None, second: Probe | None) -> Probe | None:
    if first is None or second is None:
        return None
    yes, no = Constant(Type.I32, 1), Constant(Type.I32, 0)
    return Select(first, yes, Select(second, yes, no))
