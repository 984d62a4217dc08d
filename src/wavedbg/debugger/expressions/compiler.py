"""From text to a term. C's rules are applied here once, for printing and for conditions alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from wavedbg.debugger.expressions import (
    building,
    functions,
    operators,
    selection,
    syntax,
    typenames,
)
from wavedbg.debugger.expressions.syntax import Node
from wavedbg.debugger.expressions.terms import Computed, Missing, Term
from wavedbg.debugger.expressions.typenames import spell
from wavedbg.errors import InputError
from wavedbg.program import datatypes
from wavedbg.program.datatypes import INT, ULONG, Array, DataType, Pointer
from wavedbg.target import Probe
from wavedbg.target.evaluation import constant_value
from wavedbg.target.probes import Constant, Select, Type, VectorRegister

_MOST_STEPS = 10_000  # `x += 1` compiles `x` twice, so nesting it doubles the work each time


class Names(Protocol):
    """What names mean at one place in the code. An unknown one raises InputError."""

    @property
    def wave_size(self) -> int: ...

    def has_variable(self, name: str) -> bool: ...

    def variable(self, name: str) -> Term: ...

    def as_launched(self, name: str) -> Term: ...

    def dollar(self, name: str) -> Term: ...

    def is_convenience(self, name: str) -> bool:
        """Whether `$name` is, or may become, a variable of the user's own."""

    def type_named(self, name: str) -> DataType | None: ...

    def work_item_function(self, name: str, arguments: list[Term]) -> Term | None: ...


class Assignment(NamedTuple):
    target: Term | str  # a string names a convenience variable
    value: Term


@dataclass(frozen=True)
class Compiled:
    terms: tuple[Term, ...]  # one for each expression between commas
    assignments: tuple[Assignment, ...]  # to be made once everything has been read
    notes: tuple[str, ...]

    @property
    def term(self) -> Term:
        return self.terms[-1]


# The value of a probe now, for a count that is not a constant.
Peek = Callable[[Probe], int]


def compile_expression(text: str, names: Names, peek: Peek | None = None) -> Compiled:
    compiler, tree = _Compiler(names, peek), _parse(text, names)
    items = tree.items if isinstance(tree, syntax.Sequence) else (tree,)
    terms = tuple(map(compiler.compile, items))
    return Compiled(terms, tuple(compiler.assignments), tuple(dict.fromkeys(compiler.notes)))


def compile_type(text: str, names: Names, peek: Peek | None = None) -> DataType:
    """That of an expression, which is not evaluated; or the one that `text` names."""
    return _Compiler(names, peek).type_of(_parse(text, names))


def _parse(text: str, names: Names) -> Node:
    from wavedbg.debugger.expressions.parser import parse  # lark is slow to start

    def is_type(word: str) -> bool:
        known = typenames.is_builtin_word(word) or names.type_named(word) is not None
        return known and not names.has_variable(word)

    return parse(text, is_type)


