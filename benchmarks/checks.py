"""What all the checks cost together: python -m benchmarks.checks [NAME...]"""

import statistics
import sys
from collections.abc import Sequence

from benchmarks.contenders import measure
from benchmarks.workloads import WORKLOADS

SCALE = 16


def main(names: Sequence[str] = ()) -> None:
    costs, gains = [], []
    print("Warm `check`, in CPU time; its memory beyond the buffers, also at ten times the size")
    for name in names or WORKLOADS:
        alone, checked = (measure(each, name, SCALE) for each in ("run-alone", "check"))
        races, small = (measure(each, name, 1) for each in ("oclgrind-races", "check"))
        larger = measure("check", name, 10 * SCALE)
        costs.append(checked.cpu / alone.cpu)
        gains.append(races.cpu / small.cpu)
        sizes = (WORKLOADS[name](scale).buffer_bytes for scale in (SCALE, 10 * SCALE))
        memory = (
            f"{timing.memory / 2**20:4.0f} MiB for {size / 2**20:5.1f}"
            for timing, size in zip((checked, larger), sizes, strict=True)
        )
        print(
            f"{name:<18} {checked} {costs[-1]:5.1f} times a one-core run"
            f"   {gains[-1]:5.0f} times the speed of Oclgrind   {', '.join(memory)}",
            flush=True,
        )
    cost, gain = map(statistics.geometric_mean, (costs, gains))
    print(f"Geometric means: {cost:.1f} times a run, {gain:.0f} times `oclgrind --data-races`")


if __name__ == "__main__":
    main(sys.argv[1:])
