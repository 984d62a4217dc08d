"""The command processor: a queue, and what its packets do."""

import struct
import threading
from collections.abc import Callable, Iterable, Sequence

from wavedbg.virtualcard.chip import launches
from wavedbg.virtualcard.chip.design import Design
from wavedbg.virtualcard.chip.jobs import Job, JobError, Launch, Listener
from wavedbg.virtualcard.chip.mmu import ADDRESS_MASK, Mmu
from wavedbg.virtualcard.chip.packets import (
    COMPUTE_REGISTERS,
    SH_REGISTERS,
    Opcode,
    Packet,
    bits,
    exactly,
    packets,
)
from wavedbg.virtualcard.chip.register_map import CU_MASKS, compute_registers
from wavedbg.virtualcard.chip.registers import RegisterError, RegisterFile
from wavedbg.virtualcard.chip.shaders import ShaderArray
from wavedbg.virtualcard.chip.transfers import Transfers, address_of

_Body = Sequence[int]

# Every packet is complete before the next starts, and no register of these changes a result.
_IGNORED = {Opcode.NOP, Opcode.SET_UCONFIG_REG, Opcode.SET_UCONFIG_REG_PAIRS}
_IGNORED |= {Opcode.SET_UCONFIG_REG_INDEX}
_GRAPHICS_STATE = {o for o in Opcode if "CONTEXT" in o.name or o.name.startswith("INDEX_")}
_GRAPHICS_STATE |= {Opcode.CLEAR_STATE, Opcode.NUM_INSTANCES, Opcode.PFP_SYNC_ME}
_GRAPHICS_ONLY = _GRAPHICS_STATE | {Opcode.SET_BASE, Opcode.SET_PREDICATION}
_DISPATCHES = (Opcode.DISPATCH_DIRECT, Opcode.DISPATCH_INDIRECT)

START_STATISTICS, STOP_STATISTICS, SAMPLE_STATISTICS = 0x19, 0x1A, 0x1E  # types of event
PIXEL_COUNTER_CONTROL = 0x38
_OTHER_STATISTICS = 10  # counters of the graphics pipeline, before that of compute invocations
_PREDICATE_DWORDS = {3: 2, 4: 1}  # by operation
_INDIRECT_BASE = 1  # as SET_BASE numbers it


class Queue:
    """It runs one job at a time, and keeps its registers from one to the next."""

    def __init__(
        self, design: Design, mmu: Mmu, shaders: ShaderArray, *, graphics: bool, index: int
    ) -> None:
        self.design, self.mmu, self.shaders, self.graphics = design, mmu, shaders, graphics
        self._id = (not graphics) << 8 | index % 4 << 4 | index // 4
        self.registers = RegisterFile(design, compute_registers(design.arch))
        for name in CU_MASKS:
            self.registers.set(name, 0xFFFF_FFFF)
        self.invocations = 0

    def run(
        self,
        vmid: int,
        buffers: Iterable[tuple[int, int]],
        listener: Listener | None = None,
        cancel: threading.Event | None = None,
    ) -> None:
        """Carry out indirect buffers, each an address and a length in dwords. Raises JobError."""
        job = Job(vmid, self._id, listener or Listener(), cancel or threading.Event())
        reader = _Reader(self, job)
        for address, length in buffers:
            reader.follow(address & ADDRESS_MASK, length)


