"""Kernels to step through. A comment at the end of a line is its name."""

import numpy as np
import pytest

from tests.support.sessions import kernel_of

TARGETS = [{"arch": "gfx1100", "wave_size": 32}, {"arch": "gfx1201", "wave_size": 64}]
on_both_targets = pytest.mark.parametrize("target", TARGETS, ids=lambda target: target["arch"])

CALLS = """\
#include <hip/hip_runtime.h>
__device__ __attribute__((noinline)) int fib(int n) {
    if (n < 2)                  // test
        return n;               // small
    int a = fib(n - 1);         // first
    int b = fib(n - 2);         // second
    return a + b;               // sum
}                               // leave
__device__ __forceinline__ int twice(int v) {
    int w = fib(v);             // inner
    return w * 2;               // double
}
__global__ void calls(int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;  // index
    int r = twice(n);           // outer
    out[i] = r + sinf(i) * 0;   // store
}                               // end
"""

BRANCHES = """\
kernel void branches(global int *out)
{
    int i = get_global_id(0);   // index
    int sum = 0;                // zero
    for (int k = 0; k < 3; k++) // loop
        sum += i + k;           // add
    if (i > 100000)             // never
        sum = -1;               // dead
    if (i % 2)                  // parity
        sum += 1000;            // odd
    out[i] = sum;               // store
}                               // end
"""

EXCHANGE = """\
kernel void exchange(global int *out, global int *total)
{
    local int tile[256];
    int me = get_local_id(0);                   // index
    tile[me] = get_global_id(0) + 1;            // put
    barrier(CLK_LOCAL_MEM_FENCE);               // barrier
    int other = tile[255 - me];                 // take
    out[get_global_id(0)] = other;              // store
    atomic_add(total, 1);                       // count
}
"""


class Lines:
    """`lines.store` is that line's number, and `lines[n]` its name."""

    def __init__(self, source):
        marked = enumerate(source.splitlines(), 1)
        self._names = {n: text.rpartition("// ")[2] for n, text in marked if "// " in text}
        vars(self).update({name: number for number, name in self._names.items()})

    def __getitem__(self, number):
        return self._names.get(number, number)


def calls(folder, n=3, **options):
    kernel = kernel_of(folder, "calls.hip", CALLS, **{"opt": 0, **options})
    return kernel.launch(np.zeros(8, np.int32), n, groups=1, group_size=8)


def branches(folder, groups=2, **options):
    kernel = kernel_of(folder, "branches.cl", BRANCHES, **{"opt": 0, **options})
    return kernel.launch(np.zeros(groups * 128, np.int32), groups=groups, group_size=128)


def exchange(folder, **options):
    kernel = kernel_of(folder, "exchange.cl", EXCHANGE, **{"opt": 0, **options})
    return kernel.launch(np.zeros(512, np.int32), np.zeros(1, np.int32), groups=2, group_size=256)


def visited(session, command, count, lines):
    """The names of the lines at which a command, repeated, stops."""
    return " ".join(str(lines[session.execute(command) and session.line]) for _ in range(count))
