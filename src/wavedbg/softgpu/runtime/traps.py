"""What a wave has on a card for the sake of traps, and where each generation keeps its bits."""

from enum import IntEnum
from typing import NamedTuple

from wavedbg.isa import Arch
from wavedbg.softgpu.runtime.state import ATTENTION


class Kept(IntEnum):
    """Places in the scalar file. Those of hardware registers hold only what is not derived."""

    STATUS = ATTENTION + 1
    STATE = ATTENTION + 2  # STATE_PRIV
    CAUSES = ATTENTION + 3  # TRAPSTS, or EXCP_FLAG_PRIV
    USER_CAUSES = ATTENTION + 4
    ENABLES = ATTENTION + 5  # those of MODE, which must not key a region; or TRAP_CTRL
    SCHEDULING = ATTENTION + 6
    QUEUE = ATTENTION + 7  # HW_ID2
    PENDING = ATTENTION + 8  # causes for which the wave has yet to enter the handler
    LAST_NAP = ATTENTION + 9  # the instructions retired at its last sleep in the handler
    NAP_PERIOD = ATTENTION + 10  # and how many lay between the last two


# Bits of STATUS
PRIV = 1 << 5
TRAP_EN = 1 << 6
NO_VGPRS = 1 << 24


class Causes(NamedTuple):
    watches: tuple[int, int, int, int]
    memory: int
    illegal: int
    host: int
    start: int
    end: int
    step: int


class Enables(NamedTuple):
    arithmetic: int
    watch: int
    end: int
    step: int


class TrapBits(NamedTuple):
    causes: Causes
    enables: Enables
    halt_in: Kept
    halt: int
    id_shift: int  # of the trap's id, in ttmp1
    host_mark: int  # of a host trap, in ttmp1


TRAP_BITS = {
    Arch.GFX1100: TrapBits(
        Causes(
            watches=(1 << 7, 1 << 12, 1 << 13, 1 << 14),
            memory=1 << 8,
            illegal=1 << 11,
            host=1 << 16,
            start=1 << 17,
            end=1 << 18,
            step=1 << 20,
        ),
        Enables(arithmetic=0x7F << 12, watch=1 << 19, end=1 << 21, step=1 << 11),
        halt_in=Kept.STATUS,
        halt=1 << 13,
        id_shift=16,
        host_mark=1 << 24,
    ),
    Arch.GFX1201: TrapBits(
        Causes(
            watches=(1 << 0, 1 << 1, 1 << 2, 1 << 3),
            memory=1 << 4,
            illegal=1 << 6,
            host=1 << 7,
            start=1 << 8,
            end=1 << 9,
            step=1 << 11,
        ),
        Enables(arithmetic=0x7F, watch=1 << 7, end=1 << 8, step=1 << 9),
        halt_in=Kept.STATE,
        halt=1 << 14,
        id_shift=28,
        host_mark=0,
    ),
}
