"""What is known about the source of a code object, free of DWARF's encoding."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from wavedbg.program import names


class Location(NamedTuple):
    file: str  # absolute, if the compiler recorded its directory
    line: int
    column: int = 0  # 0 if unknown


class Row(NamedTuple):
    """A run of instructions from one place in the source."""

    address: int
    end: int
    location: Location | None  # None for line 0: code that belongs to no one line
    is_statement: bool
    ends_prologue: bool


class Frame(NamedTuple):
    function: str
    location: Location | None
    inlined: bool  # into the next frame


class LineAddresses(NamedTuple):
    location: Location  # the line asked for, or else the next one that has code
    addresses: tuple[int, ...]


@dataclass(eq=False)
class Scope:
    """A function's code, or one inlined copy of it."""

    symbol: str  # mangled, if the function has such a name
    ranges: list[range]
    declaration: Location | None
    call: Location | None  # of an inlined copy
    optimised: bool = False  # stated for whole functions only
    children: list["Scope"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return names.qualified_name(names.demangle(self.symbol))

    def __contains__(self, address: int) -> bool:
        return any(address in span for span in self.ranges)


class Index:
    def __init__(self, rows: list[Row], functions: list[Scope]) -> None:
        self.rows = sorted(rows, key=_address)
        self.functions = functions
        spans = ((span.start, function) for function in functions for span in function.ranges)
        self._starts = sorted(spans, key=lambda start: start[0])

    def row_at(self, address: int) -> Row | None:
        index = bisect_right(self.rows, address, key=_address) - 1
        return self.rows[index] if index >= 0 and address < self.rows[index].end else None

    def rows_in(self, start: int, end: int) -> list[Row]:
        """Those that start there."""
        first, last = (bisect_left(self.rows, bound, key=_address) for bound in (start, end))
        return self.rows[first:last]

    def is_optimised(self, address: int) -> bool:
        return any(scope.optimised for scope in self.scopes_at(address))

    def scopes_at(self, address: int) -> list[Scope]:
        """Innermost first."""
        index = bisect_right(self._starts, address, key=lambda start: start[0]) - 1
        candidates = [self._starts[index][1]] if index >= 0 else []
        chain = []
        while scope := next((scope for scope in candidates if address in scope), None):
            chain.append(scope)
            candidates = scope.children
        return chain[::-1]

    def places(self, row: Row) -> list[tuple[Scope | None, Location | None]]:
        """Each function that a row is part of, innermost first, and the row's place in it."""
        scopes = self.scopes_at(row.address)
        if not scopes:
            return [(None, row.location)]
        places = [row.location, *(scope.call for scope in scopes[:-1])]
        return list(zip(scopes, places, strict=True))


def _address(row: Row) -> int:
    return row.address
