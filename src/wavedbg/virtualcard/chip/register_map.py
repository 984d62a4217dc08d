"""The registers that the chip has, under the kernel's names. Any other bit is refused."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from wavedbg.isa import Arch
from wavedbg.virtualcard.chip.design import VMIDS

WATCHES = 4

_Bits = int | tuple[int, int]  # one, or the highest and the lowest
_WHOLE = 0xFFFF_FFFF


@dataclass(frozen=True)
class Register:
    name: str
    offset: int
    fields: Mapping[str, int]  # their masks
    inert: int = 0  # other bits that may be set: they have no field here, or change no result
    segment: int = 0
    per_vmid: bool = False
    read_only: bool = False
    dropped: int = 0  # bits that it lacks, but that drivers write all the same

    @functools.cached_property
    def mask(self) -> int:
        return self.inert | sum(self.fields.values())

    def get(self, value: int, field: str) -> int:
        """A field that this generation lacks is zero."""
        mask = self.fields.get(field, 0)
        return mask and (value & mask) // (mask & -mask)

    def pack(self, **values: int) -> int:
        return sum(value * (self.fields[f] & -self.fields[f]) for f, value in values.items())


def _fields(**fields: _Bits) -> dict[str, int]:
    spans = {name: (bits, bits) if isinstance(bits, int) else bits for name, bits in fields.items()}
    return {name: (2 << high) - (1 << low) for name, (high, low) in spans.items()}


@functools.cache
def mapped_registers(arch: Arch) -> dict[str, Register]:
    """Those that the host reaches through the card's memory-mapped aperture."""
    return {r.name: r for r in (*_trap_registers(), *_watch_registers(), *_mmu_registers(arch))}


def _trap_registers() -> Iterator[Register]:
    high = _fields(ADDR_HI=(7, 0))
    for name, offset, fields in (
        ("TBA_LO", 0x9E6, _fields(ADDR_LO=(31, 0))),
        ("TBA_HI", 0x9E7, high | _fields(TRAP_EN=31)),
        ("TMA_LO", 0x9E8, _fields(ADDR_LO=(31, 0))),
        ("TMA_HI", 0x9E9, high),
    ):
        yield Register(f"SQ_SHADER_{name}", offset, fields, segment=1, per_vmid=True)
    debug = _fields(TRAP_EN=3, EXCP_EN=(12, 4), EXCP_REPLACE=13, TRAP_ON_START=14, TRAP_ON_END=15)
    yield Register("SPI_GDBG_PER_VMID_CNTL", 0x1F72, debug, per_vmid=True)
    command = _fields(
        CMD=(3, 0), MODE=(6, 4), CHECK_VMID=7, DATA=(11, 8), WAVE_ID=(20, 16), VM_ID=(31, 28)
    )
    yield Register("SQ_CMD", 0x111B, command)


def _watch_registers() -> Iterator[Register]:
    common = _fields(VMID=(27, 24), VALID=31)
    for unit, first, lowest, control in (
        ("TCP", 0x2048, 7, common | _fields(MASK=(22, 0), MODE=(30, 29))),
        ("SQ", 0x10D0, 6, common | _fields(MASK=(23, 0))),
    ):
        for n in range(WATCHES):
            yield Register(f"{unit}_WATCH{n}_ADDR_H", first + 3 * n, _fields(ADDR=(15, 0)))
            yield Register(f"{unit}_WATCH{n}_ADDR_L", first + 3 * n + 1, _fields(ADDR=(31, lowest)))
            yield Register(f"{unit}_WATCH{n}_CNTL", first + 3 * n + 2, control)


def fault_status_name(arch: Arch) -> str:
    return "GCVM_L2_PROTECTION_FAULT_STATUS" + ("_LO32" if arch is Arch.GFX1201 else "")


def _mmu_registers(arch: Arch) -> Iterator[Register]:
    gfx11 = arch is Arch.GFX1100
    yield Register("GCMC_VM_FB_OFFSET", 0x15A7, _fields(FB_OFFSET=(23, 0)), read_only=True)
    status = _fields(PERMISSION_FAULTS=(7, 4), MAPPING_ERROR=8, CID=(17, 9), RW=18, VMID=(23, 20))
    yield Register(fault_status_name(arch), 0x15C8 if gfx11 else 0x15D0, status, read_only=True)
    address = 0x15C9 if gfx11 else 0x15D2
    yield Register("GCVM_L2_PROTECTION_FAULT_ADDR_LO32", address, {}, _WHOLE, read_only=True)
    yield Register("GCVM_L2_PROTECTION_FAULT_ADDR_HI32", address + 1, {}, 0xF, read_only=True)

    control, tables = (0x1688, 0x16F3) if gfx11 else (0x1624, 0x168F)
    shape = _fields(
        ENABLE_CONTEXT=0, PAGE_TABLE_DEPTH=(2, 1), PAGE_TABLE_BLOCK_SIZE=(6, 3) if gfx11 else (7, 4)
    )
    fault_policy = 0xFFFF << (7 if gfx11 else 8)
    for vmid in range(VMIDS):
        yield Register(f"GCVM_CONTEXT{vmid}_CNTL", control + vmid, shape, fault_policy)
        for number, (name, high) in enumerate((("BASE", _WHOLE), ("START", 0xF), ("END", 0xF))):
            stem, offset = f"GCVM_CONTEXT{vmid}_PAGE_TABLE_{name}", tables + 32 * number + 2 * vmid
            yield Register(f"{stem}_ADDR_LO32", offset, {}, _WHOLE)
            yield Register(f"{stem}_ADDR_HI32", offset + 1, {}, high)


