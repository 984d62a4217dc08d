"""What the HSA runtime and the command processor do before a kernel's first instruction."""

import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.program import limits
from wavedbg.program.abi import layout
from wavedbg.program.abi.arguments import Arguments, bind
from wavedbg.program.abi.buffers import place
from wavedbg.program.abi.grid import Grid, Shape, make_grid
from wavedbg.program.abi.image import load_segments, variable_extents
from wavedbg.program.abi.packing import Packer
from wavedbg.program.abi.services import absent_services
from wavedbg.program.descriptor import Property
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE, Dispatch, Extent, Mapping
from wavedbg.program.kernel import Kernel
from wavedbg.program.parameters import Parameter
from wavedbg.program.printf import PrintfBuffer

# A kernel dispatch packet, with acquire and release fences at system scope.
_PACKET_HEADER = 2 | 2 << 9 | 2 << 11
_QUEUE_SIZE = 256
_QUEUE_APERTURES = 0x40  # where code object v4 looks for them


@dataclass(frozen=True, eq=False)
class PreparedLaunch:
    """Good for one run: the mappings hold the code object's variables as well."""

    kernel: Kernel
    grid: Grid
    dispatch: Dispatch
    mappings: tuple[Mapping, ...]
    extents: tuple[Extent, ...]
    load_address: int  # add this to an address in the code object
    kernarg_address: int
    parameters: tuple[Parameter, ...]  # the kernel's, or else those that the arguments imply
    buffers: dict[str, NDArray[Any]]  # the caller's arrays, by names like `x`, `2` or `args.data`
    printf: PrintfBuffer | None  # if the code object can print
    labels: dict[str, str] = field(default_factory=dict)  # from a host, such as its pipeline

    def expression_for(self, name: str) -> str:
        """A parameter or buffer as the debugger takes it: `$arg2` for `2`, `x[1]` for `x.1`."""
        head, *parts = name.split(".")
        parameter = next((each for each in self.parameters if each.name == head), None)
        if parameter is None:
            return name
        start = f"$arg{parameter.position}" if head.isdigit() else head
        return start + "".join(f"[{part}]" if part.isdigit() else f".{part}" for part in parts)


def prepare(
    kernel: Kernel,
    arguments: Arguments,
    groups: Shape,
    group_size: Shape | None = None,
    lds: int = 0,
    global_offset: Shape = 0,
) -> PreparedLaunch:
    """`arguments` is keyed by name or position, and `lds` is the bytes of dynamic LDS.

    A value is a number, a NumPy scalar, an array or other buffer, None, a `Local`, an `Offset`,
    a dict for a struct, or a list for an array or vector.
    """
    grid = make_grid(kernel, groups, group_size, global_offset)
    if kernel.code.is_shader:
        from wavedbg.program.shaders.launching import prepare_shader

        return prepare_shader(kernel, arguments, grid, lds)
    values = bind(kernel, arguments)
    packer = Packer(_blank_kernarg(kernel, list(values)), kernel.lds_size + _dynamic_lds(lds))
    for parameter, value in values.items():
        packer.add(parameter, value)
    limits.check_size("the LDS of a workgroup", packer.lds_size, limits.LDS)
    buffer_mappings, buffer_extents = place(packer.buffers, packer.unwritten)
    packer.write_pointers(buffer_extents)

    segments = load_segments(kernel.code, layout.CODE)
    dispatch = dispatch_of(kernel, grid, packer.lds_size, segments)
    _write_hidden_arguments(packer.kernarg, kernel, grid, packer.lds_size - kernel.lds_size)
    records = (
        ("dispatch packet", layout.PACKET, _packet(kernel, grid, dispatch)),
        ("queue", layout.QUEUE, _queue()),
        ("kernarg", layout.KERNARG, packer.kernarg),
    )
    formats = kernel.code.metadata.printf_formats
    printf = PrintfBuffer(formats, [*segments, *buffer_mappings]) if formats else None
    return PreparedLaunch(
        kernel=kernel,
        grid=grid,
        dispatch=dispatch,
        mappings=(
            *segments,
            *(
                Mapping(at, np.frombuffer(data, np.uint8), writable=False)
                for _, at, data in records
            ),
            *([Mapping(layout.PRINTF, printf.data)] if printf else []),
            *buffer_mappings,
        ),
        extents=(
            *buffer_extents.values(),
            *variable_extents(kernel.code, layout.CODE),
            *(Extent("segment", name, at, len(data)) for name, at, data in records),
            *absent_services(kernel),
        ),
        load_address=layout.CODE,
        kernarg_address=layout.KERNARG,
        parameters=tuple(values),
        buffers=packer.buffers,
        printf=printf,
    )


def _dynamic_lds(size: int) -> int:
    if not isinstance(size, int | np.integer) or size < 0:
        raise InputError(f"the dynamic LDS must be a number of bytes, not {size!r}")
    return int(size)


