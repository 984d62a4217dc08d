"""From one VMID's page tables to the runs of memory that they map."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wavedbg.isa import Arch
from wavedbg.virtualcard.chip.jobs import JobError
from wavedbg.virtualcard.chip.memory import PhysicalMemory

PAGE_SHIFT = 12

VALID = 1 << 0
SYSTEM = 1 << 1
EXECUTABLE = 1 << 4
READABLE = 1 << 5
WRITABLE = 1 << 6
UNCACHED = 3  # a memory type

_TABLE_ADDRESS = (1 << 48) - (1 << 6)
_PAGE_ADDRESS = (1 << 48) - (1 << PAGE_SHIFT)
_LEVEL_BITS = 9

_Entries = NDArray[np.uint64]


class Layout(NamedTuple):
    """The bits of an entry that differ between generations."""

    leaf: int  # of a directory entry that maps memory itself
    fragment_size: int  # of a directory entry whose table has larger pages
    memory_type: int
    further: int = 0  # of a last-level entry that points to yet another table
    page: int = 0  # of one that does not


LAYOUTS = {
    Arch.GFX1100: Layout(1 << 54, 0x1F << 59, 7 << 48, further=1 << 56),
    Arch.GFX1201: Layout(1 << 63, 0x1F << 58, 3 << 54, page=1 << 63),
}


class Root(NamedTuple):
    """What a VMID's registers say."""

    entry: int
    depth: int  # the levels above the last
    block_size: int  # the bits of the last level's index, less nine
    first_page: int
    last_page: int


class Run(NamedTuple):
    """Pages that follow each other in both address spaces, and are alike."""

    address: int
    data: NDArray[np.uint8]
    flags: int
    uncached: bool


def runs(arch: Arch, memory: PhysicalMemory, root: Root) -> Iterator[Run]:
    layout = LAYOUTS[arch]
    found = list(_Walk(layout, memory, root).leaves())
    if not found:
        return
    addresses, sizes, entries = np.concatenate(found, axis=1)
    order = np.argsort(addresses)
    addresses, sizes, entries = addresses[order], sizes[order], entries[order]
    places = entries & _PAGE_ADDRESS
    kinds = entries & (SYSTEM | EXECUTABLE | READABLE | WRITABLE | layout.memory_type)
    follows = (np.diff(addresses) == sizes[:-1]) & (np.diff(places) == sizes[:-1])
    starts = np.flatnonzero(np.append(True, ~follows | (kinds[1:] != kinds[:-1])))
    columns = addresses[starts], places[starts], np.add.reduceat(sizes, starts), kinds[starts]
    uncached = UNCACHED * (layout.memory_type & -layout.memory_type)
    for address, place, size, kind in zip(*(column.tolist() for column in columns), strict=True):
        data = _physical(memory, kind, place, size, address)
        yield Run(address, data, kind, kind & layout.memory_type == uncached)


class _Walk:
    def __init__(self, layout: Layout, memory: PhysicalMemory, root: Root) -> None:
        self._layout, self._memory, self._root = layout, memory, root

    def leaves(self) -> Iterator[_Entries]:
        """For each table, three rows: the addresses that it maps, their sizes, the entries."""
        root = self._root
        if root.entry & VALID and root.first_page <= root.last_page:
            size = root.last_page + 1 - root.first_page << PAGE_SHIFT
            yield from self._table(root.entry, root.depth, root.first_page << PAGE_SHIFT, size)

    def _table(self, parent: int, level: int, start: int, size: int) -> Iterator[_Entries]:
        layout = self._layout
        span = 1 << PAGE_SHIFT + (level and level * _LEVEL_BITS + self._root.block_size)
        if parent & layout.fragment_size:
            raise JobError(f"the page table of {start:#x} has a fragment size, which we lack")
        length = 8 * -(-size // span)
        table = _physical(self._memory, parent, parent & _TABLE_ADDRESS, length, start).view("<u8")
        indices = np.flatnonzero(table & VALID)
        addresses, entries = indices.astype(np.uint64) * span + start, table[indices]
        if level:
            is_leaf = entries & layout.leaf != 0
            below = zip(addresses[~is_leaf].tolist(), entries[~is_leaf].tolist(), strict=True)
            for address, entry in below:
                yield from self._table(entry, level - 1, address, span)
            addresses, entries = addresses[is_leaf], entries[is_leaf]
        elif (entries & (layout.further | layout.page) != layout.page).any():
            raise JobError(f"the last page table of {start:#x} points to yet another table")
        if entries.size:
            yield np.stack([addresses, np.full_like(addresses, span), entries])


def _physical(
    memory: PhysicalMemory, entry: int, place: int, size: int, address: int
) -> NDArray[np.uint8]:
    name, bank = ("system memory", memory.system) if entry & SYSTEM else ("VRAM", memory.vram)
    data = bank.at(place, size)
    if data is None:
        raise JobError(f"the page tables lead from {address:#x} to {place:#x}, outside {name}")
    return data
