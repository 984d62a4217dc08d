"""Compiled kernels that contend for memory from every core, or reach it through descriptors."""

import threading
from contextlib import closing

import numpy as np
import pytest

from tests.support.models import WAVE_SIZES
from tests.support.programs import load_source
from tests.support.rig import TARGETS
from wavedbg import program
from wavedbg.softgpu.execution import SoftExecution
from wavedbg.target.events import Finished

SOURCE = """
#include <hip/hip_runtime.h>

#define GLOBAL_ID (blockIdx.x * blockDim.x + threadIdx.x)
typedef unsigned long long u64;
typedef unsigned quad __attribute__((ext_vector_type(4)));

__global__ void contend(const int *in, int *ints, u64 *wide, float *floats, double *doubles,
                        unsigned *tickets, unsigned *counter) {
  __shared__ int bins[8];
  __shared__ float top;
  if (threadIdx.x < 8) bins[threadIdx.x] = 0;
  if (threadIdx.x == 0) top = 0;
  __syncthreads();
  int i = GLOBAL_ID, x = in[i], bin = i % 8;
  atomicAdd(&bins[bin], x);
  atomicMax(&top, float(x));
  atomicMin(&ints[8 + bin], x);
  atomicXor(&ints[16 + bin], x);
  atomicAdd(&wide[bin], u64(x) << 24);
  atomicAdd(&floats[bin], float(x % 16));
  atomicAdd(&doubles[bin], x);
  tickets[i] = atomicInc(&counter[bin], ~0u);
  __syncthreads();
  if (threadIdx.x < 8) atomicAdd(&ints[threadIdx.x], bins[threadIdx.x]);
  if (threadIdx.x == 0) atomicMax(&floats[8], top);
}

// Plain loads and stores under a lock, which only the fences make safe.
__global__ void lock(int *held, unsigned *total) {
  if (threadIdx.x) return;
  for (int turn = 0; turn < 16; ++turn) {
    while (atomicCAS(held, 0, 1)) {}
    __threadfence();
    *(volatile unsigned *)total += blockIdx.x;
    __threadfence();
    atomicExch(held, 0);
  }
}

#define BUFFER(pointer, bytes) __builtin_amdgcn_make_buffer_rsrc(pointer, 0, bytes, 0x31027000)

__global__ void tails(unsigned *in, unsigned *out, int in_count, int out_count) {
  int at = 16 * GLOBAL_ID;
  quad values = __builtin_amdgcn_raw_buffer_load_b128(BUFFER(in, 4 * in_count), at, 0, 0);
  __builtin_amdgcn_raw_buffer_store_b128(values + 1, BUFFER(out, 4 * out_count), at, 0, 0);
}

// As Triton masks lanes.
__global__ void masked(unsigned short *in, unsigned char *out, int *sums, int n) {
  int i = GLOBAL_ID;
  auto at = [&](int offset) { return i < n && i % 3 ? offset : 0x80000000; };
  int x = __builtin_amdgcn_raw_buffer_load_b16(BUFFER(in, 0x7ffffffe), at(2 * i), 0, 0);
  __builtin_amdgcn_raw_buffer_store_b8(x >> 4, BUFFER(out, 0x7ffffffe), at(i), 0, 0);
  __builtin_amdgcn_raw_ptr_buffer_atomic_add_i32(x + 1, BUFFER(sums, 16), at(i % 5 * 4), 0, 0);
}
"""
GROUP_SIZE = 128


@pytest.fixture(scope="module", params=TARGETS, ids=lambda target: "{}-wave{}".format(*target))
def kernels(request, tmp_path_factory):
    arch, wave_size = request.param
    folder = tmp_path_factory.mktemp("kernels")
    options = {"arch": arch, "wave_size": wave_size, "flags": ["-munsafe-fp-atomics"]}
    return load_source(folder, "memory.hip", SOURCE, **options)


def run_on_all_cores(kernel, *values, groups):
    launch = program.prepare(kernel, dict(enumerate(values)), groups, GROUP_SIZE, 0)
    with closing(SoftExecution(launch.dispatch, launch.mappings, deterministic=False)) as execution:
        if launch.dispatch.wave_size == WAVE_SIZES[launch.dispatch.arch]:  # so both tiers run
            start = execution.registers(0)
            execution.code.promote(start.pc, start.mode).result()
        watchdog = threading.Timer(120, execution.interrupt)  # a broken lock spins for ever
        watchdog.start()
        event = execution.resume()
        watchdog.cancel()
    assert event == Finished()


def test_contended_atomics_lose_no_update(kernels):
    groups = 512
    x = np.random.default_rng(1).integers(1, 2**16, groups * GROUP_SIZE, np.int32)
    ints, wide = np.repeat(np.int32([0, 2**30, 0]), 8), np.zeros(8, np.uint64)
    floats, doubles = np.zeros(9, np.float32), np.zeros(8)
    tickets, counter = np.zeros(x.size, np.uint32), np.zeros(8, np.uint32)
    run_on_all_cores(
        kernels.kernel("contend"), x, ints, wide, floats, doubles, tickets, counter, groups=groups
    )

    bins = x.reshape(-1, 8)
    sums = bins.sum(0).tolist()
    assert ints.tolist() == [*sums, *bins.min(0), *np.bitwise_xor.reduce(bins)]
    assert wide.tolist() == [total << 24 for total in sums]
    assert floats.tolist() == [*(bins % 16).sum(0), x.max()]
    assert doubles.tolist() == sums
    assert (np.arange(len(bins)) == np.sort(tickets.reshape(-1, 8), axis=0).T).all()


def test_a_lock_excludes_other_workgroups(kernels):
    held, total = np.zeros(1, np.int32), np.zeros(1, np.uint32)
    run_on_all_cores(kernels.kernel("lock"), held, total, groups=256)
    assert (held[0], total[0]) == (0, 16 * sum(range(256)))


def test_vectors_are_cut_at_the_ends_of_buffers(kernels):
    source, out = np.arange(1000, 1701, dtype=np.uint32), np.zeros(1024, np.uint32)
    run_on_all_cores(kernels.kernel("tails"), source, out, source.size, 903, groups=2)
    assert out.tolist() == [*(source + 1), *[1] * (903 - source.size), *[0] * (1024 - 903)]


def test_lanes_masked_by_their_offset_touch_nothing(kernels):
    n = 1000
    source = np.random.default_rng(2).integers(0, 2**16, n, np.uint16)
    out, sums = np.full(n, 77, np.uint8), np.zeros(5, np.int32)
    run_on_all_cores(kernels.kernel("masked"), source, out, sums, n, groups=8)
    live = np.arange(n) % 3 != 0
    assert (out == np.where(live, (source >> 4).astype(np.uint8), 77)).all()
    added = np.where(live, source.astype(int) + 1, 0).reshape(-1, 5).sum(0)
    assert sums.tolist() == [*added[:4], 0]
