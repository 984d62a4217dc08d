"""The shape of a launch, checked against the kernel and the limits."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program import limits
from wavedbg.program.dispatch import Dim3
from wavedbg.program.kernel import Kernel

Shape = int | Sequence[int]


class Grid(NamedTuple):
    groups: Dim3
    group_size: Dim3
    dimensions: int
    offsets: tuple[int, ...]  # what OpenCL adds to global ids, in the dimensions that are used

    @property
    def work_items(self) -> Dim3:
        x, y, z = map(operator.mul, self.groups, self.group_size)
        return (x, y, z)


def make_grid(kernel: Kernel, groups: Shape, group_size: Shape | None, offset: Shape = 0) -> Grid:
    counts = _whole_numbers(groups, "the number of groups")
    if group_size is not None:
        sizes = _whole_numbers(group_size, "the group size")
    elif required := kernel.required_group_size:
        used = 3 if required[2] != 1 else 2 if required[1] != 1 else 1
        sizes = _whole_numbers(required[:used], "the required group size")
    else:
        raise InputError(f"{kernel.name} does not fix its group size, so one must be given")
    dimensions = max(len(counts), len(sizes))
    grid = Grid(_padded(counts), _padded(sizes), dimensions, _offsets(offset)[:dimensions])
    _check_group_size(kernel, grid.group_size)
    _check_extent(grid, kernel.code.arch)
    return grid


def group_shape(group_size: Shape) -> Dim3:
    return _padded(_whole_numbers(group_size, "the group size"))


def _offsets(shape: Shape) -> tuple[int, ...]:
    offsets = _whole_numbers(shape, "the global offset", least=0)
    if max(offsets) > limits.GRID_EXTENT:
        raise InputError(f"a global offset is over the limit of {limits.GRID_EXTENT:,}")
    return tuple(offsets)


def _whole_numbers(shape: Shape, what: str, least: int = 1) -> list[int]:
    try:
        items = shape if isinstance(shape, Iterable) else [shape]
        numbers = [operator.index(item) for item in items]
    except TypeError:
        numbers = []
    if not 1 <= len(numbers) <= 3 or min(numbers) < least:
        kind = "positive" if least else "non-negative"
        raise InputError(f"{what} must be one to three {kind} whole numbers, not {shape!r}")
    return numbers


def _padded(numbers: list[int]) -> Dim3:
    x, y, z = [*numbers, 1, 1][:3]
    return (x, y, z)


def _check_group_size(kernel: Kernel, size: Dim3) -> None:
    required = kernel.required_group_size
    if required and size != required:
        raise InputError(
            f"{kernel.name} requires a group size of {_text(required)}, not {_text(size)}"
        )
    total = math.prod(size)
    if total > limits.GROUP_SIZE:
        raise InputError(f"a group size of {total} is over the GPU's limit of {limits.GROUP_SIZE}")
    if total > kernel.max_group_size:
        raise InputError(
            f"a group size of {total} is over the {kernel.max_group_size} that {kernel.name} was"
            " compiled for; raise that with __launch_bounds__ in HIP, or in OpenCL with"
            f" __attribute__((reqd_work_group_size({_text(size)})))"
        )


def _check_extent(grid: Grid, arch: Arch) -> None:
    if max(grid.work_items) > limits.GRID_EXTENT or math.prod(grid.work_items) > limits.GRID_SIZE:
        raise InputError(
            f"a grid of {_text(grid.work_items)} work-items is over the limit of"
            f" {limits.GRID_EXTENT:,} in a dimension or {limits.GRID_SIZE:,} in all"
        )
    if arch is Arch.GFX1201 and max(grid.groups[1:]) > limits.GFX12_GROUPS_YZ:
        raise InputError(
            f"a grid of {_text(grid.groups)} groups is over {arch}'s limit of"
            f" {limits.GFX12_GROUPS_YZ:,} in y and z"
        )


def _text(size: Dim3) -> str:
    return ",".join(map(str, size))
