"""How long one wave is held back for others, which may in fact be waiting for it."""

import time
from collections.abc import Callable

_ROUNDS = 1000
_PAUSES, _PAUSE = 25, 0.02  # within one round; in seconds


class Patience:
    def __init__(self, ping: Callable[[], None]) -> None:
        self._ping = ping
        self._rounds = self._pauses = 0
        self._paused = time.monotonic()

    @property
    def is_spent(self) -> bool:
        return self._rounds >= _ROUNDS or self._pauses >= _PAUSES

    def wait(self) -> None:
        """Time counts only while the card answers, so that a busy one is not hurried."""
        if not self.is_spent and time.monotonic() - self._paused >= _PAUSE:
            self._ping()
            self._pauses, self._paused = self._pauses + 1, time.monotonic()

    def end_round(self, *, is_quiet: bool, keeps_waiting: bool) -> None:
        self._rounds = self._rounds + 1 if keeps_waiting else 0
        if is_quiet:
            self._pauses, self._paused = 0, time.monotonic()
