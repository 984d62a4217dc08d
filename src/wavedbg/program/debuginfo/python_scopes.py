"""Triton names every inlined function after the kernel. The source has their real names."""

from collections.abc import Callable

from wavedbg.errors import InputError
from wavedbg.program.debuginfo.records import Index, Location
from wavedbg.program.python_source import function_at


def name_scopes(index: Index, source_of: Callable[[str], list[str] | None]) -> None:
    named = set(index.functions)
    for row in index.rows:
        for scope, place in index.places(row):
            if scope and place and scope not in named:
                named.add(scope)
                if function := function_at(source_of(place.file), place.line):
                    scope.symbol = function.name
                    scope.declaration = Location(place.file, function.lines.start)


def refuse_other_function(source: list[str] | None, asked: int, found: int) -> None:
    """A script's other kernels are in other code objects, so a line must not slide out of one."""
    if (function := function_at(source, asked)) != function_at(source, found):
        raise InputError(
            f"line {asked} is in {function.name}, which this kernel never calls"
            if function
            else f"line {asked} is in no function"
        )
