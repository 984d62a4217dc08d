"""How `run` scales with cores and with the grid: python -m benchmarks.scaling [NAME...]"""

import itertools
import os
import statistics
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from benchmarks.contenders import on_wavedbg
from benchmarks.timing import RUNS, Median, Timed, apart, keep_to_one_core
from benchmarks.workloads import WORKLOADS

SCALE = 16


class Scaling(NamedTuple):
    speedup: Median  # of all cores over one, in elapsed time, when they share a launch
    ceiling: Median  # and when each has its own, which shows what the machine gives
    growth: Median  # of CPU time on one core, at ten times the grid
    memory: tuple[float, float]


def measure(name: str) -> Scaling:
    cores = keep_to_one_core()
    workloads = [WORKLOADS[name](scale) for scale in (SCALE, 10 * SCALE)]
    large, small = (on_wavedbg(workload).warmed() for workload in reversed(workloads))
    growth, memory = large.over(small), (small.peak_memory(), large.peak_memory())
    own = {core: on_wavedbg(WORKLOADS[name](10 * SCALE)) for core in cores}
    speedups, ceilings = [], []
    with ThreadPoolExecutor(len(cores)) as threads:
        for core in itertools.islice(itertools.cycle(cores), 2 * RUNS):
            alone = _elapsed(large, core)
            speedups.append(alone / _elapsed(large, *cores))
            ceilings.append(sum(alone / each for each in threads.map(_elapsed, own.values(), own)))
    for workload in workloads:
        workload.check()
    return Scaling(Median.of(speedups), Median.of(ceilings), growth, memory)


def _elapsed(timed: Timed, *cores: int) -> float:
    os.sched_setaffinity(0, cores)  # of this thread, and those that it starts
    return timed.milliseconds(time.perf_counter)


def main(names: Sequence[str] = ()) -> None:
    results = []
    print(f"Speed on {len(os.sched_getaffinity(0))} cores over one; time at ten times the grid")
    for name in names or WORKLOADS:
        results.append(result := apart(partial(measure, name)))
        print(
            f"{name:<18} {result.speedup:.2f}, or {result.ceiling:.2f} with a launch each"
            f"   {result.growth:4.1f} times as long,"
            f" {result.memory[0]:.1f} and {result.memory[1]:.1f} MiB beyond the buffers",
            flush=True,
        )
    speedup = statistics.geometric_mean(each.speedup.value for each in results)
    ceiling = statistics.geometric_mean(each.ceiling.value for each in results)
    print(f"Geometric means: {speedup:.2f}, or {ceiling:.2f} with a launch each")


if __name__ == "__main__":
    main(sys.argv[1:])
