"""Writing .npy files, whole or not at all."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.program.writing import check_destination, write_whole

__all__ = ["BF16", "check_destination", "save"]

# NumPy has no bfloat16, so its bits go under a record type that nothing else uses.
BF16 = np.dtype([("bfloat16", "<u2")])


def save(array: NDArray[Any], path: Path) -> None:
    write_whole(path, lambda file: np.save(file, array, allow_pickle=False))
