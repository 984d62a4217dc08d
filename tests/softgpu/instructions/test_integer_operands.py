"""Every kind of operand on integer instructions, partial EXEC, and dual issue."""

import contextlib

import pytest

from tests.support.llvm import assemble
from tests.support.models import BIT, Case, check, integer_edges
from tests.support.rig import TIERS, Rig
from tests.support.waves import (
    active_lanes,
    assert_refused,
    check_wave,
    exec_masks,
    noisy,
    rigs,
    signed,
)
from wavedbg.isa import Arch

W16, W32, W64 = map(integer_edges, (16, 32, 64))


def constant(text, place, value):
    """The result starts as each of two values, so that it cannot be right by luck."""
    return Case(text, {place: BIT}, (place,), lambda _: value)


CONSTANTS = [
    *(constant(f"s_mov_b32 s4, {n}", "s4", n) for n in (-16, -1, 0, 64, 65, 0xDEAD_BEEF)),
    *(constant(f"s_mov_b64 s[4:5], {n}", "s[4:5]", n) for n in (-16, 64, 0x8000_0000)),
    *(constant(f"v_mov_b32 v4, {n}", "v4", n) for n in (-16, 64, 0xDEAD_BEEF)),
    *(constant(f"v_mov_b16 v4.h, {n}", "v4.h", n) for n in (-16, 64, 0xBEEF)),
    # A float constant is a binary32 or a binary64, by the operand's size.
    constant("s_mov_b32 s4, -0.5", "s4", 0xBF00_0000),
    constant("v_mov_b32 v4, 0.15915494", "v4", 0x3E22_F983),
    constant("s_mov_b64 s[4:5], 4.0", "s[4:5]", 0x4010_0000_0000_0000),
    # A literal is extended by the sign of a 64-bit operand's type.
    Case(
        "s_ashr_i64 s[4:5], 0x80000000, 1", {"scc": BIT}, ("s[4:5]", "scc"), lambda _: (-(2**30), 1)
    ),
    constant("v_ashrrev_i64 v[4:5], 1, 0x80000000", "v[4:5]", -(2**30)),
    constant("v_lshrrev_b64 v[4:5], 1, 0x80000000", "v[4:5]", 2**30),
    constant("v_lshrrev_b64 v[4:5], 1, -2", "v[4:5]", 2**63 - 1),
    constant("s_mov_b64 s[4:5], null", "s[4:5]", 0),
    constant("v_mov_b32 v4, null", "v4", 0),
]

SOURCES = [
    Case("v_sub_nc_u32 v4, s0, v1", {"s0": W32[:9], "v1": W32}, ("v4",), lambda a, b: a - b),
    Case("v_sub_nc_u32 v4, v1, m0", {"v1": W32, "m0": W32[:9]}, ("v4",), lambda a, b: a - b),
    Case("v_sub_nc_u16 v4.l, v1.h, -7", {"v1.h": W16}, ("v4.l",), lambda a: a + 7),
    Case("v_add3_u32 v4, v1, 0x12345, 0x12345", {"v1": W32}, ("v4",), lambda a: a + 2 * 0x12345),
    Case("v_mov_b32 v4, src_scc", {"scc": BIT}, ("v4",), lambda scc: scc),
    Case("s_mov_b32 s4, exec_lo", {"s126": W32}, ("s4",), lambda mask: mask),
    Case("s_mov_b32 m0, ttmp3", {"s111": W32}, ("m0",), lambda a: a),
    Case(
        "v_cmp_gt_i64 {vcc}, -3, v[0:1]",
        {"v[0:1]": W64},
        ("vcc",),
        lambda a: int(signed(a, 64) < -3),
    ),
    # A region shifts each half by itself when it knows the count.
    *(
        Case(
            f"{name} v[4:5], {count}, v[0:1]",
            {"v[0:1]": W64},
            ("v[4:5]",),
            lambda a, count=count, read=read: read(a) >> count % 64,
        )
        for name, read in {"v_lshrrev_b64": int, "v_ashrrev_i64": lambda a: signed(a, 64)}.items()
        for count in (1, 31, 32, 64)
    ),
    # The modifiers of a selection act on sign bits.
    Case(
        "v_cndmask_b32 v4, -v0, |v1|, {vcc}",
        {"v0": W32, "v1": W32, "vcc": BIT},
        ("v4",),
        lambda a, b, chosen: b % 2**31 if chosen else a + 2**31,
    ),
]

