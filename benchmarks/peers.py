"""Run the same OpenCL source on wavedbg, PoCL and Oclgrind: python -m benchmarks.peers [NAME...]"""

import statistics
import sys
from collections import defaultdict
from collections.abc import Sequence

from benchmarks.contenders import measure
from benchmarks.workloads import WORKLOADS

SCALE = 32  # but 1 against Oclgrind


def main(names: Sequence[str] = ()) -> None:
    ratios = defaultdict(list)
    print("Warm `run`, in CPU time, and as a multiple of PoCL's")
    for name in names or WORKLOADS:
        pocl = measure("pocl", name, SCALE)
        row = f"{name:<18} PoCL {pocl}"
        for arch in ("gfx1100", "gfx1201"):
            ours = measure("run", name, SCALE, arch)
            ratios[arch].append(ours.cpu / pocl.cpu)
            row += f"   {arch} {ours} {ours.cpu / pocl.cpu:5.2f}"
        oclgrind, small = (measure(each, name, 1) for each in ("oclgrind", "run"))
        print(f"{row}   {oclgrind.cpu / small.cpu:,.0f} times Oclgrind's speed", flush=True)
    for arch, each in ratios.items():
        print(
            f"{arch}: geometric mean {statistics.geometric_mean(each):.2f}, worst {max(each):.2f}"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
