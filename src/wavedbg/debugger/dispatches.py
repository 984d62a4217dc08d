"""What commands know of a program that makes many dispatches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from wavedbg.program import Dim3, PreparedLaunch


@dataclass
class Record:
    """What is remembered of a dispatch once its memory has gone."""

    number: int  # from 1
    kernel: str
    groups: Dim3
    group_size: Dim3
    labels: dict[str, str]
    state: str = "running"

    @classmethod
    def of(cls, number: int, launch: PreparedLaunch) -> Self:
        dispatch = launch.dispatch
        return cls(number, launch.kernel.name, dispatch.groups, dispatch.group_size, launch.labels)

    def __str__(self) -> str:
        return f"dispatch {self.number} ({self.kernel})"


class Program(Protocol):
    """Its methods yield what the user is to be told."""

    @property
    def records(self) -> Sequence[Record]: ...

    @property
    def current(self) -> Record | None:
        """None between dispatches, and once the program has ended."""

    @property
    def has_ended(self) -> bool: ...

    @property
    def may_stop_again(self) -> bool:
        """Whether a later dispatch could be one to debug."""

    def advance(self) -> Iterator[str]:
        """End this dispatch, and put the next one to debug, if there is one, in the context."""

    def detach(self) -> Iterator[str]:
        """Let the program run to its end."""
