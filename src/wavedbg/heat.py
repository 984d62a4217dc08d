"""From numbers to the colours of a heat map, the same in a picture and in a terminal."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError

Colour = tuple[int, int, int]

# Lightness rises all the way, so the order survives grey print and colour blindness.
RAMP: tuple[Colour, ...] = (
    (24, 28, 92),
    (30, 92, 158),
    (28, 156, 148),
    (128, 204, 92),
    (250, 232, 84),
)
NAN: Colour = (255, 0, 255)
PLUS_INFINITY: Colour = (255, 56, 0)
MINUS_INFINITY: Colour = (0, 255, 255)
SCALES = ("linear", "log")

Reals = NDArray[np.float64]


@dataclass(frozen=True)
class Scale:
    """The values at the two ends of the ramp. A logarithmic scale is one of magnitudes."""

    low: float
    high: float
    logarithmic: bool = False

    @classmethod
    def fit(
        cls, values: NDArray[Any], kind: str = "linear", limits: tuple[float, float] | None = None
    ) -> Self:
        """From the least finite value to the greatest, unless there are `limits`."""
        if kind not in SCALES:
            raise InputError(f"the scale is {' or '.join(SCALES)}, not '{kind}'")
        logarithmic = kind == "log"
        if limits is not None:
            low, high = limits
            if not -math.inf < low < high < math.inf:
                raise InputError("the limits must be finite, and the lower one come first")
            if logarithmic and low <= 0:
                raise InputError("the limits of a log scale must be above 0")
            return cls(float(low), float(high), logarithmic)
        known = values[np.isfinite(values)]
        if logarithmic:
            known = np.abs(known[known != 0].astype(np.float64))
        if not known.size:
            return cls(float(logarithmic), float(logarithmic), logarithmic)
        return cls(float(known.min()), float(known.max()), logarithmic)

    def levels(self, values: NDArray[Any]) -> Reals:
        """From 0 at the low end to 1 at the high. A NaN or an infinity stays what it is."""
        # Halving keeps the difference of any two doubles finite.
        shrink = 2 if math.isinf(self.high - self.low) else 1
        warp: Callable[[Any], Any] = _log_magnitude if self.logarithmic else lambda x: x / shrink
        with np.errstate(all="ignore"):
            reals = values.astype(np.float64)
            offsets, span = warp(reals) - warp(self.low), warp(self.high) - warp(self.low)
            levels = np.clip(offsets / span if span else 0.5 + offsets, 0, 1)
        return np.where(np.isfinite(reals), levels, reals)

    def value_at(self, level: float) -> float:
        if self.logarithmic:
            return math.pow(self.low, 1 - level) * math.pow(self.high, level)
        return self.low * (1 - level) + self.high * level


def colours(levels: Reals) -> NDArray[np.uint8]:
    """Red, green and blue along a new last axis."""
    stops, finite = np.linspace(0, 1, len(RAMP)), np.nan_to_num(levels)
    channels = [np.interp(finite, stops, channel) for channel in zip(*RAMP, strict=True)]
    result: NDArray[np.uint8] = np.rint(np.stack(channels, axis=-1)).astype(np.uint8)
    result[np.isnan(levels)] = NAN
    result[np.isposinf(levels)] = PLUS_INFINITY
    result[np.isneginf(levels)] = MINUS_INFINITY
    return result


def _log_magnitude(values: Any) -> Any:
    return np.log(np.abs(values))
