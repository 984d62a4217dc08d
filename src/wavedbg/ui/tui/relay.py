"""Under `exec`, what the program and its other dispatches print, which would spoil the screen."""

import codecs
import contextlib
import io
import os
import threading
import tty
from collections import deque
from collections.abc import Callable, Iterator

_MOST_KEPT = 5000  # lines
_LONGEST_LINE = 10_000
_LAST_WORDS = 1.0  # seconds to wait, since a process that the program left may hold its output


class Lines(io.TextIOBase):
    """Stands in for standard output and error while the screen is ours."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show, self._lock = show, threading.Lock()
        self._kept: deque[str] = deque(maxlen=_MOST_KEPT)
        self._unfinished = ""

    def write(self, text: str) -> int:
        with self._lock:
            *lines, rest = (self._unfinished + text).split("\n")
            # As on a terminal, a progress bar leaves only its latest state.
            self._unfinished = rest[rest.rfind("\r", 0, -1) + 1 :][-_LONGEST_LINE:]
            for line in lines:
                self._kept.append(line)
                self._show(line.rstrip("\r").rpartition("\r")[2])
        return len(text)

    def replay(self) -> None:
        """On the terminal, where it would have been."""
        with contextlib.suppress(OSError):
            print(*self._kept, self._unfinished, sep="\n", end="", flush=True)


@contextlib.contextmanager
def program_output() -> Iterator[int]:
    """A terminal, so that the program does not buffer, which leads to `sys.stdout` of the time."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    copier = threading.Thread(target=_copy, args=(ours,), daemon=True)
    copier.start()
    try:
        yield theirs
    finally:
        os.close(theirs)
        copier.join(_LAST_WORDS)


def _copy(source: int) -> None:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    with contextlib.suppress(OSError), open(source, "rb", buffering=0) as stream:
        while data := stream.read(1 << 16):  # its end is an error
            print(decoder.decode(data), end="", flush=True)
