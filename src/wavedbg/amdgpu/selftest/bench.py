"""What each line of the self-test is given: the card, the probes, and ways to run them."""

import struct
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wavedbg.amdgpu.buffers import Buffer
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.jobs import Job, launch
from wavedbg.amdgpu.lease import Lease
from wavedbg.amdgpu.mirror import Mirror
from wavedbg.amdgpu.uapi import PAGE
from wavedbg.isa import Arch
from wavedbg.program import CodeObject, Dispatch, Mapping, Options, toolchain
from wavedbg.program.abi import layout
from wavedbg.program.abi.image import load_segments
from wavedbg.target import Target

GO, BEATS, RESULT, MOVED = range(4)  # dwords of the shared page
SIGNATURE = 0x5EED_C0DE

_NOTES, _MOST_NOTES = 256, 8
_NOTE = struct.Struct("<IQIQII")
_TRAP_ID = {Arch.GFX1100: (48, 0xFF), Arch.GFX1201: (60, 0xF)}  # beside the saved pc
_POLL = 0.002  # seconds

# 32 VGPRs in wave32, denormals kept, and memory in order. gfx1100 adds DX10_CLAMP and IEEE.
_RSRC1 = 3 | 0xF0 << 12 | 1 << 30
_GFX11_MODES = 1 << 21 | 1 << 23
_RSRC2 = 16 << 1 | 7 << 7 | 2 << 11  # 16 user SGPRs, and all the ids of groups and work-items


class Failure(Exception):
    """With what was found in place of what the back end relies on."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failure(otherwise)


class Note(NamedTuple):
    """What the handler saw at one trap."""

    v1: int
    pc: int
    trap_id: int
    causes: int
    tma: int
    ttmp8: int


class Probes:
    """probes.s, assembled."""

    def __init__(self, arch: Arch) -> None:
        self.arch = arch
        options = Options(arch, defines=[f"GFX12={int(arch is Arch.GFX1201)}"])
        built = toolchain.build(Path(__file__).with_name("probes.s"), options)
        self._code = CodeObject(built.image)

    def __getitem__(self, label: str) -> int:
        symbol = self._code.symbols.get(label)
        assert symbol, label
        return layout.CODE + symbol.address

    def mappings(self) -> list[Mapping]:
        return load_segments(self._code, layout.CODE)

    def code(self, start: str, size: int) -> bytes:
        text = next(mapping for mapping in self.mappings() if mapping.executable)
        return text.data[self[start] - text.address :][:size].tobytes()

    def dispatch(
        self, name: str, page: int, buffer: int, last_trap: int = _MOST_NOTES, stride: int = 0
    ) -> Dispatch:
        """Of one work-item."""
        sgprs = struct.pack("<QIIQI32xI", page, 0, last_trap, buffer, stride, SIGNATURE)
        return Dispatch(
            arch=self.arch,
            wave_size=32,
            entry=self[name],
            rsrc1=_RSRC1 | _GFX11_MODES * (self.arch is Arch.GFX1100),
            rsrc2=_RSRC2,
            rsrc3=0,
            user_sgprs=struct.unpack("<16I", sgprs),
            groups=(1, 1, 1),
            group_size=(1, 1, 1),
            lds_size=0,
            scratch_size=0,
        )


@dataclass
class Bench:
    """Each line has one of its own, so that what goes wrong in one does not spoil the next."""

    open_device: Callable[[], Device]
    probes: Probes
    reference: Target  # the software GPU
    patience: float  # seconds to wait for anything
    stack: ExitStack

    @cached_property
    def device(self) -> Device:
        return self.stack.enter_context(self.open_device())

    @cached_property
    def lease(self) -> Lease:
        return Lease(self.device)

    @cached_property
    def code(self) -> Mirror:
        return Mirror(self.device, self.probes.mappings(), cached=False)

    @cached_property
    def page(self) -> Buffer:
        return self.device.allocate(PAGE, cached=False)

    @cached_property
    def buffer(self) -> Buffer:
        return self.device.allocate(16 * PAGE, vram=True)

    @property
    def shared(self) -> NDArray[np.uint32]:
        return self.page.data.view(np.uint32)

    def install_handler(self, **options: bool) -> None:
        self.lease.install_handler(self.probes["handler"], self.page.address, **options)

    def dispatch(
        self, name: str, buffer: int = 0, last_trap: int = _MOST_NOTES, **changes: Any
    ) -> Dispatch:
        """Of one work-item, unless the changes say otherwise."""
        addresses = (self.page.address, buffer or self.buffer.address)
        return replace(self.probes.dispatch(name, *addresses, last_trap), **changes)

    def start(self, dispatch: Dispatch, *, traps: bool = False) -> Job:
        _ = self.code, self.lease  # both made now; the lease can kill a job that does not end
        self.page.data[:] = 0
        return launch(self.device, dispatch, traps=traps)

    def finish(self, job: Job) -> None:
        self.shared[GO] = 1
        require(self.eventually(job.wait), "the job did not end")

    def run(self, dispatch: Dispatch, *, traps: bool = False) -> list[Note]:
        self.finish(self.start(dispatch, traps=traps))
        return self.notes()

    def trapped(self, dispatch: Dispatch, **options: bool) -> list[Note]:
        self.install_handler(**options)
        return self.run(dispatch, traps=True)

    def spin(self, buffer: int = 0, *, traps: bool = False) -> Job:
        """Start a wave that runs until `finish`, and see it run."""
        job = self.start(self.dispatch("spin", buffer), traps=traps)
        self.stack.callback(self.page.write, 4 * GO, b"\1")
        require(self.beats(), "the CPU does not see what a running wave writes")
        return job

    def beats(self) -> bool:
        """Whether the spinning wave goes once round its whole loop from now on."""
        first = int(self.shared[BEATS])
        return self.eventually(lambda: int(self.shared[BEATS]) > first + 1)

    def eventually(self, condition: Callable[[], object]) -> bool:
        deadline = time.monotonic() + self.patience
        while not condition():
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL)
        return True

    def notes(self) -> list[Note]:
        shift, mask = _TRAP_ID[self.probes.arch]
        data = self.page.data[_NOTES:][: _MOST_NOTES * _NOTE.size].tobytes()
        return [
            Note(v1, saved % (1 << 48), saved >> shift & mask, causes, tma, ttmp8)
            for v1, saved, causes, tma, ttmp8, is_whole in _NOTE.iter_unpack(data)
            if is_whole
        ]

    def results(self, count: int) -> NDArray[np.uint32]:
        return self.buffer.data[: 4 * count].copy().view(np.uint32)
