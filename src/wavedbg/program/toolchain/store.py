"""Cached builds, which hold only while every file that went into them is unchanged."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgpack

from wavedbg import cache

_SHELF = "builds"


class Build(NamedTuple):
    image: bytes
    compiler: str  # and the device library, for people to read
    lds_ir: bytes  # what `static_lds` needs


def stamp(path: Path) -> str:
    """Stands for the contents of an installed file that is too large to read on every start."""
    try:
        status = path.stat()
    except OSError:
        return f"{path} is missing"
    return f"{path} {status.st_size} {status.st_mtime_ns}"


def fetch(key: str) -> Build | None:
    entry = cache.read(_SHELF, key)
    if entry is None:
        return None
    *build, inputs = msgpack.unpackb(entry)
    unchanged = all(_fingerprint(path) == fingerprint for path, fingerprint in inputs)
    return Build(*build) if unchanged else None


def keep(key: str, build: Build, inputs: Sequence[Path]) -> None:
    """Inputs that do not exist must stay absent."""
    fingerprints = [(bytes(path), _fingerprint(bytes(path))) for path in inputs]
    cache.write(_SHELF, key, msgpack.packb((*build, fingerprints)))


def _fingerprint(path: bytes) -> bytes | None:
    try:
        with open(path, "rb") as file:  # noqa: PTH123 - there can be thousands, mostly absent
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return None
