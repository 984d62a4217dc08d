"""Traps, seen by a handler that logs what it is told. Its bits are read by the kernel's masks."""

import time
from typing import NamedTuple

import pytest

from tests.support.chips import PATIENCE, Bench, eventually, halves, kernel, packet
from tests.support.llvm import assemble
from wavedbg.isa import Arch
from wavedbg.virtualcard.chip import Bank, JobError

GFX11, GFX12 = Arch.GFX1100, Arch.GFX1201
DEBUG_MODE = 1 << 22
DIALECTS = {
    GFX11: {
        "state": "hwreg(HW_REG_STATUS)",
        "causes": "hwreg(HW_REG_TRAPSTS)",
        "id": "16 | 8 << 16",
        "wait": "s_waitcnt 0",
        "coherent": "glc",
        "group": "s2",
        "barrier": "s_barrier",
    },
    GFX12: {
        "state": "hwreg(HW_REG_STATE_PRIV)",
        "causes": "hwreg(HW_REG_EXCP_FLAG_PRIV)",
        "id": "28 | 4 << 16",
        "wait": "s_wait_idle",
        "coherent": "scope:SCOPE_SYS",
        "group": "ttmp9",
        "barrier": "s_barrier_signal -1\ns_barrier_wait -1",
    },
}

# TMA holds a count of traps, a gate at byte 4, and from byte 64 a record of 32 bytes for each.
# The handler waits while the gate is shut, and passes over s_trap. It owns v8 to v10 and s20, s21.
HANDLER = """
    s_getreg_b32 ttmp12, {state}
    s_sendmsg_rtn_b64 ttmp[14:15], sendmsg(MSG_RTN_GET_TMA)
    {wait}
    s_lshl_b64 ttmp[14:15], ttmp[14:15], 8
    s_bfe_i64 ttmp[14:15], ttmp[14:15], 48 << 16
    s_mov_b64 s[20:21], exec
    s_mov_b64 exec, 1
    v_mov_b32 v8, 0
    v_mov_b32 v9, 1
    global_atomic_add_u32 v8, v8, v9, ttmp[14:15] {returning}
    v_lshlrev_b32 v8, 5, v8
    .macro log offset, value
        v_mov_b32 v9, \\value
        global_store_b32 v8, v9, ttmp[14:15] offset:64 + \\offset
    .endm
    log 0, ttmp0
    log 4, ttmp1
    s_getreg_b32 ttmp2, {causes}
    log 8, ttmp2
    s_getreg_b32 ttmp2, hwreg(HW_REG_STATUS)
    log 12, ttmp2
    s_getreg_b32 ttmp2, hwreg(HW_REG_HW_ID1)
    log 16, ttmp2
    log 20, ttmp8
    s_getreg_b32 ttmp2, hwreg(HW_REG_HW_ID2)
    log 24, ttmp2
    s_mov_b64 exec, s[20:21]
poll:
    s_load_b32 ttmp2, ttmp[14:15], 4 {coherent}
    {wait}
    s_cmp_eq_u32 ttmp2, 0
    s_cbranch_scc1 leave
    s_sleep 1
    s_branch poll
leave:
    {extra}
    s_setreg_imm32_b32 {causes}, 0
    s_bfe_u32 ttmp2, ttmp1, {id}
    s_cselect_b32 ttmp2, 4, 0
    s_add_u32 ttmp0, ttmp0, ttmp2
    s_and_b32 ttmp1, ttmp1, 0xffff
    s_setreg_b32 {state}, ttmp12
    s_rfe_b64 ttmp[0:1]
"""

STORE_ID = """
    s_lshl_b32 s4, {group}, 2
    v_mov_b32 v1, s4
    v_mov_b32 v2, 1
    global_store_b32 v1, v2, s[0:1]
    s_endpgm
"""


class Record(NamedTuple):
    pc: int  # from the start of the kernel
    trap_id: int
    causes: set
    status: dict
    location: int
    ttmp8: int
    queue: dict


