"""The one door to the machine. Every call that touches a card goes through it."""

import ctypes
import errno
import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from wavedbg.errors import InputError

LIBC = "libc.so.6"
LIBDRM = "libdrm_amdgpu.so.1"

_PAGE = 4096  # the most that a sysfs file holds


class CardError(InputError):
    """The card, its driver or the machine around them cannot do what was asked."""


def load_library(name: str) -> ctypes.CDLL:
    # The C library is looked up as a C program would, so that LD_PRELOAD has its say.
    return ctypes.CDLL(None if name == LIBC else name, use_errno=True)


@dataclass(frozen=True, eq=False)
class System:
    """By default the real machine. The methods raise OSError, as their namesakes in `os` do."""

    load: Callable[[str], ctypes.CDLL] = load_library
    environment: Mapping[str, str] = field(default_factory=dict)  # added for child processes
    log: Callable[[], Sequence[str]] = tuple  # the driver's complaints, if they can be had

    def latest_complaint(self) -> str:
        """The driver's, or else where to look for it."""
        return complaints[-1] if (complaints := self.log()) else "`dmesg` may say more"

    def exists(self, path: str) -> bool:
        return bool(self._libc.access(os.fsencode(path), os.F_OK) == 0)

    def open(self, path: str, flags: int = os.O_RDWR) -> int:
        return self._call("open", os.fsencode(path), flags | os.O_CLOEXEC)

    @contextmanager
    def opened(self, path: str, flags: int = os.O_RDWR) -> Iterator[int]:
        descriptor = self.open(path, flags)
        try:
            yield descriptor
        finally:
            self.close(descriptor)

    def duplicate(self, descriptor: int) -> int:
        return os.dup(descriptor)

    def close(self, descriptor: int) -> None:
        self._call("close", descriptor)

    def ioctl(self, descriptor: int, request: int, argument: bytes) -> bytes:
        """Returns the argument as the kernel left it."""
        buffer = ctypes.create_string_buffer(argument, len(argument))
        self._call("ioctl", descriptor, ctypes.c_ulong(request), buffer)
        return buffer.raw

    def read(self, descriptor: int, size: int, offset: int) -> bytes:
        buffer = ctypes.create_string_buffer(size)
        count = self._call("pread", descriptor, buffer, *_span(size, offset))
        return buffer.raw[:count]

    def write(self, descriptor: int, data: bytes, offset: int) -> None:
        if self._call("pwrite", descriptor, data, *_span(len(data), offset)) != len(data):
            raise OSError(errno.EIO, "the write was cut short")

    def lock(self, descriptor: int) -> None:
        """Raises BlockingIOError if another holds the file. The last close unlocks it."""
        import fcntl

        self._call("flock", descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def text(self, path: str) -> str | None:
        """What a sysfs file says, or None if this kernel has no such file."""
        try:
            with self.opened(path, os.O_RDONLY) as descriptor:
                return self.read(descriptor, _PAGE, 0).decode(errors="replace").strip()
        except FileNotFoundError:
            return None

    @functools.cached_property
    def _libc(self) -> ctypes.CDLL:
        return self.load(LIBC)

    def _call(self, name: str, *arguments: object) -> int:
        while (result := int(self._libc[name](*arguments))) < 0:
            if (code := ctypes.get_errno()) != errno.EINTR:
                raise OSError(code, os.strerror(code))
        return result


def _span(size: int, offset: int) -> tuple[ctypes.c_size_t, ctypes.c_int64]:
    return ctypes.c_size_t(size), ctypes.c_int64(offset)
