"""From a line or a function's name to the addresses at which a kernel should stop."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from wavedbg.errors import InputError
from wavedbg.program import names
from wavedbg.program.debuginfo.passes import Piece, early_lookups, pass_starts
from wavedbg.program.debuginfo.records import Index, LineAddresses, Location, Row, Scope
from wavedbg.program.flow import Flow
from wavedbg.program.symbols import Symbol, SymbolTable
from wavedbg.program.toolchain import is_shipped_header


class _Copy(NamedTuple):
    """One copy of a source function, inlined or not."""

    function: Symbol
    scope: Scope | None


class Resolver:
    """Answers for one kernel, leaving out the code that it cannot reach."""

    def __init__(self, index: Index, symbols: SymbolTable, flow: Flow, entry: int) -> None:
        self._index = index
        self._symbols = symbols
        self._flow = flow
        reachable = flow.reachable(entry)
        # An OpenCL kernel that calls its own body is only a stub, and would stop the user twice.
        present = {function.linkage_name for function in reachable}
        self._live = [
            f for f in reachable if names.OPENCL_BODY_PREFIX + f.linkage_name not in present
        ]

    def line(self, file: str, line: int) -> LineAddresses:
        copies = self._pieces(self._live, file)
        found = _next_line(copies, line)
        if found != line:
            self._refuse_unreachable(file, line, copies)
        if found is None:
            raise InputError(f"{PurePosixPath(file).name} has no code at or after line {line}")
        addresses = {
            address
            for copy, pieces in copies.items()
            if any(piece.line == found for piece in pieces)
            for address in self._pass_starts(copy.function, pieces, found)
        }
        return LineAddresses(Location(file, found), tuple(sorted(addresses)))

    def function(self, name: str) -> tuple[int, ...]:
        addresses = {
            self._after_prologue(function)
            for function in self._live
            if _is_named(name, function.linkage_name)
        }
        addresses.update(self._inlined_entries(name))
        addresses.update(self._labels(name))
        if addresses:
            return tuple(sorted(addresses))
        if any(_is_named(name, function.linkage_name) for function in self._symbols.functions):
            raise InputError(f"this kernel never calls {name}")
        raise InputError(f"there is no function named {name}")

    def _labels(self, name: str) -> list[int]:
        label = self._symbols.get(name)
        if label is None or label.kind != "label":
            return []
        return [label.address] if self._symbols.function_at(label.address) in self._live else []

    def _inlined_entries(self, name: str) -> Iterator[int]:
        for function in self._live:
            copies: dict[Scope, list[Row]] = defaultdict(list)
            for row in self._index.rows_in(function.address, function.end):
                for scope in self._index.scopes_at(row.address)[:-1]:
                    copies[scope].append(row)
            for scope, rows in copies.items():
                # Triton names every inlined function after the kernel.
                if scope.symbol != function.linkage_name and _is_named(name, scope.symbol):
                    yield from self._entries_of(function, scope, rows)

    def _entries_of(self, function: Symbol, scope: Scope, rows: list[Row]) -> set[int]:
        """An inlined call is entered once for each pass through the line that makes it."""
        call = scope.call or Location("", 0)
        pieces = [Piece(row, call.line, call.column, depth=0, own=False) for row in rows]
        for copy, others in self._pieces([function], call.file).items():
            if copy.scope and scope in copy.scope.children:
                # The caller's other lines tell its loops from those of the function called.
                pieces += [
                    piece._replace(line=-1) for piece in others if piece.row.address not in scope
                ]
        return self._pass_starts(function, pieces, call.line)

    def _pass_starts(self, function: Symbol, pieces: list[Piece], line: int) -> set[int]:
        graph, optimised = self._flow.graph(function), self._index.is_optimised(function.address)
        rows = self._index.rows_in(function.address, function.end)
        early = early_lookups(graph, rows, optimised=optimised)
        timely = [piece for piece in pieces if piece.row not in early]
        # The rest of a line may be in another inlined copy.
        has_line = any(piece.line == line for piece in timely)
        return pass_starts(graph, timely if has_line else pieces, line, optimised)

    def _after_prologue(self, function: Symbol) -> int:
        rows = self._index.rows_in(function.address, function.end)
        return next((row.address for row in rows if row.ends_prologue), function.address)

    def _pieces(self, functions: list[Symbol], file: str) -> dict[_Copy, list[Piece]]:
        """The code of one file, also where it is only a call that was inlined."""
        copies = defaultdict(list)
        for function in functions:
            for row in self._index.rows_in(self._after_prologue(function), function.end):
                depth = 0
                for level, (scope, place) in enumerate(self._index.places(row)):
                    if place and place.file == file:
                        piece = Piece(row, place.line, place.column, depth, own=level == 0)
                        copies[_Copy(function, scope)].append(piece)
                    depth += not (place and is_shipped_header(place.file))
        return copies

    def _refuse_unreachable(self, file: str, line: int, live: dict[_Copy, list[Piece]]) -> None:
        """Sliding on from a line of another kernel would stop somewhere quite unasked for."""
        called = {_name_of(copy) for copy in live}
        others = [function for function in self._symbols.functions if function not in self._live]
        for copy, pieces in self._pieces(others, file).items():
            start = copy.scope and copy.scope.declaration
            first = start.line if start and start.file == file else pieces[0].line
            last = max(piece.line for piece in pieces)
            if first <= line <= last and _name_of(copy) not in called:
                raise InputError(
                    f"line {line} is in {_name_of(copy)}, which this kernel never calls"
                )


def _is_named(name: str, symbol: str) -> bool:
    return name == symbol or names.matches(name, names.demangle(symbol))


def _name_of(copy: _Copy) -> str:
    return (copy.scope or copy.function).name


def _next_line(copies: dict[_Copy, list[Piece]], line: int) -> int | None:
    lines = (piece.line for pieces in copies.values() for piece in pieces)
    return min((other for other in lines if other >= line), default=None)
