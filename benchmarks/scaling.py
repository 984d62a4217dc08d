"""How `run` scales with cores and with the grid: python -m benchmarks.scaling [NAME...]"""

import os
import statistics
import sys
from collections.abc import Sequence

from benchmarks.contenders import measure
from benchmarks.workloads import WORKLOADS

SCALE = 16


def main(names: Sequence[str] = ()) -> None:
    speedups, ceilings, cores = [], [], len(os.sched_getaffinity(0))
    for name in names or WORKLOADS:
        small, large = measure("run-alone", name, SCALE), measure("run-in-turn", name, 10 * SCALE)
        speedups.append(large.speedup)
        ceilings.append(large.ceiling)
        memory = f"{small.memory / 2**20:.1f} and {large.memory / 2**20:.1f} MiB"
        print(
            f"{name:<18} {cores} cores: {large.speedup:.2f} times as fast,"
            f" {large.ceiling:.2f} with a launch each   ten times the grid:"
            f" {large.cpu / small.cpu:4.1f} times as long, {memory} beyond the buffers",
            flush=True,
        )
    speedup, ceiling = map(statistics.geometric_mean, (speedups, ceilings))
    print(f"Geometric means: {speedup:.2f} times as fast, {ceiling:.2f} with a launch each")


if __name__ == "__main__":
    main(sys.argv[1:])
