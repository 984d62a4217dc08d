"""What the headers accept, what they refuse, and what they leave in a code object."""

import importlib
import math
from pathlib import Path

import numpy as np
import pytest

import wavedbg
from tests.support import programs
from tests.support.elementwise import load_source

TUTORIAL = Path(__file__).parent / "kernels" / "tutorial.hip"
SOURCES = {
    "k.cl": """
        kernel void k(global float4 *x, global int *n) {
          x[get_global_id(0)] = clamp(exp(vload4(1, (global float *)x)), 0.0f, 1.0f);
          barrier(CLK_GLOBAL_MEM_FENCE);
          atomic_add(n, work_group_broadcast(convert_int_rte(x->y), 1));
        }""",
    "k.hip": """
        #include <hip/hip_fp16.h>
        __global__ void k(float4 *x, half2 *h) {
          x[threadIdx.x] += make_float4(expf(x->x), __shfl_xor(x->y, 1), min(x->z, 1), 0) * 2;
          atomicAdd(h, __hfma2(h[1], h[2], h[3] * h[4]));
        }""",
}


@pytest.mark.parametrize(
    "options",
    [
        {"opt": 0, "defines": ["STANDARD_FIRST", "N=4", "T=float"]},
        {"arch": "gfx1201", "wave_size": 64, "flags": ["-std=c++20"]},
    ],
    ids=str,
)
def test_a_whole_hip_program(options):
    random = np.random.default_rng(0)
    blocks = np.zeros(4, [("scale", np.float16), ("nibbles", np.uint8, 16)])
    blocks["scale"], blocks["nibbles"] = random.random(4), random.integers(0, 256, (4, 16))
    out = np.zeros((4, 16), np.float32)
    kernel = wavedbg.load(TUTORIAL, **options)["activate<16>"]
    kernel.launch(blocks.view(np.uint8), out, 4, groups=(4,), group_size=(16,), lds=64).run()

    high, low = (np.array(np.divmod(blocks["nibbles"], 16)) - 8.0) * blocks["scale"][:, None]
    x = low / np.maximum(abs(low), abs(high)).max(axis=1, keepdims=True)
    expected = x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2 + high**2
    np.testing.assert_allclose(out, expected[:, ::-1], atol=1e-5)


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("file", SOURCES)
def test_library_code_is_inlined_on_the_users_lines(tmp_path, file, opt):
    kernel = programs.load_source(tmp_path, file, SOURCES[file], opt=opt).kernel("k")
    assert [Path(name).name for name in kernel.code.debug.files] == [file]
    assert not [symbol.name for symbol in kernel.functions() if not symbol.name.endswith("k")]
    assert "__printf_alloc" not in [symbol.name for symbol in kernel.code.symbols]


@pytest.mark.parametrize(
    ("language", "source", "name"),
    [
        ("cl", "kernel void k(global int *x) { *x = sub_group_ballot(1).x; }", "sub_group_ballot"),
        ("hip", "__global__ void k(float *x) { *x = j0f(*x); }", "j0f"),
        ("hip", "__global__ void k(float *x) { *x = __fadd_ru(*x, 1); }", "__fadd_ru"),
        ("hip", "__global__ void k(void **x) { *x = malloc(4); }", "malloc"),
    ],
)
def test_a_missing_function_is_named(language, source, name):
    with pytest.raises(wavedbg.InputError, match=name):
        load_source(language, source)


@pytest.mark.parametrize("version", ["1.1", "3.0"])
def test_other_opencl_versions(version):
    source = """kernel void k(global float *x) {
        local float whole;
        x[0] = modf(vload2(0, x).y, &whole), x[1] = whole; }"""
    x = np.array([0, 2.25], np.float32)
    kernel = load_source("cl", source, flags=[f"-cl-std=CL{version}"])["k"]
    kernel.launch(x, groups=(1,), group_size=(1,)).run()
    assert x.tolist() == [0.25, 2]


@pytest.mark.parametrize("name", ["derive_math_constants", "list_opencl_names"])
def test_generated_headers_are_current(name):
    script = importlib.import_module(f"scripts.{name}")
    assert script.HEADER.read_text() == script.header()
