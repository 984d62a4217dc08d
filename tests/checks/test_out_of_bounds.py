"""Overruns that land in memory that is there, so that no fault shows them."""

import re
from dataclasses import replace

import numpy as np
import pytest

from tests.support.sessions import kernel_of
from wavedbg.api.launch import launch_of, prepared_of

BUILDS = [
    ("gfx1100", 2, 32),
    ("gfx1201", 0, 64),
    pytest.param("gfx1100", 0, 32, marks=pytest.mark.long),
    pytest.param("gfx1201", 2, 64, marks=pytest.mark.long),
]

NEIGHBOURS = """\
#include <hip/hip_runtime.h>
__global__ void k(float* out, int read, int write, int add) {
    __shared__ float a[64], b[64];
    __shared__ int bins[64];
    const int t = threadIdx.x;
    a[t] = t; b[t] = -t; bins[t] = 0;
    __syncthreads();
    b[t] = a[t + read];
    __syncthreads();
    a[t + write] = 1;
    __syncthreads();
    atomicAdd(&bins[t + add], 1);
    __syncthreads();
    out[t] = a[63 - t] + (t < 32 ? b[t] : a[t]) + bins[t];
}
"""


def bounds(launch, **options):
    return launch.check(only="out-of-bounds", **options)


@pytest.mark.parametrize(("arch", "opt", "wave_size"), BUILDS)
def test_an_array_in_lds_ends_where_the_next_begins(tmp_path, arch, opt, wave_size):
    kernel = kernel_of(tmp_path, "k.hip", NEIGHBOURS, arch=arch, opt=opt, wave_size=wave_size)

    def found(*steps):
        return bounds(kernel.launch("zeros:f32:64", *steps, groups=1, group_size=64))

    assert found(0, 0, 0) == []
    # Whichever way the arrays lie, one of the two directions stays inside the workgroup's LDS.
    for position, (line, name) in enumerate([(8, "a"), (10, "a"), (12, "bins")]):
        steps = [[sign * (n == position) for n in range(3)] for sign in (1, -1)]
        findings = [found(*each)[0] for each in steps]
        assert [finding.line for finding in findings] == [line, line]
        past, before = findings
        assert past.fatal or f"4 bytes past the end of {name} (256 bytes)" in past.message
        assert past.fatal or f"that is {name}[64]" in past.message
        assert before.fatal or f"4 bytes before the start of {name}" in before.message
        assert not (past.fatal and before.fatal)
        assert (past.lanes, before.lanes) == ((63 % wave_size,), (0,))


PRIVATE = """\
kernel void k(global int* out, int n, int at) {
    int first[40], second[40];
    for (int i = 0; i < n; ++i) { first[i] = i; second[i] = -i; }
    const int t = get_local_id(0);
    out[t] = first[t + at]
        + second[t + at];
}
"""


@pytest.mark.parametrize(("arch", "opt", "wave_size"), BUILDS)
def test_an_array_in_scratch_ends_where_the_next_begins(tmp_path, arch, opt, wave_size):
    kernel = kernel_of(tmp_path, "k.cl", PRIVATE, arch=arch, opt=opt, wave_size=wave_size)
    assert bounds(kernel.launch("zeros:i32:32", 40, 8, groups=1, group_size=32)) == []
    findings = bounds(kernel.launch("zeros:i32:32", 40, 9, groups=1, group_size=32))
    inside = [finding for finding in findings if not finding.fatal]
    assert inside
    for finding in inside:
        name = {5: "first", 6: "second"}[finding.line]
        assert f"4 bytes past the end of {name} (160 bytes)" in finding.message
        assert finding.lanes == (31,)


LOCALS = """\
kernel void k(global int* out, local int* a, local int* b, int step) {
    const int t = get_local_id(0);
    b[t] = t;
    a[t + step] = t;
    barrier(CLK_LOCAL_MEM_FENCE);
    local int* from = a;
    for (int i = 0; i < step + 2; ++i) { out[t] += from[t]; from = from == a ? b : a; }
}
"""


