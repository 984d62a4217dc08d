"""The example kernels at sizes worth timing, each with NumPy's answer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

EXAMPLES = Path(__file__).parents[1] / "examples"


@dataclass(frozen=True)
class Workload:
    source: Path
    arguments: tuple[Any, ...]  # NumPy arrays and scalars
    groups: tuple[int, ...]
    group_size: tuple[int, ...]
    output: NDArray[Any]  # one of the arguments, which every run overwrites
    expected: Callable[[], NDArray[Any]]

    def check(self) -> None:
        np.testing.assert_allclose(self.output, self.expected(), rtol=1e-4)


def sgemm(size: int, file: str = "sgemm.cl") -> Workload:
    a, b = np.random.default_rng(0).random((2, size, size), np.float32)
    c = np.zeros_like(a)
    arguments = (a, b, c, *[np.int32(size)] * 3)
    return Workload(EXAMPLES / file, arguments, (size // 16,) * 2, (16, 16), c, lambda: a @ b)


def tiled_sgemm(size: int) -> Workload:
    return sgemm(size, "sgemm_tiled.cl")


def mandelbrot(size: int, limit: int = 256) -> Workload:
    counts, step = np.zeros((size, size), np.int32), np.float32(3 / size)

    def expected() -> NDArray[np.int32]:
        y, x = np.indices(counts.shape, np.float32)
        c_re, c_im = x * step - 2, y * step - np.float32(1.5)
        re, im, total = np.zeros_like(x), np.zeros_like(x), np.zeros_like(counts)
        for _ in range(limit):
            inside = re * re + im * im <= 4
            moved = re * re - im * im + c_re, 2 * re * im + c_im
            re, im = np.where(inside, moved, (re, im))
            total += inside
        return total

    arguments = (counts, np.int32(size), step, np.int32(limit))
    groups = (size // 16, size // 4)
    return Workload(EXAMPLES / "mandelbrot.cl", arguments, groups, (16, 4), counts, expected)


WORKLOADS: dict[str, Callable[[int], Workload]] = {
    "sgemm": sgemm,
    "tiled_sgemm": tiled_sgemm,
    "mandelbrot": mandelbrot,
}
