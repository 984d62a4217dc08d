"""Giving the caller's memory addresses on the GPU."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.program import limits
from wavedbg.program.abi import layout
from wavedbg.program.dispatch import Extent, Mapping

Bytes = NDArray[np.uint8]

_HOST_ALIGNMENT = 16


def as_array(value: object) -> NDArray[Any] | None:
    """An array over the value's own memory, or None if the value is not a buffer."""
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if isinstance(value, np.generic):
        return None
    try:
        return np.asarray(memoryview(value))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None


class Unwritten(np.ndarray[Any, np.dtype[Any]]):
    """An argument whose contents the kernel should not use before it has written them."""


@dataclass
class _Region:
    """Host memory that one or more arguments share."""

    first: Bytes
    size: int
    names: list[str]


def place(
    buffers: dict[str, NDArray[Any]], unwritten: Collection[str] = ()
) -> tuple[list[Mapping], dict[str, Extent]]:
    """Map each buffer exactly. Buffers that overlap on the host overlap on the GPU too."""
    if len(buffers) > limits.BUFFERS:
        raise InputError(f"{len(buffers):,} buffers are over the limit of {limits.BUFFERS:,}")
    views = {name: _bytes_of(name, array) for name, array in buffers.items()}
    order = {name: index for index, name in enumerate(views)}
    regions = sorted(_regions(views), key=lambda region: min(map(order.__getitem__, region.names)))
    mappings, extents = [], {}
    for index, region in enumerate(regions):
        limits.check_size(f"argument {region.names[0]}", region.size, limits.BUFFER)
        address = layout.buffer_address(index)
        if len(region.names) > 1:  # the lowest need not be as well aligned as the others
            address += _host_address(region.first) % _HOST_ALIGNMENT
        for name in region.names:
            offset = _host_address(views[name]) - _host_address(region.first)
            start, size = address + offset, views[name].size
            extents[name] = Extent("argument", name, start, size, unwritten=name in unwritten)
        if region.size:
            data = np.lib.stride_tricks.as_strided(region.first, (region.size,), (1,))
            mappings.append(Mapping(address, data, writable=data.flags.writeable))
    return mappings, {name: extents[name] for name in views}


def _bytes_of(name: str, array: NDArray[Any]) -> Bytes:
    if array.dtype.hasobject:
        raise InputError(f"argument {name} holds Python objects, not numbers")
    if not array.dtype.isnative:
        raise InputError(f"argument {name} is big-endian, and the GPU is little-endian")
    if not array.flags.c_contiguous:
        raise InputError(
            f"argument {name} is not contiguous in C order; pass a contiguous copy"
            " (numpy.ascontiguousarray, or a tensor's contiguous()) and read any results from that"
        )
    return array.reshape(-1).view(np.uint8)


def _regions(views: dict[str, Bytes]) -> list[_Region]:
    regions: list[_Region] = []
    # A read-only view stays apart from writable ones, or it would lose its protection.
    for name in sorted(views, key=lambda n: (views[n].flags.writeable, _host_address(views[n]))):
        view = views[name]
        if regions and regions[-1].first.flags.writeable == view.flags.writeable:
            last = regions[-1]
            offset = _host_address(view) - _host_address(last.first)
            if offset < last.size:
                last.size = max(last.size, offset + view.size)
                last.names.append(name)
                continue
        regions.append(_Region(view, view.size, [name]))
    return regions


def _host_address(view: Bytes) -> int:
    return int(view.ctypes.data)