CU_MASKS = {f"STATIC_THREAD_MGMT_SE{n}": 0x1BB6 + at for n, at in enumerate((0, 1, 3, 4))}
CU_MASKS |= {f"STATIC_THREAD_MGMT_SE{4 + n}": 0x1BCB + n for n in range(4)}
USER_DATA = tuple(f"USER_DATA_{n}" for n in range(16))


@functools.cache
def compute_registers(arch: Arch) -> dict[str, Register]:
    """Those that each queue has of its own, without their prefix `COMPUTE_`."""
    return {r.name: r for r in (*_launch_registers(arch), *_whole_registers(arch))}


def _launch_registers(arch: Arch) -> Iterator[Register]:
    gfx11 = arch is Arch.GFX1100
    initiator = _fields(
        COMPUTE_SHADER_EN=0,
        PARTIAL_TG_EN=1,
        FORCE_START_AT_000=2,
        USE_THREAD_DIMENSIONS=5,
        CS_W32_EN=15,
    )
    yield Register("DISPATCH_INITIATOR", 0x1BA0, initiator, 0x2_2C40 if gfx11 else 0x2_3C40)
    for number, axis in enumerate("XYZ"):
        full = 15 if gfx11 or axis == "Z" else 12, 0
        threads = _fields(NUM_THREAD_FULL=full, NUM_THREAD_PARTIAL=(31, 16))
        yield Register(f"NUM_THREAD_{axis}", 0x1BA7 + number, threads)
    yield Register("PGM_HI", 0x1BAD, {}, 0xFF)
    yield Register("DISPATCH_SCRATCH_BASE_HI", 0x1BB1, {}, 0xFF, dropped=0xFFFF00)  # RADV's sign
    # The software GPU reads the other bits of these three itself.
    yield Register("PGM_RSRC1", 0x1BB2, _fields(DEBUG_MODE=22), 0xE5AF_FFFF)
    rsrc2 = _fields(SCRATCH_EN=0, USER_SGPR=(5, 1), EXCP_EN_MSB=(14, 13), LDS_SIZE=(23, 15))
    rsrc2 |= _fields(EXCP_EN=(30, 24)) | (_fields(TRAP_PRESENT=6) if gfx11 else {})
    yield Register("PGM_RSRC2", 0x1BB3, rsrc2, 0x1F80)
    rsrc3 = _fields(TRAP_ON_START=10, TRAP_ON_END=11) if gfx11 else {}
    rsrc3 |= _fields(INST_PREF_SIZE=(9 if gfx11 else 11, 4))
    yield Register("PGM_RSRC3", 0x1BC8, rsrc3, 0x8000_000F if gfx11 else 0x8000_200F)
    yield Register("RESOURCE_LIMITS", 0x1BB5, _fields(WAVES_PER_SH=(9, 0)), 0x07FF_F000)
    ring = _fields(WAVES=(11, 0), WAVESIZE=(26 if gfx11 else 29, 12))
    yield Register("TMPRING_SIZE", 0x1BB8, ring)


def _whole_registers(arch: Arch) -> Iterator[Register]:
    offsets = {
        **{f"START_{axis}": 0x1BA4 + number for number, axis in enumerate("XYZ")},
        "PGM_LO": 0x1BAC,
        "DISPATCH_SCRATCH_BASE_LO": 0x1BB0,
        **CU_MASKS,
        **{name: 0x1BE0 + number for number, name in enumerate(USER_DATA)},
    }
    yield from (Register(name, offset, {}, _WHOLE) for name, offset in offsets.items())
    # What drivers set, and changes no result.
    yield Register("PIPELINESTAT_ENABLE", 0x1BAA, {}, 1)
    yield Register("PERFCOUNT_ENABLE", 0x1BAB, {}, 1)
    yield Register("DISPATCH_PKT_ADDR_LO", 0x1BAE, {}, _WHOLE)
    yield Register("DISPATCH_PKT_ADDR_HI", 0x1BAF, {}, 0xFF)
    yield Register("THREAD_TRACE_ENABLE", 0x1BBE, {}, 0)
    yield from (Register(f"USER_ACCUM_{n}", 0x1BC4 + n, {}, 0x7F) for n in range(4))
    yield Register("SHADER_CHKSUM", 0x1BCA, {}, _WHOLE)
    yield Register("DISPATCH_INTERLEAVE", 0x1BCF, {}, 0x3FF)
    yield Register("DISPATCH_TUNNEL", 0x1C1D, {}, 0x7FF)
    if arch is Arch.GFX1201:
        yield Register("STATIC_THREAD_MGMT_SE8", 0x1BC3, {}, _WHOLE)
