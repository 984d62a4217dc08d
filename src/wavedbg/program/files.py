"""Opening the user's files, with errors that name the cause."""

import contextlib
import mmap
import stat
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from wavedbg import decoding
from wavedbg.errors import InputError
from wavedbg.program import limits


def read(path: Path, limit: int) -> bytes:
    try:
        _check(path, limit)
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None


def read_text(path: Path, limit: int) -> str:
    data = read(path, limit)
    with blaming(path):
        return decoding.decoded(data)


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put a file's name before a complaint about its contents."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def composed(name: str) -> str:
    """Equal for names that look equal. macOS may store an accent apart from its letter."""
    return unicodedata.normalize("NFC", name)


def view(path: Path, limit: int) -> memoryview:
    """Map a file, since a fat binary can be gigabytes of which little is wanted."""
    try:
        if _check(path, limit) == 0:
            raise InputError(f"{path} is empty")
        with path.open("rb") as file:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None


def _check(path: Path, limit: int) -> int:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "a directory" if stat.S_ISDIR(status.st_mode) else "not a regular file"
        raise InputError(f"{path} is {kind}")
    limits.check_size(str(path), status.st_size, limit)
    return status.st_size


def unreadable(path: Path, error: OSError | ValueError) -> InputError:
    cause = getattr(error, "strerror", None) or error
    if isinstance(error, FileNotFoundError) and (twin := _lookalike(path)):
        cause = f"{twin.name} has its accents encoded another way on disk, as {twin.name!a}"
    return InputError(f"cannot read {path}: {cause}")


def _lookalike(path: Path) -> Path | None:
    """For the first part of a path that is missing."""
    with contextlib.suppress(OSError, StopIteration):
        missing = next(part for part in (*reversed(path.parents), path) if not part.exists())
        others = (each for each in missing.parent.iterdir() if each != missing)
        return next(each for each in others if composed(each.name) == composed(missing.name))
    return None
