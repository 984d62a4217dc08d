"""Native code that turns guest addresses into host pointers, or into a fault.

LDS and scratch are reached through their apertures, so there is one kind of address. Each memory
instruction has a site that remembers the span it used last; the table is searched only on a miss.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import sizeof
from enum import IntEnum
from typing import NamedTuple, Self

from wavedbg.jit import (
    U8,
    U32,
    U64,
    Bool,
    Variable,
    View,
    counting,
    each_bit,
    forever,
    give,
    give_if,
    routine,
    when,
)
from wavedbg.jit.memory import load
from wavedbg.program.dispatch import SIGN_EXTENSION, UPPER_HALF
from wavedbg.softgpu.runtime.state import (
    MOST_TOUCHES,
    Group,
    Machine,
    Site,
    Spaces,
    Span,
    Watcher,
    WaveHeader,
    Worker,
)

# A site reaches this far on each side of an address, so that its offsets fit 31 bits.
REACH = 2**30 - 64


class Use(IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC = 2


class Request(NamedTuple):
    spaces: Spaces
    use: Use
    size: int  # bytes for each lane
    scalar: bool = False
    probe: bool = False  # the debugger's own, which no watch sees

    @property
    def packed(self) -> U32:
        flags = self.scalar | self.probe << 1
        return U32(self.spaces | self.use << 8 | self.size << 16 | flags << 24)

    @classmethod
    def unpack(cls, word: int) -> Self:
        spaces, use, size, flags = word.to_bytes(4, "little")
        return cls(Spaces(spaces), Use(use), size, bool(flags & 1), bool(flags & 2))


def _use(request: U32) -> U32:
    return request.field(8, 8)


def _size(request: U32) -> U32:
    return request.field(16, 8)


def _is_probe(request: U32) -> Bool:
    return request.bit(25)


def extension(address: U64) -> U64:
    """The bits above the 48 that count, if they only extend the sign; or else none."""
    return U64(SIGN_EXTENSION).where(address >= SIGN_EXTENSION + UPPER_HALF, 0)


def covers(site: View, request: U32, address: U64) -> Bool:
    inside: Bool = (site.request == request) & (address - site.start < U64(site.room))
    return inside


def linear_base(site: View, header: View) -> U64:
    """The host address of a site's start, in global memory or LDS."""
    base: U64 = site.host + View(Group, header.group).lds.where(site.space == Spaces.LDS, 0)
    return base


def note_scratch_write(header: View, end: U32) -> None:
    """Keep a high-water mark, so that the next wave in this place need not clear it all."""
    header.scratch_used = header.scratch_used.max(end)


@routine
def find_span(machine_address: U64, address: U64) -> U64:
    """The last span that starts at or before an address. There is an empty one at zero."""
    machine = View(Machine, machine_address)
    low, high = Variable(U64(0)), Variable(machine.span_count)

    def span(index: U64) -> View:
        return View(Span, machine.spans + index * sizeof(Span))

    with forever() as search:
        search.leave_if(high.value - low.value <= 1)
        middle = (low.value + high.value) >> 1
        before = span(middle).start <= address
        low.value, high.value = middle.where(before, low.value), high.value.where(before, middle)
    return span(low.value).address


@routine
def aim(machine: U64, site_address: U64, request: U32, address: U64) -> None:
    """Point a site at what surrounds an address. It covers the address if the request is legal."""
    site = View(Site, site_address)
    span = View(Span, find_span(machine, address - extension(address)))
    start = span.start + extension(address)
    size = U64(_size(request))
    reads = _use(request) == Use.READ
    first = span.writable_from.where(~reads, 0)
    end = span.readable.where(reads, span.writable_to).where(span.space & request != 0, first)
    offset = (address - start).min(end)
    skipped = (offset - REACH).where(offset > first + REACH, first)
    length = (end - skipped).min(2 * REACH)
    site.start = start + skipped
    site.host = span.host + skipped
    site.room = (length - size + 1).where(length >= size, 0)
    site.request = request
    site.space = span.space


