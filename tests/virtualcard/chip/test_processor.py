"""PM4 packets, built from the kernel's macros."""

import time

import numpy as np
import pytest

from tests.support.chips import PAGE, PATIENCE, VMID, Bench, halves, kernel, packet
from wavedbg.isa import Arch
from wavedbg.program.dispatch import Dispatch

GFX11, GFX12 = Arch.GFX1100, Arch.GFX1201

# Each work-item adds one at [group y][group x][item y][item x], in a table of 4 x 4 x 8 x 8.
COUNT = """
    v_and_b32 v1, 1023, v0
    v_bfe_u32 v2, v0, 10, 10
    v_lshl_add_u32 v1, v2, 3, v1
    s_lshl2_add_u32 s4, {y}, {x}
    v_lshl_add_u32 v1, s4, 6, v1
    v_lshlrev_b32 v1, 2, v1
    v_mov_b32 v2, 1
    global_atomic_add_u32 v1, v2, s[0:1]
    s_endpgm
"""


class Counting(Bench):
    def counting(self, size=(8, 8, 1)):
        ids = {"x": "s2", "y": "s3"} if self.arch is GFX11 else {"x": "ttmp9", "y": "ttmp7"}
        self.page = self.allocate(PAGE)
        self.table = self.page.words.reshape(4, 4, 8, 8)
        code = self.load(COUNT.format(**ids))
        return self.program(code, self.page.address, size=size, TGID_Y_EN=1, TIDIG_COMP_CNT=1)

    @property
    def image(self):
        """The counts by global y and x."""
        return self.table.transpose(0, 2, 1, 3).reshape(32, 32)

    def holding(self, *words):
        buffer = self.allocate(PAGE)
        buffer.words[: len(words)] = words
        return buffer


def rectangle(rows, columns):
    image = np.zeros((32, 32), np.uint32)
    image[rows, columns] = 1
    return image


def store(address, *values):
    return packet("WRITE_DATA", kernel("WRITE_DATA_DST_SEL(5)"), *halves(address), *values)


@pytest.fixture
def bench():
    with Counting(GFX11) as bench:
        yield bench


@pytest.fixture
def graphics():
    with Counting(GFX11, graphics=True) as bench:
        yield bench


@pytest.mark.parametrize("arch", Arch)
def test_a_grid_can_start_anywhere_and_end_in_partial_workgroups(arch):
    with Counting(arch) as bench:
        partial = [bench.pack("COMPUTE_NUM_THREAD_X", NUM_THREAD_PARTIAL=n) | 8 for n in (3, 5)]
        bench.run(
            bench.counting((*partial, 1)),
            bench.set("START_X", 1, 2, 0),
            bench.dispatch(3, 4, FORCE_START_AT_000=0, PARTIAL_TG_EN=1),
        )
        assert (bench.image == rectangle(slice(16, 29), slice(8, 19))).all()


def test_a_grid_can_be_given_in_work_items(bench):
    start = bench.set("START_X", 1, 1, 1)
    bench.run(bench.counting(), start, bench.dispatch(20, 8, USE_THREAD_DIMENSIONS=1))
    assert (bench.image == rectangle(slice(8), slice(20))).all()


def test_registers_last_from_job_to_job_and_an_empty_grid_does_nothing(bench):
    bench.run(bench.counting(), bench.dispatch(3, 0))
    assert bench.heard.launches == []
    bench.run(bench.dispatch(2), bench.dispatch(2))
    assert (bench.image == 2 * rectangle(slice(8), slice(16))).all()


def test_indirect_dispatch_on_either_kind_of_queue(bench, graphics):
    grid = bench.holding(2, 3, 1)
    dispatch = packet("DISPATCH_INDIRECT", *halves(grid.address), bench.initiator())
    bench.run(bench.counting(), dispatch)
    base = packet("SET_BASE", 1, *halves(graphics.holding(0, 2, 3, 1).address))
    graphics.run(graphics.counting(), base, packet("DISPATCH_INDIRECT", 4, bench.initiator()))
    for each in (bench, graphics):
        assert (each.image == rectangle(slice(24), slice(16))).all()


