"""C's arithmetic, on values that have been read."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.debugger.expressions.types import BFLOAT16, FLOAT, INT, LONG, Number, Pointer, Type
from wavedbg.debugger.expressions.values import Lanes, Value
from wavedbg.errors import InputError
from wavedbg.target import Space

_Numbers = NDArray[Any]
_Operation = Callable[[_Numbers, _Numbers], _Numbers]


def _divide(left: _Numbers, right: _Numbers) -> _Numbers:
    exact = left.dtype.kind == "f"
    quotient: _Numbers = left / right if exact else (left - np.fmod(left, right)) // right
    return quotient


_COMPARISONS: dict[str, _Operation] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, _Operation] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
}
_INTEGER_ARITHMETIC: dict[str, _Operation] = {
    "%": np.fmod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}


def truth(value: Value) -> Lanes:
    return value.numbers().astype(np.bool_)


def convert(value: Value, to: Type) -> Value:
    if value.type == to:
        return value
    if not isinstance(to, Number | Pointer):
        raise InputError(f"cannot convert {value.type} to {to}")
    numbers = value.numbers()
    if isinstance(value.type, Pointer) and isinstance(to, Pointer):
        # As in a kernel, a cast does not move an address out of LDS or scratch.
        to = Pointer(to.target, value.type.space) if to.space is Space.GLOBAL else to
    return Value.of(to, numbers)


def unary(symbol: str, operand: Value) -> Value:
    if symbol == "!":
        return Value.of(INT, ~truth(operand))
    type = _promoted(operand.type, symbol)
    if symbol == "~" and type.is_float:
        raise InputError("~ needs an integer")
    numbers = convert(operand, type).numbers()
    return Value.of(type, {"+": np.positive, "-": np.negative, "~": np.invert}[symbol](numbers))


def binary(left: Value, symbol: str, right: Value, lanes: Lanes) -> Value:
    """Only `lanes` can raise an error."""
    if isinstance(left.type, Pointer) or isinstance(right.type, Pointer):
        return _pointer_arithmetic(left, symbol, right)
    type = common_type(left.type, right.type, symbol)
    if symbol in _INTEGER_ARITHMETIC and type.is_float:
        raise InputError(f"{symbol} needs integers")
    if symbol in ("<<", ">>"):
        type = _promoted(left.type, symbol)
    a, b = convert(left, type).numbers(), convert(right, type).numbers()
    if symbol in _COMPARISONS:
        return Value.of(INT, _COMPARISONS[symbol](a, b))
    if symbol in ("/", "%") and not type.is_float and (lanes & (b == 0)).any():
        raise InputError("division by zero")
    with np.errstate(all="ignore"):
        return Value.of(type, (_ARITHMETIC | _INTEGER_ARITHMETIC)[symbol](a, b))


def common_type(left: Type, right: Type, symbol: str) -> Number:
    """C's usual arithmetic conversions."""
    candidates = _promoted(left, symbol), _promoted(right, symbol)
    return max(candidates, key=lambda type: (type.is_float, type.size, type.dtype.kind == "u"))


def integers(value: Value, purpose: str) -> NDArray[np.int64]:
    if not isinstance(value.type, Number) or value.type.is_float:
        raise InputError(f"{purpose} must be an integer, not {value.type}")
    return value.numbers().astype(np.int64)


def _promoted(type: Type, symbol: str) -> Number:
    if not isinstance(type, Number):
        raise InputError(f"cannot apply {symbol} to {type}")
    if type == BFLOAT16:
        return FLOAT
    return type if type.is_float or type.size >= INT.size else INT


def _pointer_arithmetic(left: Value, symbol: str, right: Value) -> Value:
    if symbol in _COMPARISONS:
        a, b = (value.numbers().astype(np.uint64) for value in (left, right))
        return Value.of(INT, _COMPARISONS[symbol](a, b))
    if symbol == "+" and isinstance(right.type, Pointer):
        left, right = right, left
    if symbol not in ("+", "-") or not isinstance(left.type, Pointer):
        raise InputError(f"cannot apply {symbol} to a pointer; cast it to ulong first")
    stride = left.type.target.size if left.type.target else 1
    addresses = left.numbers().astype(np.int64)
    if symbol == "-" and isinstance(right.type, Pointer):
        return Value.of(LONG, (addresses - right.numbers().astype(np.int64)) // stride)
    offsets = integers(right, "an offset from a pointer") * stride
    return Value.of(left.type, _ARITHMETIC[symbol](addresses, offsets))
