"""A program at work, with every host ready to serve it."""

import contextlib
import os
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from wavedbg.errors import InputError
from wavedbg.hosts.supervisor import Supervisor

# It adds to the program's environment, and serves from threads of its own until it is left.
# Every program gets every host, so one must cost little, and say nothing, until it is used.
Host = Callable[[Supervisor, dict[str, str]], AbstractContextManager[object]]


def _hosts() -> list[Host]:
    return []


def run(command: Sequence[str], supervisor: Supervisor) -> int:
    environment = dict(os.environ)
    with contextlib.ExitStack() as stack:
        for host in _hosts():
            stack.enter_context(host(supervisor, environment))
        try:
            child = subprocess.Popen(command, env=environment)
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}") from None

        def await_end() -> None:
            child.wait()
            supervisor.close()

        threading.Thread(target=await_end, daemon=True).start()
        supervisor.serve()
    status = child.wait()
    return 128 - status if status < 0 else status
