"""Each program's GPU address space."""

import bisect
import dataclasses
import errno
from collections.abc import Callable

from wavedbg.isa import Arch
from wavedbg.virtualcard.chip import VmFault
from wavedbg.virtualcard.kernel.fences import Fences
from wavedbg.virtualcard.kernel.files import require
from wavedbg.virtualcard.kernel.memory import Buffer, Heap
from wavedbg.virtualcard.kernel.page_tables import PageTables, Range

SIZE = 1 << 48
RESERVED_BOTTOM = 1 << 16
RESERVED_TOP = (4 << 20) + (1 << 16)
HOLE = range(1 << 47, (1 << 64) - (1 << 47))


class AddressSpace:
    def __init__(self, arch: Arch, vram: Heap, flush: Callable[["AddressSpace"], None]) -> None:
        self.tables = PageTables(arch, vram)
        self.last_fault: VmFault | None = None
        self.jobs: Fences = ()
        self._ranges: list[Range] = []  # in order
        self._flush = flush

    def map(self, mapped: Range) -> None:
        require(not self._overlapping(mapped.start, mapped.end))
        self._enter(mapped)
        self._flush(self)

    def unmap(self, buffer: Buffer | None, start: int) -> None:
        found = self._overlapping(start, start + 1)
        require(found and found[0].start == start and found[0].buffer is buffer, errno.ENOENT)
        self._remove(found[0])
        self._flush(self)

    def clear(self, start: int, end: int) -> None:
        for old in self._overlapping(start, end):
            self._remove(old)
            if old.start < start:
                self._enter(dataclasses.replace(old, end=start))
            if end < old.end:
                self._enter(
                    dataclasses.replace(old, start=end, offset=old.offset + end - old.start)
                )
        self._flush(self)

    def forget(self, buffer: Buffer) -> None:
        for mapped in [mapped for mapped in self._ranges if mapped.buffer is buffer]:
            self.unmap(buffer, mapped.start)

    def _overlapping(self, start: int, end: int) -> list[Range]:
        first = bisect.bisect_right(self._ranges, start, key=lambda mapped: mapped.end)
        last = bisect.bisect_left(self._ranges, end, key=lambda mapped: mapped.start)
        return self._ranges[first:last]

    def _enter(self, mapped: Range) -> None:
        self.tables.enter(mapped)
        bisect.insort(self._ranges, mapped, key=lambda mapped: mapped.start)

    def _remove(self, mapped: Range) -> None:
        self.tables.remove(mapped)
        del self._ranges[bisect.bisect_left(self._ranges, mapped.start, key=lambda m: m.start)]
