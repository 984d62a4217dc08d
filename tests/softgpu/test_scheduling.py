"""Workgroups, waves and their turns."""

import os
import signal
import threading

import numpy as np
import pytest

from tests.support.engine import AT_ONCE, Started
from tests.support.rig import TARGETS, TIERS, Rig
from wavedbg.isa import Arch
from wavedbg.softgpu import execution
from wavedbg.softgpu.driver.windows import CodeWindow
from wavedbg.softgpu.runtime.interpreter import SAMPLE_PERIOD
from wavedbg.softgpu.runtime.state import Status
from wavedbg.softgpu.tiers import handlers
from wavedbg.target import (
    BreakpointHit,
    Finished,
    Interrupted,
    MemoryFault,
    Progress,
    Space,
    Stepped,
    WaveEnded,
    WaveState,
)

MODES = pytest.mark.parametrize("deterministic", [False, True])

IDS = """
kernel void k(global uint *out)
{
    size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0)
        + get_global_id(0);
    for (int axis = 0; axis < 3; axis++) {
        out[6 * i + axis] += get_group_id(axis);
        out[6 * i + 3 + axis] += get_local_id(axis);
    }
}
"""


@pytest.mark.parametrize(("arch", "wave_size"), TARGETS)
def test_each_work_item_of_a_3d_grid_with_partial_waves_runs_once(arch, wave_size):
    groups, size = (3, 4, 5), (7, 5, 2)
    out = np.zeros((10, 20, 21, 6), np.uint32)
    build = {"arch": arch, "wave_size": wave_size}
    run = Started(IDS, out, groups=groups, group_size=size, build=build, deterministic=False)
    assert run.execution.resume() == Finished()
    group, local = np.divmod(np.moveaxis(np.indices(out.shape[:3])[::-1], 0, -1), size)
    assert (out == np.concatenate([group, local], -1)).all()


HAND_OFF = """
kernel void k(global volatile int *turn, global int *order)
{
    int me = get_global_id(0) / 32, count = get_global_size(0) / 32;
    while (*turn != count - 1 - me)
        ;  // spin
    order[me] = *turn;  // got it
    if (get_local_id(0) % 32 == 0)
        atomic_inc(turn);
}
"""


@MODES
def test_a_wave_that_spins_starves_no_later_wave_or_workgroup(deterministic):
    order = np.zeros(12, np.int32)
    run = Started(HAND_OFF, np.zeros(1, np.int32), order, groups=6, deterministic=deterministic)
    assert run.execution.resume() == Finished()
    assert order.tolist() == list(range(11, -1, -1))


COUNT = "kernel void k(global int *out) { out[get_global_id(0)] += 1; }"


@pytest.mark.parametrize("cores", [1, 2, 5])
def test_workgroups_that_are_claimed_in_batches_run_once_each(monkeypatch, cores):
    monkeypatch.setattr(execution, "cores", lambda: cores)
    out = np.zeros(64 * 10_007, np.int32)
    run = Started(COUNT, out, groups=10_007, deterministic=False)
    assert run.execution.progress().groups_started > 1
    assert run.execution.resume() == Finished()
    assert (out == 1).all()
    assert run.execution.progress() == Progress(10_007, 10_007)


ALL_AWAIT_THE_SECOND = """
kernel void k(global volatile int *go)
{
    if (get_group_id(0) == 1)
        *go = 1;
    while (!*go)
        __builtin_amdgcn_s_sleep(1);
}
"""


def test_a_claimed_workgroup_has_a_place_though_another_core_takes_all_that_it_can(monkeypatch):
    monkeypatch.setattr(execution, "cores", lambda: 2)
    go = np.zeros(1, np.int32)
    run = Started(ALL_AWAIT_THE_SECOND, go, groups=10_000, deterministic=False)
    first, second = run.execution.drivers
    second.run(deadline=500_000)
    assert not go[0]
    first.run(deadline=1_000)
    assert go[0]
    assert run.execution.resume() == Finished()


def test_advancing_a_wave_that_spins_lets_the_others_run():
    run = Started(HAND_OFF, np.zeros(1, np.int32), np.zeros(4, np.int32), groups=2)
    assert run.execution.advance(0, run.places("// got it")) == Stepped(0)


RUNAWAY = "kernel void k(global volatile int *x) { while (x[0] == 0) x[1] = 1; }"


@MODES
def test_ctrl_c_stops_a_runaway_kernel_and_it_can_go_on(deterministic):
    x = np.zeros(2, np.int32)
    run = Started(RUNAWAY, x, groups=4, deterministic=deterministic)

    def press_once_running():
        while not x[1]:
            threading.Event().wait(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press_once_running).start()
    event = run.execution.resume()
    assert isinstance(event, Interrupted)
    assert event.wave in [wave.id for wave in run.execution.waves()]
    x[0] = 1
    assert run.execution.resume() == Finished()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_is_heeded_while_code_is_being_decoded(monkeypatch):
    rig = Rig(5000 * "s_nop 0\n", Arch.GFX1100)
    execution, prepare = rig.execution, rig.execution.code.prepare
    monkeypatch.setattr(
        execution.code, "prepare", lambda *at: (prepare(*at), execution.interrupt())
    )
    assert execution.resume() == Interrupted(0)
    assert execution.history.now < 100


