"""The numbers that the handler and the host share. The assembler gets each as a symbol."""

from enum import IntEnum
from typing import NamedTuple

from wavedbg.isa import Arch


class Trap(IntEnum):
    """The operand of `s_trap`. The handler serves all but the first without the host."""

    BREAK = 1
    JUMP = 9  # to the address that follows the instruction
    DETOUR = 10  # to the address that a table has for this instruction
    END = 11
    BARRIER = 12
    SIGNAL = 13
    WAIT = 14


class Order(IntEnum):
    """What the host wants of all waves."""

    RUN = 0
    FOLLOW = 1  # park at barriers
    STOP = 2  # park at any trap
    QUIT = 3


class Command(IntEnum):
    """What the host wants of a parked wave. All but the first two leave it parked."""

    RESUME = 0
    END = 1
    PING = 2
    READ_LDS = 3
    WRITE_LDS = 4
    READ_SCRATCH = 5
    WRITE_SCRATCH = 6


class Board(IntEnum):
    """The dwords at TMA, which only the host writes. Addresses take two."""

    ORDER = 0
    PATCHED = 1  # the host has changed code or data since the launch, so no cache can be trusted
    DETOURS = 2  # plus twice the program counter
    GROUP_BYTES = 4  # of one workgroup's posts
    SEAT_MASK = 5  # takes the offset of a post to that of its workgroup's first
    ENTRY = 6
    GROUPS_X = 8
    GROUPS_Y = 9
    SEAT_BITS = 10
    WAVE_BITS = 11
    USER_SGPRS = 12
    RSRC2 = 13  # the kernel's own
    GATE = 14  # how many workgroups may start
    FIRST_GROUP = 15  # what the handler makes of the first workgroup's ids
    WINDOW = 16  # through which LDS and scratch are copied
    VGPRS = 18


class Post(IntEnum):
    """The dwords by which the host keeps track of a resident wave.

    Workgroups take the seats in turn, round and round. The first two dwords, as one number, only
    ever grow, which lets waves wait for each other with no atomic.
    """

    SIGNALS = 0  # barriers that the wave has arrived at, or ENDED
    LAP = 1  # how many workgroups have had this seat
    AWAITED = 2  # barriers that it has begun to wait at
    PASSED = 3
    CALLS = 4  # the wave is parked while it has made more calls
    ANSWERS = 5  # than the host has answered
    CONTEXT = 6


class Context(IntEnum):
    """The dwords of a parked wave. The first 128 are its scalar registers, by operand code."""

    PC = 128
    SCC = 130  # in bit 0; above it, gfx12's scheduling mode
    MODE = 131
    CAUSES = 132  # from the wave
    STEP = 133  # from the host, as are the rest
    STALE = 134  # code has changed since the wave last ran
    COMMAND = 135
    START = 136  # of the LDS or scratch to copy
    END = 137
    VGPRS = 192


ENDED = 0xFFFF_FFFF
POSTS_OFFSET = 1024  # from TMA, in bytes
POST_DWORDS = 8
ROW_LANES = 64  # a saved VGPR has room for as many, in either wave size
WINDOW_BYTES = 64 << 10
HANDLER_OFFSET = 256  # from the stub, which is the binary's first instruction


class Causes(NamedTuple):
    """Bits of TRAPSTS on gfx11, and of EXCP_FLAG_PRIV on gfx12."""

    watch: int
    memory: int
    illegal: int
    step: int


CAUSES = {
    Arch.GFX1100: Causes(watch=1 << 7 | 7 << 12, memory=1 << 8, illegal=1 << 11, step=1 << 20),
    Arch.GFX1201: Causes(watch=0xF, memory=1 << 4, illegal=1 << 6, step=1 << 11),
}


def symbols(arch: Arch) -> dict[str, int]:
    """With offsets in bytes."""
    codes = {"TRAP": Trap, "ORDER": Order, "COMMAND": Command}
    records = {"BOARD": Board, "POST": Post, "CONTEXT": Context}
    return {
        "GFX12": int(arch is Arch.GFX1201),
        "ANY_CAUSE": sum(CAUSES[arch]),
        "ENDED": ENDED,
        "POSTS_OFFSET": POSTS_OFFSET,
        "POST_BYTES": 4 * POST_DWORDS,
        "ROW_BYTES": 4 * ROW_LANES,
        **{f"{prefix}_{each.name}": int(each) for prefix, kind in codes.items() for each in kind},
        **{f"{prefix}_{each.name}": 4 * each for prefix, kind in records.items() for each in kind},
    }
