"""The card's end of the channel: it takes calls, and hands out descriptors. See channel.c."""

import contextlib
import ctypes
import enum
import errno
import itertools
import os
import secrets
import select
import socket
import struct
import threading
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol, TypeVar

_REQUEST = struct.Struct("II10Q")  # operation, size of the text that follows, words
_STEP = struct.Struct("QQq")
_CREDENTIALS = struct.Struct("iII")
_NAME_SIZE = 108

S = TypeVar("S", bound=ctypes.Structure)


class Operation(enum.IntEnum):
    LOOK_UP, OPEN, IOCTL, MAP, READ, WRITE, SEEK, LOCK, VULKAN = range(9)


class _Step(enum.IntEnum):
    ANSWER, FETCH, STORE, GIVE, IDENTIFY, MEASURE = range(6)


class Refusal(Exception):
    """The call fails with an error number."""

    def __init__(self, number: int) -> None:
        super().__init__(os.strerror(number))
        self.number = number


class Served(Protocol):
    """What one of the card's descriptors stands for."""

    def release(self) -> None:
        """The last copy of the descriptor has been closed."""


class Call:
    """One call of a program's thread, which waits for the answer and lends us its memory."""

    def __init__(self, channel: "Channel", connection: socket.socket, process: int) -> None:
        self.channel = channel
        self._connection = connection
        self._unsent = bytearray()
        self.process = process
        operation, text_size, *self.words = _REQUEST.unpack(self._receive(_REQUEST.size))
        self.operation = Operation(operation)
        self.text = os.fsdecode(self._receive(text_size))

    def fetch(self, address: int, size: int) -> bytes:
        return self.gather([(address, size)])[0]

    def gather(self, ranges: Iterable[tuple[int, int]]) -> list[bytes]:
        """Several ranges, for far less than fetching each would cost."""
        pieces = []
        remaining = iter(ranges)
        # Both sides would block if we asked for more at once than the socket holds.
        while batch := list(itertools.islice(remaining, 256)):
            for address, size in batch:
                self._ask(_Step.FETCH, address, size)
            self._flush()
            pieces += [self._receive(size) for _, size in batch]
        return pieces

    def fetch_one(self, kind: type[S], address: int) -> S:
        return kind.from_buffer_copy(self.fetch(address, ctypes.sizeof(kind)))

    def fetch_text(self, address: int) -> str:
        self._ask(_Step.MEASURE, address, 0)
        self._flush()
        return self.fetch(address, self._receive_number()).decode(errors="replace")

    def fetch_array(self, kind: type[S], address: int, count: int) -> list[S]:
        data = self.fetch(address, count * ctypes.sizeof(kind)) if count else b""
        return list((kind * count).from_buffer_copy(data))

    def store(self, address: int, data: bytes) -> None:
        self._ask(_Step.STORE, address, len(data))
        self._unsent += data

    def give(self, descriptor: int, flags: int = os.O_CLOEXEC) -> int:
        """Put a copy of one of our descriptors in the program. The result is its number there."""
        self._flush()
        socket.send_fds(self._connection, [_STEP.pack(_Step.GIVE, 0, flags)], [descriptor])
        number = self._receive_number()
        if number < 0:
            raise Refusal(-number)
        return number

    def serve(self, file: Served, flags: int = os.O_CLOEXEC, minor: int | None = None) -> int:
        """Give the program a new descriptor for `file`, a character device if it has a `minor`."""
        with self.channel.make_descriptor(file, minor) as theirs:
            return self.give(theirs.fileno(), flags)

    def file(self) -> Served:
        """What the call was made on."""
        return self.channel.find(self.text, errno.ENODEV)

    def file_at(self, descriptor: int) -> Served:
        """What another of the program's descriptors stands for."""
        self._ask(_Step.IDENTIFY, 0, descriptor)
        self._flush()
        return self.channel.find(self._receive(_NAME_SIZE).rstrip(b"\0").decode(), errno.EINVAL)

    def check_caller(self) -> None:
        """Raise if nobody is waiting for the answer any more."""
        if _has_hung_up(self._connection):
            raise ConnectionError

    def answer(self, value: int) -> None:
        self._ask(_Step.ANSWER, 0, value)
        self._flush()

    def _ask(self, step: _Step, address: int, value: int) -> None:
        self._unsent += _STEP.pack(step, address, value)

    def _flush(self) -> None:
        if self._unsent:
            self._connection.sendall(self._unsent, socket.MSG_NOSIGNAL)
            self._unsent.clear()

    def _receive_number(self) -> int:
        return int.from_bytes(self._receive(8), "little", signed=True)

    def _receive(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self._connection.recv(size - len(data), socket.MSG_WAITALL)):
                raise ConnectionError
            data += more
        return data


