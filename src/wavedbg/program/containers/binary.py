"""Bounds-checked reading and bounded decompression of bytes that may be damaged."""

import struct
import zlib
from collections.abc import Iterator
from typing import Any, Literal

from wavedbg.errors import InputError
from wavedbg.program import limits

Compression = Literal["zlib", "zstd"]

# zstd has no limit on a call's output, but expands its input at most about 32,000 times.
_INPUT_STEP = 4 * limits.KIB


def cut(data: memoryview, offset: int, size: int, what: str) -> memoryview:
    if offset + size > len(data):
        raise InputError(
            f"cut short or damaged: {what} ends at byte {offset + size:,} of {len(data):,}"
        )
    return data[offset : offset + size]


def unpack(layout: str, data: memoryview, offset: int, what: str) -> tuple[Any, ...]:
    return struct.unpack(layout, cut(data, offset, struct.calcsize(layout), what))


def unpack_table(
    layout: str, data: memoryview, offset: int, count: int, what: str
) -> Iterator[tuple[Any, ...]]:
    return struct.iter_unpack(layout, cut(data, offset, count * struct.calcsize(layout), what))


def decompress(
    data: memoryview, method: Compression, size: int, what: str
) -> tuple[memoryview, int]:
    """Expand the stream that starts `data` to `size` bytes, and say how much of `data` it took."""
    import zstandard

    limits.check_size(f"{what}, decompressed,", size, limits.DECOMPRESSED)
    stream = (
        zlib.decompressobj() if method == "zlib" else zstandard.ZstdDecompressor().decompressobj()
    )
    plain = bytearray()
    taken = 0
    try:
        while not stream.eof and taken < len(data) and len(plain) <= size:
            step = data[taken : taken + _INPUT_STEP]
            plain += stream.decompress(step)
            taken += len(step)
    except (zlib.error, zstandard.ZstdError):
        raise InputError(f"damaged: {what} is not valid {method} data") from None
    if not stream.eof or len(plain) != size:
        raise InputError(f"cut short or damaged: {what} does not expand to its {size:,} bytes")
    return memoryview(plain), taken - len(stream.unused_data)
