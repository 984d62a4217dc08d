"""What all the posts said at one time."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wavedbg.amdgpu.traps.layout import ENDED, Post
from wavedbg.amdgpu.traps.mailbox import Words
from wavedbg.target import Progress

Flags = NDArray[np.bool_]  # by seat, then by index in the workgroup


class Census:
    def __init__(self, posts: Words) -> None:
        self._posts = posts = posts.copy()
        self._laps = posts[..., Post.LAP].astype(np.int64)
        self._stages = self._laps << 32 | posts[..., Post.SIGNALS]
        self.live: Flags = posts[..., Post.SIGNALS] != ENDED
        self.calling: Flags = posts[..., Post.CALLS] != posts[..., Post.ANSWERS]

    @property
    def waiting(self) -> Flags:
        return self.live & (self._posts[..., Post.AWAITED] > self._posts[..., Post.PASSED])

    @cached_property
    def blocked(self) -> Flags:
        """Waiting at a barrier that a sibling has yet to reach."""
        awaited = self._posts[..., Post.AWAITED]
        is_late = self._stages.min(axis=1, keepdims=True) < self._laps << 32 | awaited
        return np.asarray(self.waiting & is_late)

    @property
    def starting(self) -> Flags:
        """About to be taken, since a sibling has taken its own."""
        return np.asarray(self._laps < self._laps.max(axis=1, keepdims=True))

    @property
    def deadlocked(self) -> Flags:
        can_move = self.live & ~self.blocked | self.starting
        return np.asarray(self.blocked & ~can_move.any(axis=1, keepdims=True))

    @cached_property
    def progress(self) -> Progress:
        seats = len(self._laps)
        latest = (self._laps.max(axis=1) - 1) * seats + np.arange(seats)
        finished = (self._stages.min(axis=1) + 1 >> 32) - 1
        return Progress(max(int(latest.max()) + 1, 0), int(finished.sum()))

    def waves(self, chosen: Flags) -> list[int]:
        """Their ids."""
        seats, waves_per_group = chosen.shape
        seat, index = np.nonzero(chosen)
        groups = (self._laps[seat, index] - 1) * seats + seat
        return sorted((groups * waves_per_group + index).tolist())