class Trapping(Bench):
    def install(self, extra="", uncached=True, shift=8, enable=1, spi=1, dialect=(), **debug):
        words = DIALECTS[self.arch] | dict(dialect)
        returning = "glc" if self.arch is GFX11 else "th:TH_ATOMIC_RETURN"
        handler = self.load(HANDLER.format(**words, extra=extra, returning=returning))
        self.mailbox = self.allocate(64 + 32 * 4096, uncached=uncached)
        for name, address in (("TBA", handler.address), ("TMA", self.mailbox.address)):
            low, high = halves(address >> shift)
            self.write(f"SQ_SHADER_{name}_LO", low)
            self.write(f"SQ_SHADER_{name}_HI", high & 0xFF | (name == "TBA") * enable << 31)
        self.write("SPI_GDBG_PER_VMID_CNTL", TRAP_EN=spi, **debug)
        return self

    def kernel(self, text, groups=1, **registers):
        self.code = self.load(text.format(**DIALECTS[self.arch]))
        self.out = self.allocate(4096)
        address = self.out.address | 0xFFFF << 48
        return self.program(self.code, address, **registers) + self.dispatch(groups)

    def shut_gate(self, shut=True):
        self.mailbox.words[1] = shut

    def await_traps(self, count):
        eventually(lambda: self.mailbox.words[16 + 8 * (count - 1) + 6])

    def watch(self, number, address, size, mode="ALL", vmid=3):
        stem = f"TCP_WATCH{number}"
        self.write(f"{stem}_ADDR_H", address >> 32)
        self.write(f"{stem}_ADDR_L", address & 0xFFFF_FFFF)
        mask, mode = -size >> 7 & 2**23 - 1, kernel(f"TCP_WATCH_MODE_{mode}")
        self.write(f"{stem}_CNTL", MASK=mask, VMID=vmid, MODE=mode, VALID=1)

    @property
    def log(self):
        rows = self.mailbox.words[16:].reshape(-1, 8)[: self.mailbox.words[0]].tolist()
        return [self._record(*row) for row in rows]

    def _record(self, low, high, causes, status, location, ttmp8, queue, _):
        pc = ((high & 0xFFFF) << 32 | low) - self.code.address
        if self.arch is GFX11:
            trap_id, found = high >> 16 & 0xFF, self.unpack("SQ_WAVE_TRAPSTS", causes)
            watches = found.get("EXCP", 0) >> 7 & 1 | found.pop("EXCP_HI", 0) << 1
            found |= {"MEMVIOL": found.pop("EXCP", 0) >> 8, "ADDR_WATCH": watches}
            found["WAVE_START"] = found.pop("WAVESTART", 0)
        else:
            trap_id, found = high >> 28, self.unpack("SQ_WAVE_EXCP_FLAG_PRIV", causes)
        watches = found.pop("ADDR_WATCH", 0)
        names = {n for n in found if found[n]} | {f"WATCH{n}" for n in range(4) if watches >> n & 1}
        status, queue = self.unpack("SQ_WAVE_STATUS", status), self.unpack("SQ_WAVE_HW_ID2", queue)
        return Record(pc, trap_id, names, status, location, ttmp8, queue)

    @property
    def stops(self):
        return [(record.pc, record.trap_id, *sorted(record.causes)) for record in self.log]


@pytest.fixture(params=Arch)
def arch(request):
    return request.param


def test_s_trap_enters_the_handler_and_the_wave_goes_on_unharmed(arch):
    with Trapping(arch).install() as bench:
        text = """
            s_cmp_eq_u32 0, 0
            s_trap 9
            s_cselect_b32 s4, 7, 8
            s_getreg_b32 s5, hwreg(HW_REG_STATUS)
            v_dual_mov_b32 v2, s4 :: v_dual_mov_b32 v3, s5
            global_store_b64 v1, v[2:3], s[0:1]
            s_endpgm
        """
        bench.run(bench.kernel(text))
        assert bench.stops == [(4, 9)]
        (record,) = bench.log
        assert {"PRIV", "TRAP_EN"} <= record.status.keys()
        assert record.queue == {"VM_ID": 3, "ME_ID": 1}
        assert bench.out.words[0] == 7
        assert bench.unpack("SQ_WAVE_STATUS", bench.out.words[1]).keys() & {"PRIV", "TRAP_EN"} == {
            "TRAP_EN"
        }


