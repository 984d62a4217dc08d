"""Blocks of registers, and transposed loads, which must leave a matrix as WMMA wants it."""

import numpy as np
import pytest

from tests.support.memories import (
    GLOBAL_BASED,
    SCRATCH,
    SIZES,
    SOME_LANES,
    STARTS,
    benches,
    registers,
)
from tests.support.rig import MEMORY, TIERS, refusal
from wavedbg.isa import Arch, Scalar

ARCH = Arch.GFX1201
BLOCK = registers(8, 32)
COVERED = {
    *(f"{space}_{verb}_block" for space in ("global", "scratch") for verb in ("load", "store")),
    *("global_load_tr_b64", "global_load_tr_b128"),
}


@pytest.mark.parametrize(
    ("addressing", "wave_size", "tier"),
    [(GLOBAL_BASED, 32, "handlers"), (SCRATCH, 64, "handlers"), (SCRATCH, 32, "regions")],
    ids=["global", "scratch in wave64", "scratch in a region"],
)
def test_blocks_move_the_registers_that_m0_names(addressing, wave_size, tier):
    texts = [addressing.text("load_block", dst=BLOCK), addressing.text("store_block", data=BLOCK)]
    (space,) = addressing.spaces
    for bench in benches(texts, ARCH, wave_size, tier):
        addresses = [STARTS[space] + lane * 128 % SIZES[space] for lane in range(wave_size)]
        addresses[-1] = STARTS[space] + SIZES[space] - 124  # with no room for the last register
        for chosen in (0x7FFF_FFFF, 0x4000_0A31, 0):
            before = bench.state(SOME_LANES | 1 << wave_size - 1)
            before.set_sgprs(Scalar.M0, 1, chosen)
            addressing.aim(before, addresses)
            bench.check(before, moved(bench.text, before, addresses, chosen))
        before.set_sgprs(Scalar.M0, 1, 0x8000_0001)
        assert list(bench.fault(before).addresses) == [wave_size - 1]


def moved(text, before, addresses, chosen):
    after = before.copy()
    for lane in before.active:
        for number in (number for number in range(32) if chosen >> number & 1):
            address = addresses[lane] + 4 * number
            if "load" in text:
                after.set_vgprs(8 + number, 1, lane, before.read(address, 4, lane))
            else:
                after.write(address, 4, before.vgprs(8 + number, 1, lane), lane)
    return after


def place_of_halves(lane):
    return lane // 16 * 8 + lane % 8, lane // 8 % 2 * 8


def place_of_bytes(lane):
    return lane // 8 * 4 + lane % 4, lane // 4 % 2 * 8


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(
    ("name", "dtype", "wave_size", "place"),
    [
        ("load_tr_b128", np.uint16, 32, place_of_halves),
        ("load_tr_b128", np.uint16, 64, place_of_halves),
        ("load_tr_b64", np.uint8, 32, place_of_bytes),
    ],
)
def test_a_transposed_load_gives_each_lane_part_of_a_column(name, dtype, wave_size, place, tier):
    """`place` is the row and column at which programs point each lane."""
    itemsize = np.dtype(dtype).itemsize
    count, share = 64 * itemsize // wave_size, 256 // wave_size
    text = GLOBAL_BASED.text(name, dst=registers(8, count))
    for bench in benches([text], ARCH, wave_size, tier):
        before = bench.state()
        matrix = before.memory.view(dtype)[: 16 * 24].reshape(16, 24)
        addresses = [
            MEMORY + (24 * row + column) * itemsize for row, column in map(place, range(32))
        ]
        GLOBAL_BASED.aim(before, addresses + [MEMORY - 4096] * (wave_size - 32))
        after = before.copy()
        for lane in before.lanes:
            first = lane // 16 % 2 * 8 + lane // 32 * 4
            part = matrix[first : first + share, lane % 16]
            after.set_vgprs(8, count, lane, int.from_bytes(part.tobytes(), "little"))
        bench.check(before, after)

        before.set_exec(0)
        bench.check(before, before)
        before.set_exec(SOME_LANES)
        assert "every lane" in bench.fault(before).reason


def test_transposed_bytes_are_refused_in_wave64():
    assert "wave64" in refusal("global_load_tr_b64 v0, v[0:1], off", ARCH, 64)
