"""Barriers, in workgroups of several waves."""

import numpy as np
import pytest

from tests.support.rig import TARGETS
from tests.support.waves import assert_refused, check_wave, noisy, rigs, run_groups
from wavedbg import target
from wavedbg.isa import Arch

COVERED = {
    *("s_barrier", "s_barrier_signal", "s_barrier_signal_isfirst", "s_barrier_wait"),
    "s_get_barrier_state",
}

BARRIER = {Arch.GFX1100: "s_barrier", Arch.GFX1201: "s_barrier_signal -1\ns_barrier_wait -1"}


@pytest.mark.parametrize(("arch", "size"), TARGETS)
def test_every_wave_sees_what_the_others_wrote(arch, size):
    """Values pass round a ring of five waves, one step in each of seven rounds."""
    count = 5 * size
    code = f"""
        v_lshlrev_b32 v2, 2, v0
        v_add_nc_u32 v3, {4 * size}, v2
        v_subrev_nc_u32 v4, {4 * count}, v3
        v_min_u32 v3, v3, v4
        v_mov_b32 v1, v0
        s_mov_b32 s4, 6
    round:
        ds_store_b32 v2, v1
        {BARRIER[arch]}
        ds_load_b32 v1, v3
        {BARRIER[arch]}
        s_sub_u32 s4, s4, 1
        s_cbranch_scc0 round
    """
    event, results = run_groups(code, arch, size, waves=5)
    assert event == target.Finished()
    assert results.ravel().tolist() == np.roll(range(count), -7 * size).tolist()


@pytest.mark.parametrize("arch", Arch)
@pytest.mark.parametrize("quitter", [0, 2])
def test_a_wave_that_ends_is_not_waited_for(arch, quitter):
    code = f"""
        v_readfirstlane_b32 s4, v0
        s_cmp_eq_u32 s4, {32 * quitter}
        s_cbranch_scc1 done
        v_mov_b32 v2, 1
        ds_add_u32 v1, v2
        {BARRIER[arch]}
        ds_load_b32 v1, v1
    done:
    """
    event, results = run_groups(code, arch, 32, waves=3)
    assert event == target.Finished()
    assert results[0, :, 0].tolist() == [0 if wave == quitter else 64 for wave in range(3)]


def test_signalling_does_not_wait():
    """A wave spins between its signal and its wait, for what the next does before signalling."""
    code = """
        v_readfirstlane_b32 s4, v0
        v_mov_b32 v2, 1
        s_cmp_eq_u32 s4, 0
        s_cbranch_scc1 first
    spin:
        s_sleep 1
        ds_load_b32 v3, v1
        v_cmp_eq_u32 vcc_lo, 0, v3
        s_cbranch_vccnz spin
        ds_add_u32 v1, v2
        s_barrier_signal -1
        s_branch both
    first:
        s_barrier_signal -1
        ds_add_u32 v1, v2
    both:
        s_barrier_wait -1
        ds_load_b32 v1, v1
    """
    event, results = run_groups(code, Arch.GFX1201, 32, waves=2)
    assert event == target.Finished()
    assert (results == 64).all()


def test_one_wave_is_first_in_each_round():
    one_round = "s_barrier_signal_isfirst -1\ns_barrier_wait -1\nv_add_nc_u32 v1, src_scc, v1\n"
    _, results = run_groups(one_round * 3, Arch.GFX1201, 32, waves=4)
    assert results[0, :, 0].sum() == 3


def test_state_counts_members_and_signals():
    code = "s_get_barrier_state s4, -1\nv_mov_b32 v1, s4\n" + BARRIER[Arch.GFX1201]
    _, results = run_groups(code, Arch.GFX1201, 32, waves=3)
    assert sorted(results[0, :, 0].tolist()) == [0x0_0031, 0x1_0031, 0x2_0031]


def test_waiting_without_a_signal_is_a_deadlock():
    event, _ = run_groups("s_barrier_wait -1", Arch.GFX1201, 32, waves=2)
    assert isinstance(event, target.Deadlock)


def test_a_lone_wave_never_waits():
    for rig in rigs(["s_barrier_wait -1"], Arch.GFX1201, 32):
        check_wave(rig, noisy(rig), lambda *_: None)


def test_other_barriers_are_refused():
    lines = ["s_barrier_signal -2", "s_barrier_signal m0", "s_barrier_wait 1"]
    for rig in rigs([*lines, "s_get_barrier_state s0, 1"], Arch.GFX1201, 32):
        assert_refused(rig, noisy(rig, m0=1), "only the workgroup's own barrier")