def _blank_kernarg(kernel: Kernel, parameters: list[Parameter]) -> bytearray:
    ends = [parameter.offset + parameter.size for parameter in parameters]
    ends += [hidden.offset + hidden.size for hidden in kernel.hidden_arguments]
    size = max([kernel.kernarg_size, *ends])
    limits.check_size("the kernarg segment", size, limits.KERNARG)
    return bytearray(layout.align(size, layout.LOAD_SLACK) + layout.LOAD_SLACK)


def _write_hidden_arguments(kernarg: bytearray, kernel: Kernel, grid: Grid, lds: int) -> None:
    """The remainders stay zero, since groups are whole."""
    values = {
        "hidden_grid_dims": grid.dimensions,
        "hidden_dynamic_lds_size": lds,
        "hidden_shared_base": SHARED_APERTURE >> 32,
        "hidden_private_base": PRIVATE_APERTURE >> 32,
        "hidden_queue_ptr": layout.QUEUE,
        "hidden_printf_buffer": layout.PRINTF,
        **{service.name: service.address for service in absent_services(kernel)},
    }
    for axis, count, size in zip("xyz", grid.groups, grid.group_size, strict=True):
        values[f"hidden_block_count_{axis}"] = count
        values[f"hidden_group_size_{axis}"] = size
    for axis, offset in zip("xyz", grid.offsets, strict=False):
        values[f"hidden_global_offset_{axis}"] = offset
    for hidden in kernel.hidden_arguments:
        data = values.get(hidden.value_kind, 0).to_bytes(8, "little")[: hidden.size]
        kernarg[hidden.offset : hidden.offset + len(data)] = data


def dispatch_of(
    kernel: Kernel,
    grid: Grid,
    lds_size: int,
    segments: list[Mapping],
    user_sgprs: tuple[int, ...] | None = None,
) -> Dispatch:
    """The user SGPRs are by default those that the kernel's descriptor asks for."""
    entry = layout.CODE + kernel.entry
    if entry % 4 or not any(s.executable and s.address <= entry < s.end for s in segments):
        raise InputError(f"the descriptor of {kernel.name} does not point at its code")
    limits.check_size("the scratch of a work-item", kernel.scratch_size, limits.SCRATCH)
    stack = limits.DYNAMIC_STACK if kernel.uses_dynamic_stack else 0
    scratch_size = layout.align(kernel.scratch_size, 4) + stack
    return Dispatch(
        arch=kernel.code.arch,
        wave_size=kernel.wave_size,
        entry=entry,
        rsrc1=kernel.descriptor.rsrc1,
        rsrc2=kernel.descriptor.rsrc2,
        rsrc3=kernel.descriptor.rsrc3,
        user_sgprs=_user_sgprs(kernel, scratch_size) if user_sgprs is None else user_sgprs,
        groups=grid.groups,
        group_size=grid.group_size,
        lds_size=lds_size,
        scratch_size=scratch_size,
    )


def _user_sgprs(kernel: Kernel, scratch_size: int) -> tuple[int, ...]:
    descriptor = kernel.descriptor
    if descriptor.kernarg_preload:
        raise InputError(f"{kernel.name} asks for kernarg preload, which {kernel.code.arch} lacks")
    if descriptor.has(Property.PRIVATE_SEGMENT_BUFFER | Property.FLAT_SCRATCH_INIT):
        raise InputError(f"{kernel.name} asks for scratch SGPRs, which {kernel.code.arch} lacks")
    offered = {
        Property.DISPATCH_PTR: _halves(layout.PACKET),
        Property.QUEUE_PTR: _halves(layout.QUEUE),
        Property.KERNARG_SEGMENT_PTR: _halves(layout.KERNARG),
        Property.DISPATCH_ID: _halves(0),
        Property.PRIVATE_SEGMENT_SIZE: [scratch_size],
    }
    words = [word for wanted, words in offered.items() if descriptor.has(wanted) for word in words]
    spare = descriptor.user_sgpr_count - len(words)
    if spare < 0:
        raise InputError(
            f"the descriptor of {kernel.name} enables {len(words)} user SGPRs"
            f" and makes room for {descriptor.user_sgpr_count}"
        )
    return (*words, *[0] * spare)


def _halves(value: int) -> list[int]:
    return [value & 0xFFFF_FFFF, value >> 32]


def _packet(kernel: Kernel, grid: Grid, dispatch: Dispatch) -> bytearray:
    fields = (
        _PACKET_HEADER,
        grid.dimensions,
        *grid.group_size,
        *grid.work_items,
        dispatch.scratch_size,
        dispatch.lds_size,
        layout.CODE + kernel.descriptor_address,
        layout.KERNARG,
    )
    return bytearray(struct.pack("<HH3H2x3IIIQQ16x", *fields))


def _queue() -> bytearray:
    queue = bytearray(_QUEUE_SIZE)
    struct.pack_into("<II", queue, _QUEUE_APERTURES, SHARED_APERTURE >> 32, PRIVATE_APERTURE >> 32)
    return queue
