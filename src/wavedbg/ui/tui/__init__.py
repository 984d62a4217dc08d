"""The full-screen view: `wavedbg debug --tui`.

`model` owns the session, on a thread of its own, and describes it in snapshots. The rest only draws
those, and so never waits for a kernel.
"""

import os
import sys

from wavedbg.errors import InputError


def require_terminal() -> None:
    if not all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout)):
        raise InputError("--tui needs a terminal for its input and output; leave it out in a pipe")
    if os.environ.get("TERM") == "dumb":
        raise InputError("--tui needs a terminal that can move its cursor, and TERM is dumb")
