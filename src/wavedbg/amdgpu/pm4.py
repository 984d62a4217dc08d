"""The command processor's packets for one dispatch."""

import operator
from dataclasses import dataclass
from enum import IntEnum

from wavedbg.amdgpu import registers
from wavedbg.amdgpu.registers import Compute
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program.dispatch import Dispatch

PADDING = 0xFFFF_1000  # a whole NOP in one dword
SCRATCH_GRANULE, LDS_GRANULE = 256, 512
CS_PARTIAL_FLUSH = 7 | 4 << 8
# For all addresses, write back and invalidate every cache, that of instructions too.
EVERY_CACHE = (0, 0xFFFF_FFFF, 0xFF_FFFF, 0, 0, 0xA, 0xC3B1)

_ALIGNMENT = 8  # dwords
_USER_SGPRS = 16
_ALL = 0xFFFF_FFFF
_INTERLEAVE = 64  # work-items sent to one shader engine before the next has a turn


class Opcode(IntEnum):
    """Those that we send, and that RADV uses for compute and transfers."""

    NOP = 0x10
    SET_BASE = 0x11
    CLEAR_STATE = 0x12
    DISPATCH_DIRECT = 0x15
    DISPATCH_INDIRECT = 0x16
    ATOMIC_MEM = 0x1E
    SET_PREDICATION = 0x20
    COND_EXEC = 0x22
    CONTEXT_CONTROL = 0x28
    WRITE_DATA = 0x37
    WAIT_REG_MEM = 0x3C
    INDIRECT_BUFFER = 0x3F
    COPY_DATA = 0x40
    PFP_SYNC_ME = 0x42
    EVENT_WRITE = 0x46
    RELEASE_MEM = 0x49
    DMA_DATA = 0x50
    ACQUIRE_MEM = 0x58
    LOAD_SH_REG_INDEX = 0x63
    SET_CONTEXT_REG = 0x69
    SET_SH_REG = 0x76
    SET_UCONFIG_REG = 0x79
    SET_UCONFIG_REG_INDEX = 0x7A
    SET_SH_REG_INDEX = 0x9B
    SET_CONTEXT_REG_PAIRS = 0xB8
    SET_CONTEXT_REG_PAIRS_PACKED = 0xB9
    SET_SH_REG_PAIRS = 0xBA
    SET_UCONFIG_REG_PAIRS = 0xBE


@dataclass(frozen=True)
class Scratch:
    """The ring that the card deals out to waves as they start."""

    address: int = 0
    waves: int = 0  # for each shader engine
    wave_bytes: int = 0


