"""A line's breakpoint fires once for each pass through the line, counted by running it."""

import numpy as np
import pytest

from tests.support.programs import line_of, load_source
from tests.support.running import started
from wavedbg.isa import Arch
from wavedbg.program import prepare
from wavedbg.target.events import BreakpointHit, Finished

SOURCE = """\
int bend(int x) {
    return (x >> 3) ^ x;  // bend
}
kernel void k(global int *x, global int *y, int n, int zero) {
    int i = get_global_id(0);  // index
    int sum = y[i];
    for (int j = 0; j < n; j++) {  // outer
        sum += x[i + j] * n;  // sum
        for (int m = 0; m < n; m++)  // inner
            x[m * n + i] = bend(sum + m);  // nested
    }
    #pragma unroll
    for (int j = 0; j < 4; j++)
        y[j * n] = x[j * n + i] + sum;  // unrolled
    #pragma unroll 2
    for (int j = 0; j < n; j++)
        y[j + i] = x[j * 3] * 2;  // remainder
    if (zero)
        x[9] = sum;  // never
    y[i + 1] = x[i] > 0 ? x[1] - sum : y[n] * sum;  // choice
    y[i + 2] = bend(y[0]);  // last
}
"""
N = 5
PASSES = {
    "// bend": N * N + 1,
    "// index": 1,
    "// outer": 1,
    "// sum": N,
    "// nested": N * N,
    "// unrolled": 4,
    "// remainder": N,
    "// never": 0,
    "// choice": 1,
    "// last": 1,
}


@pytest.fixture(params=[(0, Arch.GFX1100), (2, Arch.GFX1100), (2, Arch.GFX1201)], ids=str)
def kernel(request, tmp_path):
    opt, arch = request.param
    return load_source(tmp_path, "passes.cl", SOURCE, opt=opt, arch=arch).kernel()


def stops(kernel, addresses):
    x, y = np.ones((2, 64), np.int32)
    launch = prepare(kernel, dict(enumerate((x, y, N, 0))), 1, 1)
    count = 0
    with started(launch) as execution:
        execution.set_breakpoints([launch.load_address + address for address in addresses])
        while isinstance(event := execution.resume(), BreakpointHit):
            count += 1
    assert event == Finished()
    return count


def test_lines(kernel):
    def count(marker):
        found = kernel.code.debug.line_addresses(kernel.entry, line_of(SOURCE, marker))
        return stops(kernel, found.addresses)

    assert {marker: count(marker) for marker in PASSES} == PASSES
    # Optimised, all that is left of the inner `for` is the test at the end of each round.
    assert count("// inner") == (N if kernel.scratch_size else N * N)


def test_functions(kernel):
    assert stops(kernel, kernel.code.debug.function_addresses(kernel.entry, "bend")) == N * N + 1