@pytest.mark.parametrize(
    ("arch", "behaviour", "installed", "rsrc2", "traps"),
    [
        (GFX11, {}, {"enable": 0}, {}, 0),
        (GFX12, {}, {"enable": 0}, {}, 0),
        (GFX11, {}, {}, {"TRAP_PRESENT": 0}, 0),
        (GFX11, {"needs_trap_present": False}, {}, {"TRAP_PRESENT": 0}, 1),
        (GFX11, {}, {"spi": 0}, {}, 1),
        (GFX12, {}, {"spi": 0}, {}, 0),
        (GFX12, {"needs_spi_trap_enable": False}, {"spi": 0}, {}, 1),
        (GFX12, {"traps": False}, {}, {}, 0),
    ],
)
def test_without_its_enables_s_trap_does_nothing(arch, behaviour, installed, rsrc2, traps):
    with Trapping(arch, **behaviour).install(**installed) as bench:
        bench.run(bench.kernel("s_trap 1" + STORE_ID, **rsrc2))
        assert (len(bench.log), bench.out.words[0]) == (traps, 1)


def test_a_wrong_shift_of_tba_is_a_fault(arch):
    with Trapping(arch).install(shift=12) as bench:
        assert "in the trap handler: cannot fetch code" in bench.failure(bench.kernel("s_trap 1"))
        assert len(bench.heard.faults) == 1


def test_only_a_handler_has_privileges(arch):
    with Trapping(arch) as bench:
        for text in (
            "s_rfe_b64 s[4:5]",
            "s_sendmsg_rtn_b64 s[4:5], sendmsg(MSG_RTN_GET_TMA)",
            "s_setreg_imm32_b32 {causes}, 0",
        ):
            assert "only a trap handler" in bench.failure(bench.kernel(text))


def test_debug_mode_traps_after_each_instruction(arch):
    text = "s_mov_b32 s4, 0x12345\ns_branch over\ns_nop 0\nover: s_trap 2\ns_sleep 1\ns_endpgm"
    steps = [(8, 0, "TRAP_AFTER_INST"), (16, 0, "TRAP_AFTER_INST"), (16, 2)]
    steps.append((24, 0, "TRAP_AFTER_INST"))
    with Trapping(arch).install() as bench:
        bench.run(bench.kernel(text, rsrc1=DEBUG_MODE))
        assert bench.stops == steps


def test_the_handler_sets_and_clears_the_step_bit(arch):
    register, name = ("MODE", "TRAP_AFTER_INST_EN")
    if arch is GFX12:
        register, name = ("TRAP_CTRL", "TRAP_AFTER_INST")
    with Trapping(arch) as bench:
        bit = bench.gc[f"SQ_WAVE_{register}__{name}__SHIFT"]
        bench.install(f"s_setreg_b32 hwreg(HW_REG_{register}, {bit}, 1), s4")
        text = "s_mov_b32 s4, 1\ns_trap 1\ns_nop 0\ns_mov_b32 s4, 0\ns_nop 0\ns_endpgm"
        bench.run(bench.kernel(text))
        assert bench.stops == [(4, 1), (12, 0, "TRAP_AFTER_INST"), (16, 0, "TRAP_AFTER_INST")]


def test_waves_step_through_a_barrier_together():
    with Trapping(GFX11).install() as bench:
        bench.run(bench.kernel("s_nop 0\ns_barrier\ns_endpgm", size=(96, 1, 1), rsrc1=DEBUG_MODE))
        assert [record.pc for record in bench.log] == [4, 4, 4, 8, 8, 8]


def test_a_step_traps_at_the_end_only_if_told_to():
    with Trapping(GFX11, step_traps_at_end=True) as bench:
        bench.install("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 11, 1), 0")
        bench.run(bench.kernel("s_endpgm", rsrc1=DEBUG_MODE))
        assert bench.stops == [(0, 0, "TRAP_AFTER_INST")]


def test_waves_trap_as_they_start_and_end(arch):
    with Trapping(arch).install(TRAP_ON_START=1, TRAP_ON_END=1) as bench:
        bench.run(bench.kernel("s_nop 0\ns_endpgm"))
        assert bench.stops == [(0, 0, "WAVE_START"), (4, 0, "WAVE_END")]


@pytest.mark.parametrize("sets_up_ttmps", [False, True])
def test_gfx11_starts_with_a_trap_by_rsrc3_and_perhaps_with_its_ids(sets_up_ttmps):
    with Trapping(GFX11, sets_up_ttmps=sets_up_ttmps).install() as bench:
        rsrc3 = bench.pack("COMPUTE_PGM_RSRC3", TRAP_ON_START=1)
        bench.run(bench.kernel("s_endpgm", groups=3, rsrc3=rsrc3))
        assert bench.stops == [(0, 0, "WAVE_START")] * 3
        assert (sorted(record.ttmp8 for record in bench.log) == [0, 1, 2]) == sets_up_ttmps


