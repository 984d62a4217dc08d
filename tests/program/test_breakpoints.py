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

UNOPTIMISED = """\
#include <hip/hip_runtime.h>
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
__device__ int halve(int x) {
    if (x < 2)  // 5
        return x;  // 2
    return x / 2;  // 3
}
__global__ void k(int *x, int *y, int n, int zero) {
    int i = threadIdx.x + blockIdx.x * blockDim.x;  // 1
    for (int j = i; j < n; j++) {  // 1
        y[j] = LARGER(x[j], y[j + 1]) + LARGER(x[0], j);  // 5
        y[j] += halve(j);  // 5
        if (j == 1 || (j == 3 && x[j]))  // 5
            continue;  // 2
        switch (j) {  // 3
        case 0: y[0]++; break;  // 1
        default: atomicAdd(y, x[j] +
                              x[j + 1]);  // 2
        }
    }
    int left = 3;  // 1
    while (left > i)  // 1
        left--;  // 3
    do {
        left++;  // 4
    } while (left < 4);  // 4
    for (int j = 0; j < n; j++) x[j] += j;  // 1
    if (zero)  // 1
        x[0] = 0;  // 0
    else
        x[1] = 0;  // 1
}
"""


@pytest.fixture(params=[(0, Arch.GFX1100), (2, Arch.GFX1100), (2, Arch.GFX1201)], ids=str)
def kernel(request, tmp_path):
    opt, arch = request.param
    return load_source(tmp_path, "passes.cl", SOURCE, opt=opt, arch=arch).kernel()


def stops(kernel, addresses):
    x, y = np.full(64, 2, np.int32), np.ones(64, np.int32)
    launch = prepare(kernel, dict(enumerate((x, y, N, 0))), 1, 1)
    count = 0
    with started(launch) as execution:
        execution.set_breakpoints({launch.load_address + address: None for address in addresses})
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


@pytest.mark.parametrize("arch", Arch)
def test_unoptimised_code_stops_as_often_as_its_comments_say(tmp_path, arch):
    kernel = load_source(tmp_path, "passes.hip", UNOPTIMISED, opt=0, arch=arch).kernel()
    lines = enumerate(UNOPTIMISED.split("\n"), 1)
    expected = {number: int(text.split("//")[1]) for number, text in lines if "//" in text}
    found = {line: kernel.code.debug.line_addresses(kernel.entry, line) for line in expected}
    assert {line: stops(kernel, place.addresses) for line, place in found.items()} == expected
