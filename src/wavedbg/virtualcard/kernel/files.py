"""What an open file can be asked, and how one that cannot answer refuses."""

import errno
import os
from typing import BinaryIO, Generic, TypeVar

from wavedbg.virtualcard.shim import Call, Refusal

T = TypeVar("T")


def require(condition: object, otherwise: int = errno.EINVAL) -> None:
    if not condition:
        raise Refusal(otherwise)


class File:
    position = 0
    access = os.O_RDWR
    size = 0
    mirrored: BinaryIO | None = None  # the ordinary file that holds its locks

    def ioctl(self, call: Call, request: int, address: int) -> None:
        raise Refusal(errno.ENOTTY)

    def locate(self, offset: int, size: int) -> int:
        """Where in the chip's memory file a mapping of this file begins."""
        raise Refusal(errno.ENODEV)

    def read(self, offset: int, size: int) -> bytes:
        raise Refusal(errno.EINVAL)

    def write(self, offset: int, data: bytes) -> int:
        raise Refusal(errno.EINVAL)

    def advance(self, count: int) -> None:
        self.position += count

    def release(self) -> None:
        if self.mirrored is not None:
            self.mirrored.close()


class Handles(Generic[T]):
    """The small numbers by which a program knows its objects. The lowest free one is used."""

    def __init__(self, when_missing: int = errno.ENOENT) -> None:
        self.objects: dict[int, T] = {}
        self._when_missing = when_missing
        self._first_free = 1

    def add(self, item: T) -> int:
        while self._first_free in self.objects:
            self._first_free += 1
        self.objects[self._first_free] = item
        return self._first_free

    def __getitem__(self, handle: int) -> T:
        require(handle in self.objects, self._when_missing)
        return self.objects[handle]

    def remove(self, handle: int) -> T:
        require(handle in self.objects)
        self._first_free = min(self._first_free, handle)
        return self.objects.pop(handle)
