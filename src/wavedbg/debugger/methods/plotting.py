"""The session's method for plots."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.debugger.methods.values import Values
from wavedbg.debugger.plots.plot import Plot, plot
from wavedbg.debugger.values.matrices import Matrix


class Plotting(Values):
    def plot(
        self,
        subject: str | Matrix | NDArray[Any],
        path: str | Path = "plot.png",
        *,
        shape: Sequence[int] | None = None,
        scale: str = "linear",
        limits: tuple[float, float] | None = None,
    ) -> Plot:
        """Write a heat map to a PNG file, whole or not at all.

        An expression is read as by `array`, but a single number is taken from every active lane.
        """
        if isinstance(subject, Matrix):
            values, title = subject.values, f"{subject.role.upper()} = {subject.source}"
        elif isinstance(subject, str):
            values, title = self.array(subject), subject.strip()
            if not values.ndim and (wave := self._scope().wave) is not None:
                values, title = self.evaluate(subject), f"{title} in wave {wave}, by lane"
        else:
            values, title = np.asanyarray(subject), "the array"
        return plot(values, title, Path(path), shape, scale, limits)
