"""What a dispatch can reach: a table of spans for native code, and the same memory for Python."""

import bisect
import itertools
import weakref
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.program.dispatch import (
    PRIVATE_APERTURE,
    SHARED_APERTURE,
    UPPER_HALF,
    Dispatch,
    Mapping,
    folded,
)
from wavedbg.softgpu.runtime.state import Spaces, Span

# Where code is mapped for only the end of a range, the start reads as this undecodable byte.
_NOT_CODE = 0xFF

# A program may bring the same thousand mappings to each of a thousand dispatches.
_known_spans = weakref.WeakKeyDictionary[Mapping, bytes]()


class GlobalMemory:
    def __init__(self, mappings: Sequence[Mapping]) -> None:
        self.mappings = sorted((m for m in mappings if m.data.size), key=lambda m: m.address)
        self._spans = [_known_spans.get(mapping) or _span(mapping) for mapping in self.mappings]
        for before, after in itertools.pairwise(self.mappings):
            if before.end > after.address:
                raise InputError(f"two pieces of memory overlap at {after.address:#x}")

    def fold(self, address: int) -> int:
        """With no memory in the upper half, an address there is better left as it was written."""
        return folded(address) if self.mappings and self.mappings[-1].end > UPPER_HALF else address

    def read(self, address: int, size: int) -> bytes:
        return b"".join(piece.tobytes() for piece in self._pieces(address, size))

    def require(self, address: int, size: int) -> list[NDArray[np.uint8]]:
        """Views of the bytes at some addresses, all of which must be there."""
        return list(self._pieces(address, size))

    def write(self, address: int, data: bytes) -> None:
        pieces = self.require(address, len(data))
        if not all(piece.flags.writeable for piece in pieces):
            raise InputError(f"memory at {address:#x} belongs to a read-only array")
        rest = np.frombuffer(data, np.uint8)
        for piece in pieces:
            piece[:], rest = rest[: piece.size], rest[piece.size :]

    def code_at(self, address: int, size: int) -> bytes:
        """Up to `size` bytes, ending where the executable memory among them does."""
        code = bytearray()
        for mapping in self.mappings[max(self._index(address), 0) :]:
            if mapping.address >= address + size:
                break
            if mapping.executable and mapping.end > address:
                code += bytes([_NOT_CODE]) * (mapping.address - address - len(code))
                first = max(address - mapping.address, 0)
                code += mapping.data[first : address + size - mapping.address].tobytes()
        return bytes(code)

    def _pieces(self, address: int, size: int) -> Iterator[NDArray[np.uint8]]:
        address = self.fold(address)
        end = address + size
        while address < end:
            index = self._index(address)
            if index < 0 or address >= self.mappings[index].end:
                raise InputError(f"cannot access memory at {address:#x}")
            mapping = self.mappings[index]
            yield mapping.data[address - mapping.address : end - mapping.address]
            address = mapping.end

    def _index(self, address: int) -> int:
        return bisect.bisect_right(self.mappings, address, key=lambda m: m.address) - 1


class AddressSpace(GlobalMemory):
    def __init__(self, dispatch: Dispatch, mappings: Sequence[Mapping]) -> None:
        super().__init__(mappings)
        # A compiler may widen an aligned load of three elements to four, so LDS reads get slack.
        readable_lds = -(-dispatch.lds_size // 16) * 16
        apertures = [
            Span(SHARED_APERTURE, readable_lds, 0, dispatch.lds_size, 0, Spaces.LDS),
            Span(
                PRIVATE_APERTURE, dispatch.scratch_size, 0, dispatch.scratch_size, 0, Spaces.SCRATCH
            ),
        ]
        last = sorted(apertures, key=lambda span: span.start)  # far above all mappings
        spans = [bytes(Span()), *self._spans, *map(bytes, last)]
        self.spans = (Span * len(spans)).from_buffer_copy(b"".join(spans))


def _span(mapping: Mapping) -> bytes:
    """Native code trusts the table, so nothing doubtful gets into it."""
    data = mapping.data
    if data.dtype != np.uint8 or data.ndim != 1 or not data.flags.c_contiguous:
        raise ValueError(f"the mapping at {mapping.address:#x} is not contiguous bytes")
    if mapping.address < 0 or mapping.end > 1 << 48:
        raise InputError(f"memory at {mapping.address:#x} is outside the 48-bit address space")
    writable = data.size if mapping.writable and data.flags.writeable else 0
    span = Span(mapping.address, data.size, 0, writable, data.ctypes.data, Spaces.GLOBAL)
    return _known_spans.setdefault(mapping, bytes(span))
