"""From a queue's registers to dispatches, and to how many of their workgroups fit on the chip."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wavedbg.program import limits
from wavedbg.program.dispatch import Dispatch
from wavedbg.virtualcard.chip.design import Design
from wavedbg.virtualcard.chip.jobs import JobError
from wavedbg.virtualcard.chip.register_map import CU_MASKS, USER_DATA
from wavedbg.virtualcard.chip.registers import RegisterFile

ADDRESS_SHIFT = 8  # of code, scratch and the trap handler's two addresses

_LDS_GRANULE = 512
_SCRATCH_GRANULE = 256
_MOST_WORK_ITEMS = 1024
_REQUIRED = ("PGM_LO", "PGM_HI", "PGM_RSRC1", "PGM_RSRC2", *(f"NUM_THREAD_{a}" for a in "XYZ"))


class _Stretch(NamedTuple):
    """Along one axis, workgroups of one size."""

    first: int
    groups: int
    size: int


def dispatches(
    design: Design, registers: RegisterFile, counts: Sequence[int]
) -> Iterator[Dispatch]:
    if not registers.get("DISPATCH_INITIATOR", "COMPUTE_SHADER_EN"):
        raise JobError("its initiator lacks COMPUTE_SHADER_EN")
    for name in _REQUIRED:
        if not registers.is_set(name):
            raise JobError(f"COMPUTE_{name} was never set")
    wave_size = 32 if registers.get("DISPATCH_INITIATOR", "CS_W32_EN") else 64
    user_sgprs = registers.get("PGM_RSRC2", "USER_SGPR")
    lds_size = registers.get("PGM_RSRC2", "LDS_SIZE") * _LDS_GRANULE
    if user_sgprs > len(USER_DATA):
        raise JobError(f"RSRC2 asks for {user_sgprs} user SGPRs, and there are {len(USER_DATA)}")
    if lds_size > limits.LDS:
        raise JobError(f"RSRC2 asks for {lds_size} bytes of LDS, and there are {limits.LDS}")

    axes = (_stretches(registers, axis, count) for axis, count in zip("XYZ", counts, strict=True))
    for x, y, z in itertools.product(*axes):
        if x.size * y.size * z.size > _MOST_WORK_ITEMS:
            raise JobError(f"a workgroup of {x.size} x {y.size} x {z.size} is too large")
        yield Dispatch(
            arch=design.arch,
            wave_size=wave_size,
            entry=registers.pair("PGM_LO", "PGM_HI") << ADDRESS_SHIFT,
            rsrc1=registers.get("PGM_RSRC1"),
            rsrc2=registers.get("PGM_RSRC2"),
            rsrc3=registers.get("PGM_RSRC3"),
            user_sgprs=tuple(registers.get(name) for name in USER_DATA[:user_sgprs]),
            groups=(x.groups, y.groups, z.groups),
            group_size=(x.size, y.size, z.size),
            lds_size=lds_size,
            scratch_size=_scratch_of_a_wave(registers) // wave_size,
            first_group=(x.first, y.first, z.first),
        )


def _stretches(registers: RegisterFile, axis: str, end: int) -> list[_Stretch]:
    """A packet gives the end of the grid, which is its size only if it starts at zero."""
    full = registers.get(f"NUM_THREAD_{axis}", "NUM_THREAD_FULL")
    if full == 0:
        raise JobError(f"COMPUTE_NUM_THREAD_{axis} is zero")
    last = full
    if registers.get("DISPATCH_INITIATOR", "USE_THREAD_DIMENSIONS"):
        end, last = -(-end // full), end % full or full
    elif registers.get("DISPATCH_INITIATOR", "PARTIAL_TG_EN"):
        last = registers.get(f"NUM_THREAD_{axis}", "NUM_THREAD_PARTIAL") or full
    from_zero = registers.get("DISPATCH_INITIATOR", "FORCE_START_AT_000")
    first = 0 if from_zero else registers.get(f"START_{axis}")
    if end <= first:
        return []
    if last == full:
        return [_Stretch(first, end - first, full)]
    stretches = _Stretch(first, end - 1 - first, full), _Stretch(end - 1, 1, last)
    return [stretch for stretch in stretches if stretch.groups]


def invocations(dispatch: Dispatch) -> int:
    return dispatch.group_count * math.prod(dispatch.group_size)


def _scratch_of_a_wave(registers: RegisterFile) -> int:
    granules = registers.get("TMPRING_SIZE", "WAVESIZE") * registers.get("PGM_RSRC2", "SCRATCH_EN")
    return granules * _SCRATCH_GRANULE


def scratch_ring(design: Design, registers: RegisterFile) -> tuple[int, int]:
    """Its address and size. TMPRING_SIZE counts the waves of one shader engine."""
    base = registers.pair("DISPATCH_SCRATCH_BASE_LO", "DISPATCH_SCRATCH_BASE_HI") << ADDRESS_SHIFT
    waves = design.engines * registers.get("TMPRING_SIZE", "WAVES")
    return base, waves * _scratch_of_a_wave(registers)


def resident_groups(design: Design, registers: RegisterFile, dispatch: Dispatch) -> int:
    waves = dispatch.waves_per_group
    vgprs = dispatch.vgpr_count * dispatch.wave_size // 32
    per_simd = min(design.waves_per_simd, design.vgprs_per_simd // vgprs)
    per_processor = min(
        design.simds_per_processor * per_simd // waves,
        design.lds_per_processor // max(dispatch.lds_size, 1),
    )
    bounds = {
        "its VGPRs": per_processor * design.processors,
        "the CU masks": per_processor * _enabled_processors(design, registers),
    }
    if dispatch.scratch_size:
        bounds["TMPRING_SIZE"] = design.engines * (registers.get("TMPRING_SIZE", "WAVES") // waves)
    if limit := registers.get("RESOURCE_LIMITS", "WAVES_PER_SH"):
        bounds["RESOURCE_LIMITS"] = design.engines * design.arrays_per_engine * (limit // waves)
    tightest = min(bounds, key=bounds.__getitem__)
    if bounds[tightest] == 0:
        raise JobError(f"no workgroup of {waves} waves can ever start, because of {tightest}")
    return bounds[tightest]


def _enabled_processors(design: Design, registers: RegisterFile) -> int:
    """A mask has sixteen bits for each shader array, and two for each processor."""
    masks = [registers.get(name) for name in list(CU_MASKS)[: design.engines]]
    places = itertools.product(range(design.arrays_per_engine), range(design.processors_per_array))
    shifts = [16 * array + 2 * processor for array, processor in places]
    return sum(mask >> shift & 3 != 0 for mask in masks for shift in shifts)
