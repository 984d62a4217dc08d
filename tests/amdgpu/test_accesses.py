"""The host's reckoning of where an instruction goes, against the software GPU and llvm-mc."""

import numpy as np
import pytest

from tests.support.llvm import assemble
from wavedbg import isa
from wavedbg.amdgpu.waves import accesses
from wavedbg.amdgpu.waves.bounds import Bounds
from wavedbg.amdgpu.waves.pads import as_load
from wavedbg.isa import Arch
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE, Dispatch, Mapping
from wavedbg.softgpu.execution import SoftExecution
from wavedbg.target import MemoryFault

CODE = 1 << 36
RAW, STRUCTURED, SWIZZLED = "s[8:11]", "s[12:15]", "s[16:19]"
DESCRIPTORS = [
    *(0x7000, 5, 200, 3 << 28 | 20 << 12),
    *(0x7000, 5 | 48 << 16, 100, 20 << 12),
    *(0x7000, 5 | 512 << 16 | 1 << 30, 150, 1 << 28 | 1 << 21 | 20 << 12),
]
INSTRUCTIONS = [
    "global_load_b96 v[4:6], v[0:1], off offset:-12",
    "global_store_d16_hi_b8 v0, v4, s[0:1] offset:3",
    "global_atomic_cmpswap_b64 v0, v[4:7], s[0:1] offset:4",
    "global_load_addtid_b32 v4, s[0:1] offset:8",
    "flat_load_u16 v4, v[0:1] offset:6",
    "flat_store_b64 v[2:3], v[4:5] offset:16",
    "flat_load_b32 v4, v[6:7]",
    "scratch_load_b128 v[4:7], v0, s2 offset:-4",
    "scratch_store_b16 off, v4, s2 offset:2",
    "ds_load_u8_d16_hi v4, v0 offset:300",
    "ds_load_2addr_stride64_b64 v[4:7], v0 offset0:3 offset1:5",
    "ds_store_addtid_b32 v4 offset:8",
    "ds_max_rtn_f64 v[4:5], v0, v[6:7] offset:8",
    "s_load_b256 s[24:31], s[0:1], s2 offset:0x10",
    f"s_buffer_load_b64 s[24:25], {RAW}, 0x20",
    f"buffer_load_b32 v4, v0, {RAW}, s2 offen offset:4",
    f"buffer_store_b16 v4, v0, {STRUCTURED}, s2 idxen offset:6",
    f"buffer_atomic_add_u32 v4, v[1:2], {SWIZZLED}, s2 idxen offen offset:8",
]


@pytest.mark.parametrize(("arch", "wave_size"), [(Arch.GFX1100, 32), (Arch.GFX1201, 64)])
def test_with_no_memory_there_the_fault_is_the_software_gpus(arch, wave_size):
    code = assemble("\n".join(INSTRUCTIONS), arch, wave_size)
    mappings = [Mapping(CODE, np.frombuffer(code, np.uint8), writable=False, executable=True)]
    dispatch = Dispatch(arch, wave_size, CODE, 1, 0, 0, (), (1, 1, 1), (wave_size, 1, 1), 0, 0)
    execution, bounds = SoftExecution(dispatch, mappings), Bounds(dispatch, mappings)
    registers, generator = execution.registers(0), np.random.default_rng(0)
    registers.vgprs[:8] = generator.integers(1, 64, (8, wave_size)) * 4
    registers.vgprs[3], registers.vgprs[7] = SHARED_APERTURE >> 32, PRIVATE_APERTURE >> 32
    registers.scalars[:3], registers.scalars[8:20] = (0x5000, 9, 40), DESCRIPTORS
    registers.scalars[125:128] = 64, 0xF0F0_FF0E, 0x8000_0001 * (wave_size == 64)
    for line in isa.disassemble(code, arch, wave_size):
        registers.pc = CODE + line.offset
        execution.set_registers(0, registers)
        expected = execution.step(0)
        assert isinstance(expected, MemoryFault), line.text
        uses = accesses.uses(line.decode(), registers, arch, bounds.fold)
        assert bounds.fault(0, uses) == expected, line.text


@pytest.mark.parametrize("arch", Arch)
@pytest.mark.parametrize(
    ("original", "scout"),
    [
        (
            "global_store_b96 v1, v[4:6], s[2:3] offset:-8",
            "global_load_b96 v[40:42], v1, s[2:3] offset:-8",
        ),
        ("global_load_d16_hi_i8 v0, v[0:1], off", "global_load_u8 v40, v[0:1], off"),
        ("flat_atomic_cmpswap_b64 v[2:3], v[0:1], v[4:7] RETURN", "flat_load_b64 v[40:41], v[0:1]"),
        ("buffer_store_b16 v9, v1, s[4:7], s3 offen", "buffer_load_u16 v40, v1, s[4:7], s3 offen"),
    ],
)
def test_a_scout_is_a_load_from_the_same_place(arch, original, scout):
    returns = "glc" if arch is Arch.GFX1100 else "th:TH_ATOMIC_RETURN"
    encoded = assemble(original.replace("RETURN", returns), arch)
    assert as_load(isa.decode(encoded, 0, arch, 32), encoded, 40, arch) == assemble(scout, arch)
