"""A disk cache that is checked, never trusted: a damaged entry reads as a missing one."""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

import platformdirs

SHELF_BYTES = 2**29

_CHECKSUM_SIZE = hashlib.sha256().digest_size


def directory() -> Path:
    return Path(os.environ.get("WAVEDBG_CACHE") or platformdirs.user_cache_dir("wavedbg"))


def digest(*parts: bytes | str) -> str:
    """A key that changes when any part does."""
    state = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogateescape") if isinstance(part, str) else part
        state.update(len(data).to_bytes(8, "little"))
        state.update(data)
    return state.hexdigest()


def read(shelf: str, key: str) -> bytes | None:
    try:
        entry = (directory() / shelf / key).read_bytes()
    except OSError:
        return None
    checksum, payload = entry[:_CHECKSUM_SIZE], entry[_CHECKSUM_SIZE:]
    return payload if checksum == _checksum(key, payload) else None


def write(shelf: str, key: str, payload: bytes) -> None:
    """Store an entry whole or not at all. A cache that cannot be written only costs time."""
    folder = directory() / shelf
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=folder, prefix=".partial-")
        partial = Path(name)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(_checksum(key, payload) + payload)
            partial.replace(folder / key)
        finally:
            partial.unlink(missing_ok=True)
        if key.startswith("00"):  # one write in 256
            _prune(folder)


def _prune(folder: Path) -> None:
    """Keep the entries that were used last, as far as the file system records that."""
    entries = {path: path.stat() for path in folder.iterdir()}
    kept = 0
    for path, status in sorted(entries.items(), key=lambda entry: -entry[1].st_atime):
        kept += max(status.st_size, status.st_blksize)
        if kept > SHELF_BYTES:
            path.unlink(missing_ok=True)


def _checksum(key: str, payload: bytes) -> bytes:
    # The key is included so that a sound entry under the wrong name is refused too.
    return hashlib.sha256(key.encode() + payload).digest()
