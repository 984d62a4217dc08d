"""Describing a dispatch that someone else has laid out: a driver, or a capture file."""

from collections.abc import Iterable, Sequence
from collections.abc import Mapping as Named
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.program.abi.grid import Grid
from wavedbg.program.abi.launch import PreparedLaunch
from wavedbg.program.dispatch import Dispatch, Extent, Mapping
from wavedbg.program.kernel import Kernel
from wavedbg.program.parameters import Parameter
from wavedbg.program.printf import PrintfBuffer


class View(NamedTuple):
    """How an array's elements lie in memory, from the first. Strides are in bytes."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None = None  # by default, C order

    @classmethod
    def of(cls, array: NDArray[Any]) -> Self:
        return cls(array.dtype, array.shape, None if array.flags.c_contiguous else array.strides)

    def over(self, data: NDArray[np.uint8]) -> NDArray[Any]:
        try:
            return np.ndarray(self.shape, self.dtype, data, strides=self.strides)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"an array of shape {self.shape} does not fit its memory") from None


def adopt(
    kernel: Kernel,
    dispatch: Dispatch,
    mappings: Iterable[Mapping],
    extents: Iterable[Extent] = (),
    *,
    kernarg_address: int = 0,
    parameters: Sequence[Parameter] | None = None,
    views: Named[str, View] | None = None,
    labels: Named[str, str] | None = None,
) -> PreparedLaunch:
    """`mappings` hold the code too, and `dispatch.entry` is where `kernel.entry` lies in them.

    Each extent of kind "argument" becomes a buffer of the launch, over the same memory: bytes,
    unless `views` says otherwise. `parameters`, by default the kernel's, are read from
    `kernarg_address`.
    """
    mappings, extents = tuple(mappings), tuple(extents)
    shapes = (dispatch.groups, dispatch.group_size)
    dimensions = next((axis + 1 for axis in (2, 1) if any(s[axis] > 1 for s in shapes)), 1)
    return PreparedLaunch(
        kernel=kernel,
        grid=Grid(*shapes, dimensions, ()),
        dispatch=dispatch,
        mappings=mappings,
        extents=extents,
        load_address=dispatch.entry - kernel.entry,
        kernarg_address=kernarg_address,
        parameters=kernel.parameters if parameters is None else tuple(parameters),
        buffers={
            extent.name: _array(extent, mappings, (views or {}).get(extent.name))
            for extent in extents
            if extent.kind == "argument"
        },
        printf=None,
        labels=dict(labels or {}),
    )


def with_empty_printf(launch: PreparedLaunch, address: int) -> PreparedLaunch:
    """Each run needs a buffer of its own to print to."""
    others = [mapping for mapping in launch.mappings if mapping.address != address]
    printf = PrintfBuffer(launch.kernel.code.metadata.printf_formats, others)
    return replace(launch, mappings=(*others, Mapping(address, printf.data)), printf=printf)


def _array(extent: Extent, mappings: Sequence[Mapping], view: View | None) -> NDArray[Any]:
    """As much of the extent as one mapping holds."""
    holder = next((m for m in mappings if m.address <= extent.address < m.end), None)
    data = holder.data[extent.address - holder.address :] if holder else np.zeros(0, np.uint8)
    return view.over(data[: extent.size]) if view else data[: extent.size]
