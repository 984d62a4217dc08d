"""What a value is made of, for front ends that show it as a tree."""

import contextlib
from dataclasses import dataclass

from wavedbg.debugger.scope import MemoryPlace, Value
from wavedbg.errors import InputError
from wavedbg.program.datatypes import Array, Pointer, Struct


@dataclass(frozen=True)
class Outline:
    members: tuple[str, ...]  # of a struct, or of the one struct that a pointer points to
    length: int  # the elements of an array, or those from a pointer to the end of its buffer
    is_pointer: bool
    varies: bool  # whether lanes can differ
    address: int | None  # flat: where a pointer points, or where any other value lies


def outline(value: Value) -> Outline:
    kind, address = value.type, _address(value)
    length = kind.count if isinstance(kind, Array) else 0
    if isinstance(kind, Pointer) and address is not None and kind.target.size:
        length = 1
        if (extent := value.scope.image.extent_at(address)) and extent.kind == "argument":
            length = (extent.address + extent.size - address) // kind.target.size
        if length == 1 and isinstance(kind.target, Struct):
            kind, length = kind.target, 0
    names = (member.name for member in kind.members) if isinstance(kind, Struct) else ()
    is_pointer = isinstance(value.type, Pointer)
    return Outline(tuple(dict.fromkeys(names)), length, is_pointer, value.varies, address)


def _address(value: Value) -> int | None:
    """None unless there is memory there."""
    scope = value.scope
    with contextlib.suppress(InputError):
        if isinstance(value.type, Pointer):
            space, address = value.address(scope.lane)
            scope.read(space, address, 1, scope.lane)
            return space.aperture + address
        match value.places(scope.lane):
            case [MemoryPlace(space, address)]:
                return space.aperture + address
    return None
