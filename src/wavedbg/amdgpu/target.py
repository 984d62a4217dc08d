"""A card, behind the target protocol."""

import atexit
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wavedbg.amdgpu import doctor, pm4
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.execution import CardExecution
from wavedbg.amdgpu.system import CardError
from wavedbg.isa import Arch, Instruction
from wavedbg.program.dispatch import Dispatch, Mapping
from wavedbg.target import Execution


@dataclass(frozen=True)
class Radeon:
    """Each execution opens the card for itself, and closes it."""

    open_device: Callable[[Arch], Device]  # which is told what the code is for

    def start(
        self, dispatch: Dispatch, mappings: Sequence[Mapping], *, deterministic: bool, seed: int = 0
    ) -> Execution:
        pm4.check(dispatch)
        device = self.open_device(dispatch.arch)
        try:
            doctor.require(device)
            if device.arch is not dispatch.arch:
                raise CardError(
                    f"{device.node} is a {device.arch}, and the code is for {dispatch.arch};"
                    f" build it with --arch {device.arch}"
                )
            execution = CardExecution(
                device, dispatch, mappings, deterministic=deterministic, seed=seed
            )
        except BaseException:
            device.close()
            raise
        atexit.register(device.close)
        device.on_close(lambda: atexit.unregister(device.close))
        return execution

    def refusal(self, instruction: Instruction, arch: Arch, wave_size: int) -> str | None:
        return None
