"""A kernel's parameters, pieced together from metadata, DWARF and the mangled name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from wavedbg.program import datatypes, names
from wavedbg.program.datatypes import DataType, Pointer, Unknown
from wavedbg.program.metadata import ArgumentMetadata

Declaration = tuple[str, DataType]


class ParameterKind(StrEnum):
    VALUE = "value"
    BUFFER = "buffer"
    LOCAL = "local"  # an OpenCL `local` pointer, whose argument is a size
    OPAQUE = "opaque"  # an image, sampler, pipe or queue, which cannot be passed


@dataclass(frozen=True)
class Parameter:
    name: str  # its position, where the file has no name for it
    position: int
    offset: int
    kind: ParameterKind
    type: DataType
    pointee_align: int = 1

    @property
    def size(self) -> int:
        return self.type.size


_KINDS = {
    "by_value": ParameterKind.VALUE,
    "global_buffer": ParameterKind.BUFFER,
    "dynamic_shared_pointer": ParameterKind.LOCAL,
}


def describe_parameters(
    arguments: Sequence[ArgumentMetadata],
    signature: str,
    read_declarations: Callable[[], Sequence[Declaration]],
) -> tuple[Parameter, ...]:
    explicit = [argument for argument in arguments if not argument.hidden]
    type_names = names.parameter_types(signature) or []
    if len(type_names) != len(explicit):
        type_names = [""] * len(explicit)
    known = [
        (argument.name, datatypes.from_name(argument.type_name or type_name, argument.size))
        for argument, type_name in zip(explicit, type_names, strict=True)
    ]
    if any(not name or isinstance(data_type, Unknown) for name, data_type in known):
        known = _completed(known, read_declarations())
    labels = [name for name, _ in known]
    return tuple(
        # The members of a parameter pack all have one name.
        _parameter(name if name and labels.count(name) == 1 else str(index), index, argument, kind)
        for index, (argument, (name, kind)) in enumerate(zip(explicit, known, strict=True))
    )


def _completed(known: list[Declaration], declared: Sequence[Declaration]) -> list[Declaration]:
    if len(declared) != len(known):
        # An empty struct may take no room at all.
        declared = [(name, kind) for name, kind in declared if not kind.is_empty]
    if len(declared) != len(known):
        return known
    return [
        (name or old_name, kind if kind.size == old.size and not isinstance(kind, Unknown) else old)
        for (old_name, old), (name, kind) in zip(known, declared, strict=True)
    ]


def _parameter(
    name: str, position: int, argument: ArgumentMetadata, data_type: DataType
) -> Parameter:
    kind = _KINDS.get(argument.value_kind, ParameterKind.OPAQUE)
    if kind in (ParameterKind.BUFFER, ParameterKind.LOCAL) and isinstance(data_type, Unknown):
        data_type = Pointer(data_type.name or "void*", data_type.size)
    # A struct that holds just one pointer is passed as that pointer, but is still a struct.
    if kind is ParameterKind.BUFFER and not isinstance(data_type, Pointer):
        kind = ParameterKind.VALUE
    if kind is ParameterKind.VALUE and isinstance(data_type, Pointer):
        kind = ParameterKind.BUFFER
    return Parameter(name, position, argument.offset, kind, data_type, argument.pointee_align)