def check(dispatch: Dispatch) -> None:
    """Refuse what the registers cannot say."""
    if dispatch.entry % 256:
        raise InputError(
            f"a card starts kernels at multiples of 256 bytes, and this one is at"
            f" {dispatch.entry:#x}; put .p2align 8 before it"
        )
    if len(dispatch.user_sgprs) > _USER_SGPRS:
        raise InputError(f"a card has {_USER_SGPRS} user SGPRs, not {len(dispatch.user_sgprs)}")
    granules = registers.COMPUTE_TMPRING_SIZE__WAVESIZE[dispatch.arch].largest
    if dispatch.scratch_size > (most := granules * SCRATCH_GRANULE // dispatch.wave_size):
        raise InputError(
            f"the scratch of a work-item is {dispatch.scratch_size:,} bytes, and in"
            f" wave{dispatch.wave_size} a {dispatch.arch} card has room for {most:,}"
        )


def commands(dispatch: Dispatch, scratch: Scratch) -> list[int]:
    """Run the dispatch, wait for it, and leave its results in memory."""
    check(dispatch)
    ends = map(operator.add, dispatch.first_group, dispatch.groups)
    words = [
        *_packet(Opcode.ACQUIRE_MEM, *EVERY_CACHE),
        *_queue_state(dispatch.arch),
        *_program(dispatch),
        *_scratch(dispatch.arch, scratch),
        *_set(Compute.START_X, *dispatch.first_group),
        *_set(Compute.NUM_THREAD_X, *dispatch.group_size),
        *_packet(Opcode.DISPATCH_DIRECT, *ends, _initiator(dispatch)),
        *_packet(Opcode.EVENT_WRITE, CS_PARTIAL_FLUSH),
        *_packet(Opcode.ACQUIRE_MEM, *EVERY_CACHE),
    ]
    return padded(words)


def header(opcode: Opcode, dwords: int, *, is_compute: bool) -> int:
    """Of a type 3 packet whose body has so many dwords."""
    return 3 << 30 | dwords - 1 << 16 | opcode << 8 | is_compute << 1


def padded(words: list[int]) -> list[int]:
    return words + [PADDING] * (-len(words) % _ALIGNMENT)


def _queue_state(arch: Arch) -> list[int]:
    """The queue is shared, and keeps whatever its last user left."""
    return [
        *_set(Compute.RESOURCE_LIMITS, 0),
        *_set(Compute.STATIC_THREAD_MGMT_SE0, _ALL, _ALL),
        *_set(Compute.STATIC_THREAD_MGMT_SE2, _ALL, _ALL),
        *_set(Compute.STATIC_THREAD_MGMT_SE4, _ALL, _ALL, _ALL, _ALL),
        *_set(Compute.USER_ACCUM_0, 0, 0, 0, 0),
        *_set(Compute.DISPATCH_TUNNEL, 0),
        *(_set(Compute.DISPATCH_INTERLEAVE, _INTERLEAVE) if arch is Arch.GFX1100 else ()),
    ]


def _program(dispatch: Dispatch) -> list[int]:
    lds = registers.COMPUTE_PGM_RSRC2__LDS_SIZE
    rsrc2 = dispatch.rsrc2 & ~lds.mask | lds(-(-dispatch.lds_size // LDS_GRANULE))
    rsrc2 |= registers.COMPUTE_PGM_RSRC2__SCRATCH_EN(dispatch.scratch_size > 0)
    return [
        *_set(Compute.PGM_LO, *shifted(dispatch.entry)),
        *_set(Compute.PGM_RSRC1, dispatch.rsrc1, rsrc2),
        *_set(Compute.PGM_RSRC3, dispatch.rsrc3),
        *(_set(Compute.USER_DATA_0, *dispatch.user_sgprs) if dispatch.user_sgprs else ()),
    ]


def _scratch(arch: Arch, scratch: Scratch) -> list[int]:
    size = registers.COMPUTE_TMPRING_SIZE__WAVES(scratch.waves)
    size |= registers.COMPUTE_TMPRING_SIZE__WAVESIZE[arch](scratch.wave_bytes // SCRATCH_GRANULE)
    return [
        *_set(Compute.DISPATCH_SCRATCH_BASE_LO, *shifted(scratch.address)),
        *_set(Compute.TMPRING_SIZE, size),
    ]


def _initiator(dispatch: Dispatch) -> int:
    return (
        registers.COMPUTE_DISPATCH_INITIATOR__COMPUTE_SHADER_EN(1)
        | registers.COMPUTE_DISPATCH_INITIATOR__FORCE_START_AT_000(not any(dispatch.first_group))
        | registers.COMPUTE_DISPATCH_INITIATOR__CS_W32_EN(dispatch.wave_size == 32)
    )


def shifted(address: int) -> tuple[int, int]:
    """An address as a pair of registers holds it: bits 39:8, then 47:40."""
    if address % 256:
        raise ValueError(f"{address:#x} is not a multiple of 256")
    return address >> 8 & _ALL, address >> 40 & 0xFF


def _set(first: Compute, *values: int) -> list[int]:
    return _packet(Opcode.SET_SH_REG, first, *values)


def _packet(opcode: Opcode, *body: int) -> list[int]:
    return [header(opcode, len(body), is_compute=True), *body]
