"""An open render node: the objects that it owns, and the table of ioctls that act on them."""

import ctypes
import errno
import typing
from collections.abc import Callable
from typing import Any, TypeVar

from wavedbg.virtualcard.kernel.driver import Driver
from wavedbg.virtualcard.kernel.fences import SyncObject, when_signalled
from wavedbg.virtualcard.kernel.files import File, Handles, require
from wavedbg.virtualcard.kernel.jobs import Context
from wavedbg.virtualcard.kernel.memory import Buffer
from wavedbg.virtualcard.kernel.spaces import SIZE, AddressSpace
from wavedbg.virtualcard.kernel.uapi import Ioctl
from wavedbg.virtualcard.shim import Call, Refusal
from wavedbg.virtualcard.structures import decode

_DRM = ord("d")
_COPY_IN, _COPY_OUT = 1 << 30, 1 << 31

# What a handler returns goes over the start of its argument: a number, or a structure.
Handler = Callable[["Client", Call, Any], ctypes.Structure | int | None]
H = TypeVar("H", bound=Handler)

_handlers: dict[int, tuple[Handler, type[ctypes.Structure]]] = {}


def handles(number: Ioctl) -> Callable[[H], H]:
    """The handler runs under the driver's lock, and its `request` says what the ioctl takes."""

    def register(handler: H) -> H:
        _handlers[number] = handler, typing.get_type_hints(handler)["request"]
        return handler

    return register


class Client(File):
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.monitor = driver.monitor
        self.space = AddressSpace(driver.arch, driver.vram, driver.vmids.flush)
        self.buffers = Handles[Buffer]()
        self.lists = Handles[list[Buffer]]()
        self.contexts = Handles[Context](errno.EINVAL)
        self.sync_objects = Handles[SyncObject]()
        self.mappable: dict[int, Buffer] = {}  # by the offset that GEM_MMAP gave

    def ioctl(self, call: Call, request: int, address: int) -> None:
        require(request >> 8 & 0xFF == _DRM, errno.ENOTTY)
        if request & 0xFF not in _handlers:
            self.driver.log.append(f"refused ioctl {request:#x}")
            raise Refusal(errno.EINVAL)
        handler, kind = _handlers[request & 0xFF]
        size = request >> 16 & 0x3FFF  # older and newer programs have other sizes than ours
        argument = decode(kind, call.fetch(address, size) if request & _COPY_IN and size else b"")
        with self.monitor:
            result = handler(self, call, argument)
        if result is not None and request & _COPY_OUT:
            data = result.to_bytes(8, "little") if isinstance(result, int) else bytes(result)
            call.store(address, data.ljust(ctypes.sizeof(kind), b"\0")[:size])

    def locate(self, offset: int, size: int) -> int:
        buffer = self.mappable.get(offset)
        if buffer is None or size > buffer.size:
            raise Refusal(errno.EINVAL)
        return buffer.file_offset

    def release(self) -> None:
        """A job that has started runs on, as it does on a card."""
        super().release()
        with self.monitor:
            for context in self.contexts.objects.values():
                self.driver.scheduler.drop(context, errno.ESRCH)
            self.driver.vmids.unreserve(self.space)
            when_signalled(self.space.jobs, lambda: self.space.clear(0, SIZE))
