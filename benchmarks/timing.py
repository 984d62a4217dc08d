"""Timing launches. A time is that of launching and waiting, and CPU time counts every thread."""

import os
import resource
import statistics
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from numpy.typing import NDArray

RUNS = 7
_MOST_WARM_UPS = 100

_T = TypeVar("_T")


class Median(NamedTuple):
    value: float
    spread: float = 0  # between the quartiles, over the median

    @classmethod
    def of(cls, samples: list[float]) -> Self:
        low, median, high = statistics.quantiles(samples)
        return cls(median, (high - low) / median)

    def __format__(self, specification: str) -> str:
        return f"{self.value:{specification}} ±{self.spread * 50:2.0f}%"


class Timed(NamedTuple):
    run: Callable[[], object]
    output: NDArray[Any]  # which is zero before each run

    def milliseconds(self, clock: Callable[[], float] = time.process_time) -> float:
        self.output[...] = 0
        start = clock()
        self.run()
        return (clock() - start) * 1e3

    def median(self) -> Median:
        return Median.of([self.milliseconds() for _ in range(RUNS)])

    def over(self, other: "Timed") -> Median:
        """The two take turns, so that a busy machine slows both alike."""
        return Median.of([self.milliseconds() / other.milliseconds() for _ in range(2 * RUNS)])

    def warmed(self) -> Self:
        """Once several runs in a row have compiled nothing and gained nothing."""
        best, quiet = float("inf"), 0
        for _ in range(_MOST_WARM_UPS):
            compiling = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
            taken = self.milliseconds()
            has_compiled = compiling != resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
            quiet = 0 if has_compiled or not 0.8 * best < taken < 2 * best else quiet + 1
            best = min(best, taken)
            if quiet == 12:  # a long kernel takes several launches to get hot
                break
        return self

    def peak_memory(self) -> float:
        """The most MiB that are resident during a run, less what was before it."""
        self.output[...] = 0
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = _status("VmRSS")
        self.run()
        return (_status("VmHWM") - before) / 1024


def keep_to_one_core() -> set[int]:
    """There a launch cannot end before its code is compiled. Gives the cores that there were."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    return cores


def apart(work: Callable[[], _T], environment: Mapping[str, str] = {}) -> _T:
    """In a fresh process, which no earlier measurement has left threads or memory in."""
    # NumPy's BLAS threads spin for a while after they start, which would count as the kernel's.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(1, get_context("spawn"), _set_environment, (environment,)) as process:
        return process.submit(work).result()


def _set_environment(settings: Mapping[str, str]) -> None:
    os.environ.update(settings)


def _status(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return int(next(line for line in lines if line.startswith(field)).split()[1])
