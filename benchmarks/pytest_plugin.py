"""What the pytest plugin costs: a run that does not use it, and a launch whose lines it counts."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from wavedbg.api import Launch, Request, expand
from wavedbg.text import format_table

_EXAMPLES = Path(__file__).parents[1] / "examples"
_REPEATS = 9


def _cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _compare(name: str, plain: Callable[[], object], other: Callable[[], object]) -> list[str]:
    def seconds(work: Callable[[], object]) -> float:
        began = _cpu_time()
        work()
        return _cpu_time() - began

    pairs = [(seconds(plain), seconds(other)) for _ in range(_REPEATS)]
    first, second = map(statistics.median, zip(*pairs, strict=True))
    return [name, f"{1000 * first:.0f}", f"{1000 * second:.0f}", f"{second / first:.2f}"]


def idle() -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_nothing.py").write_text("def test_nothing(): pass\n")

        def pytest(*options: str) -> None:
            command = [sys.executable, "-m", "pytest", *options]
            alone = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
            subprocess.run(command, cwd=folder, env=alone, check=True, capture_output=True)

        return _compare("one empty test", pytest, lambda: pytest("-pwavedbg.hosts.pytest.plugin"))


def covered(name: str) -> list[str]:
    request = expand(Request(_EXAMPLES / f"{name}.toml", opt=0))
    launch: Launch = request.launch(request.program().kernel(request.kernel))

    def count_and_run() -> None:
        with launch.copy().debug() as session:
            session.coverage()
        launch.run()

    return _compare(f"{name} at -O0", launch.run, count_and_run)


def main() -> None:
    rows = [idle(), *map(covered, ("saxpy", "sgemm_tiled", "mandelbrot", "attention"))]
    print(format_table([["", "without, ms", "with, ms", "ratio"], *rows]))


if __name__ == "__main__":
    main()