class _Reader:
    def __init__(self, queue: Queue, job: Job) -> None:
        self._queue, self._job = queue, job
        self._memory = memory = Transfers(queue.design, queue.mmu, job)
        self._actions: dict[Opcode, Callable[[_Body], None]] = {
            Opcode.SET_SH_REG: self._set_registers,
            Opcode.SET_SH_REG_INDEX: self._set_registers,
            Opcode.SET_SH_REG_PAIRS: self._set_pairs,
            Opcode.LOAD_SH_REG_INDEX: self._load_registers,
            Opcode.DISPATCH_DIRECT: self._dispatch,
            Opcode.DISPATCH_INDIRECT: self._dispatch_indirect,
            Opcode.SET_BASE: self._set_base,
            Opcode.INDIRECT_BUFFER: self._indirect_buffer,
            Opcode.COND_EXEC: self._execute_if,
            Opcode.SET_PREDICATION: self._set_predication,
            Opcode.EVENT_WRITE: self._event,
            Opcode.ACQUIRE_MEM: self._acquire,
            Opcode.WRITE_DATA: memory.write_data,
            Opcode.COPY_DATA: memory.copy_data,
            Opcode.DMA_DATA: memory.dma_data,
            Opcode.RELEASE_MEM: memory.release_mem,
            Opcode.WAIT_REG_MEM: memory.wait_reg_mem,
        }
        self._chained: tuple[int, int] | None = None
        self._called = False
        self._skipping = 0  # dwords
        self._predicate = True
        self._counting = True
        self._base = 0

    def follow(self, address: int, length: int) -> None:
        """Carry out a buffer, and those that are chained to it."""
        self._chained = address, length
        while self._chained:
            (address, length), self._chained = self._chained, None
            for packet in packets(self._memory.dwords(address, length)):
                self._job.heed_cancel()
                if self._skipping > 0:
                    self._skipping -= 1 + len(packet.body)
                elif self._predicate or not packet.predicated:
                    self._carry_out(packet, address)
                if self._chained:
                    break

    def _carry_out(self, packet: Packet, buffer: int) -> None:
        opcode, graphics = packet.opcode, self._queue.graphics
        try:
            if opcode.name.startswith("DRAW_"):
                raise JobError("it is a draw call, and the virtual card only computes")
            if opcode in _GRAPHICS_ONLY and not graphics:
                raise JobError("a compute queue has no such packet")
            if opcode in _DISPATCHES and graphics and not packet.for_compute:
                raise JobError("its header does not say that it is for the compute engine")
            if opcode not in _IGNORED and opcode not in _GRAPHICS_STATE:
                self._actions[opcode](packet.body)
        except (JobError, RegisterError) as error:
            if type(error) not in (JobError, RegisterError):  # the listener's own
                raise
            where = buffer + 4 * packet.offset
            raise JobError(f"{opcode.name} at {where:#x}: {error}") from None

    # Registers

    def _set_registers(self, body: _Body) -> None:
        self._store(enumerate(body[1:], bits(body[0], 15, 0)))

    def _set_pairs(self, body: _Body) -> None:
        if len(body) % 2:
            raise JobError("its last register has no value")
        self._store(zip(body[::2], body[1::2], strict=True))

    def _load_registers(self, body: _Body) -> None:
        low, high, first, count = exactly(4, body)
        if bits(first, 31, 16):
            raise JobError("only consecutive registers can be loaded")
        self._store(enumerate(self._memory.dwords(address_of(low, high), count), first))

    def _store(self, values: Iterable[tuple[int, int]]) -> None:
        registers = self._queue.registers
        for index, value in values:
            address = SH_REGISTERS.start + index
            if not self._queue.graphics or address >= COMPUTE_REGISTERS.start:
                registers.set(registers.find(address).name, value)

    # Dispatches

    def _dispatch(self, body: _Body) -> None:
        queue, job = self._queue, self._job
        *counts, initiator = exactly(4, body)
        queue.registers.set("DISPATCH_INITIATOR", initiator)
        for dispatch in launches.dispatches(queue.design, queue.registers, counts):
            mappings = queue.mmu.translation(job.vmid).mappings
            if not job.listener.dispatch(Launch(dispatch, mappings, job.vmid)):
                queue.shaders.run(dispatch, queue.registers, job)
            queue.invocations += launches.invocations(dispatch) * self._counting

    def _dispatch_indirect(self, body: _Body) -> None:
        if self._queue.graphics:
            offset, initiator = exactly(2, body)
            address = self._base + offset
        else:
            low, high, initiator = exactly(3, body)
            address = address_of(low, high)
        self._dispatch([*self._memory.dwords(address, 3), initiator])

    def _set_base(self, body: _Body) -> None:
        which, low, high = exactly(3, body)
        if which != _INDIRECT_BASE:
            raise JobError(f"base {which} is not modelled")
        self._base = address_of(low, high)

    # Which packets run

    def _indirect_buffer(self, body: _Body) -> None:
        low, high, control = exactly(3, body)
        buffer = address_of(low, high), bits(control, 19, 0)
        if bits(control, 20, 20):
            self._chained = buffer
        elif self._called:
            raise JobError("a buffer that was called cannot call another")
        else:
            self._called = True
            self.follow(*buffer)
            self._called = False

    def _execute_if(self, body: _Body) -> None:
        low, high, _, count = exactly(4, body)
        if not self._memory.dwords(address_of(low, high), 1)[0]:
            self._skipping = bits(count, 13, 0)

    def _set_predication(self, body: _Body) -> None:
        control, low, high = exactly(3, body)
        operation, self._predicate = bits(control, 18, 16), True
        if operation in _PREDICATE_DWORDS:
            value = any(self._memory.dwords(address_of(low, high), _PREDICATE_DWORDS[operation]))
            self._predicate = value == bool(bits(control, 8, 8))
        elif operation:
            raise JobError("it asks about what was drawn, and the virtual card only computes")

    # Events and caches

    def _event(self, body: _Body) -> None:
        event = bits(body[0], 5, 0)
        if event == SAMPLE_STATISTICS:
            _, low, high = exactly(3, body)
            counters = bytes(8 * _OTHER_STATISTICS) + struct.pack("<Q", self._queue.invocations)
            self._memory.write(address_of(low, high, 8), counters)
        elif len(body) > 1 and event != PIXEL_COUNTER_CONTROL:
            raise JobError(f"event {event:#x} counts what was drawn, and the card only computes")
        elif event in (START_STATISTICS, STOP_STATISTICS):
            self._counting = event == START_STATISTICS

    def _acquire(self, body: _Body) -> None:
        *_, caches = exactly(7, body)
        if bits(caches, 1, 0):
            self._queue.shaders.invalidate_code(self._job.vmid)
