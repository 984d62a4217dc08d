"""A program's dispatch, run under our trap handler on the program's own memory."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wavedbg import target
from wavedbg.amdgpu import jobs
from wavedbg.amdgpu.execution import PRECISE_MEMORY
from wavedbg.amdgpu.mirror import Mirror
from wavedbg.amdgpu.programs.guest import Guest
from wavedbg.amdgpu.waves.attachment import Attachment
from wavedbg.amdgpu.waves.bounds import Bounds
from wavedbg.amdgpu.waves.watching import Vigilance
from wavedbg.errors import InputError
from wavedbg.isa import Arch, Instruction
from wavedbg.program.dispatch import Dispatch, Extent, Mapping


@dataclass(frozen=True)
class InProgram:
    """The target for one dispatch.

    Its mappings are the program's memory itself, but for the executable one. That is a copy of
    the shader at an address that is free, so the program's own code is never patched.
    """

    guest: Guest
    extents: Sequence[Extent]  # all that the shader may write

    def start(
        self, dispatch: Dispatch, mappings: Sequence[Mapping], *, deterministic: bool, seed: int = 0
    ) -> target.Execution:
        return _Execution(self, dispatch, mappings, deterministic, seed)

    def refusal(self, instruction: Instruction, arch: Arch, wave_size: int) -> str | None:
        return None


class _Execution(Attachment):
    def __init__(
        self,
        place: InProgram,
        dispatch: Dispatch,
        mappings: Sequence[Mapping],
        debugged: bool,
        seed: int,
    ) -> None:
        guest = self._guest = place.guest
        is_precise = os.environ.get(PRECISE_MEMORY, "") not in ("", "0")
        vigilance = Vigilance.HOST if is_precise else Vigilance.CARD
        with contextlib.ExitStack() as undo:
            undo.enter_context(guest.program.stopped())
            lease = guest.lease
            undo.enter_context(guest.scope())
            undo.enter_context(guest.program.space.uncached(place.extents))
            undo.callback(lease.put_back)  # what runs next has no handler
            undo.callback(lease.set_watches, ())
            memory = _Memory(guest, dispatch, mappings)
            super().__init__(
                lease, memory, dispatch, mappings, debugged=debugged, seed=seed, vigilance=vigilance
            )
            self.attach(jobs.launch(guest, self.prepare()))
            self._undo = undo.pop_all()

    def close(self) -> None:
        with self._undo, contextlib.suppress(jobs.JobLost):  # which has been reported
            self.detach()
        self._attached = None

    def _explain(self, event: target.Event) -> target.Event:
        event = super()._explain(event)
        if isinstance(event, target.WaveFault):
            self._guest.program.new_fault()  # the user hears of this one now
        return event


class _Memory:
    def __init__(self, guest: Guest, dispatch: Dispatch, mappings: Sequence[Mapping]) -> None:
        self._bounds = Bounds(dispatch, mappings)
        self._code = Mirror(guest, [each for each in mappings if each.executable], cached=False)

    def read(self, address: int, size: int) -> bytes:
        if self._is_code(address):
            return self._code.read(address, size)
        return b"".join(piece.tobytes() for piece in self._pieces(address, size))

    def write(self, address: int, data: bytes) -> None:
        if self._is_code(address):
            self._code.write(address, data)
            return
        rest = np.frombuffer(data, np.uint8)
        for piece in list(self._pieces(address, len(data))):
            piece[:], rest = rest[: piece.size], rest[piece.size :]
            piece[-1:].tobytes()  # PCIe lets no read overtake a write

    def _is_code(self, address: int) -> bool:
        mapping = self._bounds.mapping_at(address)
        return mapping is not None and mapping.executable

    def _pieces(self, address: int, size: int) -> Iterator[NDArray[np.uint8]]:
        end = address + size
        while address < end:
            if (mapping := self._bounds.mapping_at(address)) is None:
                raise InputError(f"cannot access memory at {address:#x}")
            yield mapping.data[address - mapping.address : end - mapping.address]
            address = mapping.end
