"""The session's method for a Triton kernel's tensors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wavedbg.debugger.methods.breaking import Breaking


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


class Tensors(Breaking):
    def tensor(self, subject: str | int) -> Tensor:
        """What a name or [FILE:]LINE last came to in the focused wave. The session stays put."""
        from wavedbg.debugger.tensors.recall import recall

        with self._runner.interruptible():
            return recall(self._scope(), str(subject).strip(), lambda: self._runner.interrupted)
