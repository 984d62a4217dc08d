"""Branches, loops, variables and calls in traced code."""

import functools
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Generic, ParamSpec, TypeVar, cast

from wavedbg.jit.function import Function, current
from wavedbg.jit.values import U32, U64, UNIFORM, Bool, Integer, V, Value


class Variable(Generic[V]):
    """A value that changes. It keeps the type and the number of lanes that it starts with."""

    def __init__(self, initial: V) -> None:
        self._like = initial
        self._slot = current().slot(initial.ir_type)
        self.value = initial

    @property
    def value(self) -> V:
        loaded = current().evaluate(f"load {self._like.ir_type}, ptr {self._slot}")
        return self._like.named(loaded, self._like.lanes)

    @value.setter
    def value(self, value: V) -> None:
        current().do(f"store {value.spread(self._like.lanes)}, ptr {self._slot}")


@contextmanager
def when(condition: Bool, *, likely: bool | None = None) -> Iterator[None]:
    """Run the body only if a uniform condition holds."""
    function = current()
    after = function.label()
    function.jump_if(_uniform(~condition), after, likely=None if likely is None else not likely)
    with function.scope():
        yield
    function.begin(after)


def replaced(usual: V, condition: Bool, replacement: Callable[[], V]) -> V:
    """The usual value, or a costlier one that is computed only if a uniform condition holds."""
    if condition.known is not None:
        return replacement() if condition.known else usual
    result = Variable(usual)
    with when(condition, likely=False):
        result.value = replacement()
    return result.value


@contextmanager
def first_of() -> Iterator[Callable[..., AbstractContextManager[None]]]:
    """Run the first case whose condition holds, or else the rest of the body."""
    function = current()
    after = function.label()

    @contextmanager
    def case(condition: Bool, *, likely: bool | None = None) -> Iterator[None]:
        with when(condition, likely=likely):
            yield
            function.jump(after)

    with function.scope():
        yield case
    function.begin(after)


class Loop:
    def __init__(self) -> None:
        self.top, self.end = current().label(), current().label()

    def leave_if(self, condition: Bool) -> None:
        current().jump_if(_uniform(condition), self.end)

    def repeat(self) -> None:
        current().jump(self.top)


@contextmanager
def forever() -> Iterator[Loop]:
    function, loop = current(), Loop()
    function.begin(loop.top)
    with function.scope():
        yield loop
    loop.repeat()
    function.begin(loop.end)


@contextmanager
def counting(limit: U32 | int) -> Iterator[U32]:
    counter = Variable(U32(0))
    with forever() as loop:
        index = counter.value
        loop.leave_if(index >= limit)
        counter.value = index + 1
        yield index


def only_if(condition: Bool) -> Iterator[None]:
    """Loop once under `when`. Unlike that, it traces nothing for a condition known to be false."""
    if condition.known is None:
        with when(condition):
            yield
    elif condition.known:
        yield


def times(count: Integer) -> Iterator[U32]:
    """As `counting`, but unrolled for a count that is known."""
    if count.known is None:
        with counting(U32(count)) as index:
            yield index
    else:
        yield from map(U32, range(count.known))


@contextmanager
def each_bit(mask: U64) -> Iterator[U32]:
    """Visit the positions of a mask's set bits, from the lowest."""
    remaining = Variable(mask)
    with forever() as loop:
        bits = remaining.value
        loop.leave_if(bits == 0)
        remaining.value = bits & (bits - 1)
        yield U32(bits.trailing_zeros())


def give(result: Value | None = None) -> None:
    """Return from the function being traced."""
    function = current()
    if result is not None:
        function.result_type = result.ir_type
    function.end_block(f"ret {'void' if result is None else result}")


def give_if(condition: Bool, result: Value | None = None) -> None:
    if condition.known != 0:
        with when(condition, likely=False):
            give(result)


def call_address(address: U64, *arguments: Value) -> U32:
    function = current()
    pointer = function.compute(f"inttoptr {address} to ptr")
    return U32.named(function.evaluate(f"call i32 {pointer}({', '.join(map(str, arguments))})"))


def parameter(kind: type[V], lanes: int = UNIFORM) -> V:
    return kind.named(current().parameter(kind.llvm_type(lanes)), lanes)


_P = ParamSpec("_P")
_R = TypeVar("_R", bound=Value | None)


def routine(body: Callable[_P, _R]) -> Callable[_P, _R]:
    """Compile a function once, by itself, and call it, instead of tracing it into each caller.

    Positional arguments are lane values. Keyword arguments are constants that specialise it.
    """

    @functools.wraps(body)
    def call(*arguments: Any, **constants: Hashable) -> Value | None:
        signature: Any = tuple((type(argument), argument.lanes) for argument in arguments)
        callee, result = trace(body, signature, tuple(constants.items()))
        caller = current()
        caller.callees[callee.symbol] = callee
        name = f"{callee.result_type} @{callee.symbol}"
        caller.declare(f"declare {name}({', '.join(a.ir_type for a in arguments)}) nounwind")
        operation = f"call {name}({', '.join(map(str, arguments))})"
        if result is None:
            caller.do(operation)
            return None
        return result.named(caller.evaluate(operation), result.lanes)

    return cast(Callable[_P, _R], call)


@functools.cache
def trace(
    body: Callable[..., Value | None],
    signature: tuple[tuple[type[Value], int], ...],
    constants: tuple[tuple[str, Hashable], ...] = (),
) -> tuple[Function, Value | None]:
    """The function that a body describes, and an example of its result."""
    function = Function()
    with function.tracing():
        result = body(*(parameter(kind, lanes) for kind, lanes in signature), **dict(constants))
        give(result)
    return function, result


def _uniform(condition: Bool) -> str:
    if condition.lanes != UNIFORM:
        raise TypeError("lanes cannot branch apart; use `where`, `any` or `all`")
    return condition.ref
