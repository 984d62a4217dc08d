"""Ctrl-C as a request to stop at the next precise state, instead of an exception anywhere."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def ctrl_c_calls(interrupt: Callable[[], None]) -> Iterator[None]:
    """A program that has a handler of its own keeps it."""
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if ours:
        signal.signal(signal.SIGINT, lambda *_: interrupt())
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def ctrl_c_postponed() -> Iterator[None]:
    """Raises it after the body, for a step that must not be left half done."""
    pressed = threading.Event()
    with ctrl_c_calls(pressed.set):
        yield
    if pressed.is_set():
        raise KeyboardInterrupt
