"""Writing .npy files, whole or not at all."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.program.writing import check_destination, write_whole

__all__ = ["check_destination", "save"]


def save(array: NDArray[Any], path: Path) -> None:
    write_whole(path, lambda file: np.save(file, array, allow_pickle=False))
