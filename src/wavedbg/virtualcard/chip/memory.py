"""Physical memory. It is one sparse file, so that other processes can map parts of it."""

import mmap
import os

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.virtualcard.chip.design import Design

FB_OFFSET_SHIFT = 24

# Neither is zero, so that whoever takes a physical address for an offset finds out.
_VRAM_BASE = 0x8000 << FB_OFFSET_SHIFT
_SYSTEM_BASE = 1 << 32
_SYSTEM_SIZE = 32 << 30


class MemoryBank:
    def __init__(self, pages: mmap.mmap, file_offset: int, base: int, size: int) -> None:
        self._pages = pages
        self.file_offset = file_offset
        self.base = base  # the address that a page table gives for its first byte
        self.size = size
        self.data: NDArray[np.uint8] = np.frombuffer(pages, np.uint8, size, file_offset)

    def at(self, address: int, size: int) -> NDArray[np.uint8] | None:
        offset = address - self.base
        return self.data[offset : offset + size] if 0 <= offset <= self.size - size else None

    def discard(self, offset: int, size: int) -> None:
        """Zero whole pages, and give them back to the host."""
        self._pages.madvise(mmap.MADV_REMOVE, self.file_offset + offset, size)


class PhysicalMemory:
    def __init__(self, design: Design) -> None:
        size = design.vram_size + _SYSTEM_SIZE
        self.fd = os.memfd_create("wavedbg-card")
        try:
            os.ftruncate(self.fd, size)
            pages = mmap.mmap(self.fd, size)
        except OSError as error:
            os.close(self.fd)
            raise InputError(
                f"the virtual card needs {size >> 30} GiB of address space: {error.strerror}"
            ) from None
        self.vram = MemoryBank(pages, 0, _VRAM_BASE, design.vram_size)
        self.system = MemoryBank(pages, design.vram_size, _SYSTEM_BASE, _SYSTEM_SIZE)

    def close(self) -> None:
        """The pages stay for as long as any array refers to them."""
        if self.fd >= 0:
            os.close(self.fd)
            self.fd = -1