@pytest.mark.parametrize("tier", TIERS)
def test_native_code_looks_for_ctrl_c_since_instructions_can_be_slow(tier):
    rig = Rig("again: s_sub_u32 s0, s0, 1\ns_cbranch_scc0 again", Arch.GFX1100, tier=tier)
    execution, history = rig.execution, rig.execution.history
    rig.run(rig.registers())
    execution.set_registers(0, rig.registers(scalars={0: -1}))
    execution.drivers[0].worker.until_sample = SAMPLE_PERIOD
    start = history.now
    execution.interrupt()
    history.timeline.forward(start + 100_000)
    assert history.now - start <= SAMPLE_PERIOD


def test_breakpoints_that_change_while_a_region_compiles_leave_no_wrong_one(monkeypatch):
    rig = Rig("s_nop 4\ns_nop 5\ns_nop 6", Arch.GFX1100)
    execution, registers = rig.execution, rig.registers()
    execution.set_breakpoints({4: None, 12: None})
    with monkeypatch.context() as patch:
        patch.setattr(handlers, "vet", lambda *_: execution.set_breakpoints({12: None}))
        execution.code.promote(0, registers.mode).result()
    execution.set_breakpoints({4: None, 12: None})
    execution.code.promote(0, registers.mode).result()
    outcome = rig.run(registers)
    assert (outcome.registers.pc, outcome.used_handlers) == (4, False)


SCATTER = "kernel void k(global int *out) { out[get_global_id(0)] = 1; }"


@MODES
def test_the_fault_reported_is_the_first_in_the_grid(deterministic):
    count = 64 * 3000 + 40
    out = np.zeros(count, np.int32)
    run = Started(SCATTER, out, groups=4000, deterministic=deterministic, hot=AT_ONCE)
    fault = run.execution.resume()
    assert isinstance(fault, MemoryFault)
    assert (fault.wave, list(fault.addresses)) == (6001, list(range(8, 32)))
    assert out[:-8].all()
    assert not out[-8:].any()


MEETING = """
kernel void k(global int *out)
{
    local int tile[96];
    int id = get_local_id(0);
    tile[id] = id;  // before
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = tile[95 - id];  // after
}
"""


@pytest.mark.parametrize("arch", ["gfx1100", "gfx1201"])
def test_advancing_over_a_barrier_brings_the_others_to_it_and_no_further(arch):
    out = np.zeros(96, np.int32)
    run = Started(MEETING, out, group_size=96, build={"arch": arch})
    execution = run.execution
    assert execution.advance(1, run.places("// after")) == Stepped(1)
    first, _, third = execution.waves()
    assert first.pc == third.pc < execution.wave(1).pc
    assert first.state is WaveState.READY
    assert execution.advance(1, {}) == WaveEnded(1)
    assert out.tolist() == [0] * 32 + list(range(63, 31, -1)) + [0] * 32


def test_a_wave_that_is_moved_back_from_a_barrier_arrives_only_once():
    out = np.zeros(96, np.int32)
    run = Started(MEETING, out, group_size=96)
    execution, start = run.execution, run.execution.registers(0)
    execution.set_breakpoints(run.places("// before"))
    assert [execution.resume(), execution.resume()] == [BreakpointHit(0), BreakpointHit(1)]
    assert execution.wave(0).state is WaveState.AT_BARRIER
    execution.set_breakpoints({})
    execution.set_registers(0, start)
    assert execution.advance(0, {}) == WaveEnded(0)
    assert out[:32].tolist() == list(range(95, 63, -1))


def test_each_wave_reports_a_breakpoint_once_in_either_tier():
    run = Started(MEETING, np.zeros(96, np.int32), groups=300, group_size=96, hot=AT_ONCE)
    run.execution.set_breakpoints(run.places("// before"))
    events = list(iter(run.execution.resume, Finished()))
    assert events == [BreakpointHit(wave) for wave in range(900)]


def test_a_pause_waits_for_the_end_of_a_turn():
    run = Started(SCATTER, np.zeros(6400, np.int32), groups=100, deterministic=False)
    driver = run.execution.drivers[0]
    assert driver.run(pause=1) is Status.DEADLINE
    assert [wave.id for wave in run.execution.waves()] == [1]
    assert driver.wave.header.retired == 0


def test_many_hot_windows_are_not_all_compiled_in_one_run(monkeypatch):
    asked = set()
    monkeypatch.setattr(CodeWindow, "compile_region", lambda self, _: not asked.add(self.start))
    source = 'kernel void k() { __asm__ volatile(".rept 20 * 512\\ns_nop 7\\n.endr"); }'
    run = Started(source, groups=20, hot=10_000)  # each window runs twice that
    assert run.execution.resume() == Finished()
    assert 6 <= len(asked) < 20


def test_writing_to_code_drops_what_was_compiled_from_it():
    x = np.zeros(2, np.int32)
    run = Started(RUNAWAY, x, hot=AT_ONCE)
    threading.Timer(0.3, run.execution.interrupt).start()
    wave = run.execution.resume().wave
    end_program = (0xBFB00000).to_bytes(4, "little")
    run.execution.write(Space.GLOBAL, run.execution.wave(wave).pc, end_program)
    assert run.execution.step(wave) == WaveEnded(wave)
