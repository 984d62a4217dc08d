"""From the objects that a script passes to plain arguments, and the memory behind them."""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from triton.backends.driver import decompose_descriptor, expand_signature
from triton.runtime.jit import mangle_type

from .calls import Argument, Tensor


class Flattener:
    """Tuples and tensor descriptors become several arguments, as they do in the kernel."""

    def __init__(self) -> None:
        self.arguments: list[Argument] = []
        self._spans: list[tuple[int, int]] = []

    def add_all(self, signature: Mapping[Any, Any], values: Sequence[object]) -> None:
        for (name, kind), value in zip(signature.items(), values, strict=True):
            self.add(str(name), kind, value)

    def add(self, name: str, kind: Any, value: Any) -> None:
        if isinstance(kind, tuple):
            parts = getattr(value, "_fields", range(len(kind)))
            for part, member_kind, member in zip(parts, kind, value, strict=True):
                self.add(f"{name}_{part}", member_kind, member)
        elif kind.startswith("tensordesc"):
            kinds = expand_signature([kind], None, "tensordesc")
            names = _descriptor_names(name, len(value.shape))
            for member in zip(names, kinds, decompose_descriptor(value), strict=True):
                self.add(*member)
        elif kind == "constexpr":
            self.arguments.append(Argument(name, kind, _constant(value)))
        elif kind.startswith("*"):
            self.arguments.append(Argument(name, kind, self._tensor(name, value)))
        else:
            number = int(value) if kind[0] in "iu" else float(value)
            self.arguments.append(Argument(name, kind, number))

    def describe(self, name: str, tensor: Any) -> Argument:
        """One that is not passed, but whose storage the kernel can reach too."""
        try:
            kind = mangle_type(tensor)
        except (KeyError, TypeError, ValueError):  # Triton has no such element
            kind = "*u8"
        return Argument(name, kind, self._tensor(name, tensor))

    def regions(self) -> list[tuple[int, int]]:
        """Storage that overlaps is one region, so that it overlaps on the GPU too."""
        merged: list[tuple[int, int]] = []
        for start, end in sorted(self._spans):
            if merged and start < merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return [(start, end - start) for start, end in merged]

    def _tensor(self, name: str, value: Any) -> Tensor | None:
        if value is None or (isinstance(value, int) and not value):
            return None
        while not _is_torch(value) and _is_torch(getattr(value, "base", None)):
            value = value.base  # of `triton.reinterpret`
        if _is_torch(value):
            if value.device.type != "cpu":
                raise ValueError(f"wavedbg needs CPU tensors, and {name} is on {value.device}")
            storage = value.untyped_storage()
            tensor = Tensor(
                value.data_ptr(), value.element_size(), [*value.shape], [*value.stride()]
            )
            start, size = storage.data_ptr(), storage.nbytes()
            if value.numel() and not (start and size):
                raise ValueError(f"{name} is a tensor with no memory behind it")
        else:
            tensor = _sized_object(name, value)
            start, size = _storage(value) or (tensor.address, tensor.span)
        if size:
            self._spans.append((start, start + size))
        return tensor


def memory(address: int, size: int) -> memoryview:
    return memoryview((ctypes.c_ubyte * size).from_address(address)).cast("B")


def _is_torch(value: object) -> bool:
    return hasattr(value, "untyped_storage")


def _sized_object(name: str, value: Any) -> Tensor:
    """Triton takes anything with `data_ptr` and `dtype`, but we must know where it ends."""
    if all(hasattr(value, each) for each in ("data_ptr", "shape", "strides", "itemsize")):
        size = value.itemsize
        if any(stride < 0 or stride % size for stride in value.strides):
            raise ValueError(f"{name} has a stride that is negative, or not of whole elements")
        return Tensor(value.data_ptr(), size, [*value.shape], [s // size for s in value.strides])
    if hasattr(value, "data_ptr") and hasattr(value, "nbytes"):
        return Tensor(value.data_ptr(), 1, [value.nbytes], [1])
    raise TypeError(
        f"wavedbg cannot tell how much memory lies behind {name}, a {type(value).__name__};"
        " pass a torch tensor, or an object with data_ptr(), dtype and nbytes"
    )


def _storage(value: Any) -> tuple[int, int] | None:
    """Of the NumPy array that a view was made from."""
    while hasattr(getattr(value, "base", None), "flags"):
        value = value.base
    is_whole = hasattr(value, "flags") and value.flags.forc
    return (value.ctypes.data, value.nbytes) if is_whole else None


def _constant(value: Any) -> int | float | str | None:
    value = getattr(value, "value", value)  # of a `tl.constexpr`
    return value if value is None or isinstance(value, int | float) else str(value)


def _descriptor_names(name: str, rank: int) -> Iterator[str]:
    yield name
    yield from (f"{name}_{part}{axis}" for part in ("size", "step") for axis in range(rank))
    yield from (f"{name}_pads_with_nan", f"{name}_rounds_to_tf32")
    yield from (f"{name}_{part}{axis}" for part in ("shape", "stride") for axis in range(rank))
