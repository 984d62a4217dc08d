"""A process that puts the card back as it was, however the debugger ends.

It holds the card's file open, so the VMID stays reserved and the trap handler stays mapped until
it is done. It is told how to undo each change before the change is made. The one change that must
not be undone twice, holding off GFXOFF, it makes itself.
"""

import dataclasses
import errno
import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from wavedbg.amdgpu.cleanup import Cleanup
from wavedbg.amdgpu.debugfs import allow_gfxoff
from wavedbg.amdgpu.system import CardError, System

_ON_GUARD, _DONE = b"+", b"."  # the second is followed by what went wrong, if anything
_LOOK_FOR_PARENT = 0.2  # seconds
_DOZE = 0.3  # seconds, of which the kernel waits 0.1 before it allows GFXOFF
_DEAD = "the guardian process has died, so the card is left alone"
_GONE = "the card went away before it could be put back"
_STUCK = "some waves could not be killed; they hold the card until it is reset"


class Errand(StrEnum):
    """What the self-test asks for."""

    RESTORE = "restore"
    DOZE = "doze"


class Guardian:
    """The debugger's end of it."""

    def __init__(self, system: System, cleanup: Cleanup) -> None:
        """Returns once GFXOFF is held off."""
        self._system, self._cleanup = system, cleanup
        environment = {**os.environ, **system.environment}
        environment["PYTHONPATH"] = str(Path(__file__).parents[2])
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-S", "-P", "-m", __name__, str(os.getpid()), _encode(cleanup)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                pass_fds=(cleanup.drm, cleanup.registers, cleanup.gfxoff),
                start_new_session=True,  # out of reach of Ctrl-C, and of a kill of our group
            )
        except OSError as error:
            raise CardError(f"cannot start the guardian process: {error.strerror}") from None
        try:
            if self._hear() != _ON_GUARD:
                raise CardError("the guardian process could not start, so the card was left alone")
        except BaseException:
            self._part()
            raise

    @property
    def pid(self) -> int:
        return self._process.pid

    def update(self) -> None:
        """Send the cleanup as it now stands. It is safe in the pipe, even if we die next."""
        if not self._say(_encode(self._cleanup)):
            raise CardError(_DEAD)

    def ask(self, errand: Errand) -> None:
        if not (self._say(errand) and self._hear() == _ON_GUARD):
            raise CardError(_DEAD)

    def dismiss(self) -> None:
        """Have the card put back, or do so ourselves if the guardian has been killed."""
        _, is_done, trouble = self._part().partition(_DONE)
        if trouble:
            raise CardError(trouble.decode())
        if not is_done and not self._cleanup.run(self._system):
            raise CardError(_STUCK)

    def _part(self) -> bytes:
        """Wait for it whatever happens, since our caller frees the buffers next."""
        try:
            self._say("")  # a forked child may hold the pipe open, so closing it is not enough
        finally:
            last_words, _ = self._process.communicate()
        return last_words

    def _say(self, line: str) -> bool:
        assert self._process.stdin
        try:
            self._process.stdin.write(f"{line}\n".encode())
        except BrokenPipeError:
            return False
        return True

    def _hear(self) -> bytes:
        assert self._process.stdout
        return self._process.stdout.read(1)


def _encode(cleanup: Cleanup) -> str:
    return json.dumps(dataclasses.asdict(cleanup))


def _guard(parent: int, cleanup: Cleanup) -> None:
    # `killall python` and a shutdown reach the debugger too, and then there is work to do.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)
    system = System()
    allow_gfxoff(system, cleanup.gfxoff, False)
    try:
        _tell(_ON_GUARD)
        for order in _orders(parent):
            if order in list(Errand):
                _run_errand(Errand(order), system, cleanup)
            else:
                cleanup = Cleanup(**json.loads(order))
    finally:
        trouble = _put_back(system, cleanup)
        is_heard = _tell(_DONE + trouble.encode()) and os.getppid() == parent
        if trouble not in ("", _GONE) and not is_heard:  # a virtual card dies with the debugger
            sys.exit(f"wavedbg: {trouble}")


def _put_back(system: System, cleanup: Cleanup) -> str:
    """Returns what went wrong, if anything."""
    try:
        return "" if cleanup.run(system) else _STUCK
    except OSError as error:
        if error.errno == errno.ENODEV:
            return _GONE
        return f"the card could not be put back as it was: {error.strerror}"


def _run_errand(errand: Errand, system: System, cleanup: Cleanup) -> None:
    if errand is Errand.RESTORE:
        cleanup.restore(system)
    else:
        allow_gfxoff(system, cleanup.gfxoff, True)
        time.sleep(_DOZE)
        allow_gfxoff(system, cleanup.gfxoff, False)
    _tell(_ON_GUARD)


def _orders(parent: int) -> Iterator[str]:
    """The whole lines that the debugger sends, until an empty one or its death."""
    heard = b""
    while True:
        orphaned = os.getppid() != parent
        if not select.select([0], [], [], 0 if orphaned else _LOOK_FOR_PARENT)[0]:
            if orphaned:
                return
            continue
        if not (more := os.read(0, 1 << 16)):
            return
        *lines, heard = (heard + more).split(b"\n")
        for line in lines:
            if not line:
                return
            yield line.decode()


def _tell(news: bytes) -> bool:
    try:
        os.write(1, news)
    except BrokenPipeError:
        return False
    return True


if __name__ == "__main__":
    try:
        _guard(int(sys.argv[1]), Cleanup(**json.loads(sys.argv[2])))
    except OSError as error:
        sys.exit(f"wavedbg: the guardian could not reach the card: {error.strerror}")
