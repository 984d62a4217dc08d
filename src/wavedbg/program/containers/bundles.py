"""Clang's offload bundles, plain and compressed: one code object for each of several GPUs."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from wavedbg.errors import InputError
from wavedbg.program.containers.binary import Compression, cut, decompress, unpack

PLAIN_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_MAGIC = b"CCOB"
_EITHER_MAGIC = re.compile(PLAIN_MAGIC + b"|" + COMPRESSED_MAGIC)

_METHODS: dict[int, Compression] = {0: "zlib", 1: "zstd"}
# By version: the layout that yields the plain size and the hash, and the header's size.
# Versions 2 and 3 also state the compressed size, which the stream itself tells as well.
_COMPRESSED_HEADERS = {1: ("<8xI8s", 20), 2: ("<12xI8s", 24), 3: ("<16xQ8s", 32)}


class Entry(NamedTuple):
    target: str
    data: memoryview


def is_bundle(data: memoryview) -> bool:
    return _EITHER_MAGIC.match(data) is not None


def read_bundles(data: memoryview) -> Iterator[list[Entry]]:
    """Each bundle in turn. A linker leaves them one after another, with padding between."""
    offset = 0
    while match := _EITHER_MAGIC.search(data, offset):
        read = _read_plain if match[0] == PLAIN_MAGIC else _read_compressed
        entries, size = read(data[match.start() :])
        yield entries
        offset = match.start() + size


def _read_plain(data: memoryview) -> tuple[list[Entry], int]:
    magic, count = unpack("<24sQ", data, 0, "a bundle's header")
    if magic != PLAIN_MAGIC:
        raise InputError("a compressed bundle holds something other than a bundle")
    entries = []
    position = end = 32
    cut(data, position, 24 * count, "a bundle's list of entries")
    for _ in range(count):
        offset, size, name_size = unpack("<QQQ", data, position, "a bundle's list of entries")
        name = cut(data, position + 24, name_size, "the name of a bundle's entry")
        target = bytes(name[:200]).decode(errors="replace")
        position += 24 + name_size
        if size:
            entries.append(Entry(target, cut(data, offset, size, "a bundle's entry")))
            end = max(end, offset + size)
    return entries, max(end, position)


def _read_compressed(data: memoryview) -> tuple[list[Entry], int]:
    what = "a compressed bundle"
    version, method = unpack("<4xHH", data, 0, what)
    if version not in _COMPRESSED_HEADERS or method not in _METHODS:
        raise InputError(f"{what} has version {version} and method {method}, which is unknown")
    layout, header_size = _COMPRESSED_HEADERS[version]
    size, checksum = unpack(layout, data, 0, what)
    plain, taken = decompress(data[header_size:], _METHODS[method], size, what)
    if hashlib.md5(plain, usedforsecurity=False).digest()[:8] != checksum:
        raise InputError(f"damaged: {what} does not match its checksum")
    return _read_plain(plain)[0], header_size + taken
