"""One contender on one workload, in a process of its own, with its result checked against NumPy.

A time is that of launching the kernel and waiting for it. CPU time counts every thread.
"""

import itertools
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.workloads import WORKLOADS, Local, Workload

RUNS = 7
_MOST_WARM_UPS = 100
_PLATFORMS = {"pocl": "Portable", "oclgrind": "Oclgrind", "oclgrind-races": "Oclgrind"}


class Timing(NamedTuple):
    cpu: float  # the median, in seconds
    spread: float  # between the quartiles, over the median
    memory: int  # the most that was resident during a warm run, less what was before it
    # Only for `run-in-turn`: how much more all cores do than one, in elapsed time,
    speedup: float = 0  # when they share a launch
    ceiling: float = 0  # and when each has its own

    def __str__(self) -> str:
        return f"{self.cpu * 1e3:7.1f} ms ±{self.spread * 50:2.0f}%"


def measure(contender: str, name: str, scale: int, arch: str = "gfx1100") -> Timing:
    """The contenders are `run`, `run-alone` (on one core), `check` and those of `_PLATFORMS`.

    `run-in-turn` takes turns on one core and on all, so that a busy machine slows both alike.
    """
    # NumPy's BLAS threads spin for a while after they start, which would count as the kernel's.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYOPENCL_NO_CACHE": "1"}
    with tempfile.TemporaryDirectory() as vendors:
        if contender.startswith("oclgrind"):
            library = next(Path("/usr/lib").glob("**/liboclgrind-rt-icd.so"))
            Path(vendors, "oclgrind.icd").write_text(f"{library}\n")
            environment["OCL_ICD_VENDORS"] = vendors
        if contender == "oclgrind-races":
            environment["OCLGRIND_DATA_RACES"] = "1"
        command = [sys.executable, "-m", "benchmarks.contenders", contender, name, str(scale), arch]
        return Timing(*json.loads(subprocess.check_output(command, env=environment)))


def on_wavedbg(workload: Workload, arch: str, method: str) -> Callable[[], None]:
    import wavedbg

    kernel = wavedbg.load(workload.source, arch=arch, opt=2 * workload.optimised).kernel()
    arguments = [f"local:{a.size}" if isinstance(a, Local) else a for a in workload.arguments]

    def run() -> None:
        launch = kernel.launch(*arguments, groups=workload.groups, group_size=workload.group_size)
        if findings := getattr(launch, method)():
            raise AssertionError(findings)

    return run


def on_opencl(workload: Workload, platform_name: str) -> Callable[[], None]:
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
    return lambda: kernel(queue, size, workload.group_size, *arguments).wait()


def _time(run: Callable[[], None], workload: Workload) -> tuple[float, float]:
    workload.output[...] = 0
    cpu, wall = time.process_time(), time.perf_counter()
    run()
    return time.process_time() - cpu, time.perf_counter() - wall


def _warm_up(run: Callable[[], None], workload: Workload) -> None:
    """Until several runs in a row have compiled nothing and gained nothing."""
    best, quiet = float("inf"), 0
    for _ in range(_MOST_WARM_UPS):
        compiling = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        seconds, _ = _time(run, workload)
        has_compiled = compiling != resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        quiet = 0 if has_compiled or not 0.8 * best < seconds < 2 * best else quiet + 1
        best = min(best, seconds)
        if quiet == (8 if best < 1 else 5):  # a long kernel takes several launches to get hot
            return


def _speedups(
    run: Callable[[], None], workload: Workload, own_runs: dict[int, Callable[[], None]]
) -> tuple[float, float]:
    """The second shows what the machine gives, whose cores may be threads of one, or be shared."""

    def on(*cores: int) -> float:
        os.sched_setaffinity(0, cores)
        return _time(run, workload)[1]

    def rate_of_own(core: int) -> float:
        os.sched_setaffinity(0, [core])  # of this thread alone
        start = time.perf_counter()
        own_runs[core]()
        return 1 / (time.perf_counter() - start)

    speedups, ceilings = [], []
    with ThreadPoolExecutor(len(own_runs)) as threads:
        for core in itertools.islice(itertools.cycle(own_runs), 2 * RUNS):
            alone = on(core)
            speedups.append(alone / on(*own_runs))
            ceilings.append(alone * sum(threads.map(rate_of_own, own_runs)))
    return statistics.median(speedups), statistics.median(ceilings)


def _peak_memory(run: Callable[[], None], workload: Workload) -> int:
    def status(field: str) -> int:
        lines = Path("/proc/self/status").read_text().splitlines()
        return 1024 * int(next(line for line in lines if line.startswith(field)).split()[1])

    workload.output[...] = 0
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = status("VmRSS")
    run()
    return status("VmHWM") - before


def _main(contender: str, name: str, scale: str, arch: str) -> Timing:
    workload = WORKLOADS[name](int(scale))
    cores = os.sched_getaffinity(0)
    if contender not in _PLATFORMS:  # on one core, a launch cannot end before its code is compiled
        os.sched_setaffinity(0, {min(cores)})
    if contender in _PLATFORMS:
        run = on_opencl(workload, _PLATFORMS[contender])
    else:
        run = on_wavedbg(workload, arch, contender.partition("-")[0])
    if contender.startswith("oclgrind"):  # an interpreter has nothing to warm, and is slow
        timing = Timing(_time(run, workload)[0], 0, 0)
    else:
        _warm_up(run, workload)
        if contender == "run":
            os.sched_setaffinity(0, cores)
        low, median, high = statistics.quantiles(_time(run, workload)[0] for _ in range(RUNS))
        timing = Timing(median, (high - low) / median, _peak_memory(run, workload))
    if contender == "run-in-turn":
        others = [on_wavedbg(WORKLOADS[name](int(scale)), arch, "run") for _ in cores]
        speedup, ceiling = _speedups(run, workload, dict(zip(cores, others, strict=True)))
        timing = timing._replace(speedup=speedup, ceiling=ceiling)
    workload.check()
    return timing


if __name__ == "__main__":
    print(json.dumps(_main(*sys.argv[1:])))