def test_an_illegal_word_traps_at_itself(arch):
    with Trapping(arch).install("s_endpgm") as bench:
        bench.run(bench.kernel("s_nop 0\n.long 0xffffffff"))
        assert bench.stops == [(4, 0, "ILLEGAL_INST")]


STRAY = """
    v_lshlrev_b32 v1, 8, v0
    v_mov_b32 v2, 5
    global_store_b32 v1, v2, s[0:1]
    s_nop 0
    s_nop 0
    {wait}
    s_endpgm
"""


@pytest.mark.parametrize(("lateness", "past"), [(0, 0), (1, 4), (9, 8)])
def test_a_fault_traps_late_but_by_the_next_wait(arch, lateness, past):
    with Trapping(arch, lateness=lateness).install() as bench:
        bench.run(bench.kernel(STRAY))
        end_of_store = 16 if arch is GFX11 else 20
        assert bench.stops == [(end_of_store + past, 0, "MEMVIOL")]
        assert bench.out.words[::64].tolist() == [5] * 16
        assert [fault.address for fault in bench.heard.faults] == [bench.out.address + 4096]


def test_a_fault_may_only_drop_the_access():
    with Trapping(GFX11, faults_trap=False).install() as bench:
        bench.run(bench.kernel("s_load_b32 s4, s[0:1], 0x2000" + STRAY))
        assert (bench.stops, len(bench.heard.faults)) == ([], 2)


WATCHED = """
    v_mov_b32 v1, 0
    global_store_b32 v1, v0, s[0:1] offset:124
    {wait}
    global_load_b32 v2, v1, s[0:1] offset:128
    {wait}
    s_load_b32 s4, s[0:1], 128
    {wait}
    global_store_b32 v1, v0, s[0:1] offset:252
    {wait}
    s_endpgm
"""


def test_a_watch_sees_vector_accesses_to_its_whole_granule(arch):
    size = 8 if arch is GFX11 else 12
    load, store = 8 + 2 * size, 24 + 3 * size
    with Trapping(arch).install() as bench:
        job = bench.kernel(WATCHED, EXCP_EN_MSB=1)
        bench.watch(0, bench.out.address + 128, 128)
        bench.watch(1, bench.out.address, 128, vmid=4)
        bench.watch(3, bench.out.address + 128, 128, "NONREAD")
        bench.run(job)
        assert bench.stops == [(load, 0, "WATCH0"), (store, 0, "WATCH0", "WATCH3")]


def test_a_watch_needs_the_waves_own_enable():
    with Trapping(GFX11).install() as bench:
        job = bench.kernel(WATCHED)
        bench.watch(0, bench.out.address, 4096)
        bench.run(job)
        assert bench.stops == []


@pytest.mark.parametrize(("extra", "result"), [("", 1), ("s_icache_inv", 2)])
def test_patched_code_is_seen_only_after_s_icache_inv(arch, extra, result):
    with Trapping(arch).install(extra) as bench:
        bench.shut_gate()
        text = "s_trap 1\nv_mov_b32 v2, 1\nglobal_store_b32 v1, v2, s[0:1]\ns_endpgm"
        job = bench.start(bench.kernel(text))
        bench.await_traps(1)
        bench.code.data[4:8] = list(assemble("v_mov_b32 v2, 2", arch))
        bench.shut_gate(False)
        job.result(PATIENCE)
        assert bench.out.words[0] == result


def test_the_instruction_cache_outlasts_a_dispatch():
    with Trapping(GFX11) as bench:
        job = bench.kernel("v_mov_b32 v2, 1\nglobal_store_b32 v1, v2, s[0:1]\ns_endpgm")
        bench.run(job)
        bench.code.data[:4] = list(assemble("v_mov_b32 v2, 2", GFX11))
        bench.run(job)
        assert bench.out.words[0] == 1
        invalidate = kernel("PACKET3_ACQUIRE_MEM_GCR_CNTL_GLI_INV(1)")
        bench.run(packet("ACQUIRE_MEM", 0, 0, 0, 0, 0, 0, invalidate), job)
        assert bench.out.words[0] == 2


