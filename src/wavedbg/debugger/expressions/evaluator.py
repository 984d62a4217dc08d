"""From a syntax tree to a value in each lane."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wavedbg.debugger.expressions import operators, syntax
from wavedbg.debugger.expressions.syntax import Node
from wavedbg.debugger.expressions.types import INT, Array, Number, Pointer, Struct, Type
from wavedbg.debugger.expressions.values import Lanes, Place, Value
from wavedbg.errors import InputError
from wavedbg.target import Space

MAX_VALUE_SIZE = 1 << 20


class Scope(Protocol):
    """What names and addresses mean at one place in one wave."""

    def variable(self, name: str) -> Value | Place: ...

    def dollar(self, name: str) -> Value: ...

    def read(self, space: Space, address: int, size: int, lane: int) -> bytes: ...

    def is_private(self, space: Space, address: int) -> bool:
        """Whether each lane sees memory of its own at an address."""


@dataclass(frozen=True)
class Expression:
    text: str
    tree: Node

    def evaluate(self, scope: Scope, lanes: Lanes, *, decay: bool = False) -> Value:
        """The value in `lanes`. Other lanes read no memory and raise no error.

        With `decay`, an array in memory gives a pointer to its first element.
        """
        evaluator = _Evaluator(scope, lanes)
        try:
            item = evaluator.visit(self.tree)
        except RecursionError:
            raise InputError("the expression is nested too deeply") from None
        return evaluator.decay(item) if decay else evaluator.load(item)

    def holds(self, scope: Scope, lanes: Lanes) -> Lanes:
        return lanes & operators.truth(self.evaluate(scope, lanes))


@dataclass(frozen=True)
class _Evaluator:
    scope: Scope
    lanes: Lanes

    def visit(self, node: Node) -> Value | Place:
        match node:
            case syntax.Constant(value):
                return value
            case syntax.Name(name):
                return self.scope.variable(name)
            case syntax.Dollar(name):
                return self.scope.dollar(name)
            case syntax.Unary("*", operand):
                return _dereference(self.operand(operand))
            case syntax.Unary("&", operand):
                return self._place(operand, "&").pointer()
            case syntax.Unary(symbol, operand):
                return operators.unary(symbol, self.operand(operand))
            case syntax.Binary(left, "&&" | "||" as symbol, right):
                return self._logical(left, symbol, right)
            case syntax.Binary(first, "@", count):
                return self._repeat(first, count)
            case syntax.Binary(left, symbol, right):
                return operators.binary(self.operand(left), symbol, self.operand(right), self.lanes)
            case syntax.Conditional():
                return self._conditional(node)
            case syntax.Cast(type, operand):
                return operators.convert(self.operand(operand), type)
            case syntax.Reinterpret(type, operand):
                return _reinterpret(self.load(self.visit(operand)), type)
            case syntax.Index():
                return self._index(node)
            case syntax.Member(base, name):
                return self._member(self.visit(base), name)

    def operand(self, node: Node) -> Value:
        return self.decay(self.visit(node))

    def load(self, item: Value | Place) -> Value:
        if isinstance(item, Value):
            return item
        size = item.type.size
        if size > MAX_VALUE_SIZE:
            raise InputError(f"the value has {size} bytes, and the limit is {MAX_VALUE_SIZE}")
        shared = len(item.addresses) == 1 and not self.scope.is_private(
            item.space, int(item.addresses[0])
        )
        wanted = np.array([self.lanes.any()]) if shared else self.lanes
        addresses = np.broadcast_to(item.addresses, wanted.shape)
        bits = np.zeros((len(wanted), size), np.uint8)
        for lane in np.flatnonzero(wanted):
            data = self.scope.read(item.space, int(addresses[lane]), size, int(lane))
            bits[lane] = np.frombuffer(data, np.uint8)
        return Value(item.type, bits)

    def decay(self, item: Value | Place) -> Value:
        if isinstance(item, Place) and isinstance(item.type, Array) and not item.type.is_vector:
            return item.part(item.type.element, 0).pointer()
        return self.load(item)

    def _within(self, lanes: Lanes) -> "_Evaluator":
        return _Evaluator(self.scope, self.lanes & lanes)

    def _place(self, node: Node, symbol: str) -> Place:
        item = self.visit(node)
        if not isinstance(item, Place):
            raise InputError(f"{symbol} needs an object in memory")
        return item

    def _logical(self, left: Node, symbol: str, right: Node) -> Value:
        first = operators.truth(self.operand(left))
        undecided = first if symbol == "&&" else ~first
        second = operators.truth(self._within(undecided).operand(right))
        return Value.of(INT, np.where(undecided, second, first))

    def _conditional(self, node: syntax.Conditional) -> Value:
        chosen = operators.truth(self.operand(node.condition))
        a = self._within(chosen).operand(node.if_true)
        b = self._within(~chosen).operand(node.if_false)
        type = a.type if a.type == b.type else operators.common_type(a.type, b.type, "?:")
        a, b = operators.convert(a, type), operators.convert(b, type)
        return Value(type, np.where(chosen[:, np.newaxis], a.bits, b.bits))

    def _repeat(self, first: Node, count: Node) -> Place:
        place = self._place(first, "@")
        counts = operators.integers(self.operand(count), "the count after @")
        if len(counts) > 1 or counts[0] < 1:
            raise InputError("the count after @ must be positive, and the same in every lane")
        return place.part(Array(place.type, int(counts[0])), 0)

    def _member(self, base: Value | Place, name: str) -> Value | Place:
        match base.type:
            case Struct(fields=fields):
                for field in fields:
                    if field.name == name and field.bits:
                        return self.load(base).member(field)
                    if field.name == name:
                        return base.part(field.type, field.offset)
            case Array(element, count, is_vector=True) if name in tuple("xyzw"[:count]):
                return base.part(element, "xyzw".index(name) * element.size)
        raise InputError(f"{base.type} has no member '{name}'")

    def _index(self, node: syntax.Index) -> Value | Place:
        base, index = self.visit(node.base), self.operand(node.index)
        base = self.decay(base)
        if isinstance(base.type, Array):
            return Value(base.type.element, self._pick(base.elements(base.type), index))
        if isinstance(base.type, Pointer):
            operators.integers(index, "an index")
            return _dereference(operators.binary(base, "+", index, self.lanes))
        if isinstance(node.base, syntax.Dollar) and not base.uniform:  # $v3[5] is lane 5
            return Value(base.type, self._pick(base.bits[np.newaxis], index))
        raise InputError(f"cannot index a value of type {base.type}")

    def _pick(self, elements: NDArray[np.uint8], index: Value) -> NDArray[np.uint8]:
        """From `elements`, indexed by row, element and byte, one element per row."""
        rows, count = elements.shape[:2]
        indices = operators.integers(index, "an index")
        outside = (indices < 0) | (indices >= count)
        if (self.lanes & outside).any():
            raise InputError(f"the index is outside 0 to {count - 1}")
        return elements[np.arange(rows), np.where(outside, 0, indices)]


def _dereference(pointer: Value) -> Place:
    match pointer.type:
        case Pointer(None):
            raise InputError("cannot read through a void pointer; cast it, as in *(float *)p")
        case Pointer(target, space) if target:
            return Place(target, space, pointer.numbers().astype(np.uint64))
        case Number(is_float=False):  # gdb's habit: a bare address holds an int
            return Place(INT, Space.GLOBAL, pointer.numbers().astype(np.uint64))
    raise InputError(f"a value of type {pointer.type} is not a pointer")


def _reinterpret(value: Value, type: Type) -> Value:
    if value.type.size != type.size:
        raise InputError(f"{value.type} has {value.type.size} bytes, but {type} has {type.size}")
    return Value(type, value.bits)
