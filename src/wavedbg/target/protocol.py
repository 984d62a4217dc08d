"""The primitives that a target supplies. Everything else is written once, above them."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from wavedbg.isa import Arch, Instruction, Scalar
from wavedbg.program.dispatch import Dim3, Dispatch, Mapping
from wavedbg.target.events import Event, Touch, Trapped
from wavedbg.target.paging import PageTables
from wavedbg.target.probes import Places, Watch
from wavedbg.target.spaces import Space

if TYPE_CHECKING:
    from wavedbg.target.observers import Subscriber  # brings in LLVM


class WaveState(StrEnum):
    READY = "ready"
    AT_BARRIER = "at barrier"


@dataclass(frozen=True)
class Wave:
    """A wave that has started and not ended."""

    id: int  # counts from 0 through the grid: x first, and by index within a workgroup
    workgroup: Dim3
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


@dataclass(frozen=True)
class MemoryEdit:
    moment: int
    space: Space
    addresses: range
    wave: int
    lane: int


@dataclass(frozen=True)
class RegisterEdit:
    moment: int
    wave: int
    before: Registers
    after: Registers


Edit = MemoryEdit | RegisterEdit


@dataclass(frozen=True)
class Tally:
    count: int
    first: int | None  # the moment before the first instruction counted


class History(Protocol):
    """Going back in time, which not every target can.

    The past is one line of moments, shared by all waves. Going forward through it repeats it,
    edits included, whichever wave is stepped. A new edit drops the future.
    """

    @property
    def now(self) -> int:
        """The moment: 0 at the start, and one more for each instruction of any wave."""

    def seek(self, moment: int) -> Event:
        """Go to a moment that has happened. `Stepped` names the wave that runs next."""

    def go_to(self, moment: int) -> Event:
        """As `seek`, but also to a moment yet to come, unless a fault or the end comes first."""

    def resume_until(self, moment: int) -> Event:
        """As `Execution.resume`, but no further than a moment, which gives `Stepped`."""

    def survey(
        self, subscribers: Sequence["Subscriber"]
    ) -> AbstractContextManager[Callable[[], Event | None]]:
        """Go to the start, and give a function that runs on under observers and nothing else.

        It returns None if a subscriber has had enough. Meanwhile, time must not go back.
        """

    def surveys_ending_at(self, moment: int | None) -> AbstractContextManager[None]:
        """Meanwhile, a survey has had enough at this moment."""

    def resume_backward(self) -> Event:
        """Go back to the latest breakpoint or watch, or to the start."""

    def step_backward(self, wave: int | None) -> Event:
        """Undo a wave's last instruction and all that followed; given none, the last of all."""

    def retreat(self, wave: int, stops: Places) -> Event:
        """As `resume_backward`, but no further than where a wave was at a stop, or started."""

    def search(self, wave: int | None, stops: Places, watches: Collection[Watch]) -> Event:
        """As `retreat`, but with these watches alone and no breakpoints."""

    def tally(
        self, until: int, wave: int | None, stops: Places, watches: Collection[Watch]
    ) -> Tally:
        """Go forward to a moment that has happened, counting where `search` would stop.

        Ctrl-C leaves it short of that moment.
        """

    def observe(self, watches: Collection[Watch]) -> tuple[Touch, ...]:
        """Go forward one moment that has happened, and say how it used watched bytes."""

    @property
    def edits(self) -> Sequence[Edit]:
        """In order, future ones included. Each is made on arriving at its moment."""

    def excursion(self) -> AbstractContextManager[None]:
        """Come back afterwards, Ctrl-C or not, to this moment and the breakpoints it had due."""


class Execution(Protocol):
    """A started dispatch. It runs only inside the methods that return an event."""

    @property
    def history(self) -> History | None: ...

    @property
    def page_tables(self) -> PageTables | None: ...

    def resume(self) -> Event:
        """Run until something happens. Ctrl-C gives `Interrupted`, as `interrupt` does.

        A wave reports a breakpoint once per arrival, and a fault until its cause is gone.
        """

    def step(self, wave: int) -> Event:
        """Run one instruction of a wave, as `advance` would."""

    def advance(self, wave: int, stops: Places) -> Event:
        """Run a wave until it arrives at a stop, which counts as reporting a breakpoint there.

        Others run only while it waits at a barrier, or if it takes so long that it may be waiting
        for them. Their events end the call too, and calling again carries on.
        """

    def restart(self) -> None:
        """Go back to before the first instruction, memory included, and forget all edits."""

    def interrupt(self) -> None:
        """Make a running call return. Safe from any thread."""

    def progress(self) -> Progress:
        """Safe from any thread."""

    def set_breakpoints(self, breakpoints: Places) -> None: ...

    def set_watches(self, watches: Collection[Watch]) -> None: ...

    def waves(self) -> Sequence[Wave]:
        """In order of id. The first workgroup's waves exist from the start."""

    def wave_ids(self) -> Sequence[int]:
        """Of `waves`, without fetching them."""

    def wave(self, wave: int) -> Wave:
        """Raises InputError, as the methods below do, unless the wave is among `waves`."""

    def registers(self, wave: int) -> Registers: ...

    def set_registers(self, wave: int, registers: Registers) -> None: ...

    def read(self, space: Space, address: int, size: int, wave: int = 0, lane: int = 0) -> bytes:
        """Raises InputError for memory that is not there. Global memory outlives the waves."""

    def write(
        self, space: Space, address: int, data: bytes, wave: int = 0, lane: int = 0
    ) -> None: ...

    def close(self) -> None:
        """Release everything, leaving the results so far in the mappings."""


def pass_trap(execution: Execution, wave: int) -> None:
    """Move a wave past the `s_trap` that it is at, as a trap handler would."""
    registers = execution.registers(wave)
    registers.pc += Trapped.SIZE
    execution.set_registers(wave, registers)


class Target(Protocol):
    def start(
        self, dispatch: Dispatch, mappings: Sequence[Mapping], *, deterministic: bool, seed: int = 0
    ) -> Execution:
        """Stop before the first instruction.

        A deterministic execution orders its waves by the seed, where 0 is the plainest order.
        Any other is as fast as it can be, and need only support `resume` and inspection.
        """

    def refusal(self, instruction: Instruction, arch: Arch, wave_size: int) -> str | None:
        """Why the target would not execute an instruction, or None if it would."""
