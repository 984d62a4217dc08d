"""Snapshots of global memory that share every page that has not changed.

Spans start out closed to writes. A write faults, we open the pages that it needs, and it runs
again; so native code does nothing for us, and a buffer that is only read is never copied.
"""

import bisect
import ctypes
from collections.abc import Collection, Iterable, Iterator

from wavedbg.softgpu.driver.address_space import AddressSpace
from wavedbg.softgpu.runtime.state import Spaces, Span

PAGE = 2**18

_MOST_AHEAD = 8 * PAGE
_ZEROS = bytes(PAGE)

# A piece of host memory, as its address and size. Going by these, buffers may alias freely.
Page = tuple[int, int]
Snapshot = dict[Page, bytes]  # a page that is absent is as it was at the start


class Pages:
    def __init__(self, memory: AddressSpace) -> None:
        self._memory = memory
        spans = [span for span in memory.spans if span.space == Spaces.GLOBAL]
        self._writable = [span for span in spans if span.writable_to]
        self._extents = _merged((span.host, span.host + span.readable) for span in spans)
        self._originals: Snapshot = {}
        self._base: Snapshot = {}  # what memory holds, but for the open pages
        self._open: set[Page] = set()
        self._close()

    @property
    def open_bytes(self) -> int:
        return sum(size for _, size in self._open)

    @property
    def open(self) -> frozenset[Page]:
        return frozenset(self._open)

    def holding(self, address: int, size: int) -> Iterator[Page]:
        for piece in self._memory.require(address, size):
            yield from self._pages(piece.ctypes.data, piece.ctypes.data + piece.size)

    def open_for_guest(self, addresses: Collection[int], size: int) -> bool:
        """Let stores to these addresses through, if that is all they lack."""
        opened, addresses = False, sorted(addresses)
        for span in self._writable:
            first = bisect.bisect_left(addresses, span.start)
            last = bisect.bisect_right(addresses, span.start + span.readable - size) - 1
            if first <= last:
                start, end = addresses[first] - span.start, addresses[last] + size - span.start
                if start < span.writable_from or end > span.writable_to:
                    self._widen(span, start, end)
                    opened = True
        return opened

    def open_for_host(self, address: int, size: int) -> None:
        for piece in self._memory.require(address, size):
            if piece.flags.writeable:
                self._open_pages(piece.ctypes.data, piece.ctypes.data + piece.size)

    def snapshot(self) -> Snapshot:
        snapshot = dict(self._base)
        for page in self._open:
            content = _read(page)
            if content != self._content(self._base, page):
                snapshot[page] = content
        self._base = snapshot
        self._close()
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        for page in self._originals:
            content = self._content(snapshot, page)
            if page in self._open or content is not self._content(self._base, page):
                ctypes.memmove(page[0], content, page[1])
        self._base = snapshot
        self._close()

    def _content(self, snapshot: Snapshot, page: Page) -> bytes:
        return snapshot.get(page) or self._originals[page]

    def _widen(self, span: Span, start: int, end: int) -> None:
        if span.writable_to:
            if end > span.writable_to:  # a sweep, which would otherwise fault at every page
                ahead = min(span.writable_to - span.writable_from, _MOST_AHEAD)
                end = min(end + ahead, span.readable)
            start, end = min(start, span.writable_from), max(end, span.writable_to)
        first, last = self._open_pages(span.host + start, span.host + end)
        span.writable_from = max(first - span.host, 0)
        span.writable_to = min(last - span.host, span.readable)

    def _open_pages(self, start: int, end: int) -> tuple[int, int]:
        """Open those that hold some host addresses, and give the addresses that they hold."""
        pages = list(self._pages(start, end))
        for page in pages:
            if page not in self._originals:
                self._originals[page] = _read(page)
        self._open.update(pages)
        return pages[0][0], sum(pages[-1])

    def _pages(self, start: int, end: int) -> Iterator[Page]:
        low, high = next(extent for extent in self._extents if extent[0] <= start < extent[1])
        for address in range(start - (start - low) % PAGE, end, PAGE):
            yield address, min(PAGE, high - address)

    def _close(self) -> None:
        self._open.clear()
        for span in self._writable:
            span.writable_from = span.writable_to = 0


def _read(page: Page) -> bytes:
    content = ctypes.string_at(*page)
    return _ZEROS if content == _ZEROS else content


def _merged(extents: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(extents):
        if merged and start < merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged
