"""What the `tensor` command and method give."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Tensor:
    """One wave's part of what a line has computed."""

    name: str  # empty if the line assigns nothing
    file: str
    line: int
    type: str | None  # of the whole, such as `f32[64, 32]`
    registers: tuple[str, ...]
    values: "np.ma.MaskedArray[Any, Any]"  # by register and lane; masked until written
    doubt: str | None  # why the registers may hold something else, or not all of it
