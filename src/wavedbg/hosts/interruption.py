"""Keeping Ctrl-C out of the steps that hand a dispatch on."""

import contextlib
import threading
from collections.abc import Iterator

from wavedbg.target.interruption import ctrl_c_calls


@contextlib.contextmanager
def ctrl_c_postponed() -> Iterator[None]:
    """Raises it after the body. Half a step would run a dispatch twice, or never."""
    pressed = threading.Event()
    with ctrl_c_calls(pressed.set):
        yield
    if pressed.is_set():
        raise KeyboardInterrupt
