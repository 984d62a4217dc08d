"""C's conversions and arithmetic."""

from dataclasses import replace
from typing import TypeGuard

from wavedbg.debugger.expressions import building
from wavedbg.debugger.expressions.terms import Known, Term, probe_type
from wavedbg.debugger.expressions.typenames import plain, spell
from wavedbg.errors import InputError
from wavedbg.program import datatypes
from wavedbg.program.datatypes import (
    FLOAT,
    INT,
    LONG,
    AddressSpace,
    Array,
    DataType,
    Encoding,
    Number,
    Pointer,
)
from wavedbg.target import Probe, Space
from wavedbg.target.probes import COMPARISONS, Constant, Select, Type

SPACES = {AddressSpace.LOCAL: Space.LDS, AddressSpace.PRIVATE: Space.SCRATCH}

_ADDRESS_SPACES = {space: name for name, space in SPACES.items()}
_INTEGERS_ONLY = ("%", "&", "|", "^", "<<", ">>")
NARROW_NULL = 0xFFFF_FFFF  # since LDS and scratch have something at address 0


def decays(kind: DataType) -> TypeGuard[Array]:
    """Whether a pointer can stand for it, and step through its elements."""
    return isinstance(kind, Array) and not kind.is_vector and not kind.stride


def decay(term: Term) -> Term:
    """An array in memory stands for the address of its first element."""
    if decays(term.type) and (term.memory or term.absence):
        return address_of(term.part(term.type.element, 0))
    return term


def address_of(term: Term) -> Term:
    if term.absence:
        raise term.absence.error()
    if (memory := term.memory) is None:
        raise InputError("& and @ need an object in memory")
    space = _ADDRESS_SPACES.get(memory.space or Space.GLOBAL, AddressSpace.GENERIC)
    return Term.of(datatypes.pointer_to(term.type, space), memory.address)


def dereference(term: Term) -> Term:
    match term.type:
        case Pointer(target=datatypes.Unknown(size=0) as target):
            raise InputError(
                f"cannot read through a {target.name} pointer; cast it, as in *(float *)p"
            )
        case Pointer(target=target, space=space):
            return Term.at(target, SPACES.get(space), building.convert(term.probe(), Type.U64))
        case Number(is_float=False):  # gdb's habit: a bare address holds an int
            return Term.at(INT, None, building.convert(term.probe(), Type.U64))
    raise InputError(f"a value of type {spell(term.type)} is not a pointer")


def referent(term: Term) -> Term:
    """What a C++ reference stands for; anything else as it is."""
    if not (isinstance(term.type, Pointer) and term.type.is_reference):
        return term
    if term.absence:
        return Term(term.type.target, (term.absence.cut(0, term.type.target.size),))
    return dereference(term)


def truth(term: Term) -> Probe:
    """An I32 that is 0 or 1."""
    if isinstance(term.type, Pointer):
        return building.binary(_flat(term), "!=", 0)
    return building.binary(_as(term, promoted(term.type, "a test")), "!=", 0)


def condition(term: Term) -> Probe:
    """The `truth` of a whole expression, which may be an array."""
    return building.bounded(truth(decay(term)))


def convert(term: Term, to: DataType) -> Term:
    if isinstance(to, Number | Pointer):
        return Term.of(to, _converted(term, to))
    if isinstance(to, Array) and to.is_vector and isinstance(term.type, Number):
        return _laid_out(to, [convert(term, to.element)] * to.count)
    if not _same_layout(term.type, to):
        raise InputError(f"cannot convert {spell(term.type)} to {spell(to)}")
    if isinstance(to, Array) and isinstance(term.type, Array) and to.step != term.type.step:
        return _laid_out(to, [convert(each, to.element) for each in elements(term)])
    return replace(term, type=to)


def _laid_out(kind: Array, parts: list[Term]) -> Term:
    """With zeros between the elements, if they lie apart."""
    if (room := kind.step - kind.element.size) < 0:
        raise InputError(f"the columns of this {spell(kind)} are interleaved; take one at a time")
    gap = (Known(bytes(room)),) if room else ()
    pieces = [piece for part in parts for piece in (*gap, *part.pieces)]
    return Term.joined(kind, pieces[len(gap) :])


def unary(symbol: str, term: Term) -> Term:
    if symbol == "!":
        return Term.of(INT, building.binary(truth(term), "^", 1))
    if _is_vector(term):
        return _vector([unary(symbol, element) for element in elements(term)])
    kind = promoted(term.type, symbol)
    if symbol == "~" and kind.is_float:
        raise InputError("~ needs an integer")
    operator, operand = {"+": ("*", 1), "-": ("*", -1), "~": ("^", -1)}[symbol]
    return Term.of(kind, building.binary(_as(term, kind), operator, operand))


