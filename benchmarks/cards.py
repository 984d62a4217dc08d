"""The virtual card against the software GPU: python -m benchmarks.cards

A time is the median of warm CPU times, over all threads, on one core. Start-up is what each device
takes to run a kernel of one wave, and is taken off both sides before they are compared. saxpy is
the worst case: its waves do less than the trap handler does to start and end them.
"""

import os
import statistics
import time
from collections.abc import Callable

import numpy as np

import wavedbg
from benchmarks.workloads import EXAMPLES, WORKLOADS, Workload

SCALES = {"sgemm": 128, "tiled_sgemm": 128, "mandelbrot": 64}
WARM_UPS, RUNS = 3, 5
STEPS = 200

_Action = Callable[[wavedbg.Launch], object]


def to_the_end(launch: wavedbg.Launch) -> None:
    with launch.debug() as session:
        session.resume()


ACTIONS: dict[str, _Action] = {"run": wavedbg.Launch.run, "continue": to_the_end}


def saxpy(count: int) -> Workload:
    x, y = np.ones((2, count), np.float32)
    arguments = (x, y, np.float32(0), np.int32(count))
    size = min(count, 256)
    return Workload(EXAMPLES / "saxpy.cl", arguments, (count // size,), (size,), y, lambda: x)


def seconds(workload: Workload, arch: str, device: str, action: _Action) -> float:
    kernel = wavedbg.load(workload.source, arch=arch).kernel()
    launch = kernel.launch(
        *workload.arguments, groups=workload.groups, group_size=workload.group_size, device=device
    )
    times = []
    for _ in range(WARM_UPS + RUNS):
        start = time.process_time()
        action(launch)
        times.append(time.process_time() - start)
    workload.check()
    return statistics.median(times[WARM_UPS:])


def compare(arch: str) -> None:
    workloads = {name: WORKLOADS[name](size) for name, size in SCALES.items()}
    workloads["saxpy"] = saxpy(2**22)
    for label, action in ACTIONS.items():
        start_up = {each: seconds(saxpy(32), arch, each, action) for each in ("soft", "virtual")}
        print(f"{arch} {label}: start-up {start_up['virtual'] * 1e3:.0f} ms", flush=True)
        for name, workload in workloads.items():
            soft, card = (
                seconds(workload, arch, each, action) - start_up[each] for each in start_up
            )
            print(f"  {name:<12} soft {soft * 1e3:6.0f} ms   virtual {card / soft:5.2f} times")


def step_seconds(device: str) -> float:
    workload = WORKLOADS["sgemm"](128)
    kernel = wavedbg.load(workload.source).kernel()
    launch = kernel.launch(*workload.arguments, groups=1, group_size=(16, 16), device=device)
    with launch.debug() as session:
        session.step_instruction(STEPS)
        start = time.process_time()
        session.step_instruction(STEPS)
        return (time.process_time() - start) / STEPS


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for arch in ("gfx1100", "gfx1201"):
        compare(arch)
    soft, card = map(step_seconds, ("soft", "virtual"))
    print(f"stepi: soft {soft * 1e6:.0f} us   virtual {card / soft:.1f} times")


if __name__ == "__main__":
    main()
