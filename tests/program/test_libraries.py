"""Finding and using ROCm's device libraries and libclc."""

import math
import shutil

import numpy as np
import pytest

import wavedbg
from tests.support.device_libraries import BITCODE, LIBCLC, ROCM
from tests.support.programs import load_source, run_tool, write
from tests.support.running import run
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program.toolchain import libraries

OPENCL = """kernel void k(global uint *out) {
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    out[i] = get_group_id(1) * 1000 + get_num_groups(0) * 100 + get_local_size(1) * 10
        + get_work_dim() + get_global_offset(0) + (get_local_id(0) << 16);
}"""
HIP = "#include <hip/hip_runtime.h>\n__global__ void k(float *x) { *x = expf(*x); }"


@pytest.fixture
def search(monkeypatch):
    """Let the search run, over /usr and nothing else that happens to be installed."""
    for name in ("WAVEDBG_DEVICE_LIBS", "ROCM_PATH", "HIP_DEVICE_LIB_PATH", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(libraries, "_SYSTEM_PREFIXES", ("/usr",))
    assert BITCODE.is_dir(), f"rocm-device-libs is not installed in {ROCM}"
    return monkeypatch


@pytest.mark.parametrize(
    ("arch", "wave_size", "opt"), [(Arch.GFX1100, 64, 0), (Arch.GFX1201, 32, 2)]
)
@pytest.mark.parametrize(
    ("folder", "name"), [(ROCM, "ROCm"), (LIBCLC, "libclc")], ids=["rocm", "clc"]
)
def test_libraries_read_our_launch(tmp_path, monkeypatch, folder, name, arch, wave_size, opt):
    monkeypatch.setenv("WAVEDBG_DEVICE_LIBS", str(folder))
    program = load_source(tmp_path, "a.cl", OPENCL, arch=arch, wave_size=wave_size, opt=opt)
    assert name in program.compiler
    out = np.zeros((2 * 5, 3 * 4), np.uint32)
    run(program.kernel(), out, groups=(3, 2), group_size=(4, 5))
    y, x = np.indices(out.shape)
    np.testing.assert_array_equal(out, y // 5 * 1000 + 352 + (x % 4 << 16))


@pytest.mark.parametrize(
    ("variable", "value"),
    [("ROCM_PATH", ROCM), ("CONDA_PREFIX", ROCM), ("HIP_DEVICE_LIB_PATH", BITCODE)],
    ids=["rocm", "conda", "hip"],
)
def test_rocm_is_found_and_preferred(tmp_path, search, variable, value):
    search.setenv(variable, str(value))
    assert load_source(tmp_path, "a.cl", OPENCL).compiler.endswith(f"libraries in {BITCODE}")


def test_hip_uses_rocm_and_never_libclc(tmp_path, search):
    assert "wavedbg's device headers" in load_source(tmp_path, "a.hip", HIP).compiler
    search.setenv("ROCM_PATH", str(ROCM))
    assert "ROCm" in load_source(tmp_path, "a.hip", HIP).compiler


@pytest.mark.parametrize("flaw", ["too old", "unreadable"])
def test_an_unusable_library_is_passed_over(tmp_path, search, flaw):
    folder = shutil.copytree(BITCODE, tmp_path / "bitcode")
    if flaw == "too old":
        (folder / "oclc_isa_version_1201.bc").unlink()
    else:
        (folder / "ocml.bc").write_bytes(b"BC\xc0\xde from the future")
    search.setenv("HIP_DEVICE_LIB_PATH", str(folder))
    assert "libclc" in load_source(tmp_path, "a.cl", OPENCL).compiler
    search.setenv("WAVEDBG_DEVICE_LIBS", str(folder))
    with pytest.raises(InputError, match="no usable device library"):
        load_source(tmp_path, "a.cl", OPENCL)


def test_the_headers_make_up_for_a_function_that_a_library_lacks(tmp_path, search):
    sparse = """
        unsigned long __attribute__((overloadable)) get_global_id(unsigned axis) { return 0; }
        float __attribute__((overloadable)) sin(float x) { return x; }
        float __attribute__((overloadable)) length(float x) { return x; }"""
    library = write(tmp_path, "lib/clc/amdgcn-amd-amdhsa.bc", "")
    flags = ("--target=amdgcn-amd-amdhsa", "-nogpulib", "-cl-no-stdinc", "-c", "-emit-llvm")
    run_tool("clang-22", *flags, write(tmp_path, "sparse.cl", sparse), "-o", library)
    search.setenv("CONDA_PREFIX", str(tmp_path))
    enough = "kernel void k(global float *x) { *x = length(*x); }"
    assert load_source(tmp_path, "a.cl", enough).compiler.endswith(str(library.parent))
    more = enough.replace("length", "normalize")
    assert "wavedbg's device headers" in load_source(tmp_path, "a.cl", more).compiler


def test_libclc_does_not_spoil_results(tmp_path, search):
    source = """kernel void k(global float *x, global long *n) {
        x[0] = clamp(exp(x[0]), 0.f, 1.f), x[1] = tgamma(x[1]);
        *n = mad_sat(2l, -48l, *n); }"""
    program = load_source(tmp_path, "a.cl", source)
    assert program.compiler.endswith(f"libclc in {LIBCLC}")
    x, n = np.float32([-89.5, -35.5]), np.int64([1 - 2**63])
    run(program.kernel(), x, n)
    np.testing.assert_allclose(x, [math.exp(-89.5), math.gamma(-35.5)], rtol=1e-3)
    assert n[0] == -(2**63)


def test_the_headers_take_over_when_a_library_does_not_compile(tmp_path, search):
    search.setenv("ROCM_PATH", str(ROCM))
    source = "kernel void k(global int *x) { x[get_global_id(0)] = sub_group_reduce_add(2); }"
    program = load_source(tmp_path, "a.cl", source, opt=0, flags=["-cl-std=CL2.0"])
    assert "wavedbg's device headers, having failed with ROCm's" in program.compiler
    out = np.zeros(32, np.int32)
    run(program.kernel(), out, group_size=32)
    assert set(out) == {64}


@pytest.mark.parametrize("libraries_used", ["builtin", ROCM])
def test_global_offset(tmp_path, monkeypatch, libraries_used):
    monkeypatch.setenv("WAVEDBG_DEVICE_LIBS", str(libraries_used))
    source = """kernel void k(global ulong *out) {
        for (int axis = 0; axis < 3; axis++) out[axis] = get_global_id(axis);
    }"""
    kernel, out = wavedbg.load(write(tmp_path, "a.cl", source))["k"], np.zeros(3, np.uint64)
    kernel.launch(out, groups=(1, 1), group_size=1, global_offset=(9, 8, 7)).run()
    assert out.tolist() == [9, 8, 0]
    for offset, message in ((-1, "non-negative whole numbers"), (2**64, "over the limit")):
        with pytest.raises(InputError, match=message):
            kernel.launch(out, groups=1, group_size=1, global_offset=offset)
