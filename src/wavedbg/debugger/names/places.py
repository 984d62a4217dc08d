"""From an address or a register back to the source's name for it."""

import functools
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from wavedbg.debugger.code.image import Image
from wavedbg.debugger.expressions.terms import Computed, Term
from wavedbg.debugger.names import arguments
from wavedbg.debugger.names.resources import Resources, filling
from wavedbg.debugger.names.source import SourceNames
from wavedbg.debugger.scope import MemoryPlace, Scope, Value
from wavedbg.errors import InputError
from wavedbg.program import ParameterKind, datatypes
from wavedbg.program.datatypes import Array, DataType, Pointer, Struct
from wavedbg.target import Space
from wavedbg.target.evaluation import constant_value
from wavedbg.target.probes import ScalarRegister, VectorRegister


class Named(NamedTuple):
    name: str
    type: DataType
    address: int

    @property
    def end(self) -> int:
        return self.address + self.type.size

    def part_at(self, address: int, size: int = 1) -> str:
        """Such as `tile[3][4]` or `p[2].x`: the smallest part that holds some bytes."""
        return self.name + path_to(self.type, address - self.address, size)


_LDS_OBJECTS: WeakKeyDictionary[Image, list[Named]] = WeakKeyDictionary()


def name_of(
    image: Image, space: Space, address: int, size: int = 1, scope: Scope | None = None
) -> str | None:
    """Such as `out[201]`, `tile[3][4]` or `node.v`. Scratch needs the scope of a frame."""
    holder = _holder(image, space, address, scope)
    return holder.part_at(address, size) if holder else None


def type_of(image: Image, address: int, size: int) -> DataType | None:
    """Of the element or member that is exactly some bytes of global memory."""
    if (holder := _holder(image, Space.GLOBAL, address, None)) is None:
        return None
    kind, offset = holder.type, address - holder.address
    while True:
        members = kind.members if isinstance(kind, Struct) else ()
        around = [m for m in members if m.bits is None and m.offset <= offset]
        if isinstance(kind, Array) and kind.element.size:
            offset, kind = offset % kind.step, kind.element
        elif around:
            kind, offset = around[-1].type, offset - around[-1].offset
        else:
            return kind if (offset, size) == (0, kind.size) else None


def labeller(scope: Scope) -> Callable[[Space, int], str]:
    """As `Image.label`, and with the names in LDS and scratch: `local#0x24 <tile+4>`."""
    return functools.partial(_label, scope)


def _label(scope: Scope, space: Space, address: int) -> str:
    text = scope.image.label(space, address)
    if space is Space.GLOBAL or (holder := _holder(scope.image, space, address, scope)) is None:
        return text
    offset = address - holder.address
    return f"{text} <{holder.name}+{offset}>" if offset else f"{text} <{holder.name}>"


def variables_in(image: Image, register: ScalarRegister | VectorRegister, pc: int) -> list[str]:
    """The variables, or parts of them, that a register holds at an address, innermost first."""
    found = []
    for depth in range(len(image.code.debug.frames(pc - image.base))):
        source = SourceNames(image, pc, depth)
        for name, term in (*source.locals(), *source.parameters()):
            for offset, piece in term.spans():
                if isinstance(piece, Computed) and piece.probe == register:
                    found.append(name + path_to(term.type, offset, piece.size))
    return [name for name in dict.fromkeys(found) if not name.startswith("__")]


def lds_objects(image: Image) -> list[Named]:
    """Variables and `local` arguments, in order of address."""
    if image not in _LDS_OBJECTS:
        _LDS_OBJECTS[image] = _find_lds_objects(image)
    return _LDS_OBJECTS[image]


def _find_lds_objects(image: Image) -> list[Named]:
    launch = image.launch
    starts = [
        (
            launch.expression_for(parameter.name),
            kind.target,
            _launched_address(image, parameter.offset),
        )
        for parameter in launch.parameters
        if parameter.kind is ParameterKind.LOCAL
        and isinstance(kind := arguments.argument_type(launch, parameter), Pointer)
    ]
    ends = [start for _, _, start in starts[1:]] + [launch.dispatch.lds_size]
    objects = [
        Named(name, _array_over(element, end - start), start)
        for (name, element, start), end in zip(starts, ends, strict=False)
    ]
    if launch.kernel.code.lds_ir or launch.kernel.code.is_shader:
        objects += _fixed(SourceNames(image, None).lasting(), Space.LDS)
    return sorted(objects, key=lambda named: named.address)


