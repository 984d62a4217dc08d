"""Fitting any number of values into the cells of a picture, without losing the odd one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_CELLS = 1024  # along a side


@dataclass(frozen=True)
class Cells:
    values: NDArray[np.float64]
    blank: NDArray[np.bool_]
    block: tuple[int, int]  # the rows and columns of values behind each cell
    shape: tuple[int, int]  # of those values


def pool(grid: "np.ma.MaskedArray[Any, Any]") -> Cells:
    """A cell that stands for many values shows a NaN if it has one, or else the largest in size."""
    rows, columns = grid.shape
    block = -(-rows // MOST_CELLS), -(-columns // MOST_CELLS)
    absent = np.ma.getmaskarray(grid)

    def reduced(function: np.ufunc, array: NDArray[Any]) -> NDArray[Any]:
        for axis in (1, 0):
            array = function.reduceat(array, np.arange(0, array.shape[axis], block[axis]), axis)
        return array

    known = grid.filled(0)
    with np.errstate(invalid="ignore"):
        least, most = (reduced(f, known).astype(np.float64) for f in (np.minimum, np.maximum))
    values = np.where(np.abs(least) > np.abs(most), least, most)
    return Cells(values, reduced(np.logical_and, absent), block, (rows, columns))
