"""Instructions through which lanes see each other, against a loop over the lanes."""

import numpy as np
import pytest

from tests.support.rig import TARGETS
from tests.support.waves import active_lanes, check_wave, exec_masks, noisy, rigs
from wavedbg.isa import Arch

COVERED = {
    *("v_readlane_b32", "v_readfirstlane_b32", "v_writelane_b32"),
    *("v_mbcnt_lo_u32_b32", "v_mbcnt_hi_u32_b32", "v_permlane64_b32"),
    *("v_permlane16_b32", "v_permlanex16_b32", "v_permlane16_var_b32", "v_permlanex16_var_b32"),
    *("ds_bpermute_b32", "ds_bpermute_fi_b32", "ds_permute_b32", "ds_swizzle_b32"),
}

on_every_target = pytest.mark.parametrize(("arch", "size"), TARGETS)


def check_all(models, arch, size):
    for rig, (text, model) in zip(rigs(list(models), arch, size), models.items(), strict=True):
        for mask in exec_masks(size):
            check_wave(rig, noisy(rig, exec=mask), model, f"{text} under {mask:#x}")


def gathering(source_of, inactive="zero"):
    """Active lanes of v0 take v1 from other lanes. `inactive` is `zero`, `fetch` or `keep`."""

    def model(before, after):
        active = active_lanes(before)
        for lane in active:
            source = source_of(before, lane)
            if source in active or inactive == "fetch":
                after.vgprs[0, lane] = before.vgprs[1, source]
            elif inactive == "zero":
                after.vgprs[0, lane] = 0

    return model


@on_every_target
def test_single_lanes_ignore_exec(arch, size):
    def read(lane_of):
        def model(before, after):
            after.scalars[4] = before.vgprs[1, lane_of(before) % size]

        return model

    def write(before, after):
        after.vgprs[0, before.scalars[2] % size] = before.scalars[1]

    models = {
        "v_readlane_b32 s4, v1, s2": read(lambda before: before.scalars[2]),
        "v_readlane_b32 s4, v1, 63": read(lambda before: 63),
        "v_readfirstlane_b32 s4, v1": read(lambda before: min(active_lanes(before), default=0)),
        "v_writelane_b32 v0, s1, s2": write,
    }
    check_all(models, arch, size)


@on_every_target
def test_counting_lower_lanes(arch, size):
    def counting(first):
        def model(before, after):
            for lane in active_lanes(before):
                mask, start = before.vgprs[1:3, lane].tolist()
                count = sum(mask >> bit & 1 for bit in range(32) if first + bit < lane)
                after.vgprs[0, lane] = (start + count) % 2**32

        return model

    halves = {"lo": 0, "hi": 32}
    models = {f"v_mbcnt_{h}_u32_b32 v0, v1, v2": counting(first) for h, first in halves.items()}
    check_all(models, arch, size)


@on_every_target
def test_rows(arch, size):
    def from_scalars(before, lane):
        return int(f"{before.scalars[3]:08x}{before.scalars[2]:08x}"[-1 - lane % 16], 16)

    forms = {"b32 v0, v1, s2, s3": from_scalars}
    if arch is Arch.GFX1201:
        forms["var_b32 v0, v1, v2"] = lambda before, lane: before.vgprs[2, lane] % 16
    rows = {"v_permlane16": (0, 1, 2, 3), "v_permlanex16": (1, 0, 3, 2)}
    switches = {"0,0": "keep", "0,1": "zero", "1,0": "fetch", "1,1": "fetch"}
    models = {
        f"{name}_{form} op_sel:[{op_sel}]": gathering(
            lambda before, lane, row=row, pick=pick: 16 * row[lane // 16] + pick(before, lane),
            inactive,
        )
        for name, row in rows.items()
        for form, pick in forms.items()
        for op_sel, inactive in switches.items()
    }
    check_all(models, arch, size)


@on_every_target
def test_halves_of_the_wave(arch, size):
    exchange = gathering(lambda before, lane: (lane + 32) % 64, "fetch")
    check_all({"v_permlane64_b32 v0, v1": exchange if size == 64 else lambda *_: None}, arch, size)


@on_every_target
def test_permutations_by_address(arch, size):
    reach = 32 if arch is Arch.GFX1100 else size

    def named(before, lane):
        return lane - lane % reach + (int(before.vgprs[2, lane]) + 0x1235) // 4 % reach

    def push(before, after):
        active = active_lanes(before)
        sent = {named(before, lane): before.vgprs[1, lane] for lane in active}
        after.vgprs[0, active] = [sent.get(lane, 0) for lane in active]

    models = {"ds_permute_b32": push, "ds_bpermute_b32": gathering(named)}
    if arch is Arch.GFX1201:
        models["ds_bpermute_fi_b32"] = gathering(named, "fetch")
    check_all({f"{name} v0, v2, v1 offset:0x1235": m for name, m in models.items()}, arch, size)


def reversed_digits(bits):
    """Within each run of 2**bits lanes, their numbers with the binary digits in reverse order."""
    return np.arange(32).reshape(-1, *[2] * bits).transpose(0, *range(bits, 0, -1)).ravel()


LANES = np.arange(32)
# The assembler encodes each pattern, from the names that its manual explains.
SWIZZLES = {
    "swizzle(QUAD_PERM,2,0,3,3)": LANES.reshape(8, 4)[:, [2, 0, 3, 3]].ravel(),
    "swizzle(BROADCAST,8,5)": LANES[5::8].repeat(8),
    "swizzle(SWAP,4)": LANES.reshape(-1, 2, 4)[:, ::-1].ravel(),
    "swizzle(REVERSE,16)": LANES.reshape(2, 16)[:, ::-1].ravel(),
    'swizzle(BITMASK_PERM,"01pip")': 8 + (LANES & 5) + (~LANES & 2),
    "swizzle(ROTATE,0,3)": np.roll(LANES, -3),
    "swizzle(ROTATE,1,7)": np.roll(LANES, 7),
    str(0xC000 | 3 << 5 | 0x18): np.roll(LANES.reshape(4, 8), -3, axis=1).ravel(),
    "swizzle(FFT,0)": reversed_digits(5),
    "swizzle(FFT,16)": reversed_digits(4),
    "swizzle(FFT,31)": LANES,
}


@on_every_target
def test_swizzles(arch, size):
    """On an AVX-512 host, QUAD_PERM reads inactive lanes unless `Value.shuffle` has its fence."""
    models = {
        f"ds_swizzle_b32 v0, v1 offset:{pattern}": gathering(
            lambda before, lane, order=order: lane - lane % 32 + order[lane % 32]
        )
        for pattern, order in SWIZZLES.items()
    }
    check_all(models, arch, size)
