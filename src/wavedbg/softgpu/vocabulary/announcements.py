"""Telling observers of a memory access, in terms of areas and offsets."""

from ctypes import sizeof

from wavedbg.jit import (
    U32,
    U64,
    UNIFORM,
    UNSIGNED,
    Bool,
    Variable,
    View,
    forever,
    give_if,
    lanes_of,
    replaced,
    routine,
    when,
)
from wavedbg.jit.memory import load
from wavedbg.softgpu.runtime.addressing import REACH, Use, extension, find_span
from wavedbg.softgpu.runtime.state import (
    SITES,
    Group,
    Machine,
    Spaces,
    Span,
    WaveHeader,
    Worker,
)
from wavedbg.softgpu.runtime.transfer import data_address
from wavedbg.softgpu.vocabulary.audience import Audience
from wavedbg.target import Access
from wavedbg.target.observers import LDS_AREA, SCRATCH_AREA, Accessed

ACCESSES = {Use.READ: Access.READ, Use.WRITE: Access.WRITE, Use.ATOMIC: Access.ATOMIC}


@routine
def announce(
    worker_address: U64,
    header_address: U64,
    facts: U64,
    part: U32,
    spaces: U32,
    lanes: U64,
    base: U64,
    low: U32,
    high: U32,
    *,
    audience: Audience,
    size: int,
    use: Use,
) -> None:
    """One area at a time, until a lane is found that will fault."""
    worker, header = View(Worker, worker_address), View(WaveHeader, header_address)
    machine, left = View(Machine, worker.machine), Variable(lanes)
    with forever() as areas:
        remaining = left.value
        areas.leave_if(remaining == 0)
        lane = remaining.trailing_zeros()
        address = base + U64.join(low.lane(lane), high.lane(lane))
        span = _span_at(worker, header, address - extension(address))
        span_start = span.start + extension(address)
        first = U64(0) if use is Use.READ else span.writable_from
        end = span.readable if use is Use.READ else span.writable_to
        offset = address - span_start
        give_if((offset < first) | (offset + size > end) | (span.space & spaces == 0))

        start = first.max(offset.saturating_sub(U64(REACH)))
        start_low, start_high = (span_start + start - base).halves
        offsets, room = low - start_low, U32((end - start - size).min(2 * REACH))
        inside = (high - start_high == U32(low < start_low)) & (offsets <= room)
        these = remaining & inside.mask(audience.wave_size)
        give_if(these == 0)
        left.value = remaining & ~these

        host = span.host + start + View(Group, header.group).lds.where(span.space == Spaces.LDS, 0)
        offsets = _filled(offsets, these)
        accessed = Accessed(
            ACCESSES[use],
            size,
            part,
            _area(machine, span),
            start,
            offsets,
            these,
            lambda lane: _differs(worker, host + U64(offsets.lane(lane)), lane, size),
        )
        audience.tell("access", worker_address, header_address, facts, accessed)


def _span_at(worker: View, header: View, address: U64) -> View:
    remembered = worker.spans.element(header.pc >> 2 & (SITES - 1))
    span = View(Span, remembered.get().max(View(Machine, worker.machine).spans))
    found = Variable(span.address)
    with when(address - span.start >= span.readable, likely=False):
        found.value = find_span(worker.machine, address)
        remembered.set(found.value)
    return View(Span, found.value)


def _area(machine: View, span: View) -> U32:
    """The table starts with an empty span, and has the apertures last."""
    rank = U32(divmod(span.address - machine.spans, sizeof(Span))[0]) - 1
    local = U32(LDS_AREA).where(span.space == Spaces.LDS, SCRATCH_AREA)
    return rank.where(span.space == Spaces.GLOBAL, local)


def _filled(offsets: U32, lanes: U64) -> U32:
    if offsets.lanes == UNIFORM:
        return offsets

    def borrowed() -> U32:
        return offsets.where(lanes_of(lanes, offsets.lanes), offsets.lane(lanes.trailing_zeros()))

    return replaced(offsets, lanes != 2**offsets.lanes - 1, borrowed)


def _differs(worker: View, host: U64, lane: U32, size: int) -> Bool:
    """`data` has what a store is about to write, or what an atomic found."""
    unit, differs = UNSIGNED[8 * min(size, 4)], Bool(False)
    for dword in range(-(-size // 4)):
        differs |= load(unit, host + 4 * dword) != load(unit, data_address(worker, dword, lane))
    return differs