def path_to(kind: DataType, offset: int, size: int) -> str:
    """The indices and members that lead to some bytes. An array's index may be out of range."""
    if not offset and size >= kind.size and not (isinstance(kind, Array) and kind.count == 1):
        return ""
    if isinstance(kind, Array) and kind.element.size:
        index, rest = divmod(offset, kind.step)
        return f"[{index}]{path_to(kind.element, rest, size)}"
    for member in kind.members if isinstance(kind, Struct) else ():
        first = member.bits.start // 8 if member.bits else 0
        if first <= offset - member.offset <= member.size - size:
            return f".{member.name}{path_to(member.type, offset - member.offset, size)}"
    return ""


def is_padding(image: Image, address: int) -> bool:
    """Whether a byte of global memory is in no member of what is there, other than a bit-field."""
    holder = _holder(image, Space.GLOBAL, address, None)
    return holder is not None and not _holds(holder.type, address - holder.address)


def _holds(kind: DataType, offset: int) -> bool:
    if isinstance(kind, Array) and kind.element.size:
        index, rest = divmod(offset, kind.step)
        return index < kind.count and _holds(kind.element, rest)
    if isinstance(kind, Struct):
        whole = (member for member in kind.members if member.bits is None)
        return any(_holds(member.type, offset - member.offset) for member in whole)
    return 0 <= offset < kind.size


def _holder(image: Image, space: Space, address: int, scope: Scope | None) -> Named | None:
    if space is Space.GLOBAL:
        candidates = _global_objects(image, address)
    elif space is Space.LDS:
        candidates = lds_objects(image)
    else:
        candidates = _frame_objects(scope) if scope else []
    return next((each for each in candidates if each.address <= address < each.end), None)


def _global_objects(image: Image, address: int) -> list[Named]:
    launch, extent = image.launch, image.extent_at(address)
    if extent is None:
        return []
    if extent.address == launch.kernarg_address:
        return _fixed([*Resources(launch).declared(), *arguments.as_launched(launch)], None)
    if extent.kind == "variable":
        plain = Named(extent.name, arguments.bytes_type(extent.size), extent.address)
        return [*_fixed(SourceNames(image, None).lasting(), Space.GLOBAL), plain]
    if extent.name not in launch.buffers:
        return []
    element = arguments.element_of_buffer(launch, extent.name)
    kinds = [_array_over(element, extent.size)]
    if block := arguments.block_in_buffer(launch, extent.name):
        kinds.insert(0, filling(block, extent.size))
    wholes = (Named(launch.expression_for(extent.name), kind, extent.address) for kind in kinds)
    return [*_fixed(list(Resources(launch).declared()), Space.GLOBAL), *wholes]


def _frame_objects(scope: Scope) -> list[Named]:
    objects: list[Named] = []
    for name, term in (*scope.source.locals(), *scope.source.parameters()):
        try:
            places = Value(scope, term).places(scope.lane) if term.memory else []
        except InputError:
            continue
        objects += (
            Named(name, term.type, place.address)
            for place in places
            if isinstance(place, MemoryPlace) and place.space is Space.SCRATCH
        )
    return objects


def _fixed(terms: list[tuple[str, Term]], space: Space | None) -> list[Named]:
    return [
        Named(name, term.type, int(address))
        for name, term in terms
        if term.memory
        and space in (None, term.memory.space)
        and (address := constant_value(term.memory.address)) is not None
    ]


def _array_over(element: DataType, size: int) -> DataType:
    element = element if element.size else datatypes.UCHAR
    return datatypes.array_of(element, size // element.size)


def _launched_address(image: Image, offset: int) -> int:
    kernarg = image.mapping_at(image.launch.kernarg_address)
    assert kernarg is not None
    return int.from_bytes(kernarg.data[offset : offset + 4].tobytes(), "little")