class _Compiler:
    def __init__(self, names: Names, peek: Peek | None, *, types_only: bool = False) -> None:
        self._names, self._peek, self._types_only = names, peek, types_only
        self._steps = 0
        self.assignments: list[Assignment] = []
        self.notes: list[str] = []

    def compile(self, node: Node) -> Term:
        try:
            return self._visit(node)
        except RecursionError:
            raise InputError("the expression is nested too deeply") from None

    def type_of(self, node: Node) -> DataType:
        if isinstance(node, syntax.TypeName):
            return typenames.resolve(node, self._names.type_named)
        return _Compiler(self._names, self._peek, types_only=True).compile(node).type

    def _visit(self, node: Node) -> Term:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise InputError("the expression is too complex")
        match node:
            case syntax.Literal(kind, value):
                return Term.literal(kind, value)
            case syntax.Name(name):
                return operators.referent(self._variable(name))
            case syntax.Dollar(name):
                return self._names.dollar(name)
            case syntax.TypeName():
                raise InputError(f"{spell(self.type_of(node))} is a type, not a value")
            case syntax.Unary():
                return self._unary(node)
            case syntax.Binary():
                return self._binary(node)
            case syntax.Conditional(condition, if_true, if_false):
                holds = operators.truth(self._operand(condition))
                return operators.choose(holds, self._branch(if_true), self._branch(if_false))
            case syntax.Cast(kind, operand):
                return operators.convert(self._operand(operand), self.type_of(kind))
            case syntax.Call(name, operands):
                arguments = [self._operand(operand) for operand in operands]
                built_in = self._names.work_item_function(name, arguments)
                return built_in or functions.call(name, arguments)
            case syntax.Index():
                return self._index(node)
            case syntax.Member(base, name):
                return selection.member(self._visit(base), name)
            case syntax.Assignment():
                return self._assign(node)
            case syntax.Sequence(items):
                return [self._visit(item) for item in items][-1]

    def _variable(self, name: str) -> Term:
        term = self._names.variable(name)
        self.notes += filter(None, [term.note])
        if self._types_only and any(isinstance(piece, Missing) for piece in term.pieces):
            return Term.at(term.type, None, 0)  # it has a type even where it has no value
        return term

    def _operand(self, node: Node) -> Term:
        return operators.decay(self._visit(node))

    def _branch(self, node: Node) -> Term:
        """An operand that only some lanes evaluate."""
        before = len(self.assignments)
        term = self._operand(node)
        if len(self.assignments) > before:
            raise InputError("an assignment cannot depend on &&, || or ?:")
        return term

    def _unary(self, node: syntax.Unary) -> Term:
        match node.operator:
            case "sizeof":
                return Term.literal(ULONG, self.type_of(node.operand).size)
            case "length":
                return selection.length(self._visit(node.operand))
            case "&":
                return operators.address_of(self._visit(node.operand))
            case "*":
                return operators.dereference(self._operand(node.operand))
        return operators.unary(node.operator, self._operand(node.operand))

    def _binary(self, node: syntax.Binary) -> Term:
        if node.operator == "@":
            return self._repeat(node.left, node.right)
        left = self._operand(node.left)
        if node.operator not in ("&&", "||"):
            return operators.binary(left, node.operator, self._operand(node.right))
        first, second = operators.truth(left), operators.truth(self._branch(node.right))
        if node.operator == "&&":
            return Term.of(INT, Select(first, second, Constant(Type.I32, 0)))
        return Term.of(INT, Select(first, Constant(Type.I32, 1), second))

    def _repeat(self, first: Node, after: Node) -> Term:
        if after == syntax.Name("entry") and isinstance(first, syntax.Name):
            return self._names.as_launched(first.name)
        term = self._visit(first)
        operators.address_of(term)
        probe = building.bounded(operators.integer(self._operand(after), "the count after @"))
        count = self._peek(probe) if self._peek else constant_value(probe)
        if count is None or count < 1:
            raise InputError("the count after @ must be positive, and in a condition constant")
        return term.part(datatypes.array_of(term.type, int(count)), 0)

    def _index(self, node: syntax.Index) -> Term:
        base, position = self._visit(node.base), self._operand(node.index)
        index = building.bounded(operators.integer(position, "an index"))
        if operators.decays(base.type) and base.memory:
            base = operators.decay(base)
        if isinstance(base.type, Pointer):
            return operators.dereference(operators.binary(base, "+", position))
        constant = None if (value := constant_value(index)) is None else int(value)
        if isinstance(base.type, Array):
            return selection.element(base, index, constant)
        if isinstance(node.base, syntax.Dollar) and (lanes := self._lanes_of(base)):
            return selection.pick(base.type, lanes, index, constant)
        raise InputError(f"cannot index a value of type {spell(base.type)}")

    def _lanes_of(self, term: Term) -> list[Term]:
        """`$v3[5]` is lane 5. Empty for anything but vector registers."""
        registers = [
            piece.probe
            for piece in term.pieces
            if isinstance(piece, Computed) and isinstance(piece.probe, VectorRegister)
        ]
        return [
            Term(term.type, tuple(Computed(4, replace(each, lane=lane)) for each in registers))
            for lane in range(self._names.wave_size if registers else 0)
        ]

    def _assign(self, node: syntax.Assignment) -> Term:
        target: Term | str
        if isinstance(node.target, syntax.Dollar) and self._names.is_convenience(node.target.name):
            target, value = node.target.name, self._visit(node.value)
        else:
            target = self._visit(node.target)
            source = self._visit if isinstance(target.type, Array) else self._operand
            value = _stored(source(node.value), target)
        self.assignments.append(Assignment(target, value))
        return self._visit(node.target) if node.gives_old_value else value


def _stored(value: Term, target: Term) -> Term:
    """What a target holds after it is given a value."""
    converted = operators.convert(value, target.type)
    if target.bits is None:
        return converted
    return Term.of(target.type, replace(converted, bits=range(len(target.bits))).probe())