def test_a_listener_can_take_a_dispatch_over(bench):
    code, values = bench.load("s_endpgm"), bench.holding(7, 8)
    user = bench.set("USER_DATA_0", 0)[1]
    bench.heard.takes_over = True
    bench.run(
        bench.program(code, 0, 0, size=(5, 6, 2), LDS_SIZE=3, SCRATCH_EN=1),
        bench.set("TMPRING_SIZE", bench.pack("COMPUTE_TMPRING_SIZE", WAVESIZE=5)),
        packet("LOAD_SH_REG_INDEX", *halves(values.address), user + 1, 2),
        [0xC003_BA00, user + 3, 9, user, 6],  # SET_SH_REG_PAIRS
        bench.dispatch(2, 3, 4, CS_W32_EN=0),
    )
    (launch,) = bench.heard.launches
    rsrc2 = 1 | 4 << 1 | 1 << 6 | 1 << 7 | 3 << 15
    grid = (2, 3, 4), (5, 6, 2)
    assert launch.dispatch == Dispatch(
        GFX11, 64, code.address, 1, rsrc2, 0, (6, 7, 8, 9), *grid, 1536, 20
    )
    assert (launch.vmid, launch.mappings) == (VMID, bench.chip.mappings(VMID))


def test_a_long_dispatch_spreads_over_the_cores_and_loses_nothing(bench):
    text = """
        s_movk_i32 s4, 1000
    again:
        s_sub_u32 s4, s4, 1
        s_cbranch_scc0 again
        v_mov_b32 v2, s2
        global_atomic_add_u32 v1, v2, s[0:1]
        s_endpgm
    """
    total = bench.allocate(PAGE)
    bench.run(bench.program(bench.load(text), total.address), bench.dispatch(5000))
    assert total.words[0] == 32 * sum(range(5000))


def test_scratch_needs_its_whole_ring(bench):
    text = """
        scratch_store_b32 off, v0, off offset:4
        scratch_load_b32 v2, off, off offset:4
        global_atomic_add_u32 v1, v2, s[0:1]
        s_endpgm
    """
    total, ring = bench.allocate(PAGE), bench.allocate(6 * 8 * 256)

    def job(waves):
        return (
            bench.program(bench.load(text), total.address, SCRATCH_EN=1),
            bench.set("DISPATCH_SCRATCH_BASE_LO", *halves(ring.address >> 8)),
            bench.set("TMPRING_SIZE", bench.pack("COMPUTE_TMPRING_SIZE", WAVES=waves, WAVESIZE=1)),
            bench.dispatch(100),
        )

    bench.run(*job(8))
    assert total.words[0] == 100 * sum(range(32))
    assert "cannot write the scratch ring" in bench.failure(*job(9))
    assert "because of TMPRING_SIZE" in bench.failure(*job(0))


def test_buffers_call_and_chain(bench):
    log = bench.allocate(PAGE).address

    def buffer(*words, chained):
        return packet(
            "INDIRECT_BUFFER", *halves(bench.holding(*words).address), len(words) | chained << 20
        )

    padding = kernel("PACKET3(PACKET3_NOP, 0x3FFF)")
    called = buffer(*store(log, 1), *buffer(padding, *store(log, 2), chained=True), chained=False)
    bench.run(called, store(log, 3), buffer(*store(log, 4), chained=True), store(log, 5))
    assert bench.heard.writes == [(log, bytes([n, 0, 0, 0])) for n in (1, 2, 3, 4)]


def test_copies_and_fills(bench):
    page = bench.holding(1, 2, 3)

    def at(dword):
        return halves(page.address + 4 * dword | 0xFFFF << 48)

    def dma(source, destination):
        return kernel(
            f"PACKET3_DMA_DATA_SRC_SEL({source}) | PACKET3_DMA_DATA_DST_SEL({destination})"
        )

    bench.run(
        packet("DMA_DATA", dma(3, 3), *at(0), *at(4), 12),
        packet("DMA_DATA", dma(2, 0), 9, 0, *at(8), 8),
        packet("DMA_DATA", dma(3, 2), *at(0), *at(12), 12),
        packet("COPY_DATA", 1 | 5 << 8 | 1 << 16, *at(1), *at(10)),
        packet("COPY_DATA", 5 | 5 << 8, 7, 8, *at(13)),
        packet("RELEASE_MEM", 0, kernel("PACKET3_RELEASE_MEM_DATA_SEL(1)"), *at(15), 4, 5, 0),
        packet("RELEASE_MEM", 0, kernel("PACKET3_RELEASE_MEM_DATA_SEL(2)"), *at(18), 4, 5, 0),
        packet("RELEASE_MEM", 0, 0, 0, 0, 4, 5, 0),
        store(page.address + 80, 6, 7),
    )
    expected = [1, 2, 3, 0, 1, 2, 3, 0, 9, 9, 2, 3, 0, 7, 0, 4, 0, 0, 4, 5, 6, 7, 0]
    assert page.words[: len(expected)].tolist() == expected