def test_a_local_argument_is_an_allocation_and_a_pointer_may_move_between_two(tmp_path):
    kernel = kernel_of(tmp_path, "k.cl", LOCALS)

    def found(step):
        arguments = "zeros:i32:32", "local:128", "local:128", step
        return bounds(kernel.launch(*arguments, groups=1, group_size=32))

    assert found(0) == []
    (finding,) = found(2)
    assert (finding.line, finding.lanes) == (4, (30, 31))
    assert re.search(r"past the end of a \(128 bytes\)\s+that is a\[32\].* b\[0\]", finding.message)


COPY = "kernel void k(global int* x, int step) { x[get_local_id(0) * step] += 1; }"


def narrowed(launch, size, holes=None):
    """As a host that hands over a view of a larger allocation would."""
    prepared = prepared_of(launch)
    extents = [replace(e, size=size, holes=holes) if e.name == "x" else e for e in prepared.extents]
    return launch_of(replace(prepared, extents=tuple(extents)))


def test_a_view_ends_before_its_allocation_does(tmp_path):
    launch = kernel_of(tmp_path, "k.cl", COPY).launch("zeros:i32:64", 1, groups=1, group_size=32)
    assert bounds(narrowed(launch, 128)) == []
    (finding,) = bounds(narrowed(launch, 127))
    assert "4-byte read 1 byte past the end of argument x (127 bytes)" in finding.message
    assert (finding.lanes, finding.count, finding.fatal) == ((31,), 2, False)


def test_a_strided_view_does_not_own_its_gaps(tmp_path):
    kernel, odd = kernel_of(tmp_path, "k.cl", COPY), np.arange(252) // 4 % 2 == 1

    def found(step):
        launch = kernel.launch("zeros:i32:64", step, groups=1, group_size=32)
        return bounds(narrowed(launch, 252, odd))

    assert found(2) == []
    (finding,) = found(1)
    assert "at byte 4, in a gap between the elements of argument x" in finding.message
    assert finding.lanes == tuple(range(1, 32, 2))


def test_a_write_to_read_only_memory_is_out_of_bounds(tmp_path):
    x = np.zeros(32, np.int32)
    x.flags.writeable = False
    (finding,) = kernel_of(tmp_path, "k.cl", COPY).launch(x, 1, groups=1, group_size=32).check()
    assert (finding.kind, finding.fatal) == ("out-of-bounds", True)
    assert "read-only" in finding.message


MASKED = """\
#include <hip/hip_runtime.h>
__global__ void k(int* x, int* out, int n) {
    auto buffer = __builtin_amdgcn_make_buffer_rsrc(x, 0, 4 * n, 0x31004000);
    out[threadIdx.x] = __builtin_amdgcn_raw_buffer_load_b32(buffer, 4 * threadIdx.x, 0, 0);
}
"""


@pytest.mark.parametrize("arch", ["gfx1100", "gfx1201"])
def test_a_range_checked_access_is_reported_only_on_request(tmp_path, arch):
    kernel = kernel_of(tmp_path, "k.hip", MASKED, arch=arch)

    def launch(n):
        return kernel.launch(f"zeros:i32:{n}", "empty:i32:32", n, groups=1, group_size=32)

    assert launch(30).check() == launch(32).check(only="buffer-range") == []
    (finding,) = launch(30).check(only="buffer-range")
    assert (finding.kind, finding.line, finding.lanes) == ("out-of-bounds", 4, (30, 31))
    assert "4-byte read 4 bytes past the end of argument x (120 bytes)" in finding.message
    for name in ("buffer-range", "out-of-bounds"):
        assert launch(30).check(also="buffer-range", suppress=f"{name}:k.hip:4") == []
        assert len(launch(30).check(also="buffer-range", suppress=f"{name}:k.hip:3")) == 1
