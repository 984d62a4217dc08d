"""Making Triton's line table fit to stop by."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from wavedbg.errors import InputError
from wavedbg.program.debuginfo.records import Index, Location, Row, Scope
from wavedbg.program.toolchain import is_shipped_header
from wavedbg.program.triton.dataflow import Dataflow
from wavedbg.program.triton.source import function_at

_IDLE = re.compile(r"s_(wait|delay|nop|clause|barrier|sendmsg)|\w+_(inv|wb)$")
_ACCESS = re.compile(r"(global|buffer|flat)_(load|store|atomic)")


def name_scopes(index: Index, source_of: Callable[[str], list[str] | None]) -> None:
    """Triton names every inlined function after the kernel. The source has their real names."""
    named = set(index.functions)
    for kernel in index.functions:
        kernel.declaration = kernel.declaration or _heading(index, kernel, source_of)
    for row in index.rows:
        for scope, place in index.places(row):
            if scope and place and scope not in named:
                named.add(scope)
                if function := function_at(source_of(place.file), place.line):
                    scope.symbol = function.name
                    scope.declaration = Location(place.file, function.heading)


def _heading(
    index: Index, kernel: Scope, source_of: Callable[[str], list[str] | None]
) -> Location | None:
    """Of the function that a kernel's own lines are in."""
    own = (at for row in index.rows for scope, at in index.places(row) if at and scope is kernel)
    place = next(own, None)
    function = place and function_at(source_of(place.file), place.line)
    return Location(place.file, function.heading) if place and function else place


def choose_statements(index: Index, flow: Dataflow) -> None:
    """Lines are interleaved, so stop once in each pass, where a line begins its heaviest work.

    For a line that works on tensors, that is not an address which was hoisted far above it.
    """
    on_data = {write.address for write in flow.data}
    rows = [row for row in index.rows if row.address in flow.graph.mnemonics and row.location]
    weights = {row: _weight(row, flow, on_data) for row in rows}
    lines = {
        row: tuple(at[:2] for _, at in index.places(row) if at and not is_shipped_header(at.file))
        for row in rows
    }
    heaviest: dict[object, int] = defaultdict(int)
    for row in rows:
        for place in lines[row]:
            heaviest[place] = max(heaviest[place], weights[row])
    heavy = {
        row.address: lines[row]
        for row in rows
        if all(weights[row] == heaviest[place] for place in lines[row])
    }
    starts = set(_first_in_each_pass(heavy, flow))
    index.rows = [
        row._replace(is_statement=row.address in starts) if row in weights else row
        for row in index.rows
    ]
    if (first := index.row_at(flow.graph.entry)) and first.address not in starts:
        _give_to_heading(index, first)


def _give_to_heading(index: Index, row: Row) -> None:
    """A kernel begins on its `def`, though it may begin with something hoisted from far below."""
    for scope in index.scopes_at(row.address)[-1:]:
        index.rows[index.rows.index(row)] = row._replace(location=scope.declaration)
        for each in scope.children:
            each.ranges = [range(max(span.start, row.end), span.stop) for span in each.ranges]


def _weight(row: Row, flow: Dataflow, on_data: set[int]) -> int:
    addresses = itertools.takewhile(lambda at: at < row.end, range(row.address, flow.end, 4))
    names = {at: name for at in addresses if (name := flow.graph.mnemonics.get(at))}
    if any(at in on_data or _ACCESS.match(name) for at, name in names.items()):
        return 2
    return any(not _IDLE.match(name) for name in names.values())


def _first_in_each_pass(lines: Mapping[int, object], flow: Dataflow) -> Iterator[int]:
    """The addresses that can be reached without having passed another of their line."""
    passed: dict[int, frozenset[object]] = {}
    for address in flow.graph.mnemonics:
        seen = passed.pop(address, frozenset())
        if address in lines and (key := (flow.stretch(address), lines[address])) not in seen:
            seen |= {key}
            yield address
        for successor in flow.graph.successors(address):
            if successor > address:
                passed[successor] = passed.get(successor, seen) & seen


def refuse_other_function(source: list[str] | None, asked: int, found: int) -> None:
    """A script's other kernels are in other code objects, so a line must not slide out of one."""
    if (function := function_at(source, asked)) != function_at(source, found):
        raise InputError(
            f"line {asked} is in {function.name}, which this kernel never calls"
            if function
            else f"line {asked} is in no function"
        )
