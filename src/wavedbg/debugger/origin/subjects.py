"""From what the user asks about to the cells that hold one number."""

from typing import NamedTuple

import numpy as np

from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.expressions.typenames import spell
from wavedbg.debugger.origin.flow import Cell, InMemory, InRegister
from wavedbg.debugger.origin.numbers import FLOATS, kind_of
from wavedbg.debugger.scope import MemoryPlace, Place, Scope
from wavedbg.errors import InputError
from wavedbg.isa import Kind, Register, Scalar
from wavedbg.program.datatypes import Array, Struct
from wavedbg.target.probes import VectorRegister


class Subject(NamedTuple):
    name: str
    kind: str
    cells: list[Cell]  # two for a 64-bit number


def of_expression(scope: Scope, expression: str) -> Subject:
    """Of an array or vector, the first element that is NaN or infinite."""
    value, name, offset = scope.value(expression), expression.strip(), 0
    places, declared = value.places(scope.lane), value.type
    datum = value.datum(scope.lane)
    if value.term.bits:
        raise InputError("origin cannot follow a bit-field")
    if isinstance(declared, Array) and (index := _first_not_finite(datum, declared)) is not None:
        name = f"{name}[{index}]" if name.isidentifier() else f"({name})[{index}]"
        offset, declared = index * declared.step, declared.element
    while isinstance(declared, Struct) and len(declared.members) == 1:
        declared = declared.members[0].type
    if (kind := kind_of(declared)) is None:
        raise InputError(f"origin follows one number; pick a part of this {spell(declared)}")
    starts = range(offset, offset + declared.size, 4)
    return Subject(name, kind, [_cell(scope, places, at, min(declared.size, 4)) for at in starts])


def _first_not_finite(datum: Datum, array: Array) -> int | None:
    if kind_of(array.element) not in FLOATS:
        return None
    return next(map(int, np.flatnonzero(~np.isfinite(datum.to_numpy()))), None)


def _cell(scope: Scope, places: list[Place], offset: int, size: int) -> Cell:
    for place in places:
        if 0 <= offset <= place.size - size:
            break
        offset -= place.size
    else:
        raise InputError("the value is scattered over several places; ask for a part of it")
    if isinstance(place, MemoryPlace):
        return InMemory(
            place.space, place.address + offset, scope.wave or 0, scope.lane, 0, 8 * size
        )
    wave, held, shift = scope.require_wave(), place.register, 8 * (place.offset + offset)
    if isinstance(held, VectorRegister):
        return InRegister(wave, Register(Kind.VECTOR, held.number), held.lane, shift, 8 * size)
    file = Kind.SPECIAL if held.code == Scalar.SCC else Kind.SCALAR
    return InRegister(wave, Register(file, held.code), None, shift, 8 * size)
