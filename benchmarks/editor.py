"""What an editor reads at a stop, among few waves and many: python -m benchmarks.editor

Each time is the median CPU time, with the focus on the last of the waves that are running.
"""

import statistics
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import wavedbg
from wavedbg.ui.dap.stacks import threads_around_focus

RUNS, FEW, MANY = 100, 32, 3072
SOURCE = """kernel void spin(volatile global int *flag) {
    int i = get_global_id(0);
    while (flag[0] <= i) {}
}"""


def measure(kernel: wavedbg.Kernel, waves: int) -> dict[str, float]:
    with kernel.launch("zeros:i32:1", groups=waves, group_size=32).debug() as session:
        session.execute(f"break 3 if $wave == {waves - 1}\ncontinue")
        assert len(session.wave_ids()) == waves
        readings: dict[str, Callable[[], object]] = {
            "threads": lambda: threads_around_focus(session),
            "stack": session.backtrace,
            "variables": lambda: session.execute("info args\ninfo locals"),
        }
        return {
            name: statistics.median(timeit.Timer(read, timer=time.process_time).repeat(RUNS, 1))
            for name, read in readings.items()
        }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "spin.cl")).write_text(SOURCE)
        kernel = wavedbg.load(path, opt=0).kernel()
        few, many = measure(kernel, FEW), measure(kernel, MANY)
    print(f"| Reading | {FEW} waves | {MANY:,} waves | Ratio |\n|---|---|---|---|")
    for name, base in few.items():
        cost = many[name]
        print(f"| {name} | {base * 1e3:.2f} ms | {cost * 1e3:.2f} ms | {cost / base:.1f} |")


if __name__ == "__main__":
    main()
