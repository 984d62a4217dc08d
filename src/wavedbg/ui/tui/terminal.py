"""Textual's terminal driver, made to outlast a terminal that vanishes or sends bad bytes."""

import contextlib
import io
import os
import select
from typing import Any

from textual.drivers.linux_driver import LinuxDriver

_INPUT, _OUTPUT = 0, 1


def has_vanished() -> bool:
    poll = select.poll()
    poll.register(_INPUT, select.POLLHUP)
    return bool(poll.poll(0))


class Driver(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._file = io.TextIOWrapper(io.BufferedWriter(_Screen()), "utf-8", "replace")

    def run_input_thread(self) -> None:
        while not self.exit_event.is_set() and not has_vanished():
            with contextlib.suppress(UnicodeDecodeError, OSError):
                super().run_input_thread()


class _Screen(io.RawIOBase):
    """Standard output. If a write failed, Textual would wait for ever on its full queue."""

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return _OUTPUT

    def write(self, data: Any) -> int:
        try:
            return os.write(_OUTPUT, data)
        except OSError:
            return len(data)
