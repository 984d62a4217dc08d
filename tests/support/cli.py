"""Running the `wavedbg` command, and where the examples are."""

import contextlib
import io
import json
import sys
from pathlib import Path
from typing import NamedTuple

from wavedbg.ui.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = [sys.executable, "-m", "wavedbg"]

# Loops until `flag[0]` is set, which nothing does.
RUNAWAY = """\
kernel void spin(volatile global int *flag)
{
    while (flag[0] == 0) {}
}
"""


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def wavedbg(*arguments):
    """In this process, so that an exception that would be a traceback fails the test."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    return Result(status, out.getvalue(), err.getvalue())


def each(option, *values):
    return [word for value in values for word in (option, value)]
