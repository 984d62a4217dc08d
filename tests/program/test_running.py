"""The launch ABI, as compiled code reads it."""

import numpy as np
import pytest

from tests.support.programs import assembly, clang_opencl, load_source
from tests.support.running import run, started
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program import Local, Offset, load, prepare
from wavedbg.target.events import MemoryFault

# The offsets are those of LLVM's AMDGPUUsage and of the HSA dispatch packet.
RECORDS = """\
kernel void records(global uint *out) {
    constant uint *hidden = (constant uint *)__builtin_amdgcn_implicitarg_ptr();
    constant uint *packet = (constant uint *)__builtin_amdgcn_dispatch_ptr();
    for (int i = 0; i < 17; i++)
        out[i] = hidden[i];
    for (int i = 0; i < 8; i++)
        out[17 + i] = packet[i];
}
"""
GENERIC = """\
kernel void k(global int *out, int which) {
    local int shared;
    int own = 2;
    shared = 1;
    int *any = which == 0 ? (int *)&shared : which == 1 ? (int *)&own : (int *)out;
    out[1] = *(volatile int *)any;
}
"""
HIP = """\
#include <hip/hip_runtime.h>
__device__ int counter = 40;
__device__ int zeros[100];
__managed__ int managed = 6;
__constant__ int table[4] = {1, 2, 3, 4};
__device__ const int *entry = &table[2];
__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ int (*action)(int) = twice;
__global__ void globals(int *out) {
    out[0] = ++counter;
    out[1] = zeros[99] + managed++;
    out[2] = *entry;
    out[3] = action(21);
}

__device__ __noinline__ int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__global__ void recursive(int *out) { out[threadIdx.x] = fibonacci(threadIdx.x); }

struct Source { const int *from; long long scale; };
struct Job { char step; Source source; int *to; short bias[2]; };
__global__ void by_value(Job job) {
    job.to[threadIdx.x] = job.source.from[threadIdx.x * job.step] * job.source.scale + job.bias[1];
}

__global__ void reverse(int *x) {
    __shared__ int fixed[3];
    extern __shared__ int dynamic[];
    dynamic[threadIdx.x] = x[threadIdx.x];
    fixed[threadIdx.x % 3] = 100;
    __syncthreads();
    x[threadIdx.x] = dynamic[blockDim.x - 1 - threadIdx.x] + fixed[x[0] & 0x100];
}
"""


@pytest.fixture(params=[(Arch.GFX1100, 0, 64), (Arch.GFX1201, 2, 32)], ids=str)
def hip(request, tmp_path_factory):
    arch, opt, wave_size = request.param
    folder = tmp_path_factory.getbasetemp()
    return load_source(folder, "running.hip", HIP, arch=arch, opt=opt, wave_size=wave_size).kernel


@pytest.mark.parametrize("arch", Arch)
def test_hidden_arguments_and_dispatch_packet(tmp_path, arch):
    out = np.zeros(25, np.uint32)
    kernel = load(clang_opencl(tmp_path, RECORDS, processor=arch)).kernel()
    run(kernel, out, groups=(2, 3, 4), group_size=(5, 6, 7), lds=48)
    hidden, packet = out[:17], out[17:]
    assert hidden[:3].tolist() == [2, 3, 4]
    assert hidden[3:6].view(np.uint16).tolist() == [5, 6, 7, 0, 0, 0]
    assert hidden[10:].tolist() == [0] * 6 + [3]
    assert packet[:3].view(np.uint16)[1:5].tolist() == [3, 5, 6, 7]
    assert packet[3:].tolist() == [10, 18, 28, 0, 48]


@pytest.mark.parametrize("version", [4, 5, 6])
def test_sizes_and_generic_pointers_in_every_version(tmp_path, version):
    sizes = """kernel void sizes(global int *out) {
        out[0] = __builtin_amdgcn_workgroup_size_y();
        out[1] = __builtin_amdgcn_grid_size_x();
    }"""
    flags = (f"-mcode-object-version={version}", "-cl-std=CL2.0")
    program = load(clang_opencl(tmp_path, GENERIC + sizes, *flags))
    out = np.array([3, 0], np.int32)
    for which in range(3):
        run(program.kernel("k"), out, which)
        assert out[1] == which + 1
    run(program.kernel("sizes"), out, groups=3, group_size=(2, 5))
    assert out.tolist() == [5, 6]


