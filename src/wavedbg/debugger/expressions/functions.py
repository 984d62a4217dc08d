"""The few functions that an expression can call. None of the program's own code is run."""

import math
from collections.abc import Callable

from wavedbg.debugger.expressions import building, operators
from wavedbg.debugger.expressions.terms import Term
from wavedbg.debugger.expressions.typenames import spell
from wavedbg.errors import InputError
from wavedbg.program import datatypes
from wavedbg.program.datatypes import DOUBLE, INT, DataType
from wavedbg.text import format_count


def _classify(operator: str) -> Callable[[Term], Term]:
    def compare_with_infinity(term: Term) -> Term:
        size = building.magnitude(operators.convert(term, DOUBLE).probe())
        return Term.of(INT, building.binary(size, operator, math.inf))

    return compare_with_infinity


def _absolute(term: Term) -> Term:
    kind = operators.promoted(term.type, "abs")
    if kind.is_float:
        return Term.of(kind, building.magnitude(operators.convert(term, kind).probe()))
    return _extreme(">")(term, operators.unary("-", term))


def _extreme(operator: str) -> Callable[[Term, Term], Term]:
    return lambda a, b: operators.choose(operators.binary(a, operator, b).probe(), a, b)


_FUNCTIONS: dict[str, tuple[int, Callable[..., Term]]] = {
    "isnan": (1, lambda term: operators.binary(term, "!=", term)),
    "isinf": (1, _classify("==")),
    "isfinite": (1, _classify("<")),
    **dict.fromkeys(("abs", "fabs", "fabsf"), (1, _absolute)),
    "min": (2, _extreme("<")),
    "max": (2, _extreme(">")),
}


def call(name: str, arguments: list[Term]) -> Term:
    if name.startswith("as_") and (kind := datatypes.builtin(name.removeprefix("as_"))):
        check_count(name, arguments, 1)
        return _reinterpret(arguments[0], kind)
    if name not in _FUNCTIONS:
        raise InputError(
            f"cannot call '{name}': the only functions are {', '.join(_FUNCTIONS)},"
            " as_float and kin, and get_global_id and kin"
        )
    count, function = _FUNCTIONS[name]
    check_count(name, arguments, count)
    return function(*arguments)


def check_count(name: str, arguments: list[Term], count: int) -> None:
    if len(arguments) != count:
        raise InputError(f"{name} takes {format_count(count, 'argument')}")


def _reinterpret(term: Term, kind: DataType) -> Term:
    if term.type.size != kind.size:
        raise InputError(
            f"{spell(term.type)} has {term.type.size} bytes, but {spell(kind)} has {kind.size}"
        )
    whole = Term.of(term.type, term.probe()) if term.bits else term
    return Term(kind, whole.pieces)
