"""What the kernels' comments cannot say: chosen inputs, large grids and the matrix view."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import wavedbg
from tests.checks.cases import KERNELS
from tests.conformance.configuration import ARCHS
from tests.support.programs import write

DIVIDE = """
kernel void k(global float *out, global const float *x, global const float *y) {
    size_t i = get_global_id(0);
    out[i] = 2 * (x[i] / y[i]);
}
"""
GRID_BARRIER = """
kernel void k(global atomic_int *arrived, int expected) {
    if (get_local_id(0) == 0) {
        atomic_fetch_add(arrived, 1);
        while (atomic_load(arrived) < expected) __builtin_amdgcn_s_sleep(1);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
}
"""


def divide(folder, x, y):
    kernel = wavedbg.load(write(folder, "k.cl", DIVIDE)).kernel()
    return kernel.launch("empty:f32:64", x, y, groups=1, group_size=64).check()


def test_nans_and_infinities_that_were_given_are_silent(tmp_path):
    x = np.ones(64, np.float32)
    x[[3, 9, 20]] = np.nan, np.inf, -np.inf
    assert divide(tmp_path, x, np.ones(64, np.float32)) == []


def test_a_nan_that_was_made_is_found_among_many_that_were_given(tmp_path):
    x, y = np.full(64, np.nan, np.float32), np.ones(64, np.float32)
    x[41] = y[41] = 0
    (finding,) = divide(tmp_path, x, y)
    assert re.search(r"NaN in out\[41\] began at .*0 / 0", finding.message)
    assert finding.count == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_one_infinity_of_either_sign_among_many_large_numbers(tmp_path, sign):
    x, y = np.resize(np.float32([1e38, -1e38]), 2**18), np.ones(2**18, np.float32)
    x[200_001], y[200_001] = sign, 0
    kernel = wavedbg.load(write(tmp_path, "k.cl", DIVIDE)).kernel()
    (finding,) = kernel.launch(np.zeros_like(x), x, y, groups=2**10, group_size=256).check()
    assert "infinity in out[200001]" in finding.message


def test_a_nan_that_is_made_from_given_infinities(tmp_path):
    x = np.ones(64, np.float32)
    x[7] = np.inf
    (finding,) = divide(tmp_path, x, x.copy())
    assert re.search(r"NaN in out\[7\] began at .*inf / inf.*x\[7\]", finding.message)


@pytest.mark.parametrize("arch", ARCHS)
def test_a_grid_barrier_needs_every_workgroup_to_be_resident(tmp_path, arch):
    path = write(tmp_path, "k.cl", GRID_BARRIER)
    kernel = wavedbg.load(path, arch=arch, flags=["-cl-std=CL2.0"]).kernel()

    def check(groups):
        return kernel.launch("zeros:i32:1", groups, groups=groups, group_size=256).check()

    assert check(20) == []
    (finding,) = check(1000)
    stays, unstarted = re.search(
        r"(?s)stays (\d+).*\n(\d+) more workgroups", finding.message
    ).groups()
    assert (finding.kind, finding.line, int(stays) + int(unstarted)) == ("hang", 5, 1000)


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_transposed_product_shows_in_the_matrix_view(arch, is_fixed):
    a, b = np.random.default_rng(0).integers(-9, 9, (2, 16, 16)).astype(np.float16)
    out, source = np.zeros((16, 16), np.float32), KERNELS.with_name("bugs") / "transposed_tile.hip"
    kernel = wavedbg.load(source, arch=arch, opt=0, defines=["FIXED"] * is_fixed).kernel()
    launch = kernel.launch(out, a, b, groups=1, group_size=32)
    assert launch.check() == []
    with launch.debug() as session:
        session.execute("break 24")
        session.execute("continue")
        view = session.matrix("d", "product").values
        shown = session.execute("matrix d product")
        session.execute("delete")
        session.execute("continue")
    assert_array_equal(view, a @ b)
    assert re.search(r"\s+".join(f"{value:g}" for value in view[1]), shown)
    assert_array_equal(out, view if is_fixed else view.T)
    assert not np.array_equal(view, view.T)
