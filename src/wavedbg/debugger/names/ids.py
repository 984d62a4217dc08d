"""The ids of HIP, OpenCL and GLSL. They follow from the wave's number, so they hold anywhere."""

import math
from collections.abc import Callable

from wavedbg.debugger.expressions import building, functions, operators
from wavedbg.debugger.expressions.terms import Term
from wavedbg.errors import InputError
from wavedbg.program import PreparedLaunch
from wavedbg.program.datatypes import INT, UINT, ULONG, Array, DataType, Member, Struct
from wavedbg.target import Probe
from wavedbg.target.evaluation import constant_value
from wavedbg.target.probes import Constant, LaneIndex, Type, WaveId

VARIABLES = ("threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize")

_AXES = range(3)
_DIM3 = Struct("dim3", 12, tuple(Member("xyz"[i], 4 * i, UINT) for i in _AXES), "struct dim3")
_UVEC3 = Array("uvec3", 12, UINT, 3, is_vector=True)
# By OpenCL's name for the same thing.
_GLSL_VECTORS = {
    "gl_GlobalInvocationID": "get_global_id",
    "gl_LocalInvocationID": "get_local_id",
    "gl_WorkGroupID": "get_group_id",
    "gl_WorkGroupSize": "get_local_size",
    "gl_NumWorkGroups": "get_num_groups",
}
_GLSL_NUMBERS = {
    "gl_LocalInvocationIndex": "get_local_linear_id",
    "gl_SubgroupID": "get_sub_group_id",
    "gl_SubgroupInvocationID": "get_sub_group_local_id",
    "gl_NumSubgroups": "get_num_sub_groups",
}


class Ids:
    def __init__(self, launch: PreparedLaunch) -> None:
        self._grid, self._dispatch = launch.grid, launch.dispatch

    def variable(self, name: str) -> Term | None:
        if name == "warpSize":
            return Term.literal(INT, self._dispatch.wave_size)
        axes: dict[str, Callable[[int], Probe | int]] = {
            "threadIdx": self._local_id,
            "blockIdx": self._group_id,
            "blockDim": lambda axis: self._grid.group_size[axis],
            "gridDim": lambda axis: self._grid.groups[axis],
        }
        if (along := axes.get(name)) is None:
            return None
        return _triple(_DIM3, along)

    def built_in(self, name: str) -> Term | None:
        """GLSL's."""
        if function := _GLSL_VECTORS.get(name):
            return _triple(_UVEC3, self._by_axis()[function])
        if name == "gl_SubgroupSize":
            return Term.literal(UINT, self._dispatch.wave_size)
        function = _GLSL_NUMBERS.get(name)
        return Term.of(UINT, _probe(self._plain()[function])) if function else None

    def call(self, name: str, arguments: list[Term]) -> Term | None:
        if along := self._by_axis().get(name):
            functions.check_count(name, arguments, 1)
            axis = constant_value(building.bounded(operators.integer(arguments[0], "a dimension")))
            if axis is None or axis not in _AXES:
                raise InputError(f"{name} takes the constant 0, 1 or 2")
            return Term.of(ULONG, _probe(along(int(axis))))
        if (value := self._plain().get(name)) is None:
            return None
        functions.check_count(name, arguments, 0)
        return Term.of(ULONG if "linear" in name else UINT, _probe(value))

    def _by_axis(self) -> dict[str, Callable[[int], Probe | int]]:
        grid = self._grid
        return {
            "get_global_id": lambda axis: building.binary(
                self._position(axis), "+", self._offset(axis)
            ),
            "get_local_id": self._local_id,
            "get_group_id": self._group_id,
            "get_global_size": lambda axis: grid.work_items[axis],
            "get_local_size": lambda axis: grid.group_size[axis],
            "get_num_groups": lambda axis: grid.groups[axis],
            "get_global_offset": self._offset,
        }

    def _plain(self) -> dict[str, Probe | int]:
        linear = self._position(2)
        for axis in (1, 0):
            scaled = building.binary(linear, "*", self._grid.work_items[axis])
            linear = building.binary(scaled, "+", self._position(axis))
        return {
            "get_work_dim": self._grid.dimensions,
            "get_global_linear_id": linear,
            "get_local_linear_id": self._local_linear_id(),
            "get_sub_group_id": self._wave_index(),
            "get_sub_group_local_id": LaneIndex(),
            "get_num_sub_groups": self._dispatch.waves_per_group,
            "__lane_id": LaneIndex(),
        }

    def _offset(self, axis: int) -> int:
        return (*self._grid.offsets, 0, 0, 0)[axis]

    def _position(self, axis: int) -> Probe:
        start = building.binary(self._group_id(axis), "*", self._grid.group_size[axis])
        return building.binary(start, "+", building.bits_of(self._local_id(axis)))

    def _group_id(self, axis: int) -> Probe:
        group = building.binary(WaveId(), "/", self._dispatch.waves_per_group)
        return _coordinate(group, self._grid.groups, axis)

    def _local_id(self, axis: int) -> Probe:
        return _coordinate(self._local_linear_id(), self._grid.group_size, axis)

    def _local_linear_id(self) -> Probe:
        first = building.binary(self._wave_index(), "*", self._dispatch.wave_size)
        return building.binary(first, "+", LaneIndex())

    def _wave_index(self) -> Probe:
        index = building.binary(WaveId(), "%", self._dispatch.waves_per_group)
        return building.convert(index, Type.U32)


def _triple(kind: DataType, along: Callable[[int], Probe | int]) -> Term:
    return Term.joined(kind, (Term.of(UINT, _probe(along(axis))).pieces[0] for axis in _AXES))


def _coordinate(linear: Probe, sizes: tuple[int, ...], axis: int) -> Probe:
    if sizes[axis] == 1 and axis:
        return Constant(linear.type, 0)
    quotient = building.binary(linear, "/", math.prod(sizes[:axis]))
    is_last = math.prod(sizes[axis + 1 :]) == 1
    return quotient if is_last else building.binary(quotient, "%", sizes[axis])


def _probe(value: Probe | int) -> Probe:
    return Constant(Type.U64, value) if isinstance(value, int) else value
