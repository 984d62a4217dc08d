"""Packing Python values into the bytes of a kernel's explicit arguments."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.program import limits
from wavedbg.program.abi import layout
from wavedbg.program.abi.arguments import Local, Offset, implied_struct, needs_type, titled
from wavedbg.program.abi.buffers import Unwritten, as_array
from wavedbg.program.abi.numbers import describe, encode_number
from wavedbg.program.datatypes import Array, DataType, Member, Number, Pointer, Struct, Unknown
from wavedbg.program.dispatch import Extent
from wavedbg.program.parameters import Parameter, ParameterKind

_VECTOR_COMPONENTS = "xyzw"


class Packer:
    """Fills `kernarg`. Pointers are written last, once the buffers have their addresses."""

    def __init__(self, kernarg: bytearray, lds_size: int) -> None:
        self.kernarg = kernarg
        self.lds_size = lds_size  # grows with each `local` argument
        self.buffers: dict[str, NDArray[Any]] = {}
        self.unwritten: set[str] = set()
        self._pointers: dict[str, tuple[int, Offset]] = {}
        self._names: dict[str, str] = {}  # by position

    def add(self, parameter: Parameter, value: object) -> None:
        self._names[str(parameter.position)] = parameter.name
        if parameter.kind is ParameterKind.OPAQUE:
            raise InputError(
                f"argument {titled(parameter.name, parameter.type)} is an image, sampler, pipe"
                " or queue, which is not supported"
            )
        if parameter.kind is ParameterKind.LOCAL:
            self._add_local(parameter, value)
        else:
            self._pack(value, parameter.type, parameter.offset, parameter.name)

    def write_pointers(self, extents: Mapping[str, Extent]) -> None:
        for name, (offset, _) in self._pointers.items():
            self._write(offset, self._address(name, extents).to_bytes(8, "little"))

    def _address(self, name: str, extents: Mapping[str, Extent]) -> int:
        target, distance, followed = name, 0, set()
        while target not in extents:
            if target in followed or target not in self._pointers:
                raise InputError(f"argument {name} points into {target}, which is not a buffer")
            followed.add(target)
            pointer = self._pointers[target][1]
            head, dot, members = str(pointer.argument).partition(".")
            target = self._names.get(head, head) + dot + members
            distance += int(pointer.bytes)
        if not 0 <= distance <= extents[target].size:
            raise InputError(
                f"argument {name} points {distance:,} bytes into {target},"
                f" which has {extents[target].size:,}"
            )
        return extents[target].address + distance

    def _add_local(self, parameter: Parameter, value: object) -> None:
        if not isinstance(value, Local) or not isinstance(value.size, int | np.integer):
            raise InputError(
                f"argument {parameter.name} is a local pointer and needs a size, as in local:1024,"
                f" not {describe(value)}"
            )
        if value.size < 0:
            raise InputError(f"argument {parameter.name} has the negative size {value.size}")
        address = layout.align(self.lds_size, parameter.pointee_align)
        self.lds_size = address + int(value.size)
        limits.check_size("the LDS of a workgroup", self.lds_size, limits.LDS)
        self._write(parameter.offset, address.to_bytes(4, "little")[: parameter.size])

    def _pack(self, value: object, kind: DataType, offset: int, name: str) -> None:
        match kind:
            case Number():
                self._write(offset, encode_number(value, kind, name))
            case Pointer():
                self._pack_pointer(value, kind, offset, name)
            case Struct() if isinstance(value, Mapping):
                self._pack_struct(value, kind, offset, name)
            case Struct() if isinstance(value, list | tuple):
                self._pack_struct(_by_position(value, kind, name), kind, offset, name)
            case Unknown() if isinstance(value, Mapping):
                fields = {str(key): field for key, field in value.items()}
                self._pack_struct(fields, implied_struct(fields, kind, name), offset, name)
            case Array() if not isinstance(value, bytes | np.void):
                self._pack_array(value, kind, offset, name)
            case _:
                self._pack_bytes(value, kind, offset, name)

    def _pack_pointer(self, value: object, kind: Pointer, offset: int, name: str) -> None:
        if value is None:
            # LDS and scratch start at address 0, so their null pointer is all ones.
            self._write(offset, b"\xff" * 4 if kind.size == 4 else bytes(kind.size))
        elif kind.size != 8:
            raise InputError(f"argument {titled(name, kind)} is not a global pointer; give null")
        elif isinstance(value, Offset):
            self._pointers[name] = (offset, value)
        elif (array := as_array(value)) is not None:
            self.buffers[name] = array
            if isinstance(value, Unwritten):
                self.unwritten.add(name)
            self._pointers[name] = (offset, Offset(name))
        else:
            raise InputError(f"argument {titled(name, kind)} needs a buffer, not {describe(value)}")

    def _pack_struct(
        self, values: Mapping[Any, object], kind: Struct, offset: int, name: str
    ) -> None:
        members = {member.name: member for member in kind.members}
        for key, value in values.items():
            if key not in members:
                known = ", ".join(members) or "none"
                raise InputError(
                    f"argument {titled(name, kind)} has no field {key!r}; it has {known}"
                )
            self._pack_member(value, members[key], offset, f"{name}.{key}")
        given = [members[key] for key in values]
        for member in kind.members:
            # In a union, one member stands for those that it overlaps.
            covered = any(_overlap(member, other) for other in given)
            if not covered and member.type.size and not member.type.is_empty:
                raise InputError(f"missing argument {titled(f'{name}.{member.name}', member.type)}")

    def _pack_member(self, value: object, member: Member, offset: int, name: str) -> None:
        offset += member.offset
        if member.bits is None or not isinstance(member.type, Number):
            self._pack(value, member.type, offset, name)
            return
        field = int.from_bytes(encode_number(value, member.type, name, len(member.bits)), "little")
        others = int.from_bytes(self.kernarg[offset : offset + member.size], "little")
        self._write(offset, (others | field << member.bits.start).to_bytes(member.size, "little"))

    def _pack_array(self, value: object, kind: Array, offset: int, name: str) -> None:
        items = _elements(value, kind)
        inner = kind.element.count if isinstance(kind.element, Array) else 0
        if items and inner > 1 and len(items) == kind.count * inner:  # flat, as in mat2(1, 2, 3, 4)
            items = [items[start : start + inner] for start in range(0, len(items), inner)]
        if items is None or len(items) != kind.count:
            found = describe(value) if items is None else len(items)
            raise InputError(
                f"argument {titled(name, kind)} needs {kind.count} elements, not {found}"
            )
        for index, item in enumerate(items):
            self._pack(item, kind.element, offset + index * kind.step, f"{name}.{index}")

    def _pack_bytes(self, value: object, kind: DataType, offset: int, name: str) -> None:
        """A typed number, or a struct that the caller has laid out."""
        is_typed = isinstance(value, np.generic)
        if isinstance(kind, Unknown) and isinstance(value, int | float) and not is_typed:
            raise InputError(needs_type(name, value, kind.size))
        source = np.asarray(value) if is_typed else as_array(value)
        is_number = isinstance(value, np.number)
        if source is None or source.dtype.hasobject or (isinstance(kind, Struct) and is_number):
            wanted = (
                f"its fields ({', '.join(member.name for member in kind.members)})"
                if isinstance(kind, Struct)
                else f"a typed number, named fields or {kind.size} raw bytes, since the file does"
                " not describe it"
            )
            raise InputError(f"argument {titled(name, kind)} needs {wanted}, not {describe(value)}")
        if source.nbytes != kind.size:
            raise InputError(
                f"argument {titled(name, kind)} takes {kind.size} bytes by value,"
                f" not {describe(value)} of {source.nbytes:,} bytes"
            )
        self._write(offset, source.tobytes())

    def _write(self, offset: int, data: bytes) -> None:
        self.kernarg[offset : offset + len(data)] = data


def _by_position(
    values: list[object] | tuple[object, ...], kind: Struct, name: str
) -> dict[str, object]:
    """As a C initialiser would, taking the first member of each union."""
    members: list[Member] = []
    for member in kind.members:
        if not any(_overlap(member, other) for other in members):
            members.append(member)
    if len(members) == 1 and isinstance(members[0].type, Array) and len(values) > 1:
        return {members[0].name: values}
    if len(values) != len(members):
        raise InputError(
            f"argument {titled(name, kind)} has {len(members)} fields, not {len(values)}"
        )
    return {member.name: value for member, value in zip(members, values, strict=True)}


def _elements(value: object, kind: Array) -> list[object] | None:
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return list(value)
    if isinstance(value, Mapping):
        components = _VECTOR_COMPONENTS if kind.is_vector else ""
        indices = {letter: str(index) for index, letter in enumerate(components)}
        items = {indices.get(key, str(key)): item for key, item in value.items()}
        keys = [str(index) for index in range(len(value))]
        return [items[key] for key in keys] if items.keys() == set(keys) else None
    return None


def _overlap(first: Member, second: Member) -> bool:
    one, other = _bits_of(first), _bits_of(second)
    return one.start < other.stop and other.start < one.stop


def _bits_of(member: Member) -> range:
    bits = member.bits or range(8 * member.type.size)
    return range(8 * member.offset + bits.start, 8 * member.offset + bits.stop)
