"""A private temporary folder, for a library and a socket."""

import atexit
import contextlib
import fcntl
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from wavedbg import cache
from wavedbg.errors import InputError

_PREFIX, _LOCK = "wavedbg-card-", "in-use"
# A socket's path is short, and LD_PRELOAD cannot quote.
_USABLE = re.compile(r"[!-9;-~]{1,72}")


@contextlib.contextmanager
def private_folder() -> Iterator[Path]:
    """Only this user can enter it. If we are killed, the next one that is made removes it."""
    parent = _parent()
    _remove_abandoned(parent)
    folder, owner = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)), os.getpid()

    def remove() -> None:
        if os.getpid() == owner:  # and not a forked child
            shutil.rmtree(folder, ignore_errors=True)

    atexit.register(remove)
    try:
        unnamed = folder / f"{_LOCK}.new"  # nobody must find the lock before it is held
        with unnamed.open("w") as lock:
            with contextlib.suppress(OSError):  # a file system may have no locks
                fcntl.flock(lock, fcntl.LOCK_EX)
                unnamed.rename(folder / _LOCK)
            yield folder
    finally:
        atexit.unregister(remove)
        remove()


def _parent() -> Path:
    choices = tempfile.gettempdir(), os.environ.get("XDG_RUNTIME_DIR"), "/tmp", cache.directory()
    for folder in map(str, filter(None, choices)):
        usable = _USABLE.fullmatch(folder) and os.access(folder, os.W_OK)
        if usable and not os.statvfs(folder).f_flag & os.ST_NOEXEC:
            return Path(folder)
    raise InputError(
        "wavedbg needs a folder that libraries can be loaded from: "
        "set TMPDIR to a short path with no spaces, on a file system without noexec"
    )


def _remove_abandoned(parent: Path) -> None:
    """Only this user's own, and through no link."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            if folder.lstat().st_uid == os.geteuid() and not folder.is_symlink():
                with (folder / _LOCK).open("r+") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
