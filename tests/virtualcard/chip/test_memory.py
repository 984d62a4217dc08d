"""Registers, page tables and faults."""

import mmap

import pytest

from tests.support.chips import PAGE, PATIENCE, VMID, Bench, eventually, halves, kernel, packet
from wavedbg.isa import Arch
from wavedbg.virtualcard.chip import Bank, JobError, RegisterError

GFX11, GFX12 = Arch.GFX1100, Arch.GFX1201
STORE = "v_mov_b32 v2, 7\nglobal_store_b32 v1, v2, s[0:1]\ns_endpgm"


@pytest.fixture(params=Arch)
def bench(request):
    with Bench(request.param) as bench:
        yield bench


def store(address, value):
    return packet("WRITE_DATA", kernel("WRITE_DATA_DST_SEL(5)"), *halves(address), value)


def last_fault(bench):
    name = "GCVM_L2_PROTECTION_FAULT_STATUS" + "_LO32" * (bench.arch is GFX12)
    low, high = (bench.read(f"GCVM_L2_PROTECTION_FAULT_ADDR_{half}32") for half in ("LO", "HI"))
    assert (bench.heard.faults[-1].status, bench.heard.faults[-1].vmid) == (bench.read(name), VMID)
    return (high << 32 | low) * PAGE, bench.unpack(name, bench.read(name))


def test_each_vmid_has_its_own_trap_registers_and_all_share_the_watches(bench):
    bench.write("SQ_SHADER_TBA_LO", 5, Bank(1))
    bench.write("TCP_WATCH0_ADDR_H", 6, Bank(1))
    assert [bench.read("SQ_SHADER_TBA_LO", vmid) for vmid in range(3)] == [0, 5, 0]
    assert [bench.read("TCP_WATCH0_ADDR_H", vmid) for vmid in range(3)] == [6, 6, 6]


@pytest.mark.parametrize(
    ("register", "value", "message"),
    [
        ("SQ_SHADER_TMA_HI", 0x100, "bits 0x100 are reserved"),
        ("TCP_WATCH2_ADDR_L", 0x1040, "bits 0x40 are reserved"),
        ("SPI_GDBG_TRAP_CONFIG", 0, "no register at byte 0x2e510"),
        ("GCMC_VM_FB_OFFSET", 0, "cannot be written"),
        ("SQ_CMD", 0x12, "not modelled"),
    ],
)
def test_a_doubtful_write_is_refused(bench, register, value, message):
    with pytest.raises(RegisterError, match=message):
        bench.write(register, value)


def test_memory_is_a_file_that_others_can_map(bench):
    memory = bench.chip.memory
    with mmap.mmap(memory.fd, PAGE, offset=memory.system.file_offset + 8 * PAGE) as page:
        page[:2] = b"hi"
        assert memory.system.data[8 * PAGE :][:2].tobytes() == b"hi"
        memory.system.discard(8 * PAGE, PAGE)
        assert page[:2] == b"\0\0"


def test_like_pages_in_a_row_are_one_mapping(bench):
    first = bench.allocate(3 * PAGE, address=2**30 - PAGE)
    bench.allocate(PAGE, "READABLE EXECUTABLE", address=2**30 + 2 * PAGE)
    found = [(m.address, m.data.size, m.writable, m.executable) for m in bench.chip.mappings(VMID)]
    assert found[:2] == [
        (first.address, 3 * PAGE, True, False),
        (2**30 + 2 * PAGE, PAGE, False, True),
    ]
    assert bench.chip.mappings(VMID + 1) == []


@pytest.mark.parametrize("level", [1, 2])
def test_a_directory_entry_can_be_a_large_page_of_vram(bench, level):
    leaf = kernel("AMDGPU_PDE_PTE" if bench.arch is GFX11 else "AMDGPU_PDE_PTE_GFX12")
    flags = kernel("AMDGPU_PTE_VALID | AMDGPU_PTE_READABLE | AMDGPU_PTE_WRITEABLE") | leaf
    size, vram = PAGE << 9 * level, bench.read("GCMC_VM_FB_OFFSET") << 24
    bench.entry(5 * 2**30, level)[0] = vram + 2**30 | flags
    bench.chip.flush_tlb(VMID)
    bench.run(store(5 * 2**30 + size - 4, 9))
    assert bench.chip.memory.vram.data[2**30 + size - 4] == 9
    assert "cannot write" in bench.failure(store(5 * 2**30 + size, 9))


def test_the_tlb_holds_until_it_is_flushed(bench):
    page, code = bench.allocate(PAGE), bench.load(STORE)
    job = bench.program(code, page.address), bench.dispatch()
    bench.run(*job)
    page.entry[0] = page.words[0] = 0
    bench.run(*job)
    assert page.words[0] == 7
    bench.chip.flush_tlb(VMID)
    assert f"write of global memory at {page.address:#x}" in bench.failure(*job)


def test_a_running_wave_sees_what_is_mapped_meanwhile(bench):
    text = """
        v_mov_b32 v2, 1
        global_store_b32 v1, v2, s[0:1] offset:8
    wait:
        s_load_b64 s[2:3], s[0:1], 0
        s_cmp_eq_u32 s3, 0
        s_cbranch_scc1 wait
        s_mov_b64 s[0:1], s[2:3]
    """
    page = bench.allocate(PAGE)
    job = bench.start(bench.program(bench.load(text + STORE), page.address), bench.dispatch())
    eventually(lambda: page.words[2])
    later = bench.allocate(PAGE)
    page.data[:8].view("<u8")[0] = later.address
    job.result(PATIENCE)
    assert later.words[0] == 7


def test_faults_say_who_wanted_what(bench):
    page, code = bench.allocate(PAGE, "READABLE"), bench.load(STORE)
    bench.failure(bench.program(code, page.address + 8 | 0xFFFF << 48), bench.dispatch())
    status = {"PERMISSION_FAULTS": 4, "CID": 8, "RW": 1, "VMID": VMID}
    assert last_fault(bench) == (page.address, status)
    assert "cannot fetch code" in bench.failure(bench.program(page), bench.dispatch())
    assert last_fault(bench) == (page.address, {"PERMISSION_FAULTS": 8, "CID": 9, "VMID": VMID})
    bench.failure(bench.program(bench.load("s_load_b32 s2, s[0:1], 0"), 0x5008), bench.dispatch())
    status = {"PERMISSION_FAULTS": 3, "MAPPING_ERROR": 1, "CID": 10, "VMID": VMID}
    assert last_fault(bench) == (0x5000, status)


def test_code_at_the_very_end_of_its_pages_faults_by_prefetch(bench):
    code = bench.load("s_branch 1022")
    code.words[-1] = 0xBFB0_0000  # s_endpgm
    assert "cannot prefetch code" in bench.failure(bench.program(code), bench.dispatch())
    assert last_fault(bench)[0] == code.address + PAGE


def test_an_entry_of_the_other_generation_is_refused():
    with Bench(GFX12) as bench:
        bench.allocate(PAGE).entry[0] -= kernel("AMDGPU_PTE_IS_PTE")
        with pytest.raises(JobError, match="points to yet another table"):
            bench.chip.mappings(VMID)


def test_vram_is_not_at_physical_address_zero(bench):
    bench.allocate(PAGE).entry[0] -= kernel("AMDGPU_PTE_SYSTEM")
    with pytest.raises(JobError, match="outside VRAM"):
        bench.chip.mappings(VMID)
