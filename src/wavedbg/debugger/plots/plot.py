"""What a plot shows: an array as rows and columns, with its NaNs and infinities counted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg import heat
from wavedbg.errors import InputError
from wavedbg.program import writing

_LONGEST_ROW = 64  # a vector with more is wrapped


@dataclass(frozen=True)
class Plot:
    """A heat map that has been written."""

    path: Path
    shape: tuple[int, int]  # rows and columns of values
    limits: tuple[float, float]  # the values at the ends of the colour scale
    nans: int
    infinities: int
    first_nan: tuple[int, int] | None  # row and column
    first_infinity: tuple[int, int] | None
    block: tuple[int, int]  # the rows and columns that share a cell
    box: tuple[int, int, int, int]  # the cells' left, top, right and bottom, in pixels


def plot(
    values: NDArray[Any],
    title: str,
    path: Path,
    shape: Sequence[int] | None,
    scale: str,
    limits: tuple[float, float] | None,
) -> Plot:
    """Masked values are left blank."""
    from wavedbg.debugger.plots import cells, picture  # Pillow is slow to start

    if path.suffix.lower() != ".png":
        raise InputError(f"a plot is a PNG file, so {path} should end in .png")
    if values.dtype.names:
        raise InputError(f"{title} holds structs, and only numbers can be plotted")
    if values.dtype.kind not in "biuf":
        raise InputError(f"{title} holds {values.dtype}, and only real numbers can be plotted")
    if not values.size:
        raise InputError(f"{title} is empty")
    writing.check_destination(path)
    grid = _as_grid(values, shape)
    fitted = heat.Scale.fit(grid.compressed(), scale, limits)
    nans, infinities = np.isnan(grid.filled(0)), np.isinf(grid.filled(0))
    pooled = cells.pool(grid)
    size = "x".join(map(str, values.shape))
    image, box = picture.draw(pooled, fitted, f"{title}: {values.dtype}[{size}]")
    writing.write_whole(path, lambda file: image.save(file, "PNG"))
    return Plot(
        path=path,
        shape=pooled.shape,
        limits=(fitted.low, fitted.high),
        nans=int(np.count_nonzero(nans)),
        infinities=int(np.count_nonzero(infinities)),
        first_nan=_first(nans),
        first_infinity=_first(infinities),
        block=pooled.block,
        box=box,
    )


def _as_grid(values: NDArray[Any], shape: Sequence[int] | None) -> "np.ma.MaskedArray[Any, Any]":
    rows, columns = _shape(values, shape)
    flat = np.ma.MaskedArray(values).ravel()
    if spare := rows * columns - values.size:
        absent = np.pad(np.ma.getmaskarray(flat), (0, spare), constant_values=True)
        flat = np.ma.MaskedArray(np.pad(flat.data, (0, spare)), absent)
    return np.ma.MaskedArray(flat.reshape(rows, columns))


def _shape(values: NDArray[Any], wanted: Sequence[int] | None) -> tuple[int, int]:
    """Only the last row may be short."""
    count = values.size
    if wanted is None:
        nearly_square = 1 << math.ceil(math.log2(count) / 2)
        wrapped = count if count <= _LONGEST_ROW else nearly_square
        wanted = -1, values.shape[-1] if values.ndim > 1 else wrapped
    if len(wanted) != 2 or max(wanted) < 1 or any(n < 1 and n != -1 for n in wanted):
        raise InputError("a shape is rows and columns, both positive; one of them may be -1")
    rows, columns = wanted
    rows = -(-count // columns) if rows == -1 else rows
    columns = -(-count // rows) if columns == -1 else columns
    if columns > count or not (rows - 1) * columns < count <= rows * columns:
        raise InputError(f"{count} values do not make {rows} rows of {columns}")
    return rows, columns


def _first(found: NDArray[np.bool_]) -> tuple[int, int] | None:
    return divmod(int(found.argmax()), found.shape[1]) if found.any() else None
