"""OpenCL kernels at sizes worth timing, each with NumPy's answer.

A workload is made for a scale, to which its grid is proportional. At 1 it takes Oclgrind seconds.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

EXAMPLES = Path(__file__).parents[1] / "examples"
KERNELS = Path(__file__).parent / "kernels"


class Local(NamedTuple):
    size: int


@dataclass(frozen=True)
class Workload:
    source: Path
    arguments: tuple[Any, ...]  # NumPy arrays and scalars, and `Local`s
    groups: tuple[int, ...]
    group_size: tuple[int, ...]
    output: NDArray[Any]  # one of the arguments, which is zero before each run
    expected: Callable[[], NDArray[Any]]
    optimised: bool = True

    @property
    def buffer_bytes(self) -> int:
        return sum(each.nbytes for each in self.arguments if isinstance(each, np.ndarray))

    def check(self) -> None:
        expected = self.expected()
        if self.output.dtype.kind == "f":
            slack = 1e-5 * np.abs(expected).max()
            np.testing.assert_allclose(self.output, expected, rtol=1e-4, atol=slack)
        else:
            np.testing.assert_array_equal(self.output, expected)


def _floats(*shape: int) -> NDArray[np.float32]:
    return np.random.default_rng(math.prod(shape)).random(shape, np.float32)


def saxpy(scale: int) -> Workload:
    n = scale * 2**18
    x, y = _floats(n), np.zeros(n, np.float32)
    arguments = x, y, np.float32(2), np.int32(n)
    return Workload(EXAMPLES / "saxpy.cl", arguments, (n // 256,), (256,), y, lambda: 2 * x)


def sgemm(scale: int, file: str = "sgemm.cl", depth: int = 512) -> Workload:
    rows, columns = 16 * scale, 128
    a, b, c = _floats(rows, depth), _floats(depth, columns), np.zeros((rows, columns), np.float32)
    arguments = a, b, c, *map(np.int32, (rows, columns, depth))
    groups = columns // 16, rows // 16
    return Workload(EXAMPLES / file, arguments, groups, (16, 16), c, lambda: a @ b)


def tiled_sgemm(scale: int) -> Workload:
    return sgemm(scale, "sgemm_tiled.cl")


def unoptimised_sgemm(scale: int) -> Workload:
    return replace(sgemm(scale, depth=128), optimised=False)


def reduction(scale: int) -> Workload:
    groups = 256 * scale
    x, sums = _floats(groups, 256), np.zeros(groups, np.float32)
    arguments = x, sums, Local(1024), np.int32(x.size)
    return Workload(EXAMPLES / "reduction.cl", arguments, (groups,), (256,), sums, lambda: x.sum(1))


def histogram(scale: int) -> Workload:
    data = np.random.default_rng(0).integers(0, 256, scale * 2**18, np.uint8)
    bins = np.zeros(256, np.uint32)
    arguments = data, bins, np.int32(data.size)
    source = EXAMPLES / "histogram.cl"
    return Workload(source, arguments, (16 * scale,), (256,), bins, lambda: np.bincount(data))


def stencil(scale: int) -> Workload:
    before = _floats(8 * scale, 128, 128)
    after, rate = np.zeros_like(before), np.float32(0.125)

    def expected() -> NDArray[np.float32]:
        around = sum(np.roll(before, step, axis) for axis in range(3) for step in (-1, 1))
        result, inner = before.copy(), (slice(1, -1),) * 3
        result[inner] += (rate * (around - 6 * before))[inner]
        return result

    arguments = before, after, *map(np.int32, before.shape[::-1]), rate
    groups = 2, 32, 8 * scale
    return Workload(EXAMPLES / "stencil.cl", arguments, groups, (64, 4, 1), after, expected)


def bitonic(scale: int) -> Workload:
    keys = np.random.default_rng(0).integers(0, 2**32, (32 * scale, 256), np.uint32)
    result, source = np.zeros_like(keys), KERNELS / "bitonic.cl"
    return Workload(source, (keys, result), (len(keys),), (256,), result, lambda: np.sort(keys))


def nbody(scale: int) -> Workload:
    count, pulling = 256 * scale, 1024
    bodies, pulls = _floats(max(count, pulling), 4), np.zeros((count, 4), np.float32)

    def expected() -> NDArray[np.float64]:
        total = np.zeros((count, 4))
        for body in bodies[:pulling].astype(np.float64):
            d = body[:3] - bodies[:count, :3]
            total[:, :3] += d * body[3] * ((d * d).sum(1, keepdims=True) + 0.01) ** -1.5
        return total

    arguments = bodies, pulls, np.int32(pulling)
    return Workload(KERNELS / "nbody.cl", arguments, (count // 64,), (64,), pulls, expected)


def collatz(scale: int) -> Workload:
    steps = np.zeros(4096 * scale, np.int32)

    def expected() -> NDArray[np.int32]:
        n, count = np.arange(1, steps.size + 1, dtype=np.uint64), np.zeros_like(steps)
        going = np.flatnonzero(n != 1)
        while going.size:
            n[going] = np.where(n[going] % 2, 3 * n[going] + 1, n[going] // 2)
            count[going] += 1
            going = going[n[going] != 1]
        return count

    return Workload(KERNELS / "collatz.cl", (steps,), (steps.size // 64,), (64,), steps, expected)


def mandelbrot(scale: int, limit: int = 256) -> Workload:
    size = 16 * round(8 * math.sqrt(scale))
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


def rounds(scale: int) -> Workload:
    hashes = np.zeros(512 * scale, np.uint32)

    def expected() -> NDArray[np.uint32]:
        a, b = np.arange(hashes.size, dtype=np.uint32), np.ones_like(hashes)
        for k in range(2048):
            a = (a ^ a >> 15) * np.uint32(0x2C1B3C6D) + b
            b = (b << 7 | b >> 25) + (a ^ k)
        return a ^ b

    return Workload(KERNELS / "rounds.cl", (hashes,), (hashes.size // 64,), (64,), hashes, expected)


WORKLOADS: dict[str, Callable[[int], Workload]] = {
    each.__name__: each
    for each in (
        *(saxpy, sgemm, tiled_sgemm, reduction, histogram, stencil, bitonic, nbody, collatz),
        *(mandelbrot, unoptimised_sgemm, rounds),
    )
}
