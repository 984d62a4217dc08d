"""Comparisons. A scalar one sets SCC; a vector one writes a lane mask, which is EXEC for `cmpx`."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from wavedbg.jit import I16, I32, I64, U16, U32, U64, Bool, Integer, N, Real
from wavedbg.softgpu.vocabulary.floats import F16, F32, F64, F, Float
from wavedbg.softgpu.vocabulary.meaning import define

_Relation = Callable[[Any, Any], Bool]

_ORDER: dict[str, _Relation] = {
    "lt": operator.lt,
    "eq": operator.eq,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}
_CONSTANT: dict[str, _Relation] = {"f": lambda a, b: Bool(False), "t": lambda a, b: Bool(True)}


def _negated(relation: _Relation) -> _Relation:
    return lambda a, b: ~relation(a, b)


def _unordered(a: Real, b: Real) -> Bool:
    return a.is_nan | b.is_nan


_ORDERED = _ORDER | {"lg": lambda a, b: (a < b) | (a > b)}
_FLOAT = _ORDERED | {f"n{name}": _negated(relation) for name, relation in _ORDERED.items()}
_FLOAT |= {"u": _unordered, "o": _negated(_unordered)}


def integers(a: N, b: N, *, relation: _Relation) -> Bool:
    return relation(a, b)


def with_immediate(a: N, *, simm16: U16, relation: _Relation) -> Bool:
    return relation(a, type(a)(I16(simm16) if a.signed else simm16))


def floats(a: F, b: F, *, relation: _Relation) -> Bool:
    """On a compare, `clamp` only asks for an exception, and we raise none."""
    return relation(a.real, b.real)


def in_classes(a: Float, classes: Integer) -> Bool:
    """From bit 0: signalling NaN, quiet NaN, then the numbers from -infinity to +infinity."""
    steps = (~a.is_zero, ~a.is_tiny, a.is_infinite)
    rank = reduce(operator.add, map(U32, steps))
    number = (5 - rank).where(a.is_negative, 6 + rank)
    return U32(classes).bit(U32(~a.is_signalling).where(a.is_nan, number))


def class_test(a: F, classes: U32) -> Bool:
    return in_classes(a, classes)


def class_test_16(a: F16, classes: U16) -> Bool:
    return in_classes(a, classes)


def _suffix(kind: type) -> str:
    return kind.__name__.lower()


kind: type
for name, relation in (_ORDER | {"lg": operator.ne}).items():
    for kind in (I32, U32):
        define(f"s_cmp_{name}_{_suffix(kind)}", integers, kind, relation=relation)
        define(f"s_cmpk_{name}_{_suffix(kind)}", with_immediate, kind, relation=relation)
    if name in ("eq", "lg"):
        define(f"s_cmp_{name}_u64", integers, U64, relation=relation)

for name, relation in _FLOAT.items():
    for kind in (F16, F32):
        define(f"s_cmp_{name}_{_suffix(kind)}", floats, kind, relation=relation)

for prefix in ("v_cmp", "v_cmpx"):
    for name, relation in (_ORDER | _CONSTANT | {"ne": operator.ne}).items():
        for kind in (I32, U32, I64, U64, *(() if name in _CONSTANT else (I16, U16))):
            define(f"{prefix}_{name}_{_suffix(kind)}", integers, kind, relation=relation)
    for name, relation in (_FLOAT | _CONSTANT).items():
        for kind in (F16, F32, F64):
            define(f"{prefix}_{name}_{_suffix(kind)}", floats, kind, relation=relation)
    define(f"{prefix}_class_f16", class_test_16)
    define(f"{prefix}_class_f32", class_test, F32)
    define(f"{prefix}_class_f64", class_test, F64)
