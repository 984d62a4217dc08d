"""The types of kernel arguments, as expressions see them."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from wavedbg.debugger.expressions import types
from wavedbg.debugger.expressions.types import Array, Field, Pointer, Struct, Type
from wavedbg.errors import InputError
from wavedbg.program import Parameter, ParameterKind, datatypes
from wavedbg.program.datatypes import Encoding
from wavedbg.target import Space

_Buffers = Mapping[str, NDArray[Any]]

_NUMBERS = {
    Encoding.SIGNED: types.SIGNED,
    Encoding.UNSIGNED: types.UNSIGNED,
    Encoding.FLOAT: types.FLOATS,
    Encoding.BFLOAT: {2: types.BFLOAT16},
    Encoding.BOOL: {1: types.BOOL},
}
_ELEMENTS = {"i": types.SIGNED, "u": types.UNSIGNED, "f": types.FLOATS}


def parameter_type(parameter: Parameter, buffers: _Buffers) -> Type:
    if parameter.kind is ParameterKind.LOCAL:
        return Pointer(_pointee(parameter.type.name), Space.LDS)
    return _translate(parameter.type, parameter.name, buffers)


def element_type(array: NDArray[Any]) -> Type | None:
    return _ELEMENTS.get(array.dtype.kind, {}).get(array.itemsize)


def _translate(kind: datatypes.DataType, name: str, buffers: _Buffers) -> Type:
    match kind:
        case datatypes.Number() if kind.size in _NUMBERS[kind.encoding]:
            return _NUMBERS[kind.encoding][kind.size]
        case datatypes.Pointer(size=8):
            # Where the file does not say what a pointer is to, its buffer's elements do.
            fallback = element_type(buffers[name]) if name in buffers else None
            return Pointer(_pointee(kind.name) or fallback)
        case datatypes.Array() if kind.size:
            return Array(_translate(kind.element, name, buffers), kind.count, kind.is_vector)
        case datatypes.Struct():
            fields = (
                Field(m.name, _translate(m.type, f"{name}.{m.name}", buffers), m.offset, m.bits)
                for m in kind.members
            )
            return Struct(kind.name, kind.size, tuple(fields))
    return types.UNSIGNED.get(kind.size) or Array(types.UCHAR, kind.size)


def _pointee(pointer_name: str) -> Type | None:
    words = pointer_name.replace("*", " ").split()
    try:
        return types.spelled(words, stars=pointer_name.count("*") - 1)
    except InputError:
        return None
