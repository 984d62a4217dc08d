"""Relative addressing and swaps, against indexing an array of registers."""

import numpy as np
import pytest

from tests.support.models import WAVE_SIZES
from tests.support.rig import TIERS
from tests.support.waves import active_lanes, assert_refused, check_wave, exec_masks, noisy, rigs
from wavedbg.isa import Arch, Scalar

# For each, the distances of the source and of the destination, given M0.
DISTANCES = {
    "movrels": lambda m0: (m0, 0),
    "movreld": lambda m0: (0, m0),
    "movrelsd": lambda m0: (m0, m0),
    "movrelsd_2": lambda m0: (m0 % 1024, m0 // 2**16 % 1024),
}
MOVES = [
    *(f"v_{kind}_b32 v10, v20" for kind in DISTANCES),
    *(f"s_{kind}_b32 s10, s20" for kind in ("movrels", "movreld", "movrelsd_2")),
    *(f"s_{kind}_b64 s[10:11], s[20:21]" for kind in ("movrels", "movreld")),
]
COVERED = {text.split()[0] for text in MOVES} | {"v_swap_b32", "v_swap_b16", "v_swaprel_b32"}

# Within the registers, at and past their ends, and with a distance in each half.
OFFSETS = (0, 6, 86, 88, 96, 98, 235, 236, 245, 246, 2**32 - 2, 10 << 16, 0x8404_8406, 246 << 16)

everywhere = pytest.mark.parametrize(
    ("arch", "size", "tier"), [(*target, tier) for target in WAVE_SIZES.items() for tier in TIERS]
)


def moving(text):
    name = text.split()[0]
    count = 2 if name.endswith("64") else 1

    def model(before, after):
        if name[0] == "v":
            old, new, lanes = before.vgprs, after.vgprs, active_lanes(before)
        else:  # VCC follows the SGPRs
            old, new = (state.scalars[: Scalar.TTMP0, np.newaxis] for state in (before, after))
            lanes = [0]
        distances = DISTANCES[name[2:-4]](int(before.scalars[Scalar.M0]))
        source, destination = 20 + distances[0], 10 + distances[1]
        source = source if source + count <= len(old) else 0
        if destination + count <= len(old):
            new[destination : destination + count, lanes] = old[source : source + count, lanes]

    return model


def check(models, arch, size, tier, offsets=(0,)):
    lines = list(models)
    for rig, text in zip(rigs(lines, arch, size, tier), lines, strict=True):
        for m0 in offsets:
            before = noisy(rig, exec=exec_masks(size)[-1], m0=m0)
            check_wave(rig, before, models[text], f"{text} with M0 {m0:#x}")


@everywhere
def test_moves(arch, size, tier):
    check({text: moving(text) for text in MOVES}, arch, size, tier, OFFSETS)


@everywhere
def test_relative_swap(arch, size, tier):
    def model(before, after):
        source, destination = DISTANCES["movrelsd_2"](int(before.scalars[Scalar.M0]))
        pair = [20 + source, 10 + destination]
        if max(pair) < len(before.vgprs):
            for lane in active_lanes(before):
                after.vgprs[pair, lane] = before.vgprs[pair[::-1], lane]

    check({"v_swaprel_b32 v10, v20": model}, arch, size, tier, OFFSETS)


@everywhere
def test_swaps(arch, size, tier):
    def swapping(first, second):
        """Each is a register and a selection of its halves."""

        def model(before, after):
            old, new = (s.vgprs.view(np.uint16).reshape(-1, size, 2) for s in (before, after))
            for lane in active_lanes(before):
                new[first[0], lane, first[1]] = old[second[0], lane, second[1]]
                new[second[0], lane, second[1]] = old[first[0], lane, first[1]]

        return model

    models = {
        "v_swap_b32 v1, v2": swapping((1, [0, 1]), (2, [0, 1])),
        "v_swap_b16 v1.l, v2.h": swapping((1, 0), (2, 1)),
        "v_swap_b16 v1.h, v2.h": swapping((1, 1), (2, 1)),
        "v_swap_b16 v1.h, v1.l": swapping((1, 1), (1, 0)),
        "v_swap_b16 v1.l, v1.l": swapping((1, 0), (1, 0)),
    }
    check(models, arch, size, tier)


def test_indexing_from_a_special_register_is_refused():
    for rig in rigs(["s_movrels_b32 s0, ttmp0", "s_movreld_b32 ttmp2, s0"], Arch.GFX1100, 32):
        assert_refused(rig, noisy(rig), "must start from an SGPR")