def test_parked_waves_keep_their_places_and_their_ids(arch):
    with Trapping(arch, resident_waves=64).install() as bench:
        bench.shut_gate()
        job = bench.start(bench.kernel("s_trap 1\ns_trap 2" + STORE_ID, 100, size=(64, 1, 1)))
        bench.await_traps(64)
        time.sleep(0.05)
        places = {record.location for record in bench.log}
        assert len(bench.log) == len(places) == 64
        bench.shut_gate(False)
        job.result(PATIENCE)
        assert len(bench.log) == 400
        assert {record.location for record in bench.log} == places
        assert bench.out.words[:101].tolist() == [1] * 100 + [0]


def test_parked_waves_let_the_host_rest():
    with Trapping(GFX11).install() as bench:
        bench.shut_gate()
        bench.start(bench.kernel("s_trap 1\ns_endpgm", 64))
        bench.await_traps(64)

        def rests():
            began = time.process_time()
            time.sleep(0.2)
            return time.process_time() - began < 0.02

        eventually(rests)


@pytest.mark.parametrize(("works", "uncached"), [(True, False), (False, True)])
def test_a_cached_mailbox_fails(works, uncached):
    with Trapping(GFX11, uncached_memory=works).install(uncached=uncached) as bench:
        bench.shut_gate()
        message = bench.failure(bench.kernel("s_trap 1\ns_endpgm"))
        assert f"polls cached memory, which starts at {bench.mailbox.address:#x}" in message


def test_so_does_a_poll_that_does_not_go_past_the_caches(arch):
    with Trapping(arch).install(dialect={"coherent": ""}) as bench:
        bench.shut_gate()
        assert "polls with s_load_b32" in bench.failure(bench.kernel("s_trap 1\ns_endpgm"))


@pytest.mark.parametrize(
    ("text", "rsrc1"),
    [
        ("s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)\ns_trap 1\ns_endpgm", 0),
        ("s_nop 0\ns_sendmsg sendmsg(MSG_DEALLOC_VGPRS)\ns_endpgm", DEBUG_MODE),
    ],
)
def test_a_handler_cannot_use_vgprs_that_are_gone(text, rsrc1):
    with Trapping(GFX11).install() as bench:
        assert "v_mov_b32 uses a VGPR" in bench.failure(bench.kernel(text, rsrc1=rsrc1))
        assert bench.stops == []


def test_gfx12_loses_a_barrier_if_its_handler_writes_the_old_state_back():
    text = """
        s_barrier_signal -1
        s_trap 1
        s_barrier_wait -1
        s_endpgm
    """
    with Trapping(GFX12).install() as bench:
        bench.shut_gate()
        job = bench.start(bench.kernel(text, size=(64, 1, 1)))
        bench.await_traps(2)
        bench.shut_gate(False)
        assert "a barrier that nothing will complete" in str(job.exception(PATIENCE))


# Each workgroup counts in its own dword, until the last dword of the buffer is set.
COUNTING = """
    s_lshl_b32 s4, {group}, 2
    v_mov_b32 v1, s4
again:
    v_add_nc_u32 v2, 1, v2
    global_store_b32 v1, v2, s[0:1]
    s_sleep 1
    s_load_b32 s5, s[0:1], 4092
    {wait}
    s_cmp_eq_u32 s5, 0
    s_cbranch_scc1 again
    s_endpgm
"""


def moving(bench, groups):
    """Which workgroups count, once the first has been seen to."""
    before = bench.out.words[:groups].copy()
    eventually(lambda: bench.out.words[0] > before[0] + 20)
    return (bench.out.words[:groups] != before).tolist()


def test_sq_cmd_halts_and_resumes_one_wave_or_all(arch):
    with Trapping(arch) as bench:
        job = bench.start(bench.kernel(COUNTING, 2))
        eventually(lambda: bench.out.words[:2].all())
        bench.sq_cmd("SETHALT", DATA=1, VM_ID=4)
        eventually(lambda: moving(bench, 2) == [True, True])
        bench.sq_cmd("SETHALT", DATA=1)
        bench.sq_cmd("SETHALT", Bank(engine=0, array=0, instance=0), MODE=0, WAVE_ID=0)
        assert moving(bench, 2) == [True, False]
        bench.out.words[-1] = 1
        time.sleep(0.05)
        assert not job.done()
        bench.sq_cmd("SETHALT", DATA=0)
        job.result(PATIENCE)


