"""Writing files, whole or not at all."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from wavedbg.errors import InputError


def check_destination(path: Path) -> None:
    """Refuse now what `write_whole` would refuse later."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        probe = _partial(path.resolve())
        probe.touch(exist_ok=False)
        probe.unlink()
    except (OSError, ValueError) as error:
        raise _unwritable(path, error) from None


def write_whole(path: Path, write: Callable[[BinaryIO], object]) -> None:
    destination = path.resolve()
    partial = _partial(destination)
    try:
        with partial.open("xb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
            # NumPy writes through C's stdio, and misses an error that comes with the last flush.
            if os.fstat(file.fileno()).st_size != file.tell():
                raise OSError("it was cut short")
        if destination.exists():
            partial.chmod(destination.stat().st_mode)
        partial.replace(destination)
    except (OSError, ValueError) as error:
        raise _unwritable(path, error) from None
    finally:
        partial.unlink(missing_ok=True)


def _partial(destination: Path) -> Path:
    return destination.with_name(f".wavedbg-{secrets.token_hex(8)}.partial")


def _unwritable(path: Path, error: OSError | ValueError) -> InputError:
    return InputError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}")
