"""Parts of a value: members, components of vectors, and elements."""

import re
from collections.abc import Sequence

from wavedbg.debugger.expressions import building, operators
from wavedbg.debugger.expressions.terms import Computed, Term
from wavedbg.debugger.expressions.typenames import spell
from wavedbg.errors import InputError
from wavedbg.program import datatypes
from wavedbg.program.datatypes import Array, DataType, Pointer, Struct
from wavedbg.target import Probe
from wavedbg.target.probes import Select, Type, Undefined

_MOST_CHOICES = 1024  # bytes that an index can choose among, where they are not in memory
_WORD = 4


def member(base: Term, name: str) -> Term:
    if isinstance(base.type, Pointer) and isinstance(base.type.target, Struct):
        base = operators.dereference(base)  # gdb lets a dot stand for an arrow
    kind = base.type
    if isinstance(kind, Struct) and (found := kind.member(name)):
        return operators.referent(base.member(found))
    if isinstance(kind, Array) and kind.is_vector and (chosen := _components(name, kind.count)):
        parts = [base.part(kind.element, index * kind.step) for index in chosen]
        if len(parts) == 1:
            return parts[0]
        pieces = (piece for part in parts for piece in part.pieces)
        return Term.joined(datatypes.vector_of(kind.element, len(parts)), pieces)
    known = ", ".join(part.name for part in kind.members) if isinstance(kind, Struct) else ""
    raise InputError(f"{spell(kind)} has no member '{name}'" + (known and f"; it has {known}"))


def _components(name: str, count: int) -> Sequence[int]:
    """OpenCL's swizzles. Empty if `name` is none."""
    padded = range(4 if count == 3 else count)
    half = len(padded) // 2
    halves = {"lo": padded[:half], "hi": padded[half:], "even": padded[::2], "odd": padded[1::2]}
    if name in halves:
        return halves[name]
    if re.fullmatch(r"[sS][0-9a-fA-F]{1,16}", name):
        chosen = [int(digit, 16) for digit in name[1:]]
    elif re.fullmatch(r"[xyzw]{1,16}|[rgba]{1,16}", name):
        chosen = ["xyzwrgba".index(letter) % 4 for letter in name]
    else:
        return ()
    return chosen if max(chosen) < count else ()


def element(base: Term, index: Probe, constant: int | None) -> Term:
    """Of a vector, or an array that has no address. `constant` is the index, if it is one."""
    assert isinstance(base.type, Array)
    kind, count = base.type.element, base.type.count
    if base.absence:
        return base.part(kind, 0)
    if constant is not None and (count or not base.memory):
        return base.part(kind, _checked(constant, count) * base.type.step)
    if memory := base.memory:  # with no count, it is as long as its buffer
        offset = building.convert(building.binary(index, "*", base.type.step), Type.U64)
        address = building.binary(memory.address, "+", offset)
        return Term.at(kind, memory.space, _guarded(address, index, count) if count else address)
    if base.type.size > _MOST_CHOICES:
        raise InputError("the array is not in memory, so its index must be a constant")
    return pick(kind, operators.elements(base), index, None)


def length(base: Term) -> Term:
    """GLSL's `length()`."""
    if not isinstance(base.type, Array) or not base.type.count:
        raise InputError(f"{spell(base.type)} has no known length")
    return Term.literal(datatypes.INT, base.type.count)


def pick(kind: DataType, choices: Sequence[Term], index: Probe, constant: int | None) -> Term:
    if constant is not None:
        return choices[_checked(constant, len(choices))]
    pieces = []
    for offset in range(0, kind.size, _WORD):
        word = DataType("", min(_WORD, kind.size - offset))
        words = [choice.part(word, offset).raw_bits() for choice in choices]
        pieces.append(Computed(word.size, _guarded(_search(words, index, 0), index, len(choices))))
    return Term(kind, tuple(pieces))


def _guarded(result: Probe, index: Probe, count: int) -> Probe:
    inside = building.binary(building.convert(index, Type.U64), "<", count)
    return Select(inside, result, Undefined(result.type, _outside(count)))


def _search(choices: Sequence[Probe], index: Probe, first: int) -> Probe:
    if len(choices) == 1:
        return choices[0]
    half = len(choices) // 2
    lower = _search(choices[:half], index, first)
    upper = _search(choices[half:], index, first + half)
    return Select(building.binary(index, "<", first + half), lower, upper)


def _checked(index: int, count: int) -> int:
    if not 0 <= index < count:
        raise InputError(_outside(count))
    return index


def _outside(count: int) -> str:
    return f"the index is outside 0 to {count - 1}"
