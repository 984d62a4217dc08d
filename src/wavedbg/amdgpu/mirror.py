"""A launch's memory, copied to the card at the same addresses."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wavedbg.amdgpu.atlas import Atlas, is_writable
from wavedbg.amdgpu.buffers import Buffer
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.uapi import PAGE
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
        self._atlas = Atlas(mappings)
        self._copies: dict[Mapping, Buffer] = {}  # in order of address
        for pages in _group(self._atlas):
            executable = any(mapping.executable for mapping in pages.mappings)
            buffer = device.allocate(
                pages.end - pages.start,
                pages.start,
                vram=True,
                cached=cached,
                writable=any(map(is_writable, pages.mappings)),
                executable=executable,
            )
            if executable:
                buffer.data.view("<u4")[:] = _S_CODE_END
            self._copies |= dict.fromkeys(pages.mappings, buffer)
        self.upload()

    def upload(self) -> None:
        for mapping, buffer in self._copies.items():
            buffer.write(mapping.address - buffer.address, mapping.data)

    def download(self) -> None:
        """Leave the results in the mappings that a kernel can write."""
        for mapping, buffer in self._copies.items():
            if is_writable(mapping):
                mapping.data[:] = _within(buffer, mapping.address, mapping.end)

    def margins(self) -> Iterator[tuple[int, NDArray[np.uint8]]]:
        """The address and bytes of what lies between a writable mapping and the end of its page."""
        for mapping, following in itertools.zip_longest(self._copies, self._atlas.mappings[1:]):
            if is_writable(mapping) and not mapping.executable:
                buffer = self._copies[mapping]
                end = min(align(mapping.end, PAGE), following.address if following else buffer.end)
                yield mapping.end, _within(buffer, mapping.end, end)

    def read(self, address: int, size: int) -> bytes:
        return b"".join(
            _within(self._copies[mapping], start, end).tobytes()
            for mapping, start, end in self._atlas.pieces(address, size)
        )

    def write(self, address: int, data: bytes) -> None:
        """All or nothing, and whether or not a kernel could write there."""
        for mapping, start, end in self._atlas.pieces(address, len(data)):
            buffer = self._copies[mapping]
            buffer.write(start - buffer.address, data[start - address : end - address])


def _within(buffer: Buffer, start: int, end: int) -> NDArray[np.uint8]:
    return buffer.data[start - buffer.address : end - buffer.address]


def _group(atlas: Atlas) -> list[_Pages]:
    groups: list[_Pages] = []
    for mapping in atlas.mappings:
        start = mapping.address - mapping.address % PAGE
        end = align(mapping.end + (_PREFETCH if mapping.executable else 0), PAGE)
        if groups and start < groups[-1].end:
            groups[-1].end = max(groups[-1].end, end)
            groups[-1].mappings.append(mapping)
        else:
            groups.append(_Pages(start, end, [mapping]))
    return groups
