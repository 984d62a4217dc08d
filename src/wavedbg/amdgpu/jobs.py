"""A dispatch on its way through the card."""

import errno
from dataclasses import replace

from wavedbg.amdgpu import pm4, registers
from wavedbg.amdgpu.buffers import Buffer
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.libdrm import DriverError, Fence
from wavedbg.amdgpu.system import CardError
from wavedbg.program.abi.layout import align
from wavedbg.program.dispatch import Dispatch

_SCRATCH_BUDGET = 512 << 20  # beyond it, fewer waves are resident

_ENDINGS = {
    errno.ENODATA: "the job outlasted amdgpu.lockup_timeout, and the kernel killed its waves",
    errno.ETIME: "the job hung or outlasted amdgpu.lockup_timeout, and the kernel reset its queue",
    errno.ECANCELED: "the kernel reset the card, and the job was lost",
    errno.ENODEV: "the card is gone",
}


class JobLost(CardError):
    """The kernel ended the job, and its waves are gone."""


class Job:
    def __init__(self, device: Device, fence: Fence, buffers: list[Buffer]) -> None:
        self._device, self._fence, self._buffers = device, fence, buffers

    def wait(self, seconds: float = 0) -> bool:
        """Whether every wave has ended. Raises JobLost. Keep waits short, to notice Ctrl-C."""
        try:
            ended = self._device.wait(self._fence, seconds)
        except DriverError as error:
            cause = self._device.system.latest_complaint()
            raise JobLost(f"{_ENDINGS.get(error.code, error)}; {cause}") from None
        while ended and self._buffers:
            self._buffers.pop().free()
        return ended


def launch(device: Device, dispatch: Dispatch, *, traps: bool = True) -> Job:
    """Submit a dispatch whose memory is in place. It may use every buffer allocated so far.

    `traps` says that a trap handler is installed.
    """
    pm4.check(dispatch)
    if traps and (present := registers.COMPUTE_PGM_RSRC2__TRAP_PRESENT.get(dispatch.arch)):
        dispatch = replace(dispatch, rsrc2=dispatch.rsrc2 | present(1))
    scratch, buffers = pm4.Scratch(), []
    if dispatch.scratch_size or registers.COMPUTE_PGM_RSRC2__SCRATCH_EN.of(dispatch.rsrc2):
        waves, wave_bytes = _scratch_shape(device, dispatch)
        buffers.append(device.allocate(device.shader_engines * waves * wave_bytes, vram=True))
        scratch = pm4.Scratch(buffers[0].address, waves, wave_bytes)
    words = pm4.commands(dispatch, scratch)
    commands = device.put(words)
    return Job(device, device.submit(commands, len(words)), [*buffers, commands])


def _scratch_shape(device: Device, dispatch: Dispatch) -> tuple[int, int]:
    """Waves for each shader engine, and bytes for each wave. A workgroup must fit in an engine."""
    wave_bytes = align(max(dispatch.scratch_size, 1) * dispatch.wave_size, pm4.SCRATCH_GRANULE)
    waves = min(
        dispatch.group_count * dispatch.waves_per_group,
        device.wave_capacity // device.shader_engines,
        _SCRATCH_BUDGET // (device.shader_engines * wave_bytes),
    )
    return max(waves, dispatch.waves_per_group), wave_bytes
