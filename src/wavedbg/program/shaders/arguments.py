"""Packing a caller's values for a shader's buffers and push constants."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from wavedbg.errors import InputError
from wavedbg.program import datatypes, limits
from wavedbg.program.abi import layout
from wavedbg.program.abi.arguments import Arguments, Offset, titled
from wavedbg.program.abi.buffers import as_array
from wavedbg.program.abi.packing import Packer
from wavedbg.program.datatypes import Array, DataType, Number, Struct
from wavedbg.program.parameters import Parameter, ParameterKind
from wavedbg.program.shaders.kernel import ShaderKernel
from wavedbg.program.shaders.spirv.types import is_plain_data

_BLOCK_ALIGNMENT = 64


def pack_arguments(kernel: ShaderKernel, arguments: Arguments) -> Packer:
    """What the shader never reads may be left out. A buffer may be given by its fields."""
    values = {kernel.parameter(key): value for key, value in arguments.items()}
    if missing := [titled(p.name, p.type) for p in _required(kernel) if p not in values]:
        plural = "s" * (len(missing) > 1)
        raise InputError(f"{kernel.name} is missing argument{plural} {', '.join(missing)}")
    contents, size = {}, _padded(kernel.kernarg_size)
    for parameter, binding in kernel.bindings.items():
        if binding.count is None and _is_contents(values.get(parameter)):
            kind = _fixed_type(parameter, binding.blocks[0].type)
            contents[parameter] = replace(parameter, offset=size, type=kind)
            size += _padded(kind.size)
    limits.check_size("the shader's arguments", size, limits.KERNARG)

    packer = Packer(bytearray(size), 0)
    for parameter in kernel.parameters:
        value = values.get(parameter)
        if block := contents.get(parameter):
            _pack_fields(packer, block, value)
            value = np.frombuffer(packer.kernarg, np.uint8, block.size, block.offset)
        if parameter is kernel.push and parameter in values:
            unused = kernel.shader.interface.unused_push_constants
            _pack_fields(packer, _without(parameter, unused, value), value)
        elif parameter in values:
            packer.add(parameter, value)
    return packer


def _required(kernel: ShaderKernel) -> Iterator[Parameter]:
    yield from (parameter for parameter, binding in kernel.bindings.items() if binding.is_used)
    if kernel.push and kernel.shader.interface.reads_push_constants:
        yield kernel.push


def _is_contents(value: object) -> bool:
    return isinstance(value, Mapping | list | tuple | int | float | np.generic)


def _fixed_type(parameter: Parameter, kind: DataType) -> DataType:
    if not is_plain_data(kind):
        raise InputError(
            f"argument {titled(parameter.name, parameter.type)} has no fixed size, so it needs a"
            " whole buffer, such as zeros:f32:1024"
        )
    return kind


def _without(parameter: Parameter, optional: list[str], value: object) -> Parameter:
    kind = parameter.type
    if not isinstance(kind, Struct) or not isinstance(value, Mapping):
        return parameter
    kept = tuple(each for each in kind.members if each.name in value or each.name not in optional)
    return replace(parameter, type=replace(kind, members=kept))


def _pack_fields(packer: Packer, parameter: Parameter, value: object) -> None:
    kind = parameter.type
    if isinstance(kind, Struct) and len(kind.members) == 1 and isinstance(value, int | float):
        value = [value]
    kind = _with_addresses(kind, value)
    packer.add(replace(parameter, kind=ParameterKind.VALUE, type=kind), value)


def _with_addresses(kind: DataType, value: object) -> DataType:
    """Shaders often take a buffer's address as a `uint64_t` or a `uvec2`."""
    if isinstance(kind, Struct) and isinstance(value, Mapping):
        members = (
            replace(m, type=_with_addresses(m.type, value.get(m.name))) for m in kind.members
        )
        return replace(kind, members=tuple(members))
    number = kind.element if isinstance(kind, Array) and kind.is_vector else kind
    if kind.size != 8 or not isinstance(number, Number) or number.is_float:
        return kind
    array = as_array(value)
    is_buffer = array is not None and array.ndim and array.shape != (8 // number.size,)
    return datatypes.pointer_to(datatypes.VOID) if is_buffer or isinstance(value, Offset) else kind


def _padded(size: int) -> int:
    """A scalar load may be rounded up."""
    return layout.align(size, _BLOCK_ALIGNMENT) + layout.LOAD_SLACK
