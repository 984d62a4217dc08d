"""The outside of a capture: a header, compressed blobs, and a manifest that says what they are."""

import json
import struct
import zlib
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.program import limits
from wavedbg.program.captures import MAGIC
from wavedbg.program.captures.fields import Fields, damaged

VERSION = 1

# The magic, the version, the CRC-32 of all that follows, and the manifest's offset and size.
_HEADER = struct.Struct("<8sIIQQ")
_CHUNK = 1 * limits.MIB

Bytes = NDArray[np.uint8]


class Writer:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._checksum = self._expanded = 0
        file.write(bytes(_HEADER.size))

    def blob(self, data: bytes | Bytes) -> dict[str, int]:
        """Store some bytes, and give what the manifest is to say of them."""
        import zstandard

        whole, offset = np.frombuffer(data, np.uint8).data, self._file.tell()
        self._expanded += len(whole)
        limits.check_size("the capture, decompressed,", self._expanded, limits.CAPTURE)
        stream = zstandard.ZstdCompressor().compressobj(len(whole))
        for start in range(0, len(whole), _CHUNK):
            self._write(stream.compress(whole[start : start + _CHUNK]))
        self._write(stream.flush())
        return {"offset": offset, "stored": self._file.tell() - offset, "size": len(whole)}

    def finish(self, manifest: dict[str, Any]) -> None:
        text, offset = json.dumps(manifest).encode(), self._file.tell()
        limits.check_size("the capture's manifest", len(text), limits.MANIFEST)
        limits.check_size("the capture", offset + len(text), limits.BINARY_FILE)
        self._write(text)
        self._file.seek(0)
        self._file.write(_HEADER.pack(MAGIC, VERSION, self._checksum, offset, len(text)))
        self._file.seek(offset + len(text))

    def _write(self, data: bytes) -> None:
        self._checksum = zlib.crc32(data, self._checksum)
        self._file.write(data)


class Reader:
    def __init__(self, data: memoryview) -> None:
        if len(data) < _HEADER.size:
            raise InputError("the capture is cut short, within its header")
        _, version, checksum, offset, size = _HEADER.unpack_from(data)
        if version != VERSION:
            advice = "; a newer wavedbg can open it" if version > VERSION else ""
            raise InputError(
                f"this wavedbg reads captures of version {VERSION}, not {version}{advice}"
            )
        limits.check_size("the capture's manifest", size, limits.MANIFEST)
        if len(data) < offset + size:
            raise InputError(
                f"the capture is cut short: it has {len(data):,} of its {offset + size:,} bytes"
            )
        if len(data) > offset + size or zlib.crc32(data[_HEADER.size :]) != checksum:
            raise damaged("its checksum does not match")
        self._blobs = data[:offset]
        self._expanded = 0
        try:
            self.manifest = Fields(json.loads(bytes(data[offset:])), "the manifest")
        except (ValueError, RecursionError):
            raise damaged("its manifest is not JSON") from None

    def reserve(self, blob: Fields, limit: int = limits.CAPTURE) -> None:
        """Count a blob against the limits, before anything is allocated."""
        size = blob.number("size")
        limits.check_size(f"{blob.name} of the capture", size, limit)
        self.count(size)

    def count(self, size: int) -> None:
        self._expanded += size
        limits.check_size("the capture, decompressed,", self._expanded, limits.CAPTURE)

    def read(self, blob: Fields, limit: int) -> bytes:
        self.reserve(blob, limit)
        return self.expand(blob).tobytes()

    def expand(self, blob: Fields) -> Bytes:
        """Stretches of zeros take no memory until they are written."""
        import zstandard

        stored = self._blobs[blob.number("offset") :][: blob.number("stored")]
        data, filled = np.zeros(blob.number("size"), np.uint8), 0
        try:
            stream = zstandard.ZstdDecompressor().stream_reader(stored)
            while (chunk := np.frombuffer(stream.read(_CHUNK), np.uint8)).size:
                start, filled = filled, filled + chunk.size
                if filled > data.size:
                    break
                if chunk.any():
                    data[start:filled] = chunk
        except zstandard.ZstdError:
            raise damaged(f"{blob.name} is not valid zstd data") from None
        if filled != data.size:
            raise damaged(f"{blob.name} does not expand to its {data.size:,} bytes")
        return data