@routine
def locate(
    worker_address: U64, header_address: U64, site_address: U64, request: U32, lanes: U64
) -> Bool:
    """Fill the worker's `pointers` from its `addresses`, or record a fault and return false."""
    worker, header = View(Worker, worker_address), View(WaveHeader, header_address)
    site = View(Site, site_address)
    size, use = _size(request), _use(request)
    alignment = U64(size - 1).where(use == Use.ATOMIC, 0)
    machine = View(Machine, worker.machine)
    pitch = U64(machine.wave_size) * 4
    faulty, in_scratch = Variable(U64(0)), Variable(U64(0))

    with each_bit(lanes) as lane:
        address = worker.addresses[lane]
        missed = ~covers(site, request, address)
        with when(missed, likely=False):
            aim(worker.machine, site_address, request, address)
        legal = covers(site, request, address) & (address & alignment == 0)
        with when(~legal, likely=False):
            faulty.value |= U64(1) << lane
            site.room = 0  # it was aimed without regard to watches
        offset = address - site.start
        worker.pointers[lane] = linear_base(site, header) + offset
        with when(legal & (site.space == Spaces.SCRATCH)):
            byte = site.host + offset
            row = header.scratch + (byte >> 2) * pitch
            worker.pointers[lane] = row + U64(lane) * 4 + (byte & 3)
            in_scratch.value |= U64(1) << lane
            note_scratch_write(header, (U32(byte) + size).where(use != Use.READ, 0))
        with when(legal & missed & (machine.watcher_count != 0) & ~_is_probe(request)):
            stride = pitch.where(site.space == Spaces.SCRATCH, 4)
            access = request, address, lane, worker.pointers[lane], stride
            # One lane is enough: the second try looks at them all, and finds any fault.
            give_if(check_watches(worker_address, site_address, *access), Bool(False))

    worker.scratch_lanes = in_scratch.value
    with when(faulty.value != 0, likely=False):
        worker.request, worker.detail, worker.touched = request, faulty.value, False
        give(Bool(False))
    return Bool(True)


@routine
def check_watches(
    worker_address: U64,
    site_address: U64,
    request: U32,
    address: U64,
    lane: U32,
    pointer: U64,
    pitch: U64,
) -> Bool:
    """Whether a legal access must be held back because it is watched.

    The site is cut back to what no watch covers, so watches cost nothing elsewhere. When the
    instruction is let through on its second try, the access is logged with the bytes it finds.
    """
    worker = View(Worker, worker_address)
    site, machine = View(Site, site_address), View(Machine, worker.machine)
    size, use = U64(_size(request)), _use(request)
    extended = extension(address)
    address, start = address - extended, site.start - extended
    first, end = Variable(start), Variable(start + U64(site.room))
    touched = Variable(Bool(False))
    with each_watcher(machine) as watcher, when(watcher.uses.bit(use) & (watcher.applies != 0)):
        lowest = watcher.start.max(size - 1) - (size - 1)  # of the addresses that overlap it
        first.value = first.value.max(watcher.end.where(address >= lowest, 0))
        end.value = end.value.min(lowest.where(address < watcher.end, end.value))
        with when((address >= lowest) & (address < watcher.end) & watcher.lanes.bit(lane)):
            touched.value = Bool(True)
            watcher.hit_lanes |= U64(worker.passing) << lane
    site.host += first.value - start
    site.start = first.value + extended
    site.room = (end.value - first.value).where(end.value > first.value, 0)

    give_if(~touched.value, Bool(False))
    with when(worker.passing == 0):
        worker.touched = True
        give(Bool(True))
    with when(worker.touch_count < MOST_TOUCHES):
        touch = worker.touches[worker.touch_count]
        worker.touch_count += 1
        touch.address, touch.lane, touch.request = address, lane, request
        with counting(U32(size).min(16)) as index:
            touch.old[index] = load(U8, byte_pointer(pointer, index, pitch))
    return Bool(False)


@contextmanager
def each_watcher(machine: View) -> Iterator[View]:
    with counting(U32(machine.watcher_count)) as index:
        yield View(Watcher, machine.watchers + U64(index) * sizeof(Watcher))


def byte_pointer(pointer: U64, index: U32, pitch: U64) -> U64:
    """Where a lane's byte is, when one of its dwords is `pitch` from the next."""
    byte = (pointer & 3) + U64(index)
    return (pointer & ~3) + (byte >> 2) * pitch + (byte & 3)
