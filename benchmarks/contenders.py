"""One contender on one workload, in a process of its own, with its result checked against NumPy.

Times are CPU milliseconds.
"""

import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import Median, Timed, apart, keep_to_one_core
from benchmarks.workloads import WORKLOADS, Local, Workload

_UNCACHED = {"PYOPENCL_NO_CACHE": "1"}


def ours(name: str, scale: int, method: str = "run", arch: str = "gfx1100") -> Median:
    return apart(partial(_ours, name, scale, method, arch))


def pocl(name: str, scale: int) -> Median:
    return apart(partial(_pocl, name, scale), _UNCACHED)


def oclgrind(name: str, scale: int, *, races: bool = False) -> float:
    with tempfile.TemporaryDirectory() as vendors:
        library = next(Path("/usr/lib").glob("**/liboclgrind-rt-icd.so"))
        Path(vendors, "oclgrind.icd").write_text(f"{library}\n")
        settings = {"OCL_ICD_VENDORS": vendors, "OCLGRIND_DATA_RACES": str(int(races))}
        return apart(partial(_oclgrind, name, scale), _UNCACHED | settings)


def on_wavedbg(workload: Workload, method: str = "run", arch: str = "gfx1100") -> Timed:
    import wavedbg

    kernel = wavedbg.load(workload.source, arch=arch, opt=2 * workload.optimised).kernel()
    arguments = [f"local:{a.size}" if isinstance(a, Local) else a for a in workload.arguments]

    def run() -> None:
        launch = kernel.launch(*arguments, groups=workload.groups, group_size=workload.group_size)
        if findings := getattr(launch, method)():
            raise AssertionError(findings)

    return Timed(run, workload.output)


def on_opencl(workload: Workload, platform_name: str) -> Timed:
    import pyopencl as cl

    (platform,) = (p for p in cl.get_platforms() if platform_name in p.name)
    context = cl.Context(platform.get_devices())
    queue = cl.CommandQueue(context)
    options = [] if workload.optimised else ["-cl-opt-disable"]
    (kernel,) = cl.Program(context, workload.source.read_text()).build(options).all_kernels()

    def passed(value: Any) -> Any:
        if isinstance(value, np.ndarray):  # with no copy, as on wavedbg
            return cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=value)
        return cl.LocalMemory(value.size) if isinstance(value, Local) else value

    arguments = list(map(passed, workload.arguments))
    size = tuple(np.multiply(workload.groups, workload.group_size).tolist())
    return Timed(
        lambda: kernel(queue, size, workload.group_size, *arguments).wait(), workload.output
    )


def _ours(name: str, scale: int, method: str, arch: str) -> Median:
    workload, cores = WORKLOADS[name](scale), keep_to_one_core()
    timed = on_wavedbg(workload, method, arch).warmed()
    os.sched_setaffinity(0, cores)
    median = timed.median()
    workload.check()
    return median


def _pocl(name: str, scale: int) -> Median:
    workload = WORKLOADS[name](scale)
    median = on_opencl(workload, "Portable").warmed().median()
    workload.check()
    return median


def _oclgrind(name: str, scale: int) -> float:
    """An interpreter has nothing to warm, and is slow."""
    workload = WORKLOADS[name](scale)
    taken = on_opencl(workload, "Oclgrind").milliseconds()
    workload.check()
    return taken
