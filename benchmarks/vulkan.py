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
_STOPS = 30
_EXEC = sys.executable, "-m", "wavedbg", "exec", "--arch"


def measure(command: list[str], environment: dict[str, str]) -> tuple[float, str]:
    times = []
    for _ in range(1 + RUNS):  # the first fills the caches
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        output = subprocess.check_output(
            command, env=os.environ | environment, stderr=subprocess.PIPE, text=True
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return statistics.median(times[1:]), output


def on_a_card(program: list[str], environment: dict[str, str]) -> str:
    """What a dispatch costs under `--device`, where the card's own work is counted too."""
    card, command = ["--device", "virtual"], ["--", *program, "many"]
    idle, _ = measure([*_EXEC, "gfx1201", *card, "--", *program], environment)
    soft, expected = measure([*_EXEC, "gfx1201", *command], environment)
    passed, output = measure([*_EXEC, "gfx1201", *card, *command], environment)
    assert output == expected
    times = []
    for count in (1, 1 + _STOPS):
        console = "--batch", "-ex", f"next-dispatch {count}"
        seconds, output = measure([*_EXEC, "gfx1201", *card, *console, *command], environment)
        assert expected in output
        times.append(seconds)
    return (
        f"--device virtual: {passed / soft:.2f} times the software GPU with no stops;"
        f" {passed - idle:.2f} ms a dispatch, and {1000 * (times[1] - times[0]) / _STOPS:.0f} ms"
        " for one that is stopped"
    )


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
        print(on_a_card(program, mesa.radv("gfx1201")))


if __name__ == "__main__":
    main()
