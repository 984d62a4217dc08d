"""Run the same OpenCL source on wavedbg, PoCL and Oclgrind: python -m benchmarks.peers [NAME...]"""

import statistics
import sys
from collections import defaultdict
from collections.abc import Sequence

from benchmarks.contenders import oclgrind, ours, pocl
from benchmarks.workloads import WORKLOADS

SCALE = 32  # but 1 against Oclgrind


def main(names: Sequence[str] = ()) -> None:
    ratios = defaultdict(list)
    print("Warm `run`, in CPU milliseconds, and as a multiple of PoCL's")
    for name in names or WORKLOADS:
        peer = pocl(name, SCALE)
        row = f"{name:<18} PoCL {peer:6.1f}"
        for arch in ("gfx1100", "gfx1201"):
            time = ours(name, SCALE, "run", arch)
            ratios[arch].append(time.value / peer.value)
            row += f"   {arch} {time:6.1f} {ratios[arch][-1]:5.2f}"
        gain = oclgrind(name, 1) / ours(name, 1).value
        print(f"{row}   {gain:,.0f} times Oclgrind's speed", flush=True)
    for arch, each in ratios.items():
        print(
            f"{arch}: geometric mean {statistics.geometric_mean(each):.2f}, worst {max(each):.2f}"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
