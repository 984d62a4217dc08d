"""Running programs under `wavedbg exec`."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support import programs
from tests.support.cli import COMMAND, Result

SCRIPTS = Path(__file__).parents[1] / "hosts" / "scripts"
COUNTING = SCRIPTS / "counting.py"


def triton_settings():
    cache = Path(os.environ["WAVEDBG_CACHE"], "of-triton")
    return {"TRITON_CACHE_DIR": str(cache), "TRITON_DEFAULT_FP_FUSION": "1", "OMP_NUM_THREADS": "1"}


def counting(*actions):
    return [sys.executable, str(COUNTING), *actions]


def line_of(path, text):
    return programs.line_of(path.read_text(), text)


def run(command, stdin="", **environment):
    """With no terminal."""
    done = subprocess.run(
        list(map(str, command)),
        input=stdin,
        env=os.environ | triton_settings() | environment,
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=400,
    )
    return Result(done.returncode, done.stdout, done.stderr)


def execute(options, program, stdin="", **environment):
    return run([*COMMAND, "exec", *options, "--", *program], stdin, **environment)
