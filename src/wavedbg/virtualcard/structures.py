"""C structures declared as annotated classes, so that both ctypes and mypy know their fields."""

import ctypes
from collections.abc import Callable
from typing import Annotated, TypeVar

U32 = Annotated[int, ctypes.c_uint32]
I32 = Annotated[int, ctypes.c_int32]
U64 = Annotated[int, ctypes.c_uint64]
I64 = Annotated[int, ctypes.c_int64]
Pointer = U64

S = TypeVar("S", bound=ctypes.Structure)

# What the headers call each one. A test holds the layouts against them.
C_NAMES: dict[type[ctypes.Structure], str] = {}


def laid_out_as(c_name: str) -> Callable[[type[S]], type[S]]:
    def lay_out(kind: type[S]) -> type[S]:
        kind._fields_ = [
            (name, getattr(hint, "__metadata__", [hint])[0])
            for name, hint in kind.__annotations__.items()
        ]
        C_NAMES[kind] = c_name
        return kind

    return lay_out


def decode(kind: type[S], data: bytes) -> S:
    """What is missing at the end reads as zero."""
    return kind.from_buffer_copy(data.ljust(ctypes.sizeof(kind), b"\0"))
