"""A program's GPU address space, known from the ioctls that built it."""

import bisect
import contextlib
import ctypes
import mmap
import struct
import weakref
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wavedbg.amdgpu.atlas import Atlas
from wavedbg.amdgpu.buffers import ADDRESS_MASK, canonical
from wavedbg.amdgpu.libdrm import DriverError
from wavedbg.amdgpu.programs import requests
from wavedbg.amdgpu.programs.requests import MAP_REQUEST, File, MapOperation, Request
from wavedbg.amdgpu.system import LIBC, CardError
from wavedbg.amdgpu.uapi import Page
from wavedbg.program.dispatch import Extent, Mapping

_MAP_FAILED = ctypes.c_void_p(-1).value


class _Range(NamedTuple):
    start: int
    end: int
    handle: int
    offset: int  # in its buffer
    flags: int


class Space:
    def __init__(self, file: File) -> None:
        self._file = file
        self._libc = file.system.load(LIBC)
        self._libc.mmap.restype = ctypes.c_void_p
        self._ranges: list[_Range] = []  # in order
        self._views: dict[int, NDArray[np.uint8]] = {}  # of buffers, by handle
        self._known: Atlas | None = None  # until the ranges change

    def follow(self, request: bytes) -> None:
        """A GEM_VA that has succeeded. Sparse ranges with no memory are left out."""
        handle, operation, flags, address, offset, size = MAP_REQUEST.unpack(request)
        start, self._known = address & ADDRESS_MASK, None
        if operation == MapOperation.UNMAP:  # which goes by the address alone
            self._ranges = [each for each in self._ranges if each.start != start]
            return
        self._clear(start, start + size)
        if operation != MapOperation.CLEAR and not flags & requests.SPARSE:
            bisect.insort(self._ranges, _Range(start, start + size, handle, offset, flags))

    def forget(self, handle: int) -> None:
        """A buffer that has been closed."""
        self._ranges = [each for each in self._ranges if each.handle != handle]
        self._views.pop(handle, None)
        self._known = None

    @property
    def mappings(self) -> list[Mapping]:
        """The memory itself, and no copy. Buffers that the CPU cannot map are left out."""
        return self._atlas.mappings

    def rest(self, address: int) -> NDArray[np.uint8]:
        """From an address to the end of its mapping."""
        address &= ADDRESS_MASK
        if (mapping := self._atlas.at(address)) is None:
            raise CardError(f"a command reaches {address:#x}, where there is no memory")
        return mapping.data[address - mapping.address :]

    def dwords(self, address: int, count: int) -> tuple[int, ...]:
        data = self.rest(address)[: 4 * count].tobytes()
        while missing := 4 * count - len(data):
            data += self.rest(address + len(data))[:missing].tobytes()
        return struct.unpack(f"<{count}I", data)

    @contextlib.contextmanager
    def uncached(self, extents: Iterable[Extent]) -> Iterator[None]:
        """Meanwhile the CPU and the card's waves see each other's writes to them."""
        touched = {r for e in extents for r in self._overlapping(e.address, e.address + e.size)}
        with contextlib.ExitStack() as undo:
            for each in touched:
                undo.callback(self._put_back, each)
                self._remap(each, each.flags & ~requests.MEMORY_TYPE | Page.UNCACHED)
            yield

    @property
    def _atlas(self) -> Atlas:
        if self._known is None:
            mappings = []
            for each in self._ranges:
                with contextlib.suppress(CardError):
                    view = self._view(each.handle, each.offset + each.end - each.start)
                    data = view[each.offset :][: each.end - each.start]
                    mappings.append(Mapping(each.start, data, bool(each.flags & Page.WRITEABLE)))
            self._known = Atlas(mappings)
        return self._known

    def _put_back(self, mapped: _Range) -> None:
        with contextlib.suppress(DriverError):  # the kernel may not, once the program is killed
            self._remap(mapped, mapped.flags)

    def _remap(self, mapped: _Range, flags: int) -> None:
        start, end, handle, offset, _ = mapped
        where = canonical(start), offset, end - start
        request = MAP_REQUEST.pack(handle, MapOperation.REPLACE, flags, *where)
        self._file.call(f"map the program's memory at {start:#x} again", Request.GEM_VA, request)

    def _overlapping(self, start: int, end: int) -> list[_Range]:
        first = bisect.bisect_right(self._ranges, start, key=lambda each: each.end)
        last = bisect.bisect_left(self._ranges, end, key=lambda each: each.start)
        return self._ranges[first:last]

    def _clear(self, start: int, end: int) -> None:
        for old in self._overlapping(start, end):
            self._ranges.remove(old)
            before = old._replace(end=start)
            after = old._replace(start=end, offset=old.offset + end - old.start)
            for part in (before, after):
                if part.start < part.end:
                    bisect.insort(self._ranges, part)

    def _view(self, handle: int, size: int) -> NDArray[np.uint8]:
        """At least the first `size` bytes of a buffer. They stay mapped while any view is left."""
        if handle in self._views and self._views[handle].size >= size:
            return self._views[handle]
        offset = self._file.call("map a buffer", Request.GEM_MMAP, struct.pack("<Q", handle))
        length, access = ctypes.c_size_t(size), mmap.PROT_READ | mmap.PROT_WRITE
        where = self._file.descriptor, ctypes.c_int64(offset)
        pointer = self._libc.mmap(None, length, access, mmap.MAP_SHARED, *where)
        if pointer == _MAP_FAILED:
            raise DriverError("map a buffer", ctypes.get_errno())
        memory = (ctypes.c_uint8 * size).from_address(pointer)
        weakref.finalize(memory, self._libc.munmap, ctypes.c_void_p(pointer), length).atexit = False
        self._views[handle] = np.ctypeslib.as_array(memory)
        return self._views[handle]
