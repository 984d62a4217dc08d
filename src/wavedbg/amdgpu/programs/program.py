"""One open file of a program's, on the card that we were asked to use."""

import contextlib
import ctypes
import struct
import time
from collections.abc import Callable, Iterator

from wavedbg.amdgpu.buffers import ADDRESS_MASK
from wavedbg.amdgpu.libdrm import DriverError
from wavedbg.amdgpu.programs import requests
from wavedbg.amdgpu.programs.requests import File, Held, Queue, Request
from wavedbg.amdgpu.programs.space import Space
from wavedbg.amdgpu.system import CardError
from wavedbg.amdgpu.uapi import Create, Domain, FaultInfo, Info

_TURN = 100_000_000  # nanoseconds between looking up from a wait
_QUERY_STATE2, _GUILTY = 4, 1 << 2


class Abandoned(CardError):
    """Nobody is left to want the results."""


class Program:
    def __init__(self, file: File, is_abandoned: Callable[[], bool]) -> None:
        self.file, self.space = file, Space(file)
        self.queues: set[Queue] = set()  # that it has sent jobs to
        self.is_stopped = False  # in a dispatch under our handler, which tells of its own faults
        self._is_abandoned = is_abandoned
        self._known_fault = b""
        self.new_fault()

    def finish(self, queue: Queue, number: int) -> None:
        while not self.file.wait(queue, number, time.monotonic_ns() + _TURN):
            if self._is_abandoned():
                raise Abandoned("wavedbg is ending")

    @contextlib.contextmanager
    def stopped(self) -> Iterator[None]:
        """The handler serves the whole VMID, so first all other work must end."""
        for queue in list(self.queues):
            with contextlib.suppress(DriverError):  # its job has failed, or its context has gone
                self.finish(queue, requests.LATEST)
        self.is_stopped = True
        try:
            yield
        finally:
            self.is_stopped = False

    def new_fault(self) -> int | None:
        """The page of a memory fault that has come since this was last asked."""
        held, size = Held(), ctypes.sizeof(FaultInfo)
        request = struct.pack("<QII16x", held(bytes(size)), size, Info.GPUVM_FAULT)
        self.file.call("report faults", Request.INFO, request)
        known, self._known_fault = self._known_fault, held[0].raw
        fault = FaultInfo.from_buffer_copy(self._known_fault)
        return fault.addr & ADDRESS_MASK if fault.status and known != self._known_fault else None

    @property
    def has_hung(self) -> bool:
        """Whether the kernel blames one of its jobs for a reset."""
        for context in {queue.context for queue in list(self.queues)}:
            request = struct.pack("<4I", _QUERY_STATE2, 0, context, 0)
            with contextlib.suppress(DriverError):  # the context has gone
                if self.file.call("describe a context", Request.CTX, request) & _GUILTY:
                    return True
        return False


def made_visible(creation: bytes, *, always: bool) -> bytes:
    """A GEM_CREATE whose buffer the CPU can map.

    Unless it is `always` within the CPU's reach, touching it may wait for the jobs that use it.
    """
    size, alignment, domains, flags = requests.CREATION.unpack(creation)
    if domains & Domain.VRAM:
        flags = flags & ~requests.NO_CPU_ACCESS | (Create.CPU_ACCESS_REQUIRED if always else 0)
    return requests.CREATION.pack(size, alignment, domains, flags)
