"""A program's dispatch, run under our trap handler on the program's own memory."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wavedbg import target
from wavedbg.amdgpu import jobs
from wavedbg.amdgpu.atlas import Atlas
from wavedbg.amdgpu.lease import Lease
from wavedbg.amdgpu.mirror import Mirror
from wavedbg.amdgpu.programs.guest import Guest
from wavedbg.amdgpu.programs.program import Program
from wavedbg.amdgpu.waves.attachment import Attachment
from wavedbg.isa import Arch, Instruction
from wavedbg.program import PreparedLaunch
from wavedbg.program.dispatch import Dispatch, Mapping


@contextlib.contextmanager
def in_program(guest: Guest, launch: PreparedLaunch) -> Iterator[target.Target]:
    """The target for one dispatch. Its executions must be closed before this is left.

    The launch's mappings are the program's memory itself, but for the executable one. That is a
    copy of the shader at an address that is free, so the program's own code is never patched.
    """
    program = guest.program
    with program.stopped(), program.space.uncached(launch.extents), guest.debugging() as lease:
        yield _Target(program, lease, _Memory(guest, launch.mappings))


@dataclass(frozen=True)
class _Target:
    program: Program
    lease: Lease
    memory: "_Memory"

    def start(
        self, dispatch: Dispatch, mappings: Sequence[Mapping], *, deterministic: bool, seed: int = 0
    ) -> target.Execution:
        # Ctrl-C may have cut an earlier start short, before any wave left the handler.
        self.lease.drain()
        self.memory.code.upload()
        execution = _Execution(
            self.lease, self.memory, dispatch, mappings, debugged=deterministic, seed=seed
        )
        execution.program = self.program
        execution.attach(jobs.launch(self.lease.device, execution.prepare()))
        return execution

    def refusal(self, instruction: Instruction, arch: Arch, wave_size: int) -> str | None:
        return None


class _Execution(Attachment):
    program: Program

    def close(self) -> None:
        if self._attached:
            with contextlib.suppress(jobs.JobLost):  # which the call that met it has reported
                self.detach()
        self._attached = None  # its memory is about to be freed

    def _explain(self, event: target.Event) -> target.Event:
        event = super()._explain(event)
        if isinstance(event, target.WaveFault):
            self.program.new_fault()  # the user hears of this one now
        return event


class _Memory:
    def __init__(self, guest: Guest, mappings: Sequence[Mapping]) -> None:
        self._atlas = Atlas(mappings)
        self.code = Mirror(guest, [each for each in mappings if each.executable], cached=False)

    def read(self, address: int, size: int) -> bytes:
        if self._atlas.has_code_at(address):
            return self.code.read(address, size)
        return b"".join(piece.tobytes() for piece in self._pieces(address, size))

    def write(self, address: int, data: bytes) -> None:
        if self._atlas.has_code_at(address):
            self.code.write(address, data)
            return
        rest = np.frombuffer(data, np.uint8)
        for piece in self._pieces(address, len(data)):
            piece[:], rest = rest[: piece.size], rest[piece.size :]
            piece[-1:].tobytes()  # PCIe lets no read overtake a write

    def _pieces(self, address: int, size: int) -> list[NDArray[np.uint8]]:
        pieces = self._atlas.pieces(address, size)
        return [each.data[start - each.address : end - each.address] for each, start, end in pieces]
