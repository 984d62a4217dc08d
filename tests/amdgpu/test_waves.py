"""Run control on the virtual card, through the real libdrm and the real handler."""

from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

import wavedbg
from tests.support import stepping
from tests.support.cli import EXAMPLES, RUNAWAY
from tests.support.programs import assembly, line_of
from tests.support.sessions import kernel_of
from wavedbg.amdgpu.waves.fleet import Fleet
from wavedbg.target import WaveState

EXCHANGE = stepping.Lines(stepping.EXCHANGE)
SHAPES = [("gfx1100", 32), ("gfx1201", 64), ("gfx1100", 64), ("gfx1201", 32)]


def targets(quick):
    cases = [
        pytest.param(
            {"arch": arch, "wave_size": size},
            id=f"{arch}-{size}",
            marks=[] if number < quick else [pytest.mark.long],
        )
        for number, (arch, size) in enumerate(SHAPES)
    ]
    return pytest.mark.parametrize("target", cases)


everywhere, on_both_targets = targets(quick=4), targets(quick=2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("kernels")


def ints(count):
    return np.zeros(count, np.int32)


def exchange(folder, groups, lds=0, **target):
    kernel = kernel_of(folder, "exchange.cl", stepping.EXCHANGE, **target)
    return kernel.launch(
        ints(256 * groups), ints(1), groups=groups, group_size=256, lds=lds, device="virtual"
    )


def exchanged(groups):
    return (np.arange(256 * groups).reshape(-1, 256)[:, ::-1] + 1).ravel()


def assembled(folder, body, *, vgprs=8, directives="", arch, wave_size):
    directives += f"\n.amdhsa_wavefront_size32 {int(wave_size == 32)}"
    text = assembly(body, directives).replace("free_vgpr 8", f"free_vgpr {vgprs}")
    return kernel_of(folder, f"k{hash(text) % 10**9}.s", text, arch=arch)


@everywhere
def test_the_whole_context_is_saved_and_restored(folder, target):
    """Every register gets a value of its own before the stop, and is added up after it."""
    size = target["wave_size"]
    mask = f"b{size}", "exec" if size == 64 else "exec_lo"
    body = [
        *(f"v_add_nc_u32 v{n}, {1000 * n}, v0" for n in range(1, 256)),
        *(f"s_mov_b32 s{n}, {7 * n + 100}" for n in range(106)),
        "s_mov_b32 vcc_lo, 0x1234\ns_mov_b32 m0, 0x77\ns_setreg_imm32_b32 hwreg(1, 0, 4), 9",
        "s_mov_{} {}, -3\ns_cmp_eq_u32 0, 0".format(*mask),
        "s_trap 3",
        "s_cselect_b32 s0, s0, 0\ns_add_u32 s0, s0, m0\ns_add_u32 s0, s0, vcc_lo",
        *(f"s_add_u32 s0, s0, s{n}" for n in range(1, 106)),
        "s_getreg_b32 s1, hwreg(1, 0, 4)",
        *(f"v_add_nc_u32 v0, v0, v{n}" for n in range(1, 256)),
        "s_trap 3\ns_endpgm",
    ]
    kernel = assembled(folder, "\n".join(body), vgprs=256, **target)
    lanes = np.arange(size)
    with kernel.launch(groups=1, group_size=size, device="virtual").debug() as session:
        session.resume()
        registers = session._execution.registers(0)
        assert (registers.vgprs == lanes + 1000 * np.arange(256)[:, None]).all()
        assert registers.scalars[:106].tolist() == [7 * n + 100 for n in range(106)]
        assert (registers.exec, registers.vcc & 0xFFFF_FFFF) == (2**size - 3, 0x1234)
        assert (registers.scalars[125], registers.scc, registers.mode & 15) == (0x77, 1, 9)
        session.execute("set var $s105 = 0\nlane 5\nset var $v255 = 0\ncontinue")
        registers = session._execution.registers(0)
        sums = 256 * lanes + 1000 * sum(range(256))
        sums[1], sums[5] = 1, sums[5] - 255_005
        assert registers.vgprs[0].tolist() == sums.tolist()
        assert registers.scalars[:2].tolist() == [sum(range(100, 835, 7)) + 0x77 + 0x1234, 9]


@on_both_targets
def test_64_waves_are_stopped_at_once(folder, target):
    size = target["wave_size"]
    source = "kernel void k(global int *out) {\n int i = get_global_id(0);\n out[i] = i;\n}"
    out = ints(64 * size)
    kernel = kernel_of(folder, "ids.cl", source, opt=0, **target)
    with kernel.launch(out, groups=size // 4, group_size=256, device="virtual").debug() as session:
        (address,) = session.add_breakpoint(3).addresses
        assert session.resume().position.wave == 0
        assert [wave.id for wave in session.waves()] == list(range(64))
        for wave in session.waves():
            session.focus(wave.id)
            assert (wave.pc, wave.workgroup) == (address, (wave.id * size // 256, 0, 0))
            assert session.evaluate("i").tolist() == list(
                range(wave.id * size, (wave.id + 1) * size)
            )
        session.execute("delete\ncontinue")
    assert (out == np.arange(64 * size)).all()


@on_both_targets
def test_ids_in_three_dimensions_though_the_kernel_asks_for_only_one(folder, target):
    directives = ".amdhsa_system_sgpr_workgroup_id_x 0\n.amdhsa_system_sgpr_workgroup_id_z 1"
    copy = "s_mov_b32 s9, s0" if target["arch"] == "gfx1100" else "s_lshr_b32 s9, ttmp7, 16"
    kernel = assembled(folder, f"{copy}\ns_trap 3\ns_endpgm", directives=directives, **target)
    launch = kernel.launch(groups=(3, 2, 2), group_size=3 * target["wave_size"], device="virtual")
    with launch.debug() as session:
        seen = []
        while session.resume().reason != "finished":
            wave = session.find_wave(session.wave)
            seen.append((wave.id, wave.workgroup, wave.index, session.evaluate("$s9")[0]))
    places = [(x, y, z) for z in range(2) for y in range(2) for x in range(3)]
    assert seen == [(n, places[n // 3], n % 3, places[n // 3][2]) for n in range(36)]


@on_both_targets
def test_more_workgroups_than_fit_lose_no_hit(folder, target):
    launch = exchange(folder, groups := 120, lds=60_000, **target)
    with launch.debug() as session:
        breakpoint = session.add_breakpoint(EXCHANGE.store, "$_wave % 5 == 0")
        session.resume()
        assert 0 < session.progress().groups_started < groups
        breakpoint.ignore_count = 10**6
        assert session.resume().reason == "finished"
        assert breakpoint.hits == groups * 256 // target["wave_size"] // 5
        assert session.progress().groups_finished == groups
    assert (launch.buffer("out") == exchanged(groups)).all()
    assert launch.buffer("total")[0] == 256 * groups


@on_both_targets
def test_posts_pass_from_one_workgroup_to_the_next(folder, target):
    """No card holds half as many, and every one waits at a barrier."""
    launch = exchange(folder, groups := 2100, **target)
    with launch.debug() as session:
        session.execute(f"watch out[{256 * 2050 + 70}]")
        (change,) = session.resume().changes
        assert (change.wave, change.lane) == divmod(256 * 2050 + 70, target["wave_size"])
        assert session.position.workgroup == (2050, 0, 0)
        assert session.resume().reason == "finished"
    assert (launch.buffer("out") == exchanged(groups)).all()


@on_both_targets
def test_a_step_over_a_barrier_brings_the_siblings_there_and_no_further(folder, target):
    launch = exchange(folder, 2, **target)
    with launch.debug() as session:
        while session.position.instruction.split()[0] not in ("s_barrier", "s_barrier_wait"):
            session.step_instruction()
        barrier = session.pc
        session.step_instruction()
        first, *siblings = session.waves()
        assert (first.pc, len(siblings)) == (barrier + 4, 256 // target["wave_size"] - 1)
        assert all(barrier - 64 <= wave.pc <= barrier for wave in siblings)
        assert session.evaluate("tile[255]")[0] == 256
        session.resume()
    assert (launch.buffer("out") == exchanged(2)).all()


@on_both_targets
def test_waves_at_a_barrier_can_be_read_and_edited(folder, target):
    source = """\
kernel void k(volatile global int *go, global int *out) {
    local int tile[256];
    int me = get_local_id(0);
    tile[me] = me;
    if (me == 255) while (!*go);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[me] = tile[255 - me];
}
"""
    out = ints(256)
    kernel = kernel_of(folder, "late.cl", source, opt=0, **target)
    with kernel.launch(ints(1), out, groups=1, group_size=256, device="virtual").debug() as session:
        last = 256 // target["wave_size"] - 1
        expected = [WaveState.AT_BARRIER] * last + [WaveState.READY]
        while [wave.state for wave in session.waves()] != expected:
            assert interrupted(session).reason == "interrupt"
        session.execute("wave 0\nlane 3\nset var tile[7] = -1\nset var me = 2\nset var *go = 1")
        assert session.resume().reason == "finished"
    expected = np.arange(256)[::-1].copy()
    expected[248], expected[3] = -1, 0
    assert out.tolist() == expected.tolist()


def interrupted(session):
    with ThreadPoolExecutor() as thread:
        running = thread.submit(session.resume)
        while wait([running], 0.1).not_done:
            session.interrupt()
    return running.result()


@on_both_targets
def test_results_are_the_same_bits_with_and_without_stops(folder, target):
    kernel = wavedbg.load(EXAMPLES / "sgemm_tiled.cl", **target).kernel()
    a, b = np.random.default_rng(1).standard_normal((2, 32, 32), np.float32)

    def launch(device):
        c = np.zeros_like(a)
        return c, kernel.launch(
            a, b, c, 32, 32, 32, groups=(2, 2), group_size=(16, 16), device=device
        )

    (soft, on_soft), (free, unstopped), (stopped, debugged) = map(
        launch, ("soft", "virtual", "virtual")
    )
    on_soft.run()
    unstopped.run()
    generator = np.random.default_rng(2)
    with debugged.debug() as session:
        addresses = instructions(session)
        for _ in range(25):
            session.execute(
                f"delete\ntbreak *{generator.choice(addresses[: len(addresses) * 3 // 4])}"
            )
            session.focus(generator.choice([wave.id for wave in session.waves()]).item())
            if (
                session.step_instruction(5).reason == "finished"
                or session.resume().reason == "finished"
            ):
                break
        else:
            session.execute("delete\ncontinue")
    np.testing.assert_allclose(soft, a @ b, rtol=1e-4, atol=1e-4)
    assert soft.tobytes() == free.tobytes() == stopped.tobytes()


def instructions(session):
    image = session.image
    return [
        image.base + at for each in image.launch.kernel.functions() for at in image.decoded(each)
    ]


@on_both_targets
def test_a_breakpoint_on_every_instruction_changes_nothing(folder, target):
    """Each then runs in a pad, or on the host: branches, calls and barriers among them."""
    source = """\
__attribute__((noinline)) int odd(int n) { return n & 1 ? 3 * n + 1 : n / 2; }
kernel void k(global int *out) {
    int n = get_global_id(0);
    #pragma nounroll
    for (int round = 0; round < out[128]; round++) { n = odd(n); barrier(CLK_LOCAL_MEM_FENCE); }
    out[get_global_id(0)] = n;
}
"""
    out, expected = ints(129), np.arange(128)
    out[128] = 2
    kernel = kernel_of(folder, "collatz.cl", source, **target)
    with kernel.launch(out, groups=1, group_size=128, device="virtual").debug() as session:
        for address in instructions(session):
            session.add_breakpoint(f"*{address}").ignore_count = 10**6
        assert session.resume().reason == "finished"
        assert max(each.hits for each in session.breakpoints) == 2 * 128 // target["wave_size"]
    for _ in range(2):
        expected = np.where(expected & 1, 3 * expected + 1, expected // 2)
    assert out[:128].tolist() == expected.tolist()


@on_both_targets
def test_a_wave_that_spins_does_not_hold_back_a_stop_or_a_step(folder, target):
    source = """\
kernel void k(volatile global int *flag) {
    if (get_group_id(0) == 0)
        while (!*flag);         // spin
    else
        *flag = 1;              // set
    flag[1 + get_group_id(0)] = 1;  // after
}
"""
    kernel = kernel_of(folder, "handshake.cl", source, opt=0, **target)
    with kernel.launch(ints(3), groups=2, group_size=1, device="virtual").debug() as session:
        session.execute(f"tbreak {line_of(source, '// set')}")
        assert session.resume().position.wave == 1
        session.focus(0)
        stop = session.advance(line_of(source, "// after"))
        assert (stop.reason, session.wave, session.evaluate("*flag")[0]) == ("step", 0, 1)


@on_both_targets
def test_the_watch_registers_spare_the_host_the_other_waves(folder, target, monkeypatch):
    parked, take = set(), Fleet._take
    launch = exchange(folder, 8, **target)
    with launch.debug() as session:
        session.execute("watch out[1500]")
        monkeypatch.setattr(Fleet, "_take", lambda *both: parked.add(both[1]) or take(*both))
        monkeypatch.setattr(Fleet, "halt", halting(parked, seen := []))
        (change,) = session.resume().changes
        assert (change.wave, change.lane) == divmod(1500, target["wave_size"])
        assert (change.old, change.new) == (0, exchanged(8)[1500])
        assert seen[0] == {change.wave}


def halting(parked, seen, halt=Fleet.halt):
    """Notes which waves have parked by themselves, before the host stops the rest."""
    return lambda fleet: seen.append(set(parked)) or halt(fleet)


COPY = """\
kernel void copy(global const int *from, global int *to, long shift)
{
    long i = get_global_id(0);
    to[i] = from[i + shift];
}
"""


@on_both_targets
def test_a_late_fault_is_caught_in_the_act_by_a_second_run(folder, target):
    kernel = kernel_of(folder, "copy.cl", COPY, **target)
    launch = kernel.launch(ints(1024), ints(1024), 3, groups=4, group_size=256, device="virtual")
    with pytest.raises(wavedbg.Fault) as caught:
        launch.run()
    size = target["wave_size"]
    assert (caught.value.workgroup, caught.value.lanes) == ((3, 0, 0), tuple(range(size - 3, size)))
    assert "read 4 to 12 bytes past the end of argument from (4096 bytes)" in caught.value.message
    with launch.debug() as session:
        assert session.resume().fault.message == caught.value.message
        assert session.position.instruction.startswith("global_load_b32")


@on_both_targets
def test_a_store_within_the_last_page_is_found_by_what_it_changed(folder, target):
    kernel = kernel_of(folder, "copy.cl", COPY, **target)
    launch = kernel.launch(ints(1024), ints(1022), 0, groups=4, group_size=256, device="virtual")
    with pytest.raises(wavedbg.Fault, match="write 4 to 8 bytes past the end of argument to"):
        launch.run()
    with launch.debug() as session:
        session.execute("set var to[0] = 1")
        end = int(session.evaluate("(ulong)to")[0]) + 4 * 1022
        with pytest.raises(wavedbg.InputError, match=f"a bad access at {end:#x}"):
            session.resume()
        assert session.resume().reason == "finished"


def test_after_an_edit_a_late_fault_gives_its_page_and_the_next_run_its_lanes(folder):
    kernel = kernel_of(folder, "copy.cl", COPY)
    launch = kernel.launch(ints(1024), ints(8), 1020, groups=1, group_size=8, device="virtual")
    with launch.debug() as session:
        session.execute("set var to[0] = 1")
        page = int(session.evaluate("(ulong)from")[0]) + 4096
        message = session.resume().fault.message
        assert f"a read went to the page at {page:#x}, past the end of argument from" in message
        assert "lanes 4-7" in session.execute("run")


@on_both_targets
def test_a_kernel_that_never_ends_is_interrupted_restarted_and_killed(folder, target):
    flag = ints(1)
    kernel = kernel_of(folder, "runaway.cl", RUNAWAY, **target)
    with kernel.launch(flag, groups=5000, group_size=64, device="virtual").debug() as session:
        assert (interrupted(session).reason, session.line in (1, 3)) == ("interrupt", True)
        session.execute("starti")
        assert (session.progress().groups_started, session.wave) == (1, 0)
        interrupted(session)
        session.execute("set var flag[0] = -5")
    assert flag[0] == -5


@on_both_targets
def test_code_can_be_edited_under_a_breakpoint(folder, target):
    kernel = assembled(folder, "s_nop 0\ns_mov_b32 s9, 1\ns_trap 3\ns_endpgm", **target)
    with kernel.launch(groups=1, group_size=1, device="virtual").debug() as session:
        address = session.pc + 4
        session.execute(f"break *{address}\ncontinue")
        assert session.evaluate(f"*(uchar *){address}")[0] == 128 + 1
        session.execute(f"set var *(uchar *){address} = 128 + 7")
        assert "s_mov_b32 s9, 7" in session.execute("x/i $pc")
        assert (session.resume().reason, session.evaluate("$s9")[0]) == ("debugtrap", 7)
        session.execute("run\ncontinue")
        assert session.evaluate("$s9")[0] == 1


@targets(quick=1)
def test_printf_is_shown_at_the_stop_after_it(folder, target):
    source = 'kernel void k(global int *p) {\n printf("%d;", (int)get_global_id(0));\n *p = 1;\n}'
    kernel = kernel_of(folder, "speak.cl", source, opt=0, **target)
    with kernel.launch(ints(1), groups=1, group_size=3, device="virtual").debug() as session:
        session.add_breakpoint(3)
        assert sorted(session.resume().output.split(";")) == ["", "0", "1", "2"]
        assert session.resume().output == ""
        assert sorted(session.execute("run").partition("\n")[0].split(";")) == ["", "0", "1", "2"]


def test_the_halves_of_a_barrier_tell_what_they_do_on_the_software_gpu(folder):
    body = """\
s_barrier_signal_isfirst -1
s_cselect_b32 s8, 1, 0
s_get_barrier_state s9, -1
s_barrier_wait -1
s_endpgm"""
    kernel = assembled(folder, body, arch="gfx1201", wave_size=32)

    def seen(device):
        with kernel.launch(groups=1, group_size=96, device=device).debug() as session:
            for wave in range(3):
                session.focus(wave)
                session.step_instruction(3)
                yield session.evaluate("$s8")[0], session.evaluate("$s9")[0]
            assert session.resume().reason == "finished"

    assert list(seen("virtual")) == list(seen("soft"))


@on_both_targets
def test_a_step_survives_the_kernels_own_write_to_mode(folder, target):
    body = "s_setreg_imm32_b32 hwreg(1), 0xf3\ns_mov_b32 s9, 1\ns_mov_b32 s9, 2\ns_endpgm"
    kernel = assembled(folder, body, **target)
    with kernel.launch(groups=1, group_size=1, device="virtual").debug() as session:
        session.step_instruction(2)
        assert (session.evaluate("$s9")[0], session.evaluate("$mode")[0]) == (1, 0xF3)
