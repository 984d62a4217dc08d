"""The kernel's arguments as it was launched. They outlive its waves."""

from typing import Any

from numpy.typing import NDArray

from wavedbg.debugger.expressions.terms import Term
from wavedbg.program import Parameter, PreparedLaunch, datatypes
from wavedbg.program.datatypes import Array, DataType, Number, Pointer, Struct, Unknown
from wavedbg.target import Space

_ELEMENTS = {"i": datatypes.SIGNED, "u": datatypes.UNSIGNED, "f": datatypes.FLOATS}


def argument(launch: PreparedLaunch, parameter: Parameter) -> Term:
    kind = argument_type(launch, parameter)
    return Term.at(kind, Space.GLOBAL, launch.kernarg_address + parameter.offset)


def as_launched(launch: PreparedLaunch) -> list[tuple[str, Term]]:
    return [(launch.expression_for(p.name), argument(launch, p)) for p in launch.parameters]


def argument_named(launch: PreparedLaunch, name: str) -> Term | None:
    return next((argument(launch, each) for each in launch.parameters if each.name == name), None)


def argument_type(launch: PreparedLaunch, parameter: Parameter) -> DataType:
    """DWARF knows most. Where nothing says what a pointer is to, its buffer's elements do."""
    kernel = launch.kernel
    kind = dict(kernel.code.debug.parameters(kernel.linkage_name)).get(parameter.name)
    if kind is None or kind.size != parameter.size or isinstance(kind, Unknown):
        kind = parameter.type
    if isinstance(kind, Pointer) and not kind.target.size and parameter.name in launch.buffers:
        element = element_type(launch.buffers[parameter.name])
        return datatypes.pointer_to(element) if element else kind
    if isinstance(kind, Unknown):
        return bytes_type(kind.size)
    return kind


def element_type(array: NDArray[Any]) -> Number | None:
    return _ELEMENTS.get(array.dtype.kind, {}).get(array.itemsize)


def bytes_type(size: int) -> DataType:
    """For an object whose type the file does not give."""
    return datatypes.UNSIGNED.get(size) or datatypes.array_of(datatypes.UCHAR, size)


def element_of_buffer(launch: PreparedLaunch, name: str) -> DataType:
    """What the kernel takes the buffer `x` or `job.data` to hold."""
    kind = _pointee(launch, name)
    if kind.size and not _is_open_ended(kind):
        return kind
    return element_type(launch.buffers[name]) or datatypes.UCHAR


def block_in_buffer(launch: PreparedLaunch, name: str) -> DataType | None:
    """The struct that fills a buffer by ending in an array of any length, if there is one."""
    return kind if _is_open_ended(kind := _pointee(launch, name)) else None


def _pointee(launch: PreparedLaunch, name: str) -> DataType:
    head, *members = name.split(".")
    kind = next((argument_type(launch, p) for p in launch.parameters if p.name == head), None)
    for part in members:
        member = kind.member(part) if isinstance(kind, Struct) else None
        kind = kind.element if isinstance(kind, Array) else member.type if member else None
    return kind.target if isinstance(kind, Pointer) else datatypes.VOID


def _is_open_ended(kind: DataType) -> bool:
    """A header and then an array of any length, so that a buffer holds only one."""
    last = kind.members[-1].type if isinstance(kind, Struct) and kind.members else None
    return isinstance(last, Array) and not last.count