def test_timestamps_and_invocations_are_counted(bench):
    page, before = bench.allocate(PAGE), bench.chip.timestamp()
    low, high = halves(page.address)
    bench.run(
        packet("COPY_DATA", 9 | 5 << 8 | 1 << 16, 0, 0, low, high),
        bench.counting(),
        bench.dispatch(3),
        packet("EVENT_WRITE", kernel("PIPELINESTAT_STOP")),
        bench.dispatch(2),
        packet("EVENT_WRITE", kernel("SAMPLE_PIPELINESTAT | EVENT_INDEX(2)"), low + 16, high),
        packet("RELEASE_MEM", 0, kernel("PACKET3_RELEASE_MEM_DATA_SEL(3)"), low + 8, high, 0, 0, 0),
    )
    first, second, *counters = page.data.view("<u8")[:13].tolist()
    assert before <= first < second <= bench.chip.timestamp()
    assert counters == [0] * 10 + [3 * 64]


def test_a_queue_waits_for_memory(bench):
    flag = bench.holding(0x104)
    at_least = kernel("WAIT_REG_MEM_FUNCTION(5) | WAIT_REG_MEM_MEM_SPACE(1)")
    job = bench.start(packet("WAIT_REG_MEM", at_least, *halves(flag.address), 5, 0xFF, 4))
    time.sleep(0.05)
    assert not job.done()
    flag.words[0] = 5
    job.result(PATIENCE)


@pytest.mark.parametrize(("value", "wanted"), [(0, 0), (0, 1), (5, 0), (5, 1)])
def test_packets_can_depend_on_memory(graphics, value, wanted):
    flag, out = halves(graphics.holding(value).address), graphics.allocate(PAGE)
    predicated = store(out.address + 4, 1)
    predicated[0] |= 1
    graphics.run(
        packet("COND_EXEC", *flag, 0, 5),
        store(out.address, 1),
        packet("SET_PREDICATION", 4 << 16 | wanted << 8, *flag),
        predicated,
        store(out.address + 8, 1),
    )
    assert out.words[:3].tolist() == [value != 0, (value != 0) == wanted, 1]


MISTAKES = {
    "is not the header of a type 3 packet": lambda b: [0],
    "has no packet 0x1d": lambda b: packet("ATOMIC_GDS", 0),
    "DRAW_INDEX_AUTO at 0x8001000000": lambda b: packet("DRAW_INDEX_AUTO", 3, 2),
    "runs past the end": lambda b: b.dispatch()[:-1],
    "its body has 3 dwords, and needs 4": lambda b: packet("DISPATCH_DIRECT", 1, 1, 1),
    "a compute queue has no such packet": lambda b: packet("SET_CONTEXT_REG", 0, 0),
    "no register at byte 0xb020": lambda b: packet("SET_SH_REG", 8, 0),
    "PGM_HI was given 0x8001": lambda b: b.set("PGM_HI", 0x8001),
    "lacks COMPUTE_SHADER_EN": lambda b: b.dispatch(COMPUTE_SHADER_EN=0),
    "17 user SGPRs": lambda b: b.set("PGM_RSRC2", 17 << 1) + b.dispatch(),
    "66048 bytes of LDS": lambda b: b.set("PGM_RSRC2", 129 << 15) + b.dispatch(),
    "arithmetic exceptions": lambda b: b.set("PGM_RSRC2", 1 << 24) + b.dispatch(),
    "as INST_PREF_SIZE asks": lambda b: b.set("PGM_RSRC3", 63 << 4) + b.dispatch(),
    "1025 x 8 x 1 is too large": lambda b: b.set("NUM_THREAD_X", 1025) + b.dispatch(),
    "because of the CU masks": lambda b: [
        *(word for n in range(6) for word in b.set(f"STATIC_THREAD_MGMT_SE{n}", 0)),
        *b.dispatch(),
    ],
    "only memory is modelled": lambda b: packet("WRITE_DATA", 0, 0x2E0C, 0, 1),
    "is not a multiple of 4": lambda b: store(0x1002, 1),
    "cannot read memory at 0x1000": lambda b: packet("INDIRECT_BUFFER", 0x1000, 0, 8),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_fails_the_job_by_name(bench, message):
    assert message in bench.failure(bench.counting(), MISTAKES[message](bench))
    assert not bench.table.any()


def test_a_dispatch_needs_a_program(bench):
    assert "COMPUTE_PGM_LO was never set" in bench.failure(bench.dispatch())


def test_a_graphics_queue_ignores_its_own_state_but_needs_the_compute_bit(graphics):
    graphics.run(packet("SET_CONTEXT_REG", 0, 0), packet("SET_SH_REG", 8, 0), graphics.counting())
    header, *body = graphics.dispatch()
    assert "for the compute engine" in graphics.failure([header & ~2, *body])


def test_gfx12_has_no_trap_present_bit():
    with Counting(GFX12) as bench:
        assert "bits 0x40 are reserved" in bench.failure(bench.set("PGM_RSRC2", 1 << 6))
