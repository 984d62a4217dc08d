"""Four levels of page tables in VRAM, as each generation's MMU reads them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wavedbg.isa import Arch
from wavedbg.virtualcard.kernel.memory import PAGE, Buffer, Heap
from wavedbg.virtualcard.kernel.uapi import Creation, MapFlag, MemoryType

LEVELS = 4
_INDEX_BITS = 9
_ENTRIES = 1 << _INDEX_BITS

VALID, SYSTEM, SNOOPED = 1 << 0, 1 << 1, 1 << 2
EXECUTABLE, READABLE, WRITEABLE = 1 << 4, 1 << 5, 1 << 6
FRAGMENT_SHIFT = 7

_PERMISSIONS = {
    MapFlag.PAGE_EXECUTABLE: EXECUTABLE,
    MapFlag.PAGE_READABLE: READABLE,
    MapFlag.PAGE_WRITEABLE: WRITEABLE,
}


@dataclass(frozen=True)
class Format:
    """The bits of an entry that differ between the generations."""

    large_page: int  # a directory entry maps its whole span
    page: int  # in every entry that maps memory
    sparse: int
    no_allocation: int
    compressed: int
    type_shift: int
    types: dict[int, int]  # those that do not give 0, the non-coherent cached type


FORMATS = {
    Arch.GFX1100: Format(
        large_page=1 << 54,
        page=0,
        sparse=1 << 51 | 1 << 55,
        no_allocation=1 << 58,
        compressed=0,
        type_shift=48,
        types={MemoryType.WC: 1, MemoryType.CC: 2, MemoryType.UC: 3},
    ),
    Arch.GFX1201: Format(
        large_page=1 << 63,
        page=1 << 63,
        sparse=1 << 56,
        no_allocation=0,
        compressed=1 << 58,
        type_shift=54,
        types={MemoryType.UC: 3},
    ),
}


@dataclass(frozen=True)
class Range:
    """Addresses that stand for part of a buffer, or for nothing yet if it is sparse."""

    start: int
    end: int
    buffer: Buffer | None
    offset: int
    flags: int  # as GEM_VA had them


class _Table:
    def __init__(self, vram: Heap, empty: int) -> None:
        self.buffer = vram.allocate(PAGE)
        self.entries = self.buffer.data.view(np.uint64)
        self.entries[:] = empty
        self.children: dict[int, _Table] = {}

    @property
    def pointer(self) -> int:
        return self.buffer.physical | VALID


class PageTables:
    def __init__(self, arch: Arch, vram: Heap) -> None:
        self._format = FORMATS[arch]
        self._vram = vram
        self._root = _Table(vram, self._empty(LEVELS - 1))

    @property
    def base(self) -> int:
        """What a VMID's PAGE_TABLE_BASE_ADDR takes."""
        return self._root.pointer

    def enter(self, mapped: Range) -> None:
        first = self._first_entry(mapped)
        stride = PAGE if mapped.buffer else 0
        for page, order, level in _fragments(mapped):
            entry = first + (page - mapped.start // PAGE) * stride
            entry |= self._format.large_page if level else 0
            entry |= 0 if _is_scattered(mapped) else order << FRAGMENT_SHIFT
            table, indices = self._place(page, order, level)
            steps = np.arange(indices.stop - indices.start, dtype=np.uint64)
            table.entries[indices] = entry + steps * (stride << level * _INDEX_BITS)
            if level:
                for index in range(indices.start, indices.stop):
                    table.children.pop(index, None)

    def remove(self, mapped: Range) -> None:
        for page, order, level in _fragments(mapped):
            table, indices = self._place(page, order, level)
            table.entries[indices] = self._empty(level)

    def _empty(self, level: int) -> int:
        return self._format.large_page if level else EXECUTABLE

    def _first_entry(self, mapped: Range) -> int:
        layout, buffer = self._format, mapped.buffer
        if buffer is None:
            return layout.page | layout.sparse | SYSTEM | SNOOPED
        entry = buffer.physical + mapped.offset | VALID | layout.page
        entry |= sum(bit for flag, bit in _PERMISSIONS.items() if mapped.flags & flag)
        entry |= layout.types.get(mapped.flags & MapFlag.MTYPE_MASK, 0) << layout.type_shift
        entry |= layout.no_allocation if mapped.flags & MapFlag.PAGE_NOALLOC else 0
        entry |= layout.compressed if buffer.flags & Creation.GFX12_DCC else 0
        if buffer.heap.is_system:
            entry |= SYSTEM if buffer.flags & Creation.CPU_GTT_USWC else SYSTEM | SNOOPED
        return entry

    def _place(self, page: int, order: int, level: int) -> tuple[_Table, slice]:
        """The entries for a fragment, with the tables above them made as needed."""
        table = self._root
        for above in range(LEVELS - 1, level, -1):
            index = (page >> above * _INDEX_BITS) % _ENTRIES
            if index not in table.children:
                child = table.children[index] = _Table(self._vram, self._empty(above - 1))
                table.entries[index] = child.pointer
            table = table.children[index]
        first = (page >> level * _INDEX_BITS) % _ENTRIES
        return table, slice(first, first + (1 << order - level * _INDEX_BITS))


def _is_scattered(mapped: Range) -> bool:
    """A card cannot count on system memory being contiguous."""
    return mapped.buffer is not None and mapped.buffer.heap.is_system


def _fragments(mapped: Range) -> Iterator[tuple[int, int, int]]:
    """Aligned runs of 2**order pages: the first page, the order, and the level that maps it."""
    page, end = mapped.start // PAGE, mapped.end // PAGE
    buffer = mapped.buffer
    skew = (buffer.physical + mapped.offset - mapped.start) // PAGE if buffer else 0
    while page < end:
        order = min((page & -page).bit_length(), (end - page).bit_length()) - 1
        level = 0 if _is_scattered(mapped) else min(order // _INDEX_BITS, 2)
        while skew % _ENTRIES**level:
            level -= 1
        order = min(order, (level + 1) * _INDEX_BITS)
        yield page, order, level
        page += 1 << order
