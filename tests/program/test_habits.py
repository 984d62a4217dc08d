"""Sources, options and binaries as people bring them from other toolchains."""

import io

import numpy as np
import pytest

import wavedbg
from tests.support import cli
from tests.support.device_libraries import LIBCLC
from tests.support.programs import clang_hip, write

HIP_HEADERS = ("runtime", "fp16", "bf16", "bfloat16", "cooperative_groups", "complex")
# Our headers use each of these as a name.
COMMON_NAMES = {"n": 64, "a": 2, "value": 3, "size": 4, "width": 5, "lane": 6, "axis": 7}
DEFINED_SUM = " + ".join(COMMON_NAMES)


def results(path, count=1, dtype=np.int32, *, groups=1, group_size=1, **options):
    out = np.zeros(count, dtype)
    wavedbg.load(path, **options)["k"].launch(out, groups=groups, group_size=group_size).run()
    return out.tolist()


@pytest.mark.parametrize("library", ["builtin", LIBCLC])
def test_macros_do_not_reach_the_opencl_headers(tmp_path, monkeypatch, library):
    monkeypatch.setenv("WAVEDBG_DEVICE_LIBS", str(library))
    text = f"kernel void k(global T *out) {{ out[get_global_id(0)] = {DEFINED_SUM} + x + y; }}"
    options = {"defines": {**COMMON_NAMES, "T": "int"}, "flags": ["-Dx=100", "-D", "y=200"]}
    assert results(write(tmp_path, "a.cl", text), **options) == [391]


def test_macros_do_not_reach_the_hip_headers(tmp_path):
    text = "".join(f"#include <hip/hip_{name}.h>\n" for name in HIP_HEADERS)
    text += f"__global__ void k(int *out) {{ assert(0); *out = __shfl({DEFINED_SUM}, 0); }}"
    assert results(write(tmp_path, "a.hip", text), defines={**COMMON_NAMES, "NDEBUG": 1}) == [91]


def test_rocms_include_folder_does_not_displace_our_headers(tmp_path):
    write(tmp_path, "rocm/hip/hip_runtime.h", "#error this cannot be mixed with ours")
    text = "#include <hip/hip_runtime.h>\n__global__ void k(int *out) { *out = 5; }"
    assert results(write(tmp_path, "a.hip", text), includes=[tmp_path / "rocm"]) == [5]


@pytest.mark.parametrize("opt", [0, 2])
def test_opencl_that_older_compilers_take(tmp_path, opt):
    text = """
        inline int twice(int x) { return 2 * x; }
        void store(global uint *to, uint x) { *to = x; }
        kernel void k(global int *out) { store(out, twice(21)); }"""
    assert results(write(tmp_path, "a.cl", text), opt=opt) == [42]


def test_cxx_for_opencl(tmp_path):
    text = """template <class T> inline T twice(T x) { return 2 * x; }
        kernel void k(global int *out) { out[get_global_id(0)] = max(twice(21), 1); }"""
    assert results(write(tmp_path, "a.cl", text), opt=0, flags=["-cl-std=CLC++"]) == [42]


def test_python_values_mean_what_they_do_in_python(tmp_path):
    text = """enum class Op { Add = 10, Mul = 20 };
        __global__ void k(int *out, Op op, int n) { *out = int(op) + n + YES + NO; }"""
    program = wavedbg.load(write(tmp_path, "a.hip", text), defines={"YES": True, "NO": False})
    assert ("k" in program, "j" in program) == (True, False)
    out = np.zeros(1, np.int32)
    program["k"].launch(out, "Op::Mul", np.array(300), groups=1, group_size=1).run()
    assert out[0] == 321
    with pytest.raises(wavedbg.InputError, match="is a launch file"):
        wavedbg.load(cli.EXAMPLES / "saxpy.toml")


def test_a_flag_that_chooses_wave64_reaches_the_headers(tmp_path):
    text = "__global__ void k(int *x) { x[threadIdx.x] = warpSize + __shfl_xor(__lane_id(), 32); }"
    out = results(write(tmp_path, "a.hip", text), 64, group_size=64, flags=["-mwavefrontsize64"])
    assert out == [64 + (lane ^ 32) for lane in range(64)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.cl",
            """kernel void k() { if (get_global_id(0) == 14 && get_global_id(1) == 7)
            printf("%lu %lu %u", get_num_groups(0), get_local_size(1), get_work_dim()); }""",
        ),
        (
            "a.hip",
            """__global__ void k() { if (blockIdx.x * blockIdx.y * threadIdx.x * threadIdx.y == 24)
            printf("%d %d %d", gridDim.x, blockDim.y, gridDim.y); }""",
        ),
    ],
    ids=["opencl", "hip"],
)
def test_source_as_code_object_v4(tmp_path, name, text):
    kernel = wavedbg.load(write(tmp_path, name, text), flags=["-mcode-object-version=4"])["k"]
    printed = io.StringIO()
    kernel.launch(groups=(3, 2), group_size=(5, 4)).run(output=printed)
    assert (kernel.compiled.code.version, printed.getvalue()) == (4, "3 4 2")


