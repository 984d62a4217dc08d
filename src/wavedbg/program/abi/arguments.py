"""Matching the values that a caller gives to a kernel's parameters."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wavedbg.errors import InputError
from wavedbg.program.abi import layout
from wavedbg.program.datatypes import DataType, Member, Pointer, Struct, Unknown
from wavedbg.program.kernel import Kernel
from wavedbg.program.parameters import Parameter, ParameterKind

Arguments = Mapping[str | int, object]


@dataclass(frozen=True)
class Local:
    """So many bytes of LDS, for a `local` pointer."""

    size: int


@dataclass(frozen=True)
class Offset:
    """A pointer into the buffer given for another argument, such as `x`, `0` or `params.data`."""

    argument: str | int
    bytes: int = 0


def bind(kernel: Kernel, arguments: Arguments) -> dict[Parameter, object]:
    """Each parameter in order, with its value."""
    if not kernel.declares_parameters:
        return _bind_undeclared(kernel, arguments)
    count = len(kernel.parameters)
    if len(arguments) > count and all(isinstance(key, int) for key in arguments):
        raise InputError(f"{kernel.name} takes {count} arguments, not {len(arguments)}")
    values: dict[Parameter, object] = {}
    for key, value in arguments.items():
        parameter = kernel.parameter(key)
        if parameter in values:
            raise InputError(f"argument {parameter.name} is given twice")
        values[parameter] = value
    values = {parameter: {} for parameter in kernel.parameters if parameter.type.is_empty} | values
    if missing := [parameter for parameter in kernel.parameters if parameter not in values]:
        listed = ", ".join(titled(parameter.name, parameter.type) for parameter in missing)
        raise InputError(f"{kernel.name} is missing argument{'s' * (len(missing) > 1)} {listed}")
    return {parameter: values[parameter] for parameter in kernel.parameters}


def _bind_undeclared(kernel: Kernel, arguments: Arguments) -> dict[Parameter, object]:
    """Lay the values out in the order given, as C would. Any names are the caller's own.

    Values that all have positions go by those instead.
    """
    bound: dict[Parameter, object] = {}
    end = 0
    for position, (key, value) in enumerate(_in_order(kernel, arguments)):
        kind, data_type = _implied_by(value, str(key))
        offset = layout.align(end, _alignment(data_type))
        bound[Parameter(str(key), position, offset, kind, data_type, 16)] = value
        end = offset + data_type.size
    if layout.align(end, 8) < kernel.kernarg_size:
        raise InputError(
            f"{kernel.name} is missing arguments: it takes {kernel.kernarg_size} bytes of them,"
            f" and those given fill {end}"
        )
    return bound


def _in_order(kernel: Kernel, arguments: Arguments) -> list[tuple[str | int, object]]:
    given = {str(key): value for key, value in arguments.items()}
    if not all(key.isdigit() for key in given):
        return list(arguments.items())
    positions = [str(position) for position in range(len(arguments))]
    if missing := [position for position in positions if position not in given]:
        raise InputError(f"{kernel.name} is missing argument {missing[0]}")
    return [(position, given[position]) for position in positions]


def implied_struct(fields: Mapping[str, object], kind: Unknown, name: str) -> Struct:
    """For a struct that the file does not describe: the fields in the order given, as C would."""
    members, end, widest = [], 0, 1
    for key, value in fields.items():
        _, data_type = _implied_by(value, f"{name}.{key}")
        members.append(Member(key, layout.align(end, _alignment(data_type)), data_type))
        end, widest = members[-1].offset + data_type.size, max(widest, _alignment(data_type))
    if (size := layout.align(end, widest)) != kind.size:
        raise InputError(
            f"argument {titled(name, kind)} takes {kind.size} bytes, and its fields fill {size}"
        )
    return Struct(kind.name, kind.size, tuple(members))


def _implied_by(value: object, name: str) -> tuple[ParameterKind, DataType]:
    if isinstance(value, np.generic):
        return ParameterKind.VALUE, Unknown("", value.nbytes)
    if isinstance(value, int | float):
        raise InputError(needs_type(name, value, None))
    if isinstance(value, Local):
        return ParameterKind.LOCAL, Pointer("local void*", 4)
    return ParameterKind.BUFFER, Pointer("void*", 8)


def _alignment(kind: DataType) -> int:
    return min(8, kind.size & -kind.size) or 1


def titled(name: str, kind: DataType) -> str:
    return f"{name} ({kind.name})" if kind.name else name


def needs_type(name: str, value: float, size: int | None) -> str:
    bits = 8 * size if size in (1, 2, 4, 8) else 32
    prefix, word = ("f", "float") if isinstance(value, float) else ("i", "int")
    return (
        f"the file does not give the type of argument {name}, so give one with the number,"
        f" such as {prefix}{bits}:{value} or numpy.{word}{bits}({value})"
    )
