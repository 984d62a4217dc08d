"""How `run` scales with cores and with the grid: python -m benchmarks.scaling [NAME...]"""

import os
import statistics
import sys
from collections.abc import Sequence

from benchmarks.contenders import measure
from benchmarks.workloads import WORKLOADS

SCALE = 16


def main(names: Sequence[str] = ()) -> None:
    speedups, growths, cores = [], [], len(os.sched_getaffinity(0))
    for name in names or WORKLOADS:
        small, large = measure("run-alone", name, SCALE), measure("run-in-turn", name, 10 * SCALE)
        speedups.append(large.speedup)
        growths.append(large.cpu / small.cpu)
        memory = f"{small.memory / 2**20:.1f} and {large.memory / 2**20:.1f} MiB"
        print(
            f"{name:<18} {cores} cores: {speedups[-1]:.2f} times as fast"
            f"   ten times the grid: {growths[-1]:4.1f} times as long, {memory} beyond the buffers",
            flush=True,
        )
    print(f"Geometric mean of the speed-ups {statistics.geometric_mean(speedups):.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
