"""Opening the user's files, with errors that name the cause."""

import mmap
import stat
from pathlib import Path

from wavedbg.errors import InputError
from wavedbg.program import limits


def read(path: Path, limit: int) -> bytes:
    try:
        _check(path, limit)
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from None


def view(path: Path, limit: int) -> memoryview:
    """Map a file, since a fat binary can be gigabytes of which little is wanted."""
    try:
        if _check(path, limit) == 0:
            raise InputError(f"{path} is empty")
        with path.open("rb") as file:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from None


def _check(path: Path, limit: int) -> int:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "a directory" if stat.S_ISDIR(status.st_mode) else "not a regular file"
        raise InputError(f"{path} is {kind}")
    limits.check_size(str(path), status.st_size, limit)
    return status.st_size


def _unreadable(path: Path, error: OSError | ValueError) -> InputError:
    return InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}")
