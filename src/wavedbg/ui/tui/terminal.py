"""Textual's terminal driver, made to outlast a terminal that vanishes or sends bad bytes."""

import contextlib
import os
import select

from textual.drivers.linux_driver import LinuxDriver

_INPUT, _OUTPUT = 0, 1


def has_vanished() -> bool:
    poll = select.poll()
    poll.register(_INPUT, select.POLLHUP)
    return bool(poll.poll(0))


class Driver(LinuxDriver):
    _is_suspended = False

    def write(self, data: str) -> None:
        """Textual's own writer would die of an error, and the program wait for it for ever."""
        rest = memoryview(data.encode(errors="replace"))
        with contextlib.suppress(OSError):
            while rest:
                rest = rest[os.write(_OUTPUT, rest) :]

    def run_input_thread(self) -> None:
        while not self.exit_event.is_set() and not has_vanished():
            with contextlib.suppress(UnicodeDecodeError, OSError):
                super().run_input_thread()

    def suspend_application_mode(self) -> None:
        self._is_suspended = True
        super().suspend_application_mode()

    def resume_application_mode(self) -> None:
        """A hang-up sends SIGCONT too, which must not start a second reader that nothing stops."""
        if self._is_suspended:
            self._is_suspended = False
            super().resume_application_mode()
