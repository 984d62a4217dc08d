"""The calls that programs make on the card's part of /dev and /sys.

An ordinary folder mirrors those paths. Its empty files stand for the ones that the driver serves.
"""

import errno
import mmap
import os
import struct
from pathlib import Path

from wavedbg.virtualcard.kernel import debugfs
from wavedbg.virtualcard.kernel.client import Client
from wavedbg.virtualcard.kernel.driver import Driver
from wavedbg.virtualcard.kernel.files import File, require
from wavedbg.virtualcard.kernel.tree import DEBUGFS, MINOR, NODE, tree_of
from wavedbg.virtualcard.shim import Call, Operation, Refusal

_AT_POSITION = (1 << 64) - 1
_MOST_AT_ONCE = 1 << 26  # bytes; a longer read or write is a short one


class Filesystem:
    def __init__(self, driver: Driver, mirror: Path) -> None:
        self._driver = driver
        self._mirror = str(mirror.resolve())
        files, links = tree_of(driver)
        for path, content in {**files, **links}.items():
            mirrored = Path(self._mirror + path)
            mirrored.parent.mkdir(parents=True, exist_ok=True)
            if path in links:
                mirrored.symlink_to(os.path.relpath(content, Path(path).parent))
            else:
                mirrored.write_text(content)
        for folder in (DEBUGFS, "/sys/bus/pci"):
            Path(self._mirror + folder).mkdir(exist_ok=True)

    def handle(self, call: Call) -> int:
        words = call.words
        if call.operation is Operation.LOOK_UP:
            return self._look_up(call, *words[:2])
        if call.operation is Operation.OPEN:
            return self._open(call, words[0])
        file = call.file()
        assert isinstance(file, File)
        match call.operation:
            case Operation.IOCTL:
                file.ioctl(call, *words[:2])
                return 0
            case Operation.MAP:
                return self._map(call, file, *words[:4])
            case Operation.SEEK:
                return _seek(file, *words[:2])
            case Operation.LOCK:
                if file.mirrored is None:
                    raise Refusal(errno.EINVAL)
                call.channel.settle()
                return call.give(file.mirrored.fileno())
            case _:
                return _transfer(call, file, *words[:3])

    def _resolve(self, path: str) -> str:
        """Without links, as far as the user may see."""
        require(self._driver.machine.root or not path.startswith(f"{DEBUGFS}/dri"), errno.EACCES)
        return os.path.realpath(self._mirror + path).removeprefix(self._mirror)

    def _look_up(self, call: Call, answer: int, room: int) -> int:
        mirrored = os.fsencode(self._mirror + call.text.rstrip("/"))
        require(len(mirrored) < room, errno.ENAMETOOLONG)
        minor = MINOR if self._resolve(call.text) == NODE else 0
        call.store(answer, mirrored + b"\0")
        return minor

    def _open(self, call: Call, flags: int) -> int:
        call.channel.settle()
        path = self._resolve(call.text)
        mirrored = Path(self._mirror + path)
        require(mirrored.exists(), errno.ENOENT)
        file: File
        if path == NODE:
            with self._driver.monitor:
                file = Client(self._driver)
        elif path.startswith(DEBUGFS) and mirrored.name in debugfs.FILES:
            require(self._driver.machine.lockdown == "none", errno.EPERM)
            file = debugfs.FILES[mirrored.name](self._driver)
        else:
            require(flags & os.O_ACCMODE == os.O_RDONLY, errno.EACCES)
            descriptor = os.open(mirrored, os.O_RDONLY)
            try:
                return call.give(descriptor, flags)
            finally:
                os.close(descriptor)
        file.access, file.mirrored = flags & os.O_ACCMODE, mirrored.open("rb", buffering=0)
        return call.serve(file, flags, MINOR if path == NODE else None)

    def _map(self, call: Call, file: File, offset: int, size: int, flags: int, answer: int) -> int:
        place = file.locate(offset, size)
        require(flags & mmap.MAP_SHARED)
        call.store(answer, struct.pack("Q", place))
        return call.give(self._driver.chip.memory.fd)


def _seek(file: File, offset: int, whence: int) -> int:
    origins = {os.SEEK_SET: 0, os.SEEK_CUR: file.position, os.SEEK_END: file.size}
    if whence not in origins or (position := (origins[whence] + offset) % 2**64) >> 63:
        raise Refusal(errno.EINVAL)
    file.position = position
    return position


def _transfer(call: Call, file: File, address: int, size: int, offset: int) -> int:
    reading = call.operation is Operation.READ
    require(file.access != (os.O_WRONLY if reading else os.O_RDONLY), errno.EBADF)
    start, size = file.position if offset == _AT_POSITION else offset, min(size, _MOST_AT_ONCE)
    if reading:
        data = file.read(start, size)
        call.store(address, data)
        count = len(data)
    else:
        count = file.write(start, call.fetch(address, size))
    if offset == _AT_POSITION:
        file.advance(count)
    return count
