"""The MessagePack note that describes a code object's kernels, checked as it is read."""

from dataclasses import dataclass
from typing import Any, TypeVar

import msgpack

from wavedbg.errors import InputError
from wavedbg.program.containers.elf import Elf
from wavedbg.program.dispatch import Dim3

_NT_AMDGPU_METADATA = 32

T = TypeVar("T")


@dataclass(frozen=True)
class ArgumentMetadata:
    offset: int
    size: int
    value_kind: str
    name: str
    type_name: str
    pointee_align: int

    @property
    def hidden(self) -> bool:
        return self.value_kind.startswith("hidden_")


@dataclass(frozen=True)
class KernelMetadata:
    descriptor_symbol: str
    arguments: tuple[ArgumentMetadata, ...] | None
    kernarg_size: int
    max_group_size: int | None
    required_group_size: Dim3 | None
    sgpr_count: int | None
    vgpr_count: int | None
    is_constructor: bool  # or destructor: the runtime's to launch, not the user's


@dataclass(frozen=True)
class Metadata:
    target: str
    kernels: dict[str, KernelMetadata]  # by the symbol of the descriptor
    printf_formats: tuple[str, ...]


def read_metadata(file: Elf) -> Metadata:
    target = ""
    kernels = {}
    formats: list[str] = []
    for note in file.notes(b"AMDGPU", _NT_AMDGPU_METADATA):  # one for each object linked
        try:
            root = msgpack.unpackb(note, unicode_errors="replace")
        except (ValueError, TypeError, msgpack.UnpackException):
            raise InputError("damaged: the metadata note is not valid MessagePack") from None
        target = _optional(root, "amdhsa.target", str) or target
        for kernel in map(_kernel, _optional(root, "amdhsa.kernels", list) or []):
            kernels[kernel.descriptor_symbol] = kernel
        formats += map(str, _optional(root, "amdhsa.printf", list) or [])
    return Metadata(target, kernels, tuple(formats))


def _kernel(entry: Any) -> KernelMetadata:
    listed = _optional(entry, ".args", list)
    kernarg_size = _optional(entry, ".kernarg_segment_size", int) or 0
    # Hand-written metadata often gives a size and leaves the arguments out.
    undeclared = listed is None and kernarg_size > 0
    return KernelMetadata(
        descriptor_symbol=_required(entry, ".symbol", str),
        arguments=None if undeclared else tuple(map(_argument, listed or [])),
        kernarg_size=kernarg_size,
        max_group_size=_optional(entry, ".max_flat_workgroup_size", int),
        required_group_size=_group_size(_optional(entry, ".reqd_workgroup_size", list)),
        sgpr_count=_optional(entry, ".sgpr_count", int),
        vgpr_count=_optional(entry, ".vgpr_count", int),
        is_constructor=_optional(entry, ".kind", str) in ("init", "fini"),
    )


def _argument(entry: Any) -> ArgumentMetadata:
    return ArgumentMetadata(
        offset=_required(entry, ".offset", int),
        size=_required(entry, ".size", int),
        value_kind=_required(entry, ".value_kind", str),
        name=_optional(entry, ".name", str) or "",
        type_name=_optional(entry, ".type_name", str) or "",
        pointee_align=_optional(entry, ".pointee_align", int) or 16,
    )


def _group_size(sizes: list[Any] | None) -> Dim3 | None:
    match sizes:
        case None | [0, 0, 0]:
            return None
        case [int(x), int(y), int(z)]:
            return (x, y, z)
    raise InputError("damaged: the metadata's .reqd_workgroup_size is not three numbers")


def _optional(entry: Any, key: str, kind: type[T]) -> T | None:
    return None if isinstance(entry, dict) and key not in entry else _required(entry, key, kind)


def _required(entry: Any, key: str, kind: type[T]) -> T:
    value = entry.get(key) if isinstance(entry, dict) else None
    if not isinstance(value, kind) or (isinstance(value, int) and value < 0):
        raise InputError(f"damaged: the metadata has no valid {key}")
    return value
