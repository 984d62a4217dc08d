"""1,000 small dispatches of a Vulkan program, under `exec` and on lavapipe.

A time is the median CPU time of whole processes, and their outputs are checked to be equal.
"""

import importlib
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from wavedbg.text import format_table

RUNS = 7
_EXEC = sys.executable, "-m", "wavedbg", "exec", "--arch"


def measure(command: list[str], environment: dict[str, str]) -> tuple[float, str]:
    times = []
    for _ in range(1 + RUNS):  # the first fills the caches
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        output = subprocess.check_output(command, env=os.environ | environment, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return statistics.median(times[1:]), output


def main() -> None:
    # The tests' own program and drivers, which have no type annotations.
    mesa, vulkan = (importlib.import_module(f"tests.support.{name}") for name in ("mesa", "vulkan"))
    rows = [("runs on", "no dispatch, s", "1,000, s", "over lavapipe's")]
    with tempfile.TemporaryDirectory() as folder:
        program = vulkan.build(Path(folder))
        # Under `exec`, RADV has no shader cache either.
        lavapipe = mesa.lavapipe() | {"MESA_SHADER_CACHE_DISABLE": "true"}
        contenders = {"lavapipe": (program, lavapipe)}
        for arch in ("gfx1100", "gfx1201"):
            contenders[arch] = [*_EXEC, arch, "--", *program], mesa.radv(arch)
        results = {}
        for name, (command, environment) in contenders.items():
            idle, _ = measure(command, environment)
            busy, output = results[name] = measure([*command, "many"], environment)
            peer, expected = results["lavapipe"]
            assert output == expected
            rows.append((name, f"{idle:.3f}", f"{busy:.3f}", f"{busy / peer:.1f}"))
    print(format_table(rows))


if __name__ == "__main__":
    main()
