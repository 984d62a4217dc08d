"""The functions of a Python file, of which Triton's DWARF says nothing."""

import ast
import functools
import warnings
from collections.abc import Sequence
from typing import NamedTuple


class Function(NamedTuple):
    name: str
    lines: range  # its decorators' too


def function_at(source: Sequence[str] | None, line: int) -> Function | None:
    """The innermost `def` that holds a line."""
    holding = (each for each in _functions("\n".join(source or ())) if line in each.lines)
    return min(holding, key=lambda each: len(each.lines), default=None)


@functools.lru_cache(maxsize=32)
def _functions(text: str) -> list[Function]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return [
        Function(node.name, range(first, (node.end_lineno or first) + 1))
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        for first in [min([node.lineno, *(each.lineno for each in node.decorator_list)])]
    ]