def binary(left: Term, symbol: str, right: Term) -> Term:
    if isinstance(left.type, Pointer) or isinstance(right.type, Pointer):
        return _pointer_arithmetic(left, symbol, right)
    if symbol not in COMPARISONS and (_is_vector(left) or _is_vector(right)):
        shape = left.type if _is_vector(left) else right.type
        pairs = zip(elements(convert(left, shape)), elements(convert(right, shape)), strict=True)
        results = [convert(binary(a, symbol, b), a.type) for a, b in pairs]
        return _vector(results)
    kind = common_type(left.type, right.type, symbol)
    if symbol in _INTEGERS_ONLY and kind.is_float:
        raise InputError(f"{symbol} needs integers")
    if symbol in ("<<", ">>"):
        kind = promoted(left.type, symbol)
    result = building.binary(_as(left, kind), symbol, _as(right, kind))
    return Term.of(INT if symbol in COMPARISONS else kind, result)


def choose(condition: Probe, first: Term, second: Term) -> Term:
    kind = first.type
    if isinstance(kind, Pointer) or isinstance(second.type, Pointer):
        pointer = kind if isinstance(kind, Pointer) else second.type
        assert isinstance(pointer, Pointer)
        kind = kind if kind == second.type else datatypes.pointer_to(pointer.target)
    elif kind != second.type:
        kind = common_type(kind, second.type, "?:")
    return Term.of(kind, Select(condition, _as(first, kind), _as(second, kind)))


def common_type(left: DataType, right: DataType, symbol: str) -> Number:
    """C's usual arithmetic conversions."""
    candidates = promoted(left, symbol), promoted(right, symbol)
    return max(candidates, key=lambda n: (n.is_float, n.size, n.encoding is Encoding.UNSIGNED))


def promoted(kind: DataType, symbol: str) -> Number:
    if not isinstance(kind, Number):
        raise InputError(f"cannot apply {symbol} to {spell(kind)}")
    if kind.size < INT.size or kind.encoding is Encoding.BOOL:
        return FLOAT if kind.is_float else INT
    return plain(kind)


def integer(term: Term, purpose: str) -> Probe:
    """As an I64."""
    if not isinstance(term.type, Number) or term.type.is_float:
        raise InputError(f"{purpose} must be an integer, not {spell(term.type)}")
    return building.convert(term.probe(), Type.I64)


def elements(term: Term) -> list[Term]:
    assert isinstance(term.type, Array)
    element, step = term.type.element, term.type.step
    return [term.part(element, index * step) for index in range(term.type.count)]


def _is_vector(term: Term) -> bool:
    return isinstance(term.type, Array) and term.type.is_vector


def _vector(parts: list[Term]) -> Term:
    kind = datatypes.vector_of(parts[0].type, len(parts))
    return Term.joined(kind, (piece for part in parts for piece in part.pieces))


def _as(term: Term, kind: DataType) -> Probe:
    return convert(term, kind).probe()


def _same_layout(first: DataType, second: DataType) -> bool:
    match first, second:
        case Array(), Array():
            return first.count == second.count and _same_layout(first.element, second.element)
        case Number(), Number():
            return plain(first) == plain(second)
    return replace(first, name="") == replace(second, name="")


def _converted(term: Term, to: Number | Pointer) -> Probe:
    if isinstance(to, Number) and to.encoding is Encoding.BOOL:
        return truth(term)
    if isinstance(to, Pointer) and isinstance(term.type, Number) and term.type.is_float:
        raise InputError(f"cannot convert {spell(term.type)} to a pointer")
    if isinstance(to, Pointer) and isinstance(term.type, Pointer) and to.space != term.type.space:
        if to.space is AddressSpace.GENERIC:
            return _flat(term)
        return Select(truth(term), building.convert(term.probe(), Type.U32), _narrow_null())
    return building.convert(term.probe(), probe_type(to))


def _narrow_null() -> Probe:
    return Constant(Type.U32, NARROW_NULL)


def _flat(term: Term) -> Probe:
    """A pointer's generic address, or an integer's value."""
    if not isinstance(term.type, Pointer):
        return building.convert(integer(term, "what a pointer is compared with"), Type.U64)
    if term.type.space is AddressSpace.GENERIC:
        return term.probe()
    offset = term.probe()
    flat = building.binary(building.bits_of(offset), "+", SPACES[term.type.space].aperture)
    return Select(building.binary(offset, "!=", _narrow_null()), flat, Constant(Type.U64, 0))


def _pointer_arithmetic(left: Term, symbol: str, right: Term) -> Term:
    if symbol in COMPARISONS:
        return Term.of(INT, building.binary(_flat(left), symbol, _flat(right)))
    if symbol == "+" and isinstance(right.type, Pointer):
        left, right = right, left
    if symbol not in ("+", "-") or not isinstance(left.type, Pointer):
        raise InputError(f"cannot apply {symbol} to a pointer; cast it to ulong first")
    stride = left.type.target.size or 1
    if symbol == "-" and isinstance(right.type, Pointer):
        distance = building.convert(building.binary(_flat(left), "-", _flat(right)), Type.I64)
        return Term.of(LONG, building.binary(distance, "/", stride))
    offset = building.binary(integer(right, "an offset from a pointer"), "*", stride)
    address = left.probe()
    moved = building.binary(address, symbol, building.convert(offset, address.type))
    return Term.of(left.type, moved)
