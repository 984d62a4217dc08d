"""Positions, barriers, atomics, shuffles and copies, in every kind of build, against NumPy."""

import functools
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import wavedbg

KERNELS = Path(__file__).parent / "kernels"
BUILDS = [("gfx1100", 32, 2), ("gfx1100", 64, 0), ("gfx1201", 32, 0), ("gfx1201", 64, 2)]
GROUPS = 2


class Build:
    def __init__(self, arch, wave_size, opt):
        self.wave_size = wave_size
        self.load = functools.partial(wavedbg.load, arch=arch, wave_size=wave_size, opt=opt)

    @functools.cached_property
    def opencl(self):
        return self.load(KERNELS / "cooperation.cl", flags=["-cl-std=CL2.0"])

    @functools.cached_property
    def hip(self):
        return self.load(KERNELS / "cooperation.hip")


@pytest.fixture(scope="module", params=BUILDS, ids=str)
def build(request):
    return Build(*request.param)


def numbers(count, dtype=np.int64):
    limit = 2**50 if dtype is np.int64 else 2**20
    return np.random.default_rng(1).integers(-limit, limit, count, dtype)


def assert_rows(kernel, group_size, model, part_size):
    """`model` gives the rows for one part of a group, from its numbers and their positions."""
    x = numbers(GROUPS * group_size)
    groups = np.arange(x.size).reshape(GROUPS, -1)
    parts = [
        group[at : at + part_size] for group in groups for at in range(0, group_size, part_size)
    ]
    expected = np.hstack(
        [np.array(np.broadcast_arrays(*model(x[at], at), at))[:-1] for at in parts]
    )
    out = np.zeros(expected.shape, np.int64)
    kernel.launch(out, x, groups=(GROUPS,), group_size=(group_size,)).run()
    assert_array_equal(out, expected)


def mask(bits):
    return np.uint64(sum(int(bit) << lane for lane, bit in enumerate(bits))).view(np.int64)


def test_opencl_positions(build):
    groups, size = np.array([2, 3, 2]), np.array([5, 4, 3])
    out = np.zeros((26, *(groups * size)[::-1]), np.int32)
    build.opencl["positions"].launch(out, 3, groups=(2, 3, 2), group_size=(5, 4, 3)).run()
    ids = np.indices(out.shape[1:])[::-1]
    expected = []
    for at, count, extent in zip([*ids, 0], [*groups, 1], [*size, 1], strict=True):
        expected += [at, at % extent, at // extent, count * extent, extent, count]
    expected += [3, np.ravel_multi_index((ids.T % size).T[::-1], size[::-1])]
    assert_array_equal(out, np.broadcast_arrays(*expected))


def test_hip_positions(build):
    groups, size = (2, 3, 4), (5, 4, 3)
    out = np.zeros((13, *groups[::-1], *size[::-1]), np.int32)
    build.hip["positions"].launch(out, groups=groups, group_size=size).run()
    expected = [*np.indices(out.shape[1:])[::-1], *size, *groups, build.wave_size]
    assert_array_equal(out, np.broadcast_arrays(*expected))


def test_sub_groups_with_a_partial_one(build):
    def model(x, at):
        rank, low = at % 100, x.astype(np.int32)
        return [
            *(rank // build.wave_size, rank % build.wave_size, x.size, -(-100 // build.wave_size)),
            *(x.max(), x.cumsum(), low.cumsum(dtype=np.int32) - low, x[3], 70 in at, 70 not in at),
        ]

    assert_rows(build.opencl["sub_groups"], 100, model, build.wave_size)


def test_work_groups(build):
    def model(x, at):
        scans = np.maximum.accumulate(x), x.cumsum() - x
        return [x.sum(), x.astype(np.int16).min(), *scans, x[67], 70 in at, 70 not in at]

    assert_rows(build.opencl["work_groups"], 100, model, 100)


def test_shuffles(build):
    def model(x, at):
        lane = np.arange(x.size)
        return [
            x[5],
            x[lane // 16 * 16 + at * 7 % 16],
            x[np.where(lane < 3, lane, lane - 3)],
            x[np.where(lane % 8 < 5, lane + 3, lane)],
            np.roll(x, x.size // 2),
            at ^ 1,
            x[lane ^ (x.size - 2)].astype(np.int32) * (lane % 2),
        ]

    assert_rows(build.hip["shuffles"], 128, model, build.wave_size)


def test_votes(build):
    everything = numbers(GROUPS * 100).reshape(GROUPS, -1)

    def model(x, at):
        group = at[0] // 100
        peers = [mask(x & 3 == value) for value in x & 3]
        in_wave = [mask(x < 0), 70 in at, 70 not in at, peers, x.sum().astype(np.int32)]
        return [*in_wave, (everything[group] < 0).sum(), group == 0, group != 0]

    assert_rows(build.hip["votes"], 100, model, build.wave_size)


def test_tiles(build):
    assert_rows(
        build.hip["tiles"], 96, lambda x, at: [x.sum(), mask(x < 0), at % 8, at % 96 // 8], 8
    )


def run_atomics(kernel, *arrays):
    x = numbers(200, np.int32)
    kernel.launch(*arrays, x, groups=(2,), group_size=(100,)).run()
    return x, [-x.sum(), x.min()], np.bitwise_xor.reduce(x)


def test_old_opencl_atomics(build):
    totals, wide = np.zeros(9, np.int32), np.zeros(1, np.int64)
    x, first, xor = run_atomics(build.opencl["old_atomics"], totals, wide)
    one = np.float32(1).view(np.int32)
    assert totals.tolist() == [*first, x[x < 0].max(), xor, 200, 9, -1, one, 6]
    assert wide[0] == int(x.sum()) << 20


def test_new_opencl_atomics(build):
    totals, real = np.zeros(5, np.int32), np.zeros(1, np.float32)
    _, first, xor = run_atomics(build.opencl["new_atomics"], totals, real)
    assert [*totals, *real] == [*first, xor, 1, 5, 200]


def test_hip_atomics(build):
    ints, reals, halves = np.zeros(6, np.int32), np.zeros(2), np.zeros(4, np.float16)
    x, first, xor = run_atomics(build.hip["atomics"], ints, reals, halves)
    assert ints.tolist() == [*first, xor, 200 % 7, 9, 4]
    assert [*reals, *halves] == [100, x.max(), 200, -400, 0, 200]


def test_asynchronous_copies(build):
    source = np.arange(600, dtype=np.float32).reshape(-1, 2)
    out = np.zeros((200, 2), np.float32)
    build.opencl["copies"].launch(out, source, groups=(1,), group_size=(70,)).run()
    assert_array_equal(out[::2], source[::3][::-1])
    assert not out[1::2].any()


def test_vectors_of_three_touch_three_elements(build):
    source, out = np.arange(31, dtype=np.int16), np.zeros(31, np.int16)
    halves = np.full((10, 4), 7, np.float16)
    wide = np.arange(30, dtype=np.float32) + 1024.75
    build.opencl["vectors"].launch(out, source, halves, wide, groups=(1,), group_size=(10,)).run()
    assert_array_equal(out[1:].reshape(-1, 3), source[1:].reshape(-1, 3)[:, ::-1])
    assert_array_equal(wide, np.arange(30) + 1024)
    assert_array_equal(halves, np.column_stack([wide.reshape(-1, 3), np.full(10, 7)]))
