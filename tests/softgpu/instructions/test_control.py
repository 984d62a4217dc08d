"""Branches, calls, the ways in which a wave stops, and instructions that change nothing."""

import contextlib
import itertools

import pytest

from tests.support.rig import TARGETS, TIERS, Rig
from tests.support.waves import assert_refused, assert_same, check_wave, noisy, rigs
from wavedbg import isa, target
from wavedbg.isa import Arch

CONDITIONS = {
    "s_branch": lambda state: True,
    "s_cbranch_scc0": lambda state: not state.scc,
    "s_cbranch_scc1": lambda state: state.scc,
    "s_cbranch_vccz": lambda state: not state.vcc,
    "s_cbranch_vccnz": lambda state: state.vcc,
    "s_cbranch_execz": lambda state: not state.exec,
    "s_cbranch_execnz": lambda state: state.exec,
    **dict.fromkeys(
        (f"s_cbranch_cdbg{bits}" for bits in ("sys", "user", "sys_or_user", "sys_and_user")),
        lambda state: False,
    ),
}
COUNTERS = ("load", "store", "sample", "bvh", "exp", "ds", "km", "loadcnt_ds", "storecnt_ds")
INERT = [
    *("s_nop 7", "s_clause 1", "s_delay_alu 0x91", "s_setprio 3", "s_wakeup", "s_version 9"),
    *("s_sleep 100", "s_sleep_var s0", "s_set_inst_prefetch_distance 1", "s_icache_inv"),
    *("s_incperflevel 1", "s_decperflevel 1", "s_ttracedata", "s_ttracedata_imm 1"),
    *("v_nop", "v_pipeflush", "ds_nop", "s_sethalt 0", "s_setkill 0"),
    *("s_waitcnt 0", "s_waitcnt_depctr 0xfffe", "s_wait_alu 0xfffe", "s_wait_event 1"),
    *(f"s_waitcnt_{counter}cnt null, 1" for counter in ("vm", "vs", "exp", "lgkm")),
    *(f"s_wait_{counter}cnt 1" for counter in COUNTERS),
    *("s_wait_idle", "buffer_gl0_inv", "buffer_gl1_inv", "s_gl1_inv", "s_dcache_inv"),
    *("global_inv scope:SCOPE_DEV", "global_wb scope:SCOPE_SYS", "global_wbinv"),
]
COVERED = {
    *CONDITIONS,
    *(text.split()[0] for text in INERT),
    *("s_getpc_b64", "s_setpc_b64", "s_swappc_b64", "s_call_b64"),
    *("s_endpgm", "s_trap", "s_code_end", "v_illegal"),
}

in_both_tiers = pytest.mark.parametrize("tier", TIERS)
on_both_archs = pytest.mark.parametrize("arch", Arch)


def existing(lines, arch):
    return [line for line in lines if line.split()[0] in isa.opcodes(arch)]


@pytest.mark.parametrize(("arch", "size"), TARGETS)
@in_both_tiers
def test_branches(arch, size, tier):
    """Each skips setting a bit of its own. In wave32, the upper half of a mask does not count."""
    names = existing(CONDITIONS, arch)
    code = "\n".join(f"{name} 1\ns_bitset1_b32 s0, {bit}" for bit, name in enumerate(names))
    masks = (0, 1, 2**31, 2**63)
    with contextlib.closing(Rig(code, arch, size, tier)) as rig:
        for scc, vcc, mask in itertools.product((0, 1), masks, masks):
            before = rig.registers(scc=scc, vcc=vcc, exec=mask)
            untaken = [not CONDITIONS[name](before) for name in names]
            assert rig.run(before).registers.scalars[0] == sum(
                flag << bit for bit, flag in enumerate(untaken)
            )


@on_both_archs
@in_both_tiers
def test_a_loop_branches_backward(arch, tier):
    code = """again: v_add_nc_u32 v0, s0, v0
              s_sub_u32 s0, s0, 1
              s_cbranch_scc0 again"""
    with contextlib.closing(Rig(code, arch, 32, tier)) as rig:
        assert (rig.run(rig.registers({0: 100})).registers.vgprs[0] == sum(range(101))).all()


@on_both_archs
@in_both_tiers
def test_calls_and_returns(arch, tier):
    code = """
        s_getpc_b64 s[0:1]
        s_call_b64 s[2:3], first
        s_swappc_b64 s[4:5], s[4:5]
        s_branch done
    first:
        s_setpc_b64 s[2:3]
    second:
        s_mov_b32 s6, 7
        s_setpc_b64 s[4:5]
    done:
    """

    def model(before, after):
        after.scalars[:7] = 4, 0, 8, 0, 12, 0, 7

    with contextlib.closing(Rig(code, arch, 32, tier)) as rig:
        check_wave(rig, noisy(rig, {4: 20, 5: 0}), model)


@on_both_archs
@pytest.mark.parametrize("address", [2, 2**32, 2**64 - 4])
def test_a_jump_out_of_the_code_stops_there(arch, address):
    for rig in rigs(["s_setpc_b64 s[0:1]"], arch, 32):
        after, fault, _ = rig.run(rig.registers({0: address, 1: address >> 32}))
        assert isinstance(fault, target.IllegalInstruction)
        assert after.pc == address


@on_both_archs
def test_waits_and_hints_change_nothing(arch):
    lines = existing(INERT, arch)
    for rig, line in zip(rigs(lines, arch, 32), lines, strict=True):
        check_wave(rig, noisy(rig, scc=1), lambda *_: None, line)


@on_both_archs
@in_both_tiers
@pytest.mark.parametrize("line", ["s_endpgm", "s_setkill 1"])
def test_ending(arch, tier, line):
    with contextlib.closing(Rig(f"{line}\ns_trap 2", arch, 32, tier)) as rig:
        assert rig.run(rig.registers()).fault == target.Finished()


@on_both_archs
@in_both_tiers
def test_traps_and_halts_stop_before_the_instruction(arch, tier):
    stops = {"s_trap 2": 2, "s_trap 3": 3, "s_sethalt 5": None}
    for rig, trap_id in zip(rigs(list(stops), arch, 32, tier), stops.values(), strict=True):
        after, fault, _ = rig.run(before := noisy(rig))
        assert (fault, after.pc) == (target.Trapped(0, trap_id), 0)
        assert_same(after, before)


@on_both_archs
def test_refusals(arch):
    reasons = {
        "s_code_end": "past the end of its code",
        "v_illegal": "the illegal instruction",
        "s_rfe_b64 s[0:1]": "s_rfe_b64 is not supported",
        "s_endpgm_saved": "s_endpgm_saved is not supported",
    }
    for rig, reason in zip(rigs(list(reasons), arch, 32), reasons.values(), strict=True):
        assert_refused(rig, noisy(rig), reason)
