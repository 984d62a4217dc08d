"""What debugging costs, against a plain run on one thread: python -m benchmarks.debugging

Every kernel has a million work-items. A time is the median of warm CPU times, and includes starting
the session and setting the breakpoint or the watch. The step backward is timed alone; it is the
first after that breakpoint, and so the dearest.
"""

import os
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import wavedbg
from benchmarks.workloads import EXAMPLES

SIDE = 1024
ITEMS = SIDE * SIDE
WARM_UPS, RUNS = 2, 5


@dataclass(frozen=True)
class Subject:
    name: str
    launch: wavedbg.Launch
    line: int  # that stores to the output
    output: str
    is_last: str  # a condition that holds for the last work-item alone

    @property
    def breakpoint(self) -> str:
        return f"{self.line} if {self.is_last}"


def saxpy(opt: int) -> Subject:
    x, y = np.ones((2, ITEMS), np.float32)
    kernel = wavedbg.load(EXAMPLES / "saxpy.cl", opt=opt).kernel()
    launch = kernel.launch(x, y, 2.0, ITEMS, groups=ITEMS // 256, group_size=256)
    return Subject(f"saxpy -O{opt}", launch, 7, "y", f"get_global_id(0) == {ITEMS - 1}")


def sgemm(opt: int, depth: int) -> Subject:
    a, b = np.ones((2, SIDE * depth), np.float32)
    kernel = wavedbg.load(EXAMPLES / "sgemm.cl", opt=opt).kernel()
    arguments = a, b, "zeros:f32:1024x1024", SIDE, SIDE, depth
    launch = kernel.launch(*arguments, groups=(SIDE // 16,) * 2, group_size=(16, 16))
    condition = f"get_global_id(0) + get_global_id(1) == {2 * SIDE - 2}"
    return Subject(f"sgemm -O{opt}, k={depth}", launch, 13, "C", condition)


def run_to(subject: Subject, reason: str, *commands: str) -> None:
    with subject.launch.debug() as session:
        for command in (*commands, "continue"):
            session.execute(command)
        if session.stop.reason != reason or session.wave not in (None, ITEMS // 32 - 1):
            sys.exit(f"{subject.name}: {commands} ended with {session.stop}")


def seconds_of(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    return time.process_time() - start


def one_round(subject: Subject) -> dict[str, float]:
    wide = f"watch *{subject.output}@{ITEMS} if {subject.is_last}"
    actions: dict[str, Callable[[], object]] = {
        "run": subject.launch.run,
        "recording": lambda: run_to(subject, "finished"),
        "breakpoint": lambda: run_to(subject, "breakpoint", f"break {subject.breakpoint}"),
        "watchpoint": lambda: run_to(subject, "watchpoint", f"watch {subject.output}[{ITEMS - 1}]"),
        "wide watchpoint": lambda: run_to(subject, "watchpoint", wide),
    }
    times = {}
    for name, action in actions.items():
        # Or the watched store would change nothing.
        subject.launch.buffer(subject.output).fill(0)
        times[name] = seconds_of(action)
    with subject.launch.debug() as session:
        session.execute(f"break {subject.breakpoint}")
        session.execute("continue")
        times["reverse step"] = seconds_of(lambda: session.execute("reverse-step"))
    return times


def compare(subject: Subject) -> None:
    rounds = [one_round(subject) for _ in range(WARM_UPS + RUNS)][WARM_UPS:]
    costs = {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}
    run = costs.pop("run")
    ratios = "   ".join(f"{name} {seconds / run:.2f}" for name, seconds in costs.items())
    print(f"{subject.name:<20} run {run * 1e3:7.1f} ms   {ratios}", flush=True)


def history_megabytes(subject: Subject) -> float:
    run_to(subject, "finished")
    subject.launch.buffer("C").fill(0)
    tracemalloc.start()
    run_to(subject, "finished")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 2**20


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for subject in (saxpy(2), saxpy(0), sgemm(2, 64), sgemm(0, 16), sgemm(2, 512)):
        compare(subject)
    for depth in (128, 512, 2048):
        print(f"Peak memory of history, k={depth}: {history_megabytes(sgemm(2, depth)):.0f} MiB")


if __name__ == "__main__":
    main()
