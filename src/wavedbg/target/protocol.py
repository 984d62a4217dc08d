"""The primitives that a target supplies. Everything else is written once, above them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wavedbg.isa import Arch, Instruction, Scalar
from wavedbg.program.dispatch import Dim3, Dispatch, Mapping
from wavedbg.target.events import Event, Space


class WaveState(StrEnum):
    READY = "ready"
    AT_BARRIER = "at barrier"


@dataclass(frozen=True)
class Wave:
    """A wave that has started and not ended."""

    id: int  # counts from 0 through the grid: x first, and by index within a workgroup
    group: Dim3
    index: int  # within its workgroup
    state: WaveState
    pc: int
    exec: int


@dataclass
class Registers:
    """A copy of one wave's registers."""

    pc: int
    scalars: NDArray[np.uint32]  # 128, by operand code: SGPRs, VCC, trap temporaries, M0, EXEC
    vgprs: NDArray[np.uint32]  # indexed by register, then lane
    scc: int
    mode: int

    @property
    def exec(self) -> int:
        return self._lane_mask(Scalar.EXEC_LO)

    @property
    def vcc(self) -> int:
        return self._lane_mask(Scalar.VCC_LO)

    def _lane_mask(self, code: int) -> int:
        dwords = self.vgprs.shape[1] // 32
        return int.from_bytes(self.scalars[code : code + dwords].tobytes(), "little")


@dataclass(frozen=True)
class Progress:
    groups_started: int
    groups_finished: int


class Execution(Protocol):
    """A started dispatch. It runs only inside `resume` and `step`."""

    def resume(self) -> Event:
        """Run until something happens. Ctrl-C gives `Interrupted`, as `interrupt` does.

        A wave reports a breakpoint once per arrival, and a fault until its cause is gone.
        """

    def step(self, wave: int) -> Event:
        """Run one instruction of a wave, and other waves only while it waits at a barrier.

        Arriving at a breakpoint by a step counts as having reported it.
        """

    def interrupt(self) -> None:
        """Make a running `resume` or `step` return. Safe from any thread."""

    def progress(self) -> Progress:
        """Safe from any thread."""

    def set_breakpoints(self, addresses: Collection[int]) -> None: ...

    def waves(self) -> Sequence[Wave]:
        """In order of id. The first workgroup's waves exist from the start."""

    def registers(self, wave: int) -> Registers: ...

    def set_registers(self, wave: int, registers: Registers) -> None: ...

    def read(self, space: Space, address: int, size: int, wave: int = 0, lane: int = 0) -> bytes:
        """Raises InputError for memory that is not there. Global memory outlives the waves."""

    def write(
        self, space: Space, address: int, data: bytes, wave: int = 0, lane: int = 0
    ) -> None: ...

    def close(self) -> None:
        """Release everything, leaving the results so far in the mappings."""


class Target(Protocol):
    def start(
        self, dispatch: Dispatch, mappings: Sequence[Mapping], *, deterministic: bool
    ) -> Execution:
        """Stop before the first instruction. Unless `deterministic`, use every core."""

    def refusal(self, instruction: Instruction, arch: Arch, wave_size: int) -> str | None:
        """Why the target would not execute an instruction, or None if it would."""