class Channel:
    """Listens at `path`, and has `handle` answer each call of this user's on a thread."""

    def __init__(self, path: Path, handle: Callable[[Call], int]) -> None:
        self._handle = handle
        self._names = (f"wavedbg/{secrets.token_hex(8)}" for _ in itertools.count())
        self._lock = threading.RLock()
        self._files: dict[str, tuple[Served, socket.socket]] = {}
        self._connections: dict[socket.socket, threading.Thread] = {}
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen()
        self._events = select.epoll()
        self._events.register(self._listener, select.EPOLLIN)
        self._watcher = threading.Thread(target=self._watch, name="card channel", daemon=True)
        self._watcher.start()

    def make_descriptor(self, file: Served, minor: int | None) -> socket.socket:
        ours, theirs = socket.socketpair()
        with self._lock:
            name = next(self._names) + ("" if minor is None else f":{minor}")
            ours.bind("\0" + name)  # only a label: nobody can connect to one of a pair
            self._files[name] = file, ours
            self._events.register(ours, select.EPOLLHUP)
        return theirs

    def find(self, name: str, otherwise: int) -> Served:
        try:
            return self._files[name][0]
        except KeyError:
            raise Refusal(otherwise) from None

    def make_readable(self, file: Served) -> None:
        """For those who poll it."""
        for served, ours in self._files.copy().values():
            if served is file:
                with contextlib.suppress(OSError):
                    ours.send(b"\0", socket.MSG_NOSIGNAL)

    def settle(self) -> None:
        """Release the files that have been closed, which otherwise happens a moment later."""
        with self._lock:
            for name, (file, ours) in list(self._files.items()):
                if _has_hung_up(ours):
                    del self._files[name]
                    self._events.unregister(ours)
                    ours.close()
                    file.release()

    def hang_up(self) -> None:
        """Fail the calls under way, and all later ones."""
        self._listener.shutdown(socket.SHUT_RDWR)
        self._watcher.join()
        with self._lock:
            for connection in self._connections:
                connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """After `hang_up`, and once nothing keeps the calls waiting."""
        for thread in self._connections.copy().values():
            thread.join()
        with self._lock:
            for file, ours in self._files.values():
                ours.close()
                file.release()
            self._files.clear()
        self._listener.close()
        self._events.close()

    def _watch(self) -> None:
        while True:
            events = dict(self._events.poll())
            listening = events.pop(self._listener.fileno(), 0)
            if listening & select.EPOLLHUP:
                return
            if events:
                self.settle()
            if listening:
                with contextlib.suppress(OSError):
                    self._admit(self._listener.accept()[0])

    def _admit(self, connection: socket.socket) -> None:
        peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        process, user, _ = _CREDENTIALS.unpack(peer)
        if user != os.geteuid():
            connection.close()
            return
        arguments = connection, process
        thread = threading.Thread(None, self._converse, "card call", arguments, daemon=True)
        with self._lock:
            self._connections[connection] = thread
            thread.start()

    def _converse(self, connection: socket.socket, process: int) -> None:
        try:
            while True:
                call = Call(self, connection, process)
                try:
                    value = self._handle(call)
                except Refusal as refusal:
                    value = -refusal.number
                call.answer(value)
        except ConnectionError:
            pass
        except Exception:
            traceback.print_exc()  # our own fault; the program sees a card that has gone
        finally:
            with self._lock:
                del self._connections[connection]
                connection.close()


def _has_hung_up(end: socket.socket) -> bool:
    watcher = select.poll()
    watcher.register(end, select.POLLHUP)
    return bool(watcher.poll(0))
