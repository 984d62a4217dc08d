"""What all the checks cost together: python -m benchmarks.checks [NAME...]"""

import statistics
import sys
from collections.abc import Sequence
from functools import partial

from benchmarks.contenders import oclgrind, on_wavedbg, ours
from benchmarks.timing import Median, apart, keep_to_one_core
from benchmarks.workloads import WORKLOADS

SCALE = 16  # but 1 against Oclgrind


def measure(name: str) -> tuple[Median, float, float]:
    """The time over a run's; and at ten times the size, MiB beyond the buffers and in them."""
    keep_to_one_core()
    workload, larger = (WORKLOADS[name](scale) for scale in (SCALE, 10 * SCALE))
    run, check = (on_wavedbg(workload, method).warmed() for method in ("run", "check"))
    cost, memory = check.over(run), on_wavedbg(larger, "check").peak_memory()
    workload.check()
    larger.check()
    return cost, memory, larger.buffer_bytes / 2**20


def main(names: Sequence[str] = ()) -> None:
    costs, gains = [], []
    print("Warm `check`, in CPU time; its memory beyond the buffers, at ten times the size")
    for name in names or WORKLOADS:
        cost, memory, buffers = apart(partial(measure, name))
        costs.append(cost.value)
        gains.append(oclgrind(name, 1, races=True) / ours(name, 1, "check").value)
        print(
            f"{name:<18} {cost:5.1f} times a one-core run   {gains[-1]:5.0f} times the speed of"
            f" Oclgrind   {memory:4.0f} MiB for {buffers:5.1f}",
            flush=True,
        )
    mean_cost, gain = map(statistics.geometric_mean, (costs, gains))
    print(f"Geometric means: {mean_cost:.1f} times a run, {gain:.0f} times `oclgrind --data-races`")


if __name__ == "__main__":
    main(sys.argv[1:])
