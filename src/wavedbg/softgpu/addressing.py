"""Native code that turns guest addresses into host pointers, or into a fault.

LDS and scratch are reached through their apertures, so there is one kind of address. Each memory
instruction has a site that remembers the span it used last; the table is searched only on a miss.
"""

from ctypes import sizeof
from enum import IntEnum
from typing import NamedTuple, Self

from wavedbg.softgpu.jit import (
    U32,
    U64,
    Bool,
    Variable,
    View,
    each_bit,
    forever,
    give,
    routine,
    when,
)
from wavedbg.softgpu.state import Group, Machine, Site, Spaces, Span, WaveHeader, Worker

# A site reaches this far on each side of an address, so that its offsets fit 31 bits.
_REACH = 2**30 - 64


class Use(IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC = 2


class Request(NamedTuple):
    spaces: Spaces
    use: Use
    size: int  # bytes for each lane
    scalar: bool = False

    @property
    def packed(self) -> U32:
        return U32(self.spaces | self.use << 8 | self.size << 16 | self.scalar << 24)

    @classmethod
    def unpack(cls, word: int) -> Self:
        spaces, use, size, scalar = word.to_bytes(4, "little")
        return cls(Spaces(spaces), Use(use), size, bool(scalar))


def _use(request: U32) -> U32:
    return request.field(8, 8)


def _size(request: U32) -> U32:
    return request.field(16, 8)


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
    site, span = View(Site, site_address), View(Span, find_span(machine, address))
    size = U64(_size(request))
    length = span.readable.where(_use(request) == Use.READ, span.writable)
    length = length.where(span.space & request != 0, 0)
    offset = (address - span.start).min(length)
    skipped = (offset - _REACH).where(offset > _REACH, 0)
    length = (length - skipped).min(2 * _REACH)
    site.start = span.start + skipped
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
    pitch = U64(View(Machine, worker.machine).wave_size) * 4
    faulty, in_scratch = Variable(U64(0)), Variable(U64(0))

    with each_bit(lanes) as lane:
        address = worker.addresses[lane]
        with when(~covers(site, request, address), likely=False):
            aim(worker.machine, site_address, request, address)
        legal = covers(site, request, address) & (address & alignment == 0)
        faulty.value |= U64(~legal) << lane
        offset = address - site.start
        worker.pointers[lane] = linear_base(site, header) + offset
        with when(legal & (site.space == Spaces.SCRATCH)):
            byte = site.host + offset
            row = header.scratch + (byte >> 2) * pitch
            worker.pointers[lane] = row + U64(lane) * 4 + (byte & 3)
            in_scratch.value |= U64(1) << lane
            note_scratch_write(header, (U32(byte) + size).where(use != Use.READ, 0))

    worker.scratch_lanes = in_scratch.value
    with when(faulty.value != 0, likely=False):
        worker.request, worker.detail = request, faulty.value
        give(Bool(False))
    return Bool(True)
