"""The ioctls that we overhear or make on a program's open file, as amdgpu_drm.h lays them out."""

import ctypes
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

from wavedbg.amdgpu.libdrm import DriverError
from wavedbg.amdgpu.system import System

Fetch = Callable[[int, int], bytes]  # so many bytes at an address in the program's process

CREATION = struct.Struct("<4Q")  # size, alignment, domains, flags
MAP_REQUEST = struct.Struct("<I4xIIQQQ")  # handle, operation, flags, address, offset, size
NO_CPU_ACCESS = 1 << 1
SPARSE = 1 << 4
MEMORY_TYPE = 0xF << 5
LATEST = 2**64 - 1  # as the number of a job

_SUBMISSION = struct.Struct("<4IQ")  # context, list of buffers, chunks, flags, their addresses
_CHUNK = struct.Struct("<IIQ")  # kind, dwords, address
_COMMAND_BUFFER = struct.Struct("<4xIQ4I")  # flags, address, bytes, engine, instance, ring
_BUFFER_LIST = struct.Struct("<8xIIQ")  # entries, bytes in each, address


class Request(IntEnum):
    GEM_CLOSE = 0x40086409
    GEM_CREATE = 0xC0206440
    GEM_MMAP = 0xC0086441
    CTX = 0xC0106442
    CS = 0xC0186444
    INFO = 0x40206445
    GEM_VA = 0x40286448
    WAIT_CS = 0xC0206449

    @classmethod
    def numbered(cls, number: int) -> Self:
        """The kernel goes by the low byte, and callers differ in the rest."""
        return next(each for each in cls if each & 0xFF == number & 0xFF)


class MapOperation(IntEnum):
    MAP, UNMAP, CLEAR, REPLACE = range(1, 5)


class ChunkKind(IntEnum):
    IB, FENCE, DEPENDENCIES, SYNCOBJ_IN, SYNCOBJ_OUT, BO_HANDLES = range(1, 7)
    SCHEDULED_DEPENDENCIES, SYNCOBJ_TIMELINE_WAIT, SYNCOBJ_TIMELINE_SIGNAL = range(7, 10)


_SIGNALS = ChunkKind.FENCE, ChunkKind.SYNCOBJ_OUT, ChunkKind.SYNCOBJ_TIMELINE_SIGNAL


class Chunk(NamedTuple):
    kind: int
    data: bytes


class Queue(NamedTuple):
    """Jobs that are sent to one run in order."""

    context: int
    engine: int
    instance: int
    ring: int


class Span(NamedTuple):
    """Of commands."""

    address: int
    dwords: int


@dataclass(frozen=True)
class Submission:
    queue: Queue
    commands: list[Span]
    buffers: list[int]  # the handles of those that must be resident
    waits: list[Chunk]
    signals: list[Chunk]
    is_plain: bool  # it is for one queue, and has nothing that is not above

    @classmethod
    def fetched(cls, fetch: Fetch, address: int) -> Self:
        context, buffer_list, count, _, table = _SUBMISSION.unpack(fetch(address, _SUBMISSION.size))
        queues, commands = [], []
        buffers: list[int] = []
        others: list[Chunk] = []
        for header in struct.unpack(f"<{count}Q", fetch(table, 8 * count)):
            kind, dwords, at = _CHUNK.unpack(fetch(header, _CHUNK.size))
            data = fetch(at, 4 * dwords)
            if kind == ChunkKind.IB:
                _, start, size, *ring = _COMMAND_BUFFER.unpack_from(data)
                queues.append(Queue(context, *ring))
                commands.append(Span(start, size // 4))
            elif kind == ChunkKind.BO_HANDLES:
                entries, stride, start = _BUFFER_LIST.unpack_from(data)
                buffers += memoryview(fetch(start, entries * stride)).cast("I")[:: stride // 4]
            else:
                others.append(Chunk(kind, data))
        waits = [chunk for chunk in others if chunk.kind not in _SIGNALS]
        signals = [chunk for chunk in others if chunk.kind in _SIGNALS]
        is_known = not buffer_list and all(chunk.kind in list(ChunkKind) for chunk in waits)
        queue = queues[-1] if queues else Queue(context, 0, 0, 0)
        return cls(queue, commands, buffers, waits, signals, is_known and len(set(queues)) == 1)


class File:
    """Our copy of a program's descriptor. Handles, contexts and addresses are shared through it."""

    def __init__(self, system: System, descriptor: int) -> None:
        self.system, self.descriptor = system, descriptor

    def call(self, purpose: str, request: Request, argument: bytes) -> int:
        """Gives the first eight bytes of the answer."""
        try:
            answer = self.system.ioctl(self.descriptor, request, argument)
        except OSError as error:
            raise DriverError(purpose, error.errno or 0) from None
        return int.from_bytes(answer[:8], "little")

    def submit(
        self,
        queue: Queue,
        commands: Iterable[Span],
        buffers: Sequence[int],
        others: Iterable[Chunk] = (),
    ) -> int:
        """Gives the job's number."""
        held = Held()
        headers = [held(each) for each in chunk_table(held, queue[1:], commands, buffers, others)]
        table = held(struct.pack(f"<{len(headers)}Q", *headers))
        request = _SUBMISSION.pack(queue.context, 0, len(headers), 0, table)
        return self.call("submit a job", Request.CS, request)

    def wait(self, queue: Queue, number: int, until: int) -> bool:
        """Whether a job has ended by a time, in nanoseconds of the monotonic clock."""
        request = struct.pack("<QQ4I", number, until, *queue[1:], queue.context)
        return not self.call("finish the job", Request.WAIT_CS, request)


class Held(list[ctypes.Array[ctypes.c_char]]):
    """Memory that a request points to."""

    def __call__(self, data: bytes) -> int:
        self.append(ctypes.create_string_buffer(data, len(data)))
        return ctypes.addressof(self[-1])


def chunk_table(
    held: Held,
    ring: Sequence[int],
    commands: Iterable[Span],
    buffers: Sequence[int],
    others: Iterable[Chunk] = (),
) -> list[bytes]:
    """The headers of a job's chunks. `ring` is an engine, an instance and a ring of that."""
    entries = b"".join(struct.pack("<II", handle, 0) for handle in buffers)
    chunks = [
        *(Chunk(ChunkKind.IB, _COMMAND_BUFFER.pack(0, at, 4 * n, *ring)) for at, n in commands),
        Chunk(ChunkKind.BO_HANDLES, _BUFFER_LIST.pack(len(buffers), 8, held(entries))),
        *others,
    ]
    return [_CHUNK.pack(kind, len(data) // 4, held(data)) for kind, data in chunks]