class TestLargeOpenclGroups:
    SOURCE = """
        kernel __attribute__((reqd_work_group_size(64, 1, 1))) void fixed() {}
        kernel __attribute__((amdgpu_flat_work_group_size(1, 128))) void bounded() {}
        __kernel void k(global int *out) {
            local int ids[1024];
            ids[get_local_id(1) * 32 + get_local_id(0)] = get_local_id(1);
            barrier(CLK_LOCAL_MEM_FENCE);
            *out = ids[1023];
        }"""

    def test_source_is_built_again(self, tmp_path):
        path = write(tmp_path, "a.cl", self.SOURCE)
        assert results(path, group_size=(32, 32)) == [31]
        options = ("--kernel=k", "--groups=1", "--group-size=32,32", "--arg=zeros:i32:1")
        assert "{31}" in cli.wavedbg("run", path, *options).out

    @pytest.mark.parametrize(
        ("name", "message"), [("fixed", "requires a group size of 64"), ("bounded", "over the 128")]
    )
    def test_the_sources_own_limit_stands(self, tmp_path, name, message):
        kernel = wavedbg.load(write(tmp_path, "a.cl", self.SOURCE))[name]
        with pytest.raises(wavedbg.InputError, match=message):
            kernel.launch(groups=1, group_size=512)


def test_a_struct_without_debug_information_is_laid_out_as_given(tmp_path):
    text = """struct Job { char tag; float *data; short index; float scale; };
        __global__ void k(Job job) { job.data[job.index] = job.tag * job.scale; }"""
    path, out = clang_hip(tmp_path, text), np.zeros(2, np.float32)
    job = {"tag": np.int8(3), "data": out, "index": "i16:1", "scale": "f32:0.5"}
    kernel = wavedbg.load(path)["k"]
    kernel.launch(job, groups=1, group_size=1).run()
    assert out.tolist() == [0, 1.5]
    for wrong, message in (({"data": out}, "24 bytes, and its fields fill 8"), ({"n": 1}, "i32:1")):
        with pytest.raises(wavedbg.InputError, match=message):
            kernel.launch(wrong, groups=1, group_size=1)


def test_a_host_call_says_why_it_faults(tmp_path):
    # As ROCm's printf begins: the hostcall buffer is the eleventh hidden word.
    text = """__global__ void k(long *out) {
        *out = ((long **)__builtin_amdgcn_implicitarg_ptr())[10][3]; }"""
    kernel = wavedbg.load(clang_hip(tmp_path, text))["k"]
    with pytest.raises(wavedbg.Fault, match=r"unsupported .* host calls .*-mprintf-kind=buffered"):
        kernel.launch(np.zeros(1), groups=1, group_size=1).run()


def test_less_common_hip(tmp_path):
    a, b = 1 + 2j, 3 - 4j
    cases = {
        "hipCmulf(a, b).x": (a * b).real,
        "hipCdivf(a, b).y": (a / b).imag,
        "hipCfmaf(a, b, hipConjf(a)).y": (a * b + a.conjugate()).imag,
        "hipCabs(hipComplexFloatToDouble(hipCsubf(a, b)))": abs(a - b),
        "norm3df(2, 3, 6) + rnorm4d(1.0, 1.0, 1.0, 1.0) + powif(2, 3)": 15.5,
        "HIP_PI_F * HIP_SQRT_HALF * HIP_L2E + HIP_LN2": np.pi * 0.5**0.5 / np.log(2) + np.log(2),
        "HIPRT_MAX_NORMAL_FP16": np.finfo(np.float16).max,
        "__bfloat16_as_ushort(HIPRT_MAX_NORMAL_BF16)": 0x7F7F,
        "(++a).y + __ldcs(&b.x)": 6,
        "__hip_ds_bpermute(4, threadIdx.x + 7) + __hip_move_dpp(threadIdx.x, 1, 15, 15, 0)": 9,
    }
    headers = (*HIP_HEADERS, "common", "version", "math_constants")
    text = "".join(f"#include <hip/hip_{name}.h>\n" for name in headers)
    text += f"""__global__ void k(float *out) {{
        hipComplex a = make_hipComplex(1, 2), b = make_hipFloatComplex(3, -4);
        float all[] = {{ {", ".join(f"float({case})" for case in cases)} }};
        if (threadIdx.x == 0) memcpy(out, all, sizeof all);
    }}"""
    out = results(write(tmp_path, "a.hip", text), len(cases), np.float32, group_size=2)
    np.testing.assert_allclose(out, list(cases.values()), rtol=1e-6)
