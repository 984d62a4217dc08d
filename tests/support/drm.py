"""A program's view of a virtual card: system calls through its library, and no libdrm."""

import ctypes
import errno
import os
import struct
import time

from wavedbg.virtualcard.kernel import arguments
from wavedbg.virtualcard.kernel.uapi import (
    Chunk,
    ContextOperation,
    Domain,
    Engine,
    Ioctl,
    MapFlag,
    MapOperation,
)

PAGE = 4096
FOREVER = 2**63 - 1
READ_WRITE = MapFlag.PAGE_READABLE | MapFlag.PAGE_WRITEABLE


def refusal(function, *positional, **named):
    """The name of the error that a call fails with."""
    try:
        function(*positional, **named)
    except OSError as error:
        return errno.errorcode[error.errno]
    return None


def array(code, *values):
    data = struct.pack(f"{len(values)}{code}", *values)
    return ctypes.create_string_buffer(data, len(data))


class File:
    def __init__(self, card, path=None, flags=os.O_RDWR):
        self.libc = card.load("libc.so.6")
        self.libc.mmap.restype = ctypes.c_ssize_t
        self.fd = self.call("open", os.fsencode(path or card.node), flags | os.O_CLOEXEC)

    def call(self, name, *values):
        wide = (ctypes.c_int64(v) if isinstance(v, int) else v for v in values)
        if (result := getattr(self.libc, name)(*wide)) == -1:
            raise OSError(ctypes.get_errno(), name)
        return result

    def close(self):
        os.close(self.fd)

    def read(self, offset, size):
        data = ctypes.create_string_buffer(size)
        count = self.call("pread", self.fd, data, size, offset)
        return data.raw[:count]

    def write(self, offset, data):
        return self.call("pwrite", self.fd, data, len(data), offset)


class Node(File):
    def __init__(self, card):
        super().__init__(card)
        self._next_address = 1 << 40

    def ioctl(self, number, argument):
        """The argument, as the driver left it."""
        request = 3 << 30 | ctypes.sizeof(argument) << 16 | ord("d") << 8 | number
        self.call("ioctl", self.fd, request, ctypes.byref(argument))
        return argument

    def number(self, number, argument):
        return int.from_bytes(bytes(self.ioctl(number, argument))[:8], "little")

    def create(self, size=PAGE, domain=Domain.GTT, flags=0):
        return self.number(Ioctl.AMDGPU_GEM_CREATE, arguments.Creation(size, 0, domain, flags))

    def free(self, handle):
        self.ioctl(Ioctl.GEM_CLOSE, arguments.Handle(handle))

    def map(self, handle, address, size=PAGE, offset=0, flags=READ_WRITE, how=MapOperation.MAP):
        request = arguments.MapRequest(handle, 0, how, flags, address, offset, size)
        self.ioctl(Ioctl.AMDGPU_GEM_VA, request)

    def memory(self, handle, size=PAGE, flags=1):
        offset = self.number(Ioctl.AMDGPU_GEM_MMAP, arguments.Handle(handle))
        address = self.call("mmap", 0, size, 3, flags, self.fd, offset)
        return memoryview((ctypes.c_char * size).from_address(address)).cast("B")

    def page(self):
        """Its address on the GPU, and its dwords."""
        handle, self._next_address = self.create(), self._next_address + 2 * PAGE
        self.map(handle, self._next_address)
        return self._next_address, self.memory(handle).cast("I")

    def context(self):
        return self.number(Ioctl.AMDGPU_CTX, arguments.ContextRequest(ContextOperation.ALLOC_CTX))

    def submit(self, context, dwords, *, ring=0, engine=Engine.COMPUTE, **more):
        """`more` has the structures of other chunks, by kind."""
        address, commands = self.page()
        padded = [*dwords, *[0xFFFF1000] * (8 - len(dwords) % 8)]
        commands[: len(padded)] = memoryview(struct.pack(f"{len(padded)}I", *padded)).cast("I")
        bodies = {"IB": arguments.IndirectBuffer(0, 0, address, 4 * len(padded), engine, 0, ring)}
        chunks = [
            arguments.Chunk(Chunk[kind], ctypes.sizeof(body) // 4, ctypes.addressof(body))
            for kind, body in (bodies | more).items()
        ]
        pointers = array("Q", *map(ctypes.addressof, chunks))
        request = arguments.Submission(context, 0, len(chunks), 0, ctypes.addressof(pointers))
        return self.number(Ioctl.AMDGPU_CS, request)

    def is_done(self, context, job, seconds=None, ring=0):
        until = FOREVER if seconds is None else time.monotonic_ns() + int(seconds * 1e9)
        request = arguments.JobWait(job, until, Engine.COMPUTE, 0, ring, context)
        return not self.number(Ioctl.AMDGPU_WAIT_CS, request)


def storing(address, value):
    """A WRITE_DATA packet."""
    return [0xC0033700, 5 << 8 | 1 << 20, address & 0xFFFFFFFF, address >> 32, value]


def awaiting(address, value):
    """A WAIT_REG_MEM packet."""
    return [0xC0053C00, 3 | 1 << 4, address & 0xFFFFFFFF, address >> 32, value, 0xFFFFFFFF, 4]
