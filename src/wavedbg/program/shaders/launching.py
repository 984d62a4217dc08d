"""What RADV does before a dispatch: descriptor sets, push constants and user SGPRs."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from collections.abc import Mapping as Named
from dataclasses import replace

import numpy as np

from wavedbg.errors import InputError
from wavedbg.program import limits
from wavedbg.program.abi import layout
from wavedbg.program.abi.adoption import View, adopt
from wavedbg.program.abi.arguments import Arguments
from wavedbg.program.abi.buffers import place
from wavedbg.program.abi.grid import Grid
from wavedbg.program.abi.image import load_segments
from wavedbg.program.abi.launch import PreparedLaunch, dispatch_of
from wavedbg.program.datatypes import Array, Encoding, Number
from wavedbg.program.dispatch import Dispatch, Extent, Mapping
from wavedbg.program.kernel import Kernel
from wavedbg.program.shaders.arguments import pack_arguments
from wavedbg.program.shaders.driver import MOST_SETS, Linkage, Slot, Source
from wavedbg.program.shaders.interface import Block
from wavedbg.program.shaders.kernel import ShaderKernel, element_of

Bound = Named[Slot, tuple[int, int]]  # the address and size of each buffer

# The code supplies the upper half of a table's address.
_ARGUMENTS = 0x8000_1000_0000
_SET_TABLE = 0x8000_2000_0000
_FIRST_SET, _SET_SPACING = 0x8000_4000_0000, 1 << 24
_DESCRIPTOR = struct.Struct("<QII")
_LARGEST_RANGE = 4 * limits.GIB - 4
_DTYPES = {Encoding.SIGNED: "i", Encoding.FLOAT: "f"}


def prepare_shader(kernel: Kernel, arguments: Arguments, grid: Grid, lds: int) -> PreparedLaunch:
    assert isinstance(kernel, ShaderKernel)
    if lds or any(grid.offsets):
        raise InputError("a shader takes neither dynamic LDS nor a global offset")
    slots = _described(kernel)
    packer = pack_arguments(kernel, arguments)
    buffers, extents = place(packer.buffers)
    packer.write_pointers(extents)
    bound = {}
    for slot, name, _, offset in _slots(kernel, slots):
        assert offset is not None
        if address := int.from_bytes(packer.kernarg[offset : offset + 8], "little"):
            end = max(e.address + e.size for e in extents.values() if _holds(e, address))
            size = extents[name].size if name in extents else end - address
            limits.check_size(f"argument {name}", size, _LARGEST_RANGE)
            bound[slot] = address, size
    extents |= {extent.name: extent for extent in _extents(kernel, bound)}
    launch = _laid_out(kernel, grid, packer.kernarg, bound, buffers, extents.values())
    return replace(launch, buffers=packer.buffers)


def relaunch(launch: PreparedLaunch, kernel: ShaderKernel) -> PreparedLaunch:
    """With another build of the same shader. `launch.mappings` hold the buffers."""
    extents = {each.name: each for each in launch.extents if each.kind == "argument"}
    bound = {
        slot: (extents[name].address, extents[name].size)
        for slot, name, _, _ in _slots(kernel, _described(kernel))
        if name in extents
    }
    (table,) = (each.data for each in launch.mappings if each.address == launch.kernarg_address)
    padded = bytearray(table.tobytes() + bytes(2 * layout.LOAD_SLACK))
    starts = [extent.address for extent in extents.values()]
    buffers = [m for m in launch.mappings if any(m.address <= at < m.end for at in starts)]
    again = _laid_out(kernel, launch.grid, padded, bound, buffers, extents.values())
    dispatch = replace(again.dispatch, first_group=launch.dispatch.first_group)
    return replace(again, dispatch=dispatch, buffers=launch.buffers)


def _linkage(kernel: ShaderKernel) -> Linkage:
    if (linkage := kernel.record.linkage) is None:
        raise InputError(f"{kernel.name} was taken from a program; launch its source or SPIR-V")
    return linkage


def _described(kernel: ShaderKernel) -> list[Slot]:
    return [slot for slot, _, _ in _linkage(kernel).descriptors]


def _laid_out(
    kernel: ShaderKernel,
    grid: Grid,
    arguments: bytearray,
    bound: Bound,
    buffers: Iterable[Mapping],
    extents: Iterable[Extent],
) -> PreparedLaunch:
    linkage = _linkage(kernel)
    tables = [("arguments", _ARGUMENTS, arguments), *_descriptor_sets(linkage, bound)]
    segments = load_segments(kernel.code, layout.CODE)
    words = tuple(_user_sgprs(kernel, linkage, grid, arguments))
    return PreparedLaunch(
        kernel=kernel,
        grid=grid,
        dispatch=dispatch_of(kernel, grid, kernel.lds_size, segments, words),
        mappings=(*segments, *(_constant(at, data) for _, at, data in tables), *buffers),
        extents=(*extents, *(Extent("segment", n, at, len(d)) for n, at, d in tables)),
        load_address=layout.CODE,
        kernarg_address=_ARGUMENTS,
        parameters=kernel.parameters,
        buffers={},
        printf=None,
    )


def describe_launch(
    kernel: ShaderKernel,
    dispatch: Dispatch,
    mappings: Sequence[Mapping],
    bound: Bound,
    push_constants: bytes,
    labels: Named[str, str] | None = None,
) -> PreparedLaunch:
    """A program's own dispatch, with the source's names for its buffers and push constants."""
    table, views = bytearray(kernel.kernarg_size + 1), {}
    for slot, name, block, offset in _slots(kernel, bound):
        if offset is not None:
            struct.pack_into("<Q", table, offset, bound[slot][0])
        if view := _view(block, _unbroken(mappings, *bound[slot])):
            views[name] = view
    if kernel.push:
        data = push_constants[: kernel.push.size]
        table[kernel.push.offset : kernel.push.offset + len(data)] = data
    address = layout.KERNARG
    while any(each.address < address + len(table) and address < each.end for each in mappings):
        address += layout.SPACING
    return adopt(
        kernel,
        dispatch,
        (*mappings, _constant(address, table)),
        (*_extents(kernel, bound), Extent("segment", "arguments", address, len(table))),
        kernarg_address=address,
        views=views,
        labels=labels,
    )


def _slots(
    kernel: ShaderKernel, present: Iterable[Slot]
) -> Iterator[tuple[Slot, str, Block, int | None]]:
    """Each with its name, its declaration, and where the table of arguments has its address."""
    present = sorted(present)
    for parameter, binding in kernel.bindings.items():
        for slot in (each for each in present if each[:2] == (binding.set, binding.binding)):
            if binding.count is not None:
                offset = parameter.offset + 8 * slot[2] if slot[2] < binding.count else None
                yield slot, f"{parameter.name}.{slot[2]}", binding.blocks[0], offset
            elif not slot[2]:
                yield slot, parameter.name, binding.blocks[0], parameter.offset


def _extents(kernel: ShaderKernel, bound: Bound) -> Iterator[Extent]:
    for slot, name, _, _ in _slots(kernel, bound):
        yield Extent("argument", name, *bound[slot], note=f"set {slot[0]}, binding {slot[1]}")


def _unbroken(mappings: Sequence[Mapping], address: int, size: int) -> int:
    """How much of a buffer lies in its first piece. Only a sparse one has several."""
    ends = (each.end for each in mappings if each.address <= address < each.end)
    return min(size, next(ends, address) - address)


def _view(block: Block, size: int) -> View | None:
    number = element_of(block)
    while isinstance(number, Array):
        number = number.element
    if not isinstance(number, Number):
        return None
    return View(
        np.dtype(f"{_DTYPES.get(number.encoding, 'u')}{number.size}"), (size // number.size,)
    )


def _descriptor_sets(linkage: Linkage, bound: Bound) -> Iterator[tuple[str, int, bytearray]]:
    """A buffer that is not given has a null descriptor, through which all reads are zero."""
    sets: dict[int, bytearray] = defaultdict(bytearray)
    for slot, offset, last_word in linkage.descriptors:
        data = sets[slot[0]]
        data += bytes(max(0, offset + _DESCRIPTOR.size + layout.LOAD_SLACK - len(data)))
        if slot in bound:
            address, size = bound[slot]
            _DESCRIPTOR.pack_into(data, offset, address, layout.align(size, 4), last_word)
    for number, data in sets.items():
        yield f"descriptor set {number}", _set_address(number), data
    if any(source is Source.SET_TABLE for source, _ in linkage.user_sgprs):
        halves = (_set_address(number) % 2**32 for number in range(MOST_SETS))
        yield "descriptor sets", _SET_TABLE, bytearray(struct.pack(f"<{MOST_SETS}I", *halves))


def _user_sgprs(
    kernel: ShaderKernel, linkage: Linkage, grid: Grid, table: bytearray
) -> Iterator[int]:
    push = kernel.push.offset if kernel.push else 0
    for source, number in linkage.user_sgprs:
        match source:
            case Source.CONSTANT:
                yield number
            case Source.SET:
                yield _set_address(number) % 2**32
            case Source.SET_TABLE:
                yield _SET_TABLE % 2**32
            case Source.PUSH:
                yield int.from_bytes(table[push + 4 * number :][:4], "little")
            case Source.PUSH_TABLE:
                yield (_ARGUMENTS + push) % 2**32
            case Source.GROUPS:
                yield grid.groups[number % 3]


def _set_address(number: int) -> int:
    return _FIRST_SET + number * _SET_SPACING


def _holds(extent: Extent, address: int) -> bool:
    return 0 <= address - extent.address <= extent.size


def _constant(address: int, data: bytearray) -> Mapping:
    return Mapping(address, np.frombuffer(data, np.uint8), writable=False)
