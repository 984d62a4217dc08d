"""Buffer objects, and the two heaps that they are placed in."""

import bisect
import collections
import errno
import weakref
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wavedbg.virtualcard.chip.memory import MemoryBank
from wavedbg.virtualcard.kernel.fences import Fences
from wavedbg.virtualcard.shim import Refusal

PAGE = 4096
LARGE_PAGE = 2**21


class Heap:
    def __init__(self, bank: MemoryBank, is_system: bool) -> None:
        self.bank = bank
        self.is_system = is_system
        self._taken: list[tuple[int, int]] = []  # start and end, in order
        self._returned: collections.deque[tuple[int, int]] = collections.deque()
        self._cursor = 0

    @property
    def used(self) -> int:
        self._reclaim()
        return sum(end - start for start, end in self._taken)

    def holds(self, offset: int) -> bool:
        self._reclaim()
        index = bisect.bisect_right(self._taken, offset, key=lambda taken: taken[0])
        return index > 0 and offset < self._taken[index - 1][1]

    def allocate(self, size: int, alignment: int = PAGE) -> "Buffer":
        """Zeroed and contiguous. It comes back when nothing refers to it any more."""
        self._reclaim()
        alignment = max(alignment, LARGE_PAGE if size >= LARGE_PAGE else PAGE)
        start = self._gap(self._cursor, size, alignment)
        if start + size > self.bank.size:
            start = self._gap(0, size, alignment)
        if start + size > self.bank.size:
            raise Refusal(errno.ENOMEM)
        self._cursor = start + size
        bisect.insort(self._taken, (start, start + size))
        buffer = Buffer(self, start, size)
        weakref.finalize(buffer, self._returned.append, (start, start + size))
        return buffer

    def _gap(self, start: int, size: int, alignment: int) -> int:
        start += -start % alignment
        first = bisect.bisect_right(self._taken, start, key=lambda taken: taken[1])
        for taken_start, taken_end in self._taken[first:]:
            if start + size <= taken_start:
                break
            start = taken_end + -taken_end % alignment
        return start

    def _reclaim(self) -> None:
        while self._returned:
            start, end = self._returned.popleft()
            del self._taken[bisect.bisect_left(self._taken, (start, end))]
            self.bank.discard(start, end - start)


@dataclass(eq=False)
class Buffer:
    heap: Heap
    offset: int
    size: int
    alignment: int = PAGE
    domains: int = 0
    flags: int = 0
    metadata: list[int] = field(default_factory=list)
    users: Fences = ()  # the jobs that named it

    @property
    def physical(self) -> int:
        """Its address as page tables have it."""
        return self.heap.bank.base + self.offset

    @property
    def file_offset(self) -> int:
        return self.heap.bank.file_offset + self.offset

    @property
    def data(self) -> NDArray[np.uint8]:
        return self.heap.bank.data[self.offset : self.offset + self.size]
