"""Run the same OpenCL source on wavedbg, PoCL and Oclgrind: python -m benchmarks.peers

Each contender has a process of its own, is warmed up, and has its result checked against NumPy.
A time is the median CPU time of all its threads, for launching the kernel and waiting for it.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import wavedbg
from benchmarks.workloads import WORKLOADS, Workload

# Oclgrind would take minutes over the larger sizes.
CASES = [
    ("sgemm", 128, True),
    ("sgemm", 512, False),
    ("tiled_sgemm", 512, False),
    ("mandelbrot", 256, True),
    ("mandelbrot", 1024, False),
]
WARM_UPS, RUNS = 5, 9


def on_wavedbg(workload: Workload, arch: str) -> Callable[[], None]:
    kernel = wavedbg.load(workload.source, arch=arch).kernel()
    grid = {"groups": workload.groups, "group_size": workload.group_size}
    return lambda: kernel.launch(*workload.arguments, **grid).run()  # type: ignore[arg-type]


def on_opencl(workload: Workload, platform_name: str) -> Callable[[], None]:
    import pyopencl as cl

    (platform,) = (p for p in cl.get_platforms() if platform_name in p.name)
    context = cl.Context(platform.get_devices())
    queue = cl.CommandQueue(context)
    (kernel,) = cl.Program(context, workload.source.read_text()).build().all_kernels()
    arguments = [
        cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a)
        if isinstance(a, np.ndarray)
        else a
        for a in workload.arguments
    ]
    output = next(
        b for a, b in zip(workload.arguments, arguments, strict=True) if a is workload.output
    )
    size = tuple(np.multiply(workload.groups, workload.group_size).tolist())

    def run() -> None:
        kernel(queue, size, workload.group_size, *arguments)
        cl.enqueue_copy(queue, workload.output, output)

    return run


def measure(contender: str, workload: Workload) -> float:
    if contender.startswith("gfx"):
        run = on_wavedbg(workload, contender)
    else:
        run = on_opencl(workload, {"pocl": "Portable", "oclgrind": "Oclgrind"}[contender])
    # An interpreter has nothing to warm, and its runs are long.
    warm_ups, runs = (0, 1) if contender == "oclgrind" else (WARM_UPS, RUNS)
    times = []
    for _ in range(warm_ups + runs):
        workload.output[...] = 0
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    workload.check()
    return statistics.median(times[warm_ups:])


def in_own_process(contender: str, name: str, size: int) -> float:
    # NumPy's BLAS threads spin for a while after they start, which would count as the kernel's.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYOPENCL_NO_CACHE": "1"}
    with tempfile.TemporaryDirectory() as vendors:
        if contender == "oclgrind":
            library = next(Path("/usr/lib").glob("**/liboclgrind-rt-icd.so"))
            Path(vendors, "oclgrind.icd").write_text(f"{library}\n")
            environment["OCL_ICD_VENDORS"] = vendors
        command = [sys.executable, "-m", __spec__.name, "--measure", contender, name, str(size)]
        return float(subprocess.check_output(command, env=environment))


def compare(name: str, size: int, with_oclgrind: bool) -> None:
    pocl = in_own_process("pocl", name, size)
    oclgrind = in_own_process("oclgrind", name, size) if with_oclgrind else None
    for arch in ("gfx1100", "gfx1201"):
        ours = in_own_process(arch, name, size)
        row = f"{name:<12}{size:>5} {arch} {ours * 1e3:7.1f} ms"
        row += f"   PoCL {pocl * 1e3:7.1f} ms: {ours / pocl:4.2f} times its time"
        if oclgrind:
            row += f"   Oclgrind {oclgrind:4.1f} s: {oclgrind / ours:,.0f} times its speed"
        print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    if measured := parser.parse_args().measure:
        contender, name, size = measured
        print(measure(contender, WORKLOADS[name](int(size))))
        return
    for case in CASES:
        compare(*case)


if __name__ == "__main__":
    main()