def test_globals_are_relocated_and_start_afresh(hip):
    kernel, out = hip("globals"), np.full(4, -1, np.int32)
    for _ in range(2):
        run(kernel, out)
        assert out.tolist() == [41, 6, 3, 42]
    extents = prepare(kernel, {"out": out}, 1, 1).extents
    sizes = {extent.name: extent.size for extent in extents if extent.kind == "variable"}
    assert (
        sizes.items() >= {"counter": 4, "zeros": 400, "table": 16, "entry": 8, "action": 8}.items()
    )
    assert "twice" in [function.name for function in kernel.functions()]


def test_recursion_gets_a_stack(hip):
    out = np.zeros(8, np.int32)
    run(hip("recursive"), out, group_size=8)
    assert out.tolist() == [0, 1, 1, 2, 3, 5, 8, 13]


def test_a_struct_that_holds_buffers(hip):
    data = np.arange(12, dtype=np.int32)
    source = {"from": data, "scale": -3}
    job = {"step": 2, "source": source, "to": Offset("job.source.from", 32), "bias": [0, 7]}
    run(hip("by_value"), job, group_size=4)
    assert data[8:].tolist() == [7, 1, -5, -11]


def test_dynamic_lds_follows_static(hip):
    x = np.arange(70, dtype=np.int32)
    run(hip("reverse"), x, group_size=70, lds=280)
    assert x.tolist() == list(range(169, 99, -1))


def test_local_arguments_do_not_overlap(tmp_path):
    text = """kernel void k(volatile local int *a, volatile local int *b, global int *out) {
        volatile local int own;
        own = 1; a[0] = 2; a[1] = 3; b[0] = 4;
        out[0] = own * 1000 + a[0] * 100 + a[1] * 10 + b[0];
    }"""
    out = np.zeros(1, np.int32)
    run(load_source(tmp_path, "a.cl", text).kernel(), Local(8), Local(4), out)
    assert out[0] == 1234


def test_constants_cannot_be_written(tmp_path):
    text = (
        "constant int c[2] = {1, 2}; kernel void k(long i) { *(global int *)((ulong)c + i) = 0; }"
    )
    launch = prepare(load_source(tmp_path, "a.cl", text).kernel(), {"i": 0}, 1, 1)
    with started(launch) as execution:
        assert isinstance(execution.resume(), MemoryFault)


def test_user_sgprs_come_in_the_descriptors_order(tmp_path):
    body = """
        s_load_b64 s[16:17], s[4:5], 0
        s_load_b32 s18, s[0:1], 12
        s_waitcnt lgkmcnt(0)
        v_mov_b32 v0, 0
        v_mov_b32 v1, s18
        v_mov_b32 v2, s8
        global_store_b64 v0, v[1:2], s[16:17]
        s_endpgm"""
    wanted = (
        "dispatch_ptr",
        "queue_ptr",
        "kernarg_segment_ptr",
        "dispatch_id",
        "private_segment_size",
    )
    directives = "".join(f".amdhsa_user_sgpr_{name} 1\n" for name in wanted)
    text = assembly(body, directives + ".amdhsa_private_segment_fixed_size 24")
    out = np.zeros(2, np.uint32)
    run(load_source(tmp_path, "a.s", text).kernel(), out, groups=3, group_size=5)
    assert out.tolist() == [15, 24]


def test_kernarg_preload_is_refused(tmp_path):
    kernel = load_source(tmp_path, "a.s", assembly()).kernel()
    kernel.descriptor = kernel.descriptor._replace(kernarg_preload=2)
    with pytest.raises(InputError, match="kernarg preload"):
        prepare(kernel, {}, 1, 1)
