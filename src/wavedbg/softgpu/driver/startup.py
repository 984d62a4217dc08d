"""The state in which the hardware starts a wave, worked out from a dispatch's registers."""

import ctypes
import dataclasses
import functools
import math

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.isa import Arch, Scalar
from wavedbg.program.dispatch import Dispatch
from wavedbg.softgpu.runtime.state import MODE, VGPR_OFFSET, WaveHeader
from wavedbg.softgpu.vocabulary.float_mode import DX10_CLAMP_BIT, F16_OVERFLOW_BIT, IEEE_BIT

_TTMP8 = Scalar.TTMP0 + 8
_GROUP_INFO_ENABLE = 10  # a bit of RSRC2


def wave_templates(dispatch: Dispatch) -> NDArray[np.uint8]:
    """For each wave of a workgroup, its header and v0, with the id of the first workgroup."""
    # A program's many dispatches of one kernel differ mostly in these two.
    templates = _templates(dataclasses.replace(dispatch, user_sgprs=(), groups=(1, 1, 1))).copy()
    scalars = templates[:, WaveHeader.scalars.offset :].view(np.uint32)
    scalars[:, : len(dispatch.user_sgprs)] += np.array(dispatch.user_sgprs, np.uint32)
    return templates


@functools.lru_cache(maxsize=64)
def _templates(dispatch: Dispatch) -> NDArray[np.uint8]:
    if _field(dispatch.rsrc2, 24, 7):
        raise InputError("the kernel enables traps on arithmetic exceptions, which we do not raise")
    size, count = dispatch.wave_size, dispatch.waves_per_group
    templates = np.zeros((count, VGPR_OFFSET + 4 * size), np.uint8)
    templates[:, VGPR_OFFSET:] = _work_item_ids(dispatch).reshape(count, size).view(np.uint8)
    for index, template in enumerate(templates):
        template[: ctypes.sizeof(WaveHeader)] = np.frombuffer(
            bytes(_header(dispatch, index)), np.uint8
        )
    return templates


def _header(dispatch: Dispatch, index: int) -> WaveHeader:
    header = WaveHeader(pc=dispatch.entry, index=index)
    scalars = header.scalars
    lanes = min(dispatch.wave_size, math.prod(dispatch.group_size) - index * dispatch.wave_size)
    scalars[Scalar.EXEC_HI], scalars[Scalar.EXEC_LO] = divmod(2**lanes - 1, 2**32)
    scalars[MODE] = _mode(dispatch)
    if dispatch.arch is Arch.GFX1201:
        scalars[_TTMP8] = index << 25 | 1 << 30  # and "the y and z ids are valid"
    for place, first in zip(dispatch.group_id_places, dispatch.first_group, strict=True):
        if place is not None:
            scalars[place[0]] += first << place[1]
    if _field(dispatch.rsrc2, _GROUP_INFO_ENABLE, 1):
        # With ordered append off, its term counts the waves too. Mesa 22 reads that one.
        info = (index == 0) << 31 | index << 20 | index << 6 | dispatch.waves_per_group
        scalars[dispatch.system_sgpr(_GROUP_INFO_ENABLE)] = info
    return header


def _mode(dispatch: Dispatch) -> int:
    rsrc1 = dispatch.rsrc1
    mode = _field(rsrc1, 12, 8) | _field(rsrc1, 26, 1) << F16_OVERFLOW_BIT
    if dispatch.arch is Arch.GFX1100:
        mode |= _field(rsrc1, 21, 1) << DX10_CLAMP_BIT | _field(rsrc1, 23, 1) << IEEE_BIT
    return mode


def _work_item_ids(dispatch: Dispatch) -> NDArray[np.uint32]:
    """Ten bits for each coordinate that the kernel asks for."""
    z, y, x = np.indices(dispatch.group_size[::-1], np.uint32).reshape(3, -1)
    coordinates = _field(dispatch.rsrc2, 11, 2) + 1
    ids = np.zeros(dispatch.waves_per_group * dispatch.wave_size, np.uint32)
    ids[: x.size] = (x | y << 10 | z << 20) & (2 ** (10 * min(coordinates, 3)) - 1)
    return ids


def _field(register: int, position: int, count: int) -> int:
    return register >> position & ((1 << count) - 1)
