"""The packets that read and write memory without a shader."""

import operator
import struct
import time
from collections.abc import Callable, Sequence

from wavedbg.virtualcard.chip.design import Design
from wavedbg.virtualcard.chip.jobs import POLL_SECONDS, Job, JobError
from wavedbg.virtualcard.chip.mmu import ADDRESS_MASK, Client, Mmu
from wavedbg.virtualcard.chip.packets import bits, exactly

_MEMORY = (1, 2, 5)  # the selectors of WRITE_DATA and COPY_DATA, which differ only in caching
_IMMEDIATE, _TIMESTAMP = 5, 9  # as a source of COPY_DATA
_DMA_MEMORY, _DMA_IMMEDIATE, _DMA_NOWHERE = (0, 3), 2, 2

_COMPARISONS: Sequence[Callable[[int, int], bool]] = (
    lambda value, reference: True,
    *(operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt),
)


def timestamp(design: Design) -> int:
    return time.monotonic_ns() * design.clock_khz // 10**6


def address_of(low: int, high: int, alignment: int = 4) -> int:
    address = (high << 32 | low) & ADDRESS_MASK
    if address % alignment:
        raise JobError(f"its address {address:#x} is not a multiple of {alignment}")
    return address


class Transfers:
    def __init__(self, design: Design, mmu: Mmu, job: Job) -> None:
        self._design, self._mmu, self._job = design, mmu, job

    def dwords(self, address: int, count: int) -> Sequence[int]:
        return struct.unpack(f"<{count}I", self._read(address, 4 * count))

    def write(self, address: int, data: bytes) -> None:
        self._require(address, len(data), write=True)
        self._mmu.translation(self._job.vmid).write(address, data)

    def write_data(self, body: Sequence[int]) -> None:
        control, low, high = exactly(3, body[:3])
        _require_memory("destination", bits(control, 11, 8), _MEMORY)
        address, data = address_of(low, high), struct.pack(f"<{len(body) - 3}I", *body[3:])
        one_address = bits(control, 16, 16)
        self.write(address, data[-4:] if one_address else data)
        self._job.listener.write(address, data)

    def copy_data(self, body: Sequence[int]) -> None:
        control, source_low, source_high, low, high = exactly(5, body)
        _require_memory("destination", bits(control, 11, 8), _MEMORY)
        source, size = bits(control, 3, 0), 8 if bits(control, 16, 16) else 4
        if source == _IMMEDIATE:
            data = struct.pack("<II", source_low, source_high)
        elif source == _TIMESTAMP:
            data = self._now()
        else:
            _require_memory("source", source, _MEMORY)
            data = self._read(address_of(source_low, source_high), size)
        self.write(address_of(low, high), data[:size])

    def dma_data(self, body: Sequence[int]) -> None:
        control, source_low, source_high, low, high, command = exactly(6, body)
        source, destination = bits(control, 30, 29), bits(control, 21, 20)
        size = bits(command, 25, 0)
        if destination == _DMA_NOWHERE or size == 0:  # a prefetch, or only a wait
            return
        _require_memory("destination", destination, _DMA_MEMORY)
        if bits(command, 29, 26):
            raise JobError("it is to reach registers or one fixed address, which is not modelled")
        if source == _DMA_IMMEDIATE:
            data = (struct.pack("<I", source_low) * -(-size // 4))[:size]
        else:
            _require_memory("source", source, _DMA_MEMORY)
            data = self._read(address_of(source_low, source_high, 1), size)
        self.write(address_of(low, high, 1), data)

    def release_mem(self, body: Sequence[int]) -> None:
        _, control, low, high, *value, _ = exactly(7, body)
        kind, data = bits(control, 31, 29), struct.pack("<II", *value)
        choices = (b"", data[:4], data, self._now(), self._now())
        if kind >= len(choices):
            raise JobError(f"its data is of kind {kind}, which is not modelled")
        if chosen := choices[kind]:
            self.write(address_of(low, high, len(chosen)), chosen)

    def wait_reg_mem(self, body: Sequence[int]) -> None:
        control, low, high, reference, mask, _ = exactly(6, body)
        _require_memory("subject", bits(control, 5, 4), (1,))
        if (function := bits(control, 2, 0)) >= len(_COMPARISONS):
            raise JobError(f"there is no comparison {function}")
        address, began = address_of(low, high), time.monotonic()
        while not _COMPARISONS[function](self.dwords(address, 1)[0] & mask, reference):
            self._job.cancel.wait(min((time.monotonic() - began) / 10, POLL_SECONDS))
            self._job.heed_cancel()

    def _now(self) -> bytes:
        return struct.pack("<Q", timestamp(self._design))

    def _read(self, address: int, size: int) -> bytes:
        self._require(address, size, write=False)
        return self._mmu.translation(self._job.vmid).read(address, size)

    def _require(self, address: int, size: int, *, write: bool) -> None:
        refused = self._mmu.refused(self._job, address, size, Client.COMMAND_PROCESSOR, write=write)
        if refused is not None:
            raise JobError(f"cannot {'write' if write else 'read'} memory at {refused:#x}")


def _require_memory(role: str, selector: int, memory: Sequence[int]) -> None:
    if selector not in memory:
        raise JobError(f"its {role} is of kind {selector}, and only memory is modelled")
