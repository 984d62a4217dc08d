"""The tensors that a kernel reaches through `data_ptr()` values, as a grouped matmul does."""

import bisect
import gc
import sys
from collections.abc import Iterator
from typing import Any

from .arguments import Flattener, memory
from .calls import Argument, Tensor

_WIDE = ("i64", "u64")


def add_pointees(flat: Flattener) -> list[Argument]:
    """Any 64-bit number that lies in a live tensor's storage is taken for a pointer to it."""
    storages = _live_storages()
    starts = sorted(storages)
    found: list[Argument] = []
    pending = list(flat.arguments)
    while pending:
        for name, address in _addresses(pending.pop(0)):
            start = starts[index - 1] if (index := bisect.bisect(starts, address)) else 0
            if start in storages and address < start + storages[start].untyped_storage().nbytes():
                found.append(flat.describe(name, _whole(storages.pop(start))))
                pending.append(found[-1])
    return found


def _live_storages() -> dict[int, Any]:
    """A tensor on each, by address."""
    if (torch := sys.modules.get("torch")) is None:
        return {}
    plain = (torch.Tensor, torch.nn.Parameter)
    tensors = (each for each in gc.get_objects() if type(each) in plain)
    return {
        each.untyped_storage().data_ptr(): each
        for each in tensors
        if each.is_cpu and torch._C._has_storage(each) and each.numel()
    }


def _whole(tensor: Any) -> Any:
    count = tensor.untyped_storage().nbytes() // tensor.element_size()
    return tensor.detach().as_strided([count], [1], 0)


def _addresses(argument: Argument) -> Iterator[tuple[str, int]]:
    """Each with a name for what it may point to."""
    if argument.type.lstrip("*k") not in _WIDE:
        return
    if isinstance(value := argument.value, int):
        yield f"at_{argument.name}", value
    elif isinstance(value, Tensor) and value.span >= 8:
        words = memory(value.address, value.span // 8 * 8).cast("Q")
        yield from ((f"{argument.name}_{index}", word) for index, word in enumerate(words))