DISCARDED = [
    Case("s_and_b32 null, s0, 1", {"s0": W32}, ("scc",), lambda a: a % 2),
    Case("s_not_b64 null, s[0:1]", {"s[0:1]": W64}, ("scc",), lambda a: int(a != 2**64 - 1)),
    Case("v_add_co_u32 v4, null, v0, -1", {"v0": W32}, ("v4",), lambda a: a - 1),
    Case("v_add_co_ci_u32 v4, null, v0, 1, null", {"v0": W32}, ("v4",), lambda a: a + 1),
]

PARTIAL_EXEC = [
    Case(
        "v_add_co_ci_u32 v0, {vcc}, -1, v0, {vcc}",
        {"v0": W32, "vcc": BIT, "exec": BIT},
        ("v0", "vcc"),
        lambda a, c, active: divmod(a + c + 2**32 - 1, 2**32)[::-1] if active else (a, 0),
    ),
    Case(
        "v_lshlrev_b64 v[0:1], 5, v[0:1]",
        {"v[0:1]": W64, "exec": BIT},
        ("v[0:1]",),
        lambda a, active: a * 32 if active else a,
    ),
    Case(
        "v_not_b16 v0.l, v0.l",
        {"v0.l": W16, "exec": BIT},
        ("v0.l",),
        lambda a, active: -1 - a if active else a,
    ),
]


# Each follows `v_dual_mov_b32 v0, v1`, and is a function of v0, v3 and the lane's bit of VCC.
DUAL = {
    "v_dual_mov_b32 v1, v0": lambda a, c, vcc: a,
    "v_dual_add_nc_u32 v1, v0, v3": lambda a, c, vcc: a + c,
    "v_dual_and_b32 v1, v0, v3": lambda a, c, vcc: a & c,
    "v_dual_lshlrev_b32 v1, v0, v3": lambda a, c, vcc: c * 2 ** (a % 32),
    "v_dual_cndmask_b32 v1, v0, v3": lambda a, c, vcc: (a, c)[vcc],
    "v_dual_add_nc_u32 v1, 0x12345, v3": lambda a, c, vcc: c + 0x12345,
}
COVERED = {text.split()[0] for text in DUAL}


@pytest.mark.parametrize("arch", Arch)
def test_operands(arch):
    check([*CONSTANTS, *SOURCES, *DISCARDED, *PARTIAL_EXEC], arch)


def test_operands_that_a_region_knows():
    check([*SOURCES, *PARTIAL_EXEC], Arch.GFX1100, tier="regions")


@pytest.mark.parametrize("arch", Arch)
@pytest.mark.parametrize("tier", TIERS)
def test_both_halves_read_before_either_writes(arch, tier):
    lines = [f"v_dual_mov_b32 v0, v1 :: {second}" for second in DUAL]
    for rig, second in zip(rigs(lines, arch, 32, tier), DUAL.values(), strict=True):

        def model(before, after, second=second):
            for lane in active_lanes(before):
                v0, v1, _, v3 = before.vgprs[:4, lane].tolist()
                after.vgprs[:2, lane] = v1, second(v0, v3, before.vcc >> lane & 1) % 2**32

        for mask in exec_masks(32):
            check_wave(rig, noisy(rig, exec=mask), model)


@pytest.mark.parametrize("arch", Arch)
def test_dual_issue_is_refused_in_wave64(arch):
    code = assemble("v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0", arch, 32)
    with contextlib.closing(Rig(code, arch, 64)) as rig:
        assert_refused(rig, noisy(rig), "wave")
