"""From the command line to a first breakpoint: python -m benchmarks.startup

A time is the median CPU time of a command and of every process that it starts. The commands take
turns, so that a busy machine slows them alike.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile

from benchmarks.workloads import EXAMPLES, KERNELS

RUNS = 7

_STOP = "--batch", "-ex", "continue"
_SMALL = "-m", "wavedbg", "debug", str(EXAMPLES / "saxpy.toml"), "-ex", "break 7", *_STOP
_LONG = (
    *("-m", "wavedbg", "debug", str(KERNELS / "rounds.cl"), "-O", "2", "--groups", "1"),
    *("--group-size", "64", "--arg", "zeros:u32:64", "-ex", "break 14", *_STOP),
)
_IMPORTS = "-c", "import numpy, llvmlite.binding"
_POCL = (
    "-c",
    "from benchmarks import contenders, workloads\n"
    "contenders.on_opencl(workloads.saxpy(1), 'Portable').run()",
)


def seconds(arguments: tuple[str, ...], *, cold: bool = False) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYOPENCL_NO_CACHE": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as empty:
        environment |= dict.fromkeys(("WAVEDBG_CACHE", "POCL_CACHE_DIR") * cold, empty)
        before = spent()
        printed = subprocess.check_output([sys.executable, *arguments], env=environment, text=True)
        if "debug" in arguments and "Breakpoint 1," not in printed:
            sys.exit(printed)
        return spent() - before


def main() -> None:
    commands = [(_IMPORTS, False), (_SMALL, False), (_LONG, False), (_POCL, True), (_SMALL, True)]
    rounds = [[seconds(each, cold=cold) for each, cold in commands] for _ in range(1 + RUNS)]
    imports, small, long, pocl, cold = map(statistics.median, zip(*rounds[1:], strict=True))
    print(f"Warm: {small:.2f} s, {small / imports:.1f} times importing NumPy and llvmlite")
    print(f"Warm, after 10,000 instructions: {long:.2f} s, {long / small:.1f} times that")
    print(f"Empty caches: {cold:.2f} s, {cold / pocl:.1f} times PoCL's cold build and run")


if __name__ == "__main__":
    main()
