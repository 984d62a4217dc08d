"""Between work-items' global ids on one side, and waves and lanes on the other."""

import math
from collections.abc import Sequence

from wavedbg.errors import InputError
from wavedbg.program import Dim3, PreparedLaunch
from wavedbg.text import format_dimensions


def lanes_in(mask: int) -> list[int]:
    return [lane for lane in range(mask.bit_length()) if mask >> lane & 1]


class WorkItems:
    def __init__(self, launch: PreparedLaunch) -> None:
        self._dispatch = dispatch = launch.dispatch
        self._offset = (*launch.grid.offsets, 0, 0, 0)[:3]
        self.wave_count = dispatch.group_count * dispatch.waves_per_group
        self._extent = launch.grid.work_items

    def id_of(self, wave: int, lane: int) -> Dim3 | None:
        """None for a lane beyond the end of its workgroup."""
        dispatch = self._dispatch
        group, index = divmod(wave, dispatch.waves_per_group)
        if (local := index * dispatch.wave_size + lane) >= math.prod(dispatch.group_size):
            return None
        corner, within = _unravel(group, dispatch.groups), _unravel(local, dispatch.group_size)
        axes = zip(self._offset, corner, dispatch.group_size, within, strict=True)
        x, y, z = (offset + number * size + rest for offset, number, size, rest in axes)
        return x, y, z

    def find(self, work_item: int | Sequence[int]) -> tuple[int, int]:
        """Its wave and lane."""
        given = [work_item] if isinstance(work_item, int) else list(work_item)
        if not 1 <= len(given) <= 3:
            raise InputError("a work-item's id has one to three numbers")
        wanted = [*given, *self._offset[len(given) :]]
        relative = [at - offset for at, offset in zip(wanted, self._offset, strict=True)]
        if not all(0 <= at < size for at, size in zip(relative, self._extent, strict=True)):
            last = [at + size - 1 for at, size in zip(self._offset, self._extent, strict=True)]
            known = f"{self.name(self._offset)} to {self.name(last)}"
            raise InputError(f"there is no work-item {self.name(wanted)}; they are {known}")
        dispatch = self._dispatch
        group, local = zip(*map(divmod, relative, dispatch.group_size), strict=True)
        index, lane = divmod(_ravel(local, dispatch.group_size), dispatch.wave_size)
        return _ravel(group, dispatch.groups) * dispatch.waves_per_group + index, lane

    def waves_of_group(self, wave: int) -> range:
        """Those that share a workgroup with a wave."""
        count = self._dispatch.waves_per_group
        return range(wave - wave % count, wave - wave % count + count)

    def name(self, work_item: Sequence[int]) -> str:
        """A bare number in a grid of one dimension."""
        is_linear = self._extent[1:] == (1, 1) and not any(work_item[1:])
        return str(work_item[0]) if is_linear else format_dimensions(work_item)


def _unravel(number: int, shape: Dim3) -> Dim3:
    rest, x = divmod(number, shape[0])
    z, y = divmod(rest, shape[1])
    return x, y, z


def _ravel(point: Sequence[int], shape: Dim3) -> int:
    return point[0] + shape[0] * (point[1] + shape[1] * point[2])
