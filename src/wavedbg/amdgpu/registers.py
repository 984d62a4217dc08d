"""The registers that the back end uses, named as in the kernel's headers."""

from enum import Enum, IntEnum
from typing import NamedTuple

from wavedbg.isa import Arch


class Bits(NamedTuple):
    """A field of a register or of a page table entry."""

    high: int
    low: int

    @property
    def largest(self) -> int:
        return (1 << self.high - self.low + 1) - 1

    @property
    def mask(self) -> int:
        return self.largest << self.low

    def of(self, word: int) -> int:
        return word >> self.low & self.largest

    def __call__(self, value: int) -> int:
        if not 0 <= value <= self.largest:
            raise ValueError(f"{value:#x} does not fit in bits {self.high}:{self.low}")
        return value << self.low


def bit(position: int) -> Bits:
    return Bits(position, position)


class Register(Enum):
    """Reached through debugfs: a segment, and the offsets on gfx1100 and on gfx1201."""

    SQ_SHADER_TBA_LO = 1, 0x09E6, 0x09E6
    SQ_SHADER_TBA_HI = 1, 0x09E7, 0x09E7
    SQ_SHADER_TMA_LO = 1, 0x09E8, 0x09E8
    SQ_SHADER_TMA_HI = 1, 0x09E9, 0x09E9
    SPI_GDBG_PER_VMID_CNTL = 0, 0x1F72, 0x1F72
    SQ_CMD = 0, 0x111B, 0x111B
    TCP_WATCH0_ADDR_H = 0, 0x2048, 0x2048
    TCP_WATCH0_ADDR_L = 0, 0x2049, 0x2049
    TCP_WATCH0_CNTL = 0, 0x204A, 0x204A
    SQ_WATCH0_ADDR_H = 0, 0x10D0, 0x10D0
    SQ_WATCH0_ADDR_L = 0, 0x10D1, 0x10D1
    SQ_WATCH0_CNTL = 0, 0x10D2, 0x10D2
    GCMC_VM_FB_OFFSET = 0, 0x15A7, 0x15A7
    GCVM_CONTEXT0_CNTL = 0, 0x1688, 0x1624
    GCVM_CONTEXT0_PAGE_TABLE_BASE_ADDR_LO32 = 0, 0x16F3, 0x168F
    GCVM_CONTEXT0_PAGE_TABLE_START_ADDR_LO32 = 0, 0x1713, 0x16AF
    GCVM_CONTEXT0_PAGE_TABLE_END_ADDR_LO32 = 0, 0x1733, 0x16CF

    def __init__(self, segment: int, gfx1100: int, gfx1201: int) -> None:
        self.segment = segment
        self.offsets = {Arch.GFX1100: gfx1100, Arch.GFX1201: gfx1201}


class Compute(IntEnum):
    """Set by packets: the index from the first shader register, the same on both chips."""

    START_X = 0x204
    NUM_THREAD_X = 0x207
    PGM_LO = 0x20C
    DISPATCH_SCRATCH_BASE_LO = 0x210
    PGM_RSRC1 = 0x212
    RESOURCE_LIMITS = 0x215
    STATIC_THREAD_MGMT_SE0 = 0x216
    TMPRING_SIZE = 0x218
    STATIC_THREAD_MGMT_SE2 = 0x219
    USER_ACCUM_0 = 0x224
    PGM_RSRC3 = 0x228
    STATIC_THREAD_MGMT_SE4 = 0x22B
    DISPATCH_INTERLEAVE = 0x22F
    USER_DATA_0 = 0x240
    DISPATCH_TUNNEL = 0x27D


# A field is REGISTER__FIELD, with its bits for each chip where they differ.
SQ_SHADER_TBA_HI__TRAP_EN = bit(31)
SPI_GDBG_PER_VMID_CNTL__TRAP_EN = bit(3)
SPI_GDBG_PER_VMID_CNTL__TRAP_ON_START = bit(14)
SPI_GDBG_PER_VMID_CNTL__TRAP_ON_END = bit(15)

SQ_CMD__CMD = Bits(3, 0)
SQ_CMD__MODE = Bits(6, 4)
SQ_CMD__CHECK_VMID = bit(7)
SQ_CMD__DATA = Bits(11, 8)
SQ_CMD__VM_ID = Bits(31, 28)
SQ_WAVE_HW_ID2__VM_ID = Bits(27, 24)

TCP_WATCH0_CNTL__MASK = Bits(22, 0)
TCP_WATCH0_CNTL__VMID = Bits(27, 24)
TCP_WATCH0_CNTL__MODE = Bits(30, 29)
TCP_WATCH0_CNTL__VALID = bit(31)
SQ_WATCH0_CNTL__MASK = Bits(23, 0)
SQ_WATCH0_CNTL__VMID = Bits(27, 24)
SQ_WATCH0_CNTL__VALID = bit(31)

COMPUTE_PGM_RSRC2__SCRATCH_EN = bit(0)
COMPUTE_PGM_RSRC2__USER_SGPR = Bits(5, 1)
COMPUTE_PGM_RSRC2__TRAP_PRESENT = {Arch.GFX1100: bit(6)}
COMPUTE_PGM_RSRC2__LDS_SIZE = Bits(23, 15)
COMPUTE_PGM_RSRC3__INST_PREF_SIZE = {Arch.GFX1100: Bits(9, 4), Arch.GFX1201: Bits(11, 4)}
COMPUTE_TMPRING_SIZE__WAVES = Bits(11, 0)
COMPUTE_TMPRING_SIZE__WAVESIZE = {Arch.GFX1100: Bits(26, 12), Arch.GFX1201: Bits(29, 12)}
COMPUTE_DISPATCH_INITIATOR__COMPUTE_SHADER_EN = bit(0)
COMPUTE_DISPATCH_INITIATOR__FORCE_START_AT_000 = bit(2)
COMPUTE_DISPATCH_INITIATOR__CS_W32_EN = bit(15)

GCMC_VM_FB_OFFSET__FB_OFFSET = Bits(23, 0)
GCVM_CONTEXT0_CNTL__ENABLE_CONTEXT = bit(0)
GCVM_CONTEXT0_CNTL__PAGE_TABLE_DEPTH = Bits(2, 1)
GCVM_CONTEXT0_CNTL__PAGE_TABLE_BLOCK_SIZE = {Arch.GFX1100: Bits(6, 3), Arch.GFX1201: Bits(7, 4)}
GCVM_L2_PROTECTION_FAULT_STATUS__RW = bit(18)
GCVM_L2_PROTECTION_FAULT_STATUS__ATOMIC = bit(19)
