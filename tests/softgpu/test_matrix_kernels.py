"""Tiled matrix products in HIP, through the compiler's WMMA built-ins, against NumPy."""

import numpy as np
import pytest

from tests.support.narrow_floats import TYPES
from tests.support.programs import load_source
from tests.support.rig import TARGETS
from tests.support.running import run
from wavedbg.isa import Arch

# One wave computes each 16 x 16 tile of D = A B. B is passed transposed.
SOURCE = """
template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

constexpr int GROUPS = WAVE / 16, ROWS = 16 / GROUPS;
constexpr int FACTORS = GFX11 ? 16 : ROWS, STRIDE = GFX11 ? 4 / sizeof(SUM) : 1;

extern "C" __global__ void product(const FACTOR *a, const FACTOR *b, SUM *d, int depth) {
    int lane = threadIdx.x % 16, group = threadIdx.x / 16;
    int top = 16 * blockIdx.y, left = 16 * blockIdx.x, first = GFX11 ? 0 : group * FACTORS;
    Vector<SUM, ROWS * STRIDE> sum = 0;
    for (int k = 0; k < depth; k += 16) {
        Vector<FACTOR, FACTORS> x, y;
        for (int i = 0; i < FACTORS; i++) {
            x[i] = a[(top + lane) * depth + k + first + i];
            y[i] = b[(left + lane) * depth + k + first + i];
        }
        sum = STEP;
    }
    int chunk = GROUPS == 2 ? group : group % 2 * 2 + group / 2;
    for (int i = 0; i < ROWS; i++) {
        int row = GFX11 ? i * GROUPS + group : chunk * ROWS + i;
        d[(top + row) * 16 * gridDim.x + left + lane] = sum[i * STRIDE];
    }
}
"""
C_TYPES = {"f32": "float", "f16": "_Float16", "bf16": "short", "i32": "int"}
DTYPES = TYPES | {"iu8": np.dtype(np.int8), "i32": np.dtype(np.int32)}
PRODUCTS = [("f32", "f16"), ("f32", "bf16"), ("f16", "f16"), ("i32", "iu8"), ("f32", "fp8")]


def step(total, factor, arch, wave_size):
    """The call of the built-in. Bytes are passed in 32-bit words."""
    gfx11 = arch is Arch.GFX1100
    words = 4 if gfx11 else 64 // wave_size
    as_words = "int" if words == 1 else f"Vector<int, {words}>"
    x, y = (f"__builtin_bit_cast({as_words}, {v})" if "8" in factor else v for v in "xy")
    arguments = f"true, {x}, true, {y}, sum, false" if factor == "iu8" else f"{x}, {y}, sum"
    arguments += ", false" * (gfx11 and total == "f16")
    factors = "fp8_fp8" if factor == "fp8" else factor
    name = f"wmma_{total}_16x16x16_{factors}_w{wave_size}" + "_gfx12" * (not gfx11)
    return f"__builtin_amdgcn_{name}({arguments})"


@pytest.mark.parametrize(
    ("total", "factor", "arch", "wave_size"),
    [
        (*kinds, arch, wave_size)
        for kinds in PRODUCTS
        for arch, wave_size in TARGETS
        if "fp8" not in kinds or arch is Arch.GFX1201
    ],
)
def test_a_tiled_product(tmp_path, total, factor, arch, wave_size):
    defines = {
        "WAVE": wave_size,
        "GFX11": int(arch is Arch.GFX1100),
        "FACTOR": C_TYPES.get(factor, "char"),
        "SUM": C_TYPES[total],
        "STEP": step(total, factor, arch, wave_size),
    }
    text = "".join(f"#define {name} {value}\n" for name, value in defines.items()) + SOURCE
    kernel = load_source(tmp_path, "product.hip", text, arch=arch, wave_size=wave_size).kernel()
    random = np.random.default_rng(0)
    scale = 128 if factor == "iu8" else 2
    a, b = ((random.uniform(-scale, scale, (n, 64))).astype(DTYPES[factor]) for n in (32, 48))
    d = np.zeros((32, 48), DTYPES[total])

    run(kernel, a.view(np.uint8), b.view(np.uint8), d, 64, groups=(3, 2), group_size=wave_size)

    a, b = a.astype(float), b.astype(float)
    rounding = 0 if total == "i32" else np.finfo(DTYPES[total]).eps
    assert (abs(d - a @ b.T) <= 2 * rounding * (abs(a) @ abs(b.T))).all()
