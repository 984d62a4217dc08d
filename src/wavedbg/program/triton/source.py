"""The functions and statements of a Python file."""

import ast
import functools
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# What is in the name of the operation that each operator ends in.
_OPERATIONS: dict[type[ast.AST], str] = {
    ast.Add: r"add|dot",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.FloorDiv: "div",
    ast.Mod: "rem",
    ast.BitAnd: "and",
    ast.BitOr: r"\.or",
    ast.BitXor: "xor",
    ast.LShift: "shl",
    ast.RShift: "shr",
    ast.Compare: "cmp",
}


class Statement(NamedTuple):
    """One that holds no others."""

    lines: range
    names: tuple[str, ...]  # that it assigns
    start: tuple[int, int]  # the line and column that Triton gives to its last operation
    operation: str  # a pattern for that operation's name
    loops: tuple[range, ...]  # around it


class Function(NamedTuple):
    name: str
    heading: int  # the line of its `def`
    lines: range  # its decorators' too
    statements: tuple[Statement, ...]

    def statement_at(self, line: int) -> Statement | None:
        return next((each for each in self.statements if line in each.lines), None)

    def is_carried(self, statement: Statement, name: str) -> bool:
        """Whether the name has a value on entering the loop that the statement is in."""
        earlier = (each for each in self.statements if each.lines.start < statement.lines.start)
        return any(
            name in each.names and len(each.loops) < len(statement.loops) for each in earlier
        )

    def assignment(self, name: str, line: int) -> Statement | None:
        """The one whose value a name has at a line: at the top of a loop, a later one may be."""
        candidates = [each for each in self.statements if name in each.names]
        earlier = next((each for each in reversed(candidates) if each.lines.stop <= line), None)
        for later in reversed(candidates):
            carries = (loop for loop in later.loops if line in loop)
            if earlier and any(loop not in earlier.loops for loop in carries):
                return later
        return earlier or next(iter(candidates), None)


def function_at(source: Sequence[str] | None, line: int) -> Function | None:
    """The innermost `def` that holds a line."""
    holding = (each for each in _functions("\n".join(source or ())) if line in each.lines)
    return min(holding, key=lambda each: len(each.lines), default=None)


@functools.lru_cache(maxsize=32)
def _functions(text: str) -> list[Function]:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse(text))
        return [_function(node) for node in nodes if isinstance(node, ast.FunctionDef)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _function(node: ast.FunctionDef) -> Function:
    first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
    return Function(
        node.name, node.lineno, range(first, _lines(node).stop), tuple(_statements(node, ()))
    )


def _statements(parent: ast.AST, loops: tuple[range, ...]) -> Iterator[Statement]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.For | ast.While):
            yield from _statements(node, (*loops, _lines(node)))
        elif isinstance(node, ast.If | ast.With):
            yield from _statements(node, loops)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.Return):
            last = node if isinstance(node, ast.AugAssign) else node.value or node
            pattern = _OPERATIONS.get(type(getattr(last, "op", last)), "")
            start = last.lineno, last.col_offset + 1
            yield Statement(_lines(node), _names(node), start, pattern, loops)


def _names(node: ast.stmt) -> tuple[str, ...]:
    targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
    parts = (part for target in targets if target for part in ast.walk(target))
    return tuple(part.id for part in parts if isinstance(part, ast.Name))


def _lines(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
