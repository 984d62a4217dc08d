"""Hardware registers and messages. The assembler supplies each one's number from its name."""

import contextlib

import pytest

from tests.support.rig import TARGETS, TIERS, Rig
from tests.support.waves import assert_refused, check_wave, noisy, rigs, run_groups
from wavedbg.isa import Arch

COVERED = {
    *("s_getreg_b32", "s_setreg_b32", "s_setreg_imm32_b32", "s_round_mode", "s_denorm_mode"),
    *("s_sendmsg", "s_sendmsg_rtn_b32", "s_sendmsg_rtn_b64"),
}

on_both_archs = pytest.mark.parametrize("arch", Arch)


def scalars_after(code, arch, size=32, tier="handlers", **state):
    with contextlib.closing(Rig(code, arch, size, tier)) as rig:
        after, fault, _ = rig.run(rig.registers(**state))
    assert fault is None
    return after.scalars.tolist()


def read(fields, arch, size=32, **state):
    code = "\n".join(f"s_getreg_b32 s{n}, hwreg(HW_REG_{field})" for n, field in enumerate(fields))
    return scalars_after(code, arch, size, **state)[: len(fields)]


@on_both_archs
@pytest.mark.parametrize("tier", TIERS)
def test_changing_mode(arch, tier):
    changes = {
        "s_round_mode 0x6": 0x80_00A6,
        "s_denorm_mode 0x5": 0x80_0059,
        "s_setreg_b32 hwreg(HW_REG_MODE, 2, 4), s0": 0x80_0099,
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 2": 0x00_00A9,
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0xc3": 0x00_00C3,
    }
    for rig, mode in zip(rigs(list(changes), arch, 32, tier), changes.values(), strict=True):
        before = noisy(rig, {0: 0xFFFF_FFF6}, mode=0x80_00A9)
        check_wave(rig, before, lambda _, after, mode=mode: setattr(after, "mode", mode))


@on_both_archs
@pytest.mark.parametrize("tier", TIERS)
def test_a_new_mode_governs_the_next_instruction(arch, tier):
    """1 plus a little, rounded up and then to nearest; then a denormal, flushed."""
    code = """
        s_round_mode 1
        v_add_f32 v0, 1.0, s0
        s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s1
        v_add_f32 v1, 1.0, s0
        s_denorm_mode 0
        v_mul_f32 v2, 1.0, s2
    """
    with contextlib.closing(Rig(code, arch, 32, tier)) as rig:
        after = rig.run(rig.registers({0: 0x3000_0000, 1: 0, 2: 5})).registers
    assert after.vgprs[:3, 0].tolist() == [0x3F80_0001, 0x3F80_0000, 0]


@on_both_archs
def test_reading_fields_of_mode(arch):
    fields = ["MODE", "MODE, 2, 4", "MODE, 23, 32"]
    assert read(fields, arch, mode=0x80_00A9) == [0x80_00A9, 0b1010, 1]


@pytest.mark.parametrize(("arch", "size"), TARGETS)
def test_status_and_allocation(arch, size):
    scc = "STATUS, 0, 1" if arch is Arch.GFX1100 else "STATE_PRIV, 9, 1"
    flags = [scc, "STATUS, 9, 1", "STATUS, 10, 1"]
    assert read(flags, arch, size, scc=1, exec=1, vcc=0) == [1, 0, 1]
    assert read(flags, arch, size, scc=0, exec=0, vcc=1) == [0, 1, 0]
    vgprs, lds, pending = read(["GPR_ALLOC, 12, 8", "LDS_ALLOC, 12, 9", "IB_STS"], arch, size)
    assert (4 * (vgprs + 1), 256 * lds, pending) == (256, 65536, 0)
    is_wave64 = "28, 11, 1" if arch is Arch.GFX1100 else "HW_REG_STATUS, 29, 1"
    assert scalars_after(f"s_getreg_b32 s0, hwreg({is_wave64})", arch, size)[0] == (size == 64)


def test_apertures_agree_with_their_operands():
    code = """
        s_getreg_b32 s0, hwreg(HW_REG_SH_MEM_BASES)
        s_mov_b64 s[2:3], src_private_base
        s_mov_b64 s[4:5], src_shared_base
    """
    bases, _, _, private, _, shared, *_ = scalars_after(code, Arch.GFX1100)
    assert divmod(bases, 2**16) == (shared >> 16, private >> 16) != (0, 0)


@on_both_archs
@pytest.mark.parametrize("name", ["HW_ID1", "scratch"])
def test_resident_waves_are_told_apart(arch, name):
    """Sleeping keeps all the workgroups resident together."""
    scratch = "FLAT_SCR_LO" if arch is Arch.GFX1100 else "SCRATCH_BASE_LO"
    register = scratch if name == "scratch" else name
    code = f"s_sleep 1\ns_getreg_b32 s4, hwreg(HW_REG_{register})\nv_mov_b32 v1, s4"
    _, results = run_groups(code, arch, 32, waves=6, groups=200)
    values = results[:, :, 0]
    assert len(set(values.ravel().tolist())) == 1200
    if name == "HW_ID1":
        assert not (values & 0xFFE2_C0E0).any()  # the bits between the fields
        assert (values >> 10 == values[:, :1] >> 10).all()  # a workgroup is on one processor


@on_both_archs
@pytest.mark.parametrize("tier", TIERS)
def test_clocks_count_instructions(arch, tier):
    cycles = "SHADER_CYCLES" if arch is Arch.GFX1100 else "SHADER_CYCLES_LO"
    code = f"""
        s_getreg_b32 s0, hwreg(HW_REG_{cycles})
        s_nop 0
        s_sendmsg_rtn_b32 s1, sendmsg(MSG_RTN_GET_REALTIME)
        s_nop 0
        s_nop 0
        s_sendmsg_rtn_b64 s[2:3], sendmsg(MSG_RTN_GET_REALTIME)
        s_getreg_b32 s4, hwreg(HW_REG_{cycles})
    """
    assert scalars_after(code, arch, tier=tier, scalars={0: 9, 3: 9})[:5] == [0, 2, 5, 0, 6]


@on_both_archs
def test_messages_that_change_nothing(arch):
    lines = ["s_sendmsg sendmsg(MSG_INTERRUPT)", "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"]
    if arch is Arch.GFX1201:
        lines.append("s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2")
    for rig in rigs(lines, arch, 32):
        check_wave(rig, noisy(rig), lambda *_: None)
    doorbell = "s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_DOORBELL)"
    assert scalars_after(doorbell, arch, scalars={0: 9})[0] == 0


@on_both_archs
def test_refusals(arch):
    flags = "TRAPSTS" if arch is Arch.GFX1100 else "EXCP_FLAG_USER"
    reasons = {
        f"s_getreg_b32 s0, hwreg(HW_REG_{flags})": "reading hardware register",
        "s_setreg_b32 hwreg(HW_REG_STATUS), s0": "writing hardware register 2",
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 12, 7), 4": "asks for traps",
        "s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)": "message 0x9",
        "s_sendmsg_rtn_b64 s[0:1], sendmsg(MSG_RTN_GET_TMA)": "message 0x82",
    }
    for rig, reason in zip(rigs(list(reasons), arch, 32), reasons.values(), strict=True):
        assert_refused(rig, noisy(rig), reason)
