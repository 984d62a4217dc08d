"""The card as we use it from inside a program's address space."""

import contextlib
from collections.abc import Iterator, Sequence
from ctypes import byref, c_uint64

from wavedbg.amdgpu import doctor, libdrm, uapi
from wavedbg.amdgpu.buffers import Buffer
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.lease import Lease
from wavedbg.amdgpu.programs.program import Program
from wavedbg.amdgpu.programs.requests import Held, Span, chunk_table
from wavedbg.amdgpu.system import CardError


class Guest(Device):
    """Only one can be open at a time: an older libdrm gives all who open a card the same file."""

    def __init__(self, program: Program) -> None:
        super().__init__(program.file.system, program.file.descriptor)
        self.program = program
        self.borrowed: Sequence[int] = ()  # handles of the program's buffers, for our jobs to list
        self._lease: Lease | None = None

    @contextlib.contextmanager
    def debugging(self) -> Iterator[Lease]:
        """Afterwards our waves are dead and the VMID's registers are restored. It is a scope too.

        The lease is kept for the next time, so the program's jobs stay on the reserved VMID.
        """
        if self._lease is None:
            doctor.require(self)
            self._lease = Lease(self)
        lease = self._lease
        with self.scope():
            try:
                yield lease
            finally:
                try:
                    lease.set_watches(())
                    lease.put_back()
                except CardError:  # the guardian has been killed, and closing does its work
                    self._lease = None
                    lease.close()

    @property
    def handles(self) -> list[int]:
        """Of the buffers that a job may use."""
        ours = {self.witness, *(each for each in self._buffers if not each.freed)}
        return [*self.borrowed, *(each.kernel_handle for each in ours)]

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        """What is allocated inside is freed, and its addresses used again.

        After an exception it is kept until the device closes, since a job may still be using it.
        """
        before, address = {self.witness, *self._buffers}, self._next_address
        yield
        for buffer in set(self._buffers) - before:
            buffer.free()
        self._buffers = [each for each in self._buffers if not each.freed]
        self._next_address = address

    def submit(self, commands: Buffer, dwords: int) -> libdrm.Fence:
        held, number, ring = Held(), c_uint64(), (uapi.HW_IP_COMPUTE, 0, 0)
        chunks = chunk_table(held, ring, [Span(commands.address, dwords)], self.handles)
        arguments = self._handle, self._context, 0, len(chunks), b"".join(chunks), byref(number)
        self._drm.call("submit a job", "cs_submit_raw2", *arguments)
        return libdrm.Fence(self._context, *ring, number.value)
