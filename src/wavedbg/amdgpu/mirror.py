"""A launch's memory, copied to the card at the same addresses."""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wavedbg.amdgpu.buffers import Buffer
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.uapi import PAGE
from wavedbg.errors import InputError
from wavedbg.program.abi.layout import align
from wavedbg.program.dispatch import Mapping

_S_CODE_END = 0xBF9F_0000
_PREFETCH = 384  # the card fetches three cache lines ahead, and faults if they are not there


@dataclass
class _Pages:
    """Whole pages, and the mappings that share them."""

    start: int
    end: int
    mappings: list[Mapping]


class Mirror:
    """The card protects whole pages, but `read` and `write` keep to the mappings' own bytes."""

    def __init__(self, device: Device, mappings: Sequence[Mapping], *, cached: bool) -> None:
        """Memory that is looked at while waves are resident must not be `cached`."""
        self._copies: list[tuple[Mapping, Buffer]] = []
        for pages in _group(mappings):
            executable = any(mapping.executable for mapping in pages.mappings)
            buffer = device.allocate(
                pages.end - pages.start,
                pages.start,
                vram=True,
                cached=cached,
                writable=any(map(_is_writable, pages.mappings)),
                executable=executable,
            )
            if executable:
                buffer.data.view("<u4")[:] = _S_CODE_END
            self._copies += [(mapping, buffer) for mapping in pages.mappings]
        self.upload()

    def upload(self) -> None:
        for mapping, buffer in self._copies:
            buffer.write(mapping.address - buffer.address, mapping.data)

    def download(self) -> None:
        """Leave the results in the mappings that a kernel can write."""
        for mapping, buffer in self._copies:
            if _is_writable(mapping):
                mapping.data[:] = _within(buffer, mapping.address, mapping.end)

    def margins(self) -> Iterator[tuple[int, NDArray[np.uint8]]]:
        """The address and bytes of what lies between a writable mapping and the end of its page."""
        starts = [mapping.address for mapping, _ in self._copies]
        for (mapping, buffer), following in zip(self._copies, [*starts[1:], None], strict=False):
            if _is_writable(mapping) and not mapping.executable:
                end = min(align(mapping.end, PAGE), following or buffer.end)
                yield mapping.end, _within(buffer, mapping.end, end)

    def read(self, address: int, size: int) -> bytes:
        return b"".join(
            _within(buffer, start, end).tobytes()
            for buffer, start, end in self._pieces(address, size)
        )

    def write(self, address: int, data: bytes) -> None:
        """All or nothing, and whether or not a kernel could write there."""
        for buffer, start, end in list(self._pieces(address, len(data))):
            buffer.write(start - buffer.address, data[start - address : end - address])

    def _pieces(self, address: int, size: int) -> Iterator[tuple[Buffer, int, int]]:
        end = address + size
        while address < end:
            index = bisect.bisect_right(self._copies, address, key=lambda c: c[0].address) - 1
            if index < 0 or address >= self._copies[index][0].end:
                raise InputError(f"cannot access memory at {address:#x}")
            mapping, buffer = self._copies[index]
            yield buffer, address, min(end, mapping.end)
            address = mapping.end


def _is_writable(mapping: Mapping) -> bool:
    return mapping.writable and mapping.data.flags.writeable


def _within(buffer: Buffer, start: int, end: int) -> NDArray[np.uint8]:
    return buffer.data[start - buffer.address : end - buffer.address]


def _group(mappings: Sequence[Mapping]) -> list[_Pages]:
    groups: list[_Pages] = []
    for mapping in sorted((m for m in mappings if m.data.size), key=lambda m: m.address):
        start = mapping.address - mapping.address % PAGE
        end = align(mapping.end + (_PREFETCH if mapping.executable else 0), PAGE)
        if groups and start < groups[-1].end:
            groups[-1].end = max(groups[-1].end, end)
            groups[-1].mappings.append(mapping)
        else:
            groups.append(_Pages(start, end, [mapping]))
    return groups
