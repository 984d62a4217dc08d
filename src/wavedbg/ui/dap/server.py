"""The adapter as a process: its streams, its loop, and every way in which it can end."""

import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

from wavedbg.errors import InputError
from wavedbg.ui.dap import wire
from wavedbg.ui.dap.adapter import Adapter
from wavedbg.ui.dap.editor import Editor, explain

_TICK = 0.25  # seconds


class _Server:
    """All but reading the input and running the kernel happens on the main thread, in order."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._inbox = queue.SimpleQueue[Callable[[], None]]()
        self._editor = Editor(outgoing)
        self._adapter = Adapter(self._editor, self._inbox.put)
        self._failure: InputError | None = None
        threading.Thread(target=self._listen, args=(incoming,), daemon=True).start()

    def run(self) -> None:
        due = 0.0
        try:
            while not (self._adapter.is_over or self._editor.is_gone):
                if not self._adapter.is_busy:
                    self._do(self._inbox.get())
                    due = time.monotonic() + _TICK
                    continue
                try:
                    self._do(self._inbox.get(timeout=max(0, due - time.monotonic())))
                except queue.Empty:
                    self._do(self._adapter.tick)
                    due = time.monotonic() + _TICK
        finally:
            self._adapter.close()
        if self._failure:
            raise self._failure

    def leave(self, *_: object) -> None:
        """Safe from any thread, and from a signal's handler."""
        self._inbox.put(partial(setattr, self._adapter, "is_over", True))

    def _listen(self, incoming: int) -> None:
        try:
            for body in wire.bodies(incoming):
                self._inbox.put(partial(self._receive, body))
        except InputError as error:
            self._failure = error
        finally:
            self.leave()

    def _receive(self, body: bytes | None) -> None:
        try:
            self._adapter.handle(wire.decode(body))
        except InputError as error:
            self._editor.print(f"A message from the editor was ignored: {error}.\n", "stderr")

    def _do(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            self._editor.print(explain(error) + "\n", "important")


def serve() -> None:
    """On standard input and output, which no compiler or stray print may then touch."""
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(sys.stderr.fileno(), 1)
    server = _Server(incoming, outgoing)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, server.leave)
    server.run()
