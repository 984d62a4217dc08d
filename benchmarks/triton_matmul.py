"""A 512 x 512 x 512 fp16 matmul in Triton: python -m benchmarks.triton_matmul

It runs on wavedbg and on Triton's interpreter, beside PoCL's naive sgemm of that size. Each has a
process of its own, is warmed up, and has its result checked against PyTorch or NumPy. A time is
the median CPU time of one call. Under `exec`, that is the program's plus wavedbg's.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
import triton
import triton.language as tl

from benchmarks.contenders import on_opencl
from benchmarks.workloads import EXAMPLES, Workload

SIZE, TILE, STEP = 512, 64, 32
WARM_UPS, RUNS = 10, 9


@triton.jit  # type: ignore[untyped-decorator]
def matmul(a, b, c, n, tile: tl.constexpr, step: tl.constexpr):  # type: ignore[no-untyped-def]
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    total = tl.zeros((tile, tile), tl.float32)
    for first in range(0, n, step):
        ks = first + tl.arange(0, step)
        left = tl.load(a + rows * n + ks[None, :])
        total += tl.dot(left, tl.load(b + ks[:, None] * n + columns))
    tl.store(c + rows * n + columns, total)


def cpu_seconds(with_parent: bool) -> float:
    """A process's CPU clock has an id that Linux derives from its pid."""
    parent = time.clock_gettime(~os.getppid() << 3 | 2) if with_parent else 0
    return time.process_time() + parent


def median_seconds(call: Callable[[], object], way: str) -> float:
    warm_ups, runs = (1, 3) if way == "interpreter" else (WARM_UPS, RUNS)
    times = []
    for _ in range(warm_ups + runs):
        start = cpu_seconds(way == "exec")
        call()
        times.append(cpu_seconds(way == "exec") - start)
    return statistics.median(times[warm_ups:])


def measure_pocl() -> float:
    a, b, c = (np.random.default_rng(seed).random((SIZE, SIZE), np.float32) for seed in range(3))
    arguments, groups = (a, b, c, *[np.int32(SIZE)] * 3), (SIZE // 16,) * 2
    workload = Workload(EXAMPLES / "sgemm.cl", arguments, groups, (16, 16), c, lambda: a @ b)
    seconds = median_seconds(on_opencl(workload, "Portable").run, "pocl")
    workload.check()
    return seconds


def measure(way: str, arch: str) -> float:
    import torch

    if way == "import":
        import wavedbg.triton

        wavedbg.triton.enable(arch)
    a, b, c = torch.randn(3, SIZE, SIZE).half()
    launch = matmul[SIZE // TILE, SIZE // TILE]
    seconds = median_seconds(lambda: launch(a, b, c, SIZE, TILE, STEP), way)
    torch.testing.assert_close(c, (a.float() @ b.float()).half(), atol=0.01, rtol=0.002)
    return seconds


def run(way: str, arch: str = "") -> float:
    command = [sys.executable, "-m", __spec__.name, way, arch]
    if way == "exec":
        command = [sys.executable, "-m", "wavedbg", "exec", "--arch", arch, "--", *command]
    environment = os.environ | {
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "TRITON_DEFAULT_FP_FUSION": "1",
        "TRITON_INTERPRET": str(int(way == "interpreter")),
    }
    return float(subprocess.check_output(command, env=environment))


def main() -> None:
    if arguments := sys.argv[1:]:
        print(measure_pocl() if arguments[0] == "pocl" else measure(*arguments))
        return
    pocl, interpreter = run("pocl"), run("interpreter")
    print(f"PoCL, naive sgemm  {pocl * 1e3:7.1f} ms")
    print(f"TRITON_INTERPRET=1 {interpreter * 1e3:7.1f} ms")
    for arch in ("gfx1100", "gfx1201"):
        for way in ("import", "exec"):
            ours = run(way, arch)
            ratios = f"{ours / pocl:.2f} of PoCL's time, {interpreter / ours:.0f} times as fast"
            print(f"{arch}, {way:<10}{ours * 1e3:7.1f} ms: {ratios} as the interpreter", flush=True)


if __name__ == "__main__":
    main()