def test_sq_cmd_traps_running_waves(arch):
    with Trapping(arch).install() as bench:
        job = bench.start(bench.kernel(COUNTING, 3))
        eventually(lambda: bench.out.words[:3].all())
        bench.sq_cmd("TRAP")
        bench.await_traps(3)
        bench.out.words[-1] = 1
        job.result(PATIENCE)
        assert [(record.trap_id, record.causes) for record in bench.log] == [(0, {"HOST_TRAP"})] * 3


def test_sq_cmd_kills_the_resident_waves_and_others_take_their_places(arch):
    with Trapping(arch, resident_waves=2).install() as bench:
        bench.shut_gate()
        job = bench.start(bench.kernel("s_trap 1" + STORE_ID, 4))
        for arrived in (2, 4):
            bench.await_traps(arrived)
            bench.sq_cmd("KILL")
        job.result(PATIENCE)
        assert not bench.out.words.any()


def test_a_wave_that_halts_itself_waits_for_the_host():
    with Trapping(GFX12) as bench:
        text = "v_mov_b32 v2, 9\nglobal_store_b32 v1, v2, s[0:1]\ns_sethalt 1" + STORE_ID
        job = bench.start(bench.kernel(text))
        eventually(lambda: bench.out.words[0])
        time.sleep(0.05)
        assert bench.out.words[0] == 9
        eventually(lambda: bench.sq_cmd("SETHALT", DATA=0) or job.done())
        assert bench.out.words[0] == 1


def test_a_reset_ends_waves_that_never_would():
    with Trapping(GFX11) as bench:
        text = "v_mov_b32 v2, 1\nglobal_store_b32 v1, v2, s[0:1]\nspin: s_branch spin"
        job = bench.start(bench.kernel(text, 8))
        eventually(lambda: bench.out.words[0])
        bench.cancel.set()
        with pytest.raises(JobError, match="reset"):
            job.result(PATIENCE)


def test_a_chip_that_caches_everything_hides_a_wave_and_the_host_from_each_other():
    with Trapping(GFX11, uncached_memory=False) as bench:
        code, page = (
            bench.load(COUNTING.format(**DIALECTS[GFX11])),
            bench.allocate(1, uncached=True),
        )
        job = bench.start(bench.program(code, page.address), bench.dispatch())
        eventually(lambda: bench.heard.launches)
        time.sleep(0.1)
        assert not page.words[0]
        eventually(lambda: bench.sq_cmd("KILL") or job.done())


@pytest.mark.parametrize("works", [True, False])
def test_atomics_on_system_memory_may_do_nothing(works):
    with Trapping(GFX11, system_atomics=works) as bench:
        bench.run(bench.kernel("global_atomic_add_u32 v1, v0, s[0:1]\ns_endpgm", 2))
        assert bench.out.words[0] == works * 2 * sum(range(32))


@pytest.mark.parametrize("keeps", [True, False])
def test_gfxoff_may_lose_the_debug_registers(keeps):
    with Trapping(GFX11, keeps_traps_in_gfxoff=keeps).install() as bench:
        bench.chip.power_down()
        bench.run(bench.kernel("s_trap 1\ns_endpgm"))
        assert len(bench.log) == keeps


def test_a_handler_that_sleeps_once_for_each_trap_is_not_taken_to_be_polling():
    """If it were, the kernel's loads would count as polls of cached memory."""
    text = """
        s_movk_i32 s4, 2000
    again:
        s_load_b32 s5, s[0:1], 0
        s_trap 1
        s_sub_u32 s4, s4, 1
        s_cbranch_scc0 again
        s_endpgm
    """
    with Trapping(GFX11).install("s_sleep 1") as bench:
        bench.run(bench.kernel(text))
        assert bench.mailbox.words[0] == 2001


def test_one_wave_that_computes_among_many_that_poll_is_not_taken_for_one():
    text = """
        s_cmp_eq_u32 s2, 0
        s_cbranch_scc1 spin
        s_trap 1
        s_endpgm
    spin:
        s_load_b32 s5, s[0:1], 0
        s_cmp_eq_u32 s5, 0
        s_cbranch_scc1 spin
        s_endpgm
    """
    with Trapping(GFX11).install() as bench:
        bench.shut_gate()
        job = bench.start(bench.kernel(text, 3000))
        bench.await_traps(2999)
        time.sleep(0.2)
        bench.out.words[0] = 1
        bench.shut_gate(False)
        job.result(PATIENCE)
