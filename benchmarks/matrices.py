"""Time one WMMA instruction, side by side with NumPy: python -m benchmarks.matrices

A single wave repeats the instruction. NumPy multiplies a stack of 16 x 16 float32 matrices that
fits in the cache, and has no formats to convert and nothing to add.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import wavedbg

REPEATS = 1_000_000
STACK = 250

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half Factor __attribute__((ext_vector_type(FACTORS)));
typedef SUM Sum __attribute__((ext_vector_type(SUMS)));

kernel void repeat(global Sum *out, int repeats) {
    Factor factor = (half)0.001f;
    Sum sum = 0;
    for (int i = 0; i < repeats; i++) sum = STEP;
    out[get_local_id(0)] = sum;
}
"""
# The target, the type of the sum, the elements in a lane of a factor and of the sum, and the call.
PRODUCTS = (
    ("gfx1100", "float", 16, 8, "f32_16x16x16_f16_w32(factor, factor, sum)"),
    ("gfx1100", "half", 16, 16, "f16_16x16x16_f16_w32(factor, factor, sum, false)"),
    ("gfx1201", "float", 8, 8, "f32_16x16x16_f16_w32_gfx12(factor, factor, sum)"),
    ("gfx1201", "half", 8, 8, "f16_16x16x16_f16_w32_gfx12(factor, factor, sum)"),
)


def nanoseconds_each(repeat: Callable[[], object]) -> float:
    """In CPU time, for the best of three runs, since the first also compiles."""
    times = []
    for _ in range(3):
        start = time.process_time()
        repeat()
        times.append(time.process_time() - start)
    return min(times) / REPEATS * 1e9


def repeat_in_numpy() -> None:
    a, b, product = np.ones((3, STACK, 16, 16), np.float32)
    for _ in range(REPEATS // STACK):
        np.matmul(a, b, out=product)


def main() -> None:
    peer = nanoseconds_each(repeat_in_numpy)
    print(f"NumPy{peer:27.0f} ns")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "repeat.cl")
        path.write_text(SOURCE)
        for arch, total, factors, sums, call in PRODUCTS:
            sizes = [f"SUM={total}", f"FACTORS={factors}", f"SUMS={sums}"]
            defines = [*sizes, f"STEP=__builtin_amdgcn_wmma_{call}"]
            kernel = wavedbg.load(path, arch=arch, defines=defines)["repeat"]
            out = np.zeros((32, 8), np.float32)
            ours = nanoseconds_each(kernel.launch(out, REPEATS, groups=(1,), group_size=(32,)).run)
            print(f"{arch}, summing in {total:5}{ours:7.0f} ns, {ours / peer:.1f} times NumPy's")


if __name__ == "__main__":
    main()
