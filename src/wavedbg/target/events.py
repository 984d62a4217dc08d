"""Why a dispatch is not running."""

from dataclasses import dataclass
from typing import ClassVar

from wavedbg.target.probes import Watch
from wavedbg.target.spaces import Access, Space


@dataclass(frozen=True)
class Finished:
    """Every wave has ended."""


@dataclass(frozen=True)
class WaveEvent:
    wave: int


@dataclass(frozen=True)
class Interrupted(WaveEvent):
    """The user asked for a stop; `wave` was running."""


@dataclass(frozen=True)
class BreakpointHit(WaveEvent):
    """The wave is about to execute an instruction that has a breakpoint."""


@dataclass(frozen=True)
class Stepped(WaveEvent):
    """The wave has got to where it was sent."""


@dataclass(frozen=True)
class Touch:
    """One lane's use of watched bytes, cut to those that the watch covers."""

    watch: Watch
    lane: int | None  # None for a scalar load
    access: Access
    address: int
    old: bytes
    new: bytes


@dataclass(frozen=True)
class WatchHit(WaveEvent):
    """The wave is just past the instruction at `pc`; or just before it, if going backward."""

    pc: int
    touches: tuple[Touch, ...]


@dataclass(frozen=True)
class HistoryStart(WaveEvent):
    """Going backward, the wave is at its first instruction."""


@dataclass(frozen=True)
class WaveEnded(WaveEvent):
    """The wave that was being stepped or advanced has ended, and others remain."""


@dataclass(frozen=True)
class WaveFault(WaveEvent):
    """The wave cannot go on. Its state is that from before the instruction."""


@dataclass(frozen=True)
class MemoryFault(WaveFault):
    space: Space
    access: Access
    size: int  # bytes per lane
    # The lanes at fault, each with its address in `space`. A scalar access has the key None.
    addresses: dict[int | None, int]
    misaligned: bool = False  # otherwise the memory is absent or read-only
    # The wave has gone past the instruction, and at most the page is known, under the key None.
    late: bool = False


@dataclass(frozen=True)
class IllegalInstruction(WaveFault):
    """The word is unknown or unsupported, or the program counter has left the code."""

    reason: str


@dataclass(frozen=True)
class Trapped(WaveFault):
    """The wave reached `s_trap`, or halted itself."""

    trap_id: int | None  # None for a halt

    SIZE: ClassVar[int] = 4  # of the instruction

    @property
    def is_debugtrap(self) -> bool:
        """`__builtin_debugtrap`, after which the wave can go on."""
        return self.trap_id == 3


@dataclass(frozen=True)
class Deadlock(WaveFault):
    """The wave waits at a barrier that can never complete."""


Event = Finished | WaveEvent
