"""The program's process, which neither outlives us nor is outlived."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from wavedbg.errors import InputError

_GRACE_SECONDS = 2
_WATCHDOG = Path(__file__).with_name("watchdog.py")


class Child:
    """It has our descriptors. Given an `output`, it writes there instead, and has no input."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        *,
        ignores_ctrl_c: bool,
        output: int | None = None,
    ) -> None:
        inherited = {signal.SIGINT: signal.SIG_IGN} if ignores_ctrl_c else {}
        try:
            with _handling(inherited):
                self._process = subprocess.Popen(
                    command,
                    stdin=None if output is None else subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=environment,
                    close_fds=False,
                )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"cannot run {command[0]}: {cause}") from None
        self.was_killed = False

    @property
    def status(self) -> int:
        """As a shell gives it. Waits for the end."""
        code = self._process.wait()
        return 128 - code if code < 0 else code

    @property
    def fate(self) -> str:
        if (code := self._process.wait()) >= 0:
            return f"exited with status {code}"
        return f"was ended by signal {-code} ({signal.strsignal(-code)})"

    @contextlib.contextmanager
    def tied(self, at_end: Callable[[], None], folders: Sequence[Path]) -> Iterator[None]:
        """Until the body is left, which ends it. If we are killed, it ends and `folders` go."""

        def await_end() -> None:
            self._process.wait()
            at_end()

        forwarded = dict.fromkeys((signal.SIGTERM, signal.SIGHUP), self._forward)
        with _watched(self._process.pid, folders), _handling(forwarded):
            threading.Thread(target=await_end, daemon=True).start()
            try:
                yield
            finally:
                self._kill()

    def share_interrupt(self) -> None:
        """Ctrl-C at a terminal has reached it already, but a signal sent to us alone has not."""
        with contextlib.suppress(OSError), Path("/dev/tty").open("rb") as terminal:
            if os.tcgetpgrp(terminal.fileno()) == os.getpgrp():
                return
        self._process.send_signal(signal.SIGINT)

    def _forward(self, number: int, _: object) -> None:
        self._process.send_signal(number)

    def _kill(self) -> None:
        if self._process.poll() is None:
            self.was_killed = True
            self._process.terminate()
            try:
                self._process.wait(_GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()


@contextlib.contextmanager
def _handling(handlers: Mapping[signal.Signals, Any]) -> Iterator[None]:
    """A signal that is ignored, as under nohup, stays so."""
    allowed = threading.current_thread() is threading.main_thread()
    heeded = [each for each in handlers if allowed and signal.getsignal(each) != signal.SIG_IGN]
    before = {number: signal.signal(number, handlers[number]) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def _watched(pid: int, folders: Sequence[Path]) -> Iterator[None]:
    try:
        process = os.pidfd_open(pid)
    except OSError:  # before Linux 5.3, the program learns of it from its next dispatch
        yield
        return
    arguments = (str(_WATCHDOG), str(process), str(_GRACE_SECONDS), *map(str, folders))
    with subprocess.Popen(
        [sys.executable, "-I", "-S", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[process],
        start_new_session=True,
    ) as watchdog:
        os.close(process)
        try:
            yield
        finally:
            watchdog.kill()
