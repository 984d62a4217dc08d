"""Guest memory, as the meaning of an instruction uses it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from wavedbg.jit import (
    U32,
    U64,
    UNIFORM,
    UNSIGNED,
    Bool,
    Integer,
    Variable,
    View,
    counting,
    first_of,
    give,
    give_if,
    replaced,
    routine,
    when,
)
from wavedbg.jit import memory as host
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE
from wavedbg.softgpu.runtime import transfer
from wavedbg.softgpu.runtime.addressing import Request, Use, covers, locate
from wavedbg.softgpu.runtime.patterns import Pattern, joined, sample
from wavedbg.softgpu.runtime.state import SITES, Group, Site, Spaces, Status, Worker
from wavedbg.softgpu.vocabulary.announcements import announce
from wavedbg.softgpu.vocabulary.operands import Dwords
from wavedbg.softgpu.vocabulary.registers import ALL_LANES
from wavedbg.softgpu.vocabulary.wave import Wave

_AHEAD = 2048  # bytes


@dataclass(frozen=True)
class Address:
    """Where each lane points: a uniform base plus its own offset."""

    spaces: Spaces
    base: U64
    offset: U64
    lanes: Bool = ALL_LANES  # narrows EXEC

    @classmethod
    def lds(cls, offset: U32) -> Self:
        return cls(Spaces.LDS, U64(SHARED_APERTURE), U64(offset))

    @classmethod
    def scratch(cls, offset: U32) -> Self:
        return cls(Spaces.SCRATCH, U64(PRIVATE_APERTURE), U64(offset))

    def __add__(self, distance: U64 | int) -> Self:
        return replace(self, base=self.base + distance)

    def only(self, lanes: Bool) -> Self:
        return replace(self, lanes=self.lanes & lanes)


def load(wave: Wave, address: Address, size: int) -> Dwords:
    """Up to 16 bytes for each lane, extended with zeros to whole dwords."""
    _announce(wave, address, size, Use.READ)
    count, pattern = -(-size // 4), _pattern(wave, address, size)
    if pattern is None:
        wave.stop_if(~_move(wave, address, size, Use.READ), Status.MEMORY_FAULT)
        return _take_data(wave, count)
    fits, pointers = _runs(wave, address, size, Use.READ, pattern)
    legal, dwords = Variable(fits), [Variable(U32(0).spread(wave.size)) for _ in range(count)]
    with first_of() as case:
        with case(fits, likely=True):
            length = pattern.run_length(wave.size)
            lanes = UNIFORM if pattern.is_uniform else length
            for number, dword in enumerate(dwords):
                runs = (host.load(U32, pointer + 4 * number, lanes) for pointer in pointers)
                dword.value = joined([run.spread(length) for run in runs])
        legal.value = _move(wave, address, size, Use.READ)
        for dword, value in zip(dwords, _take_data(wave, count), strict=True):
            dword.value = value
    wave.stop_if(~legal.value, Status.MEMORY_FAULT)
    return Dwords(dword.value for dword in dwords)


def store(wave: Wave, address: Address, size: int, data: Sequence[U32]) -> None:
    wave.effect()
    if wave.audience:
        _put_data(wave, data)
        _announce(wave, address, size, Use.WRITE)
    pattern, legal = _pattern(wave, address, size), Variable(Bool(True))
    with first_of() as case:
        if pattern and not pattern.is_uniform:
            fits, pointers = _runs(wave, address, size, Use.WRITE, pattern)
            with case(fits & (_lanes(wave, address) == 2**wave.size - 1), likely=True):
                length, value = pattern.run_length(wave.size), data[0].spread(wave.size)
                for first, pointer in zip(range(0, wave.size, length), pointers, strict=True):
                    host.store(pointer, value.shuffle(range(first, first + length)))
        _put_data(wave, data)
        legal.value = _move(wave, address, size, Use.WRITE)
    wave.stop_if(~legal.value, Status.MEMORY_FAULT)


def check(wave: Wave, address: Address, size: int, use: Use = Use.WRITE) -> None:
    """Fault now if an access would. An instruction that stores twice checks the second first."""
    host.store(wave.worker.addresses.address, (address.offset + address.base).spread(wave.size))
    request = Request(address.spaces, use, size).packed
    legal = locate(*_context(wave), request, _lanes(wave, address))
    wave.stop_if(~legal, Status.MEMORY_FAULT)


def atomic(
    wave: Wave,
    address: Address,
    operands: Sequence[Sequence[U32]],
    operation: Callable[[U32, Integer, Integer, Integer], Integer],
    mode: U32,
) -> Dwords:
    """Replace memory by `operation(mode, old, *operands)`, lane after lane; give the old values."""
    size = 4 * len(operands[0])
    if size == 8:  # which the hardware too refuses in scratch, where dwords are not adjacent
        address = replace(address, spaces=address.spaces & ~Spaces.SCRATCH)
    check(wave, address, size, Use.ATOMIC)
    wave.effect()
    for number, operand in enumerate(operands):
        _put_data(wave, operand, first=2 * number)
    lanes, shared = _lanes(wave, address), Spaces.GLOBAL in address.spaces
    transfer.combine(
        wave.worker.address, lanes, mode, size=size, shared=shared, operation=operation
    )
    _announce(wave, address, size, Use.ATOMIC)
    return _take_data(wave, size // 4)


def load_scalars(wave: Wave, address: U64, size: int, present: U64 | None = None) -> Dwords:
    """Consecutive dwords. If only so many are `present`, the rest read as zero."""
    worker, _, site = _context(wave)
    whole = Bool(True) if present is None else present * 4 >= size
    _announce(wave, Address(Spaces.GLOBAL, address, U64(0), whole), size, Use.READ, scalar=True)
    source = wave.worker.data.address
    if present is None:
        aimed = View(Site, site)
        is_covered = covers(aimed, transfer.scalar_request(size), address)
        source = (aimed.host + (address - aimed.start)).where(is_covered, source)
        missed = partial(transfer.read_scalars, worker, site, address, size=size)
        legal = replaced(is_covered, ~is_covered, missed)
    else:
        legal = _read_present_scalars(worker, site, address, present, size=size)
    wave.stop_if(~legal, Status.MEMORY_FAULT)
    unit = UNSIGNED[8 * min(size, 4)]
    return Dwords(U32(host.load(unit, source + at, UNIFORM)) for at in range(0, size, 4))


@routine
def _read_present_scalars(worker: U64, site: U64, address: U64, present: U64, *, size: int) -> Bool:
    with when(present * 4 >= size, likely=True):
        give(transfer.read_scalars(worker, site, address, size=size))
    data = View(Worker, worker).data
    host.clear(data.address, size)
    with counting(U32(present)) as done:
        dword = present - 1 - U64(done)  # from the last, since each arrives in the first place
        give_if(~transfer.read_scalars(worker, site, address + dword * 4, size=4), Bool(False))
        data[dword] = data[0]
    return Bool(True)


def _pattern(wave: Wave, address: Address, size: int) -> Pattern | None:
    """A handler has none, and takes a sample instead."""
    if address.spaces not in (Spaces.GLOBAL, Spaces.LDS) or size < 4:
        return None
    if size == 8 and address.spaces is Spaces.GLOBAL:
        return None  # it may be an atomic access, which must not be split
    if wave.profile is not None:
        sample(wave.profile, address.offset.halves[0].spread(wave.size), _lanes(wave, address))
    return wave.pattern if wave.pattern and (wave.pattern.is_uniform or size == 4) else None


def _runs(
    wave: Wave, address: Address, size: int, use: Use, pattern: Pattern
) -> tuple[Bool, list[U64]]:
    """Whether the lanes follow a pattern within their site, and where each run is."""
    site, lanes = View(Site, _context(wave)[2]), _lanes(wave, address)
    low, high = (half.spread(wave.size) for half in address.offset.halves)
    upper, last = high.lane(wave.size // 2), pattern.step * (pattern.run_length(wave.size) - 1)
    fits = pattern.fits(low, lanes) & ((high != upper).mask(wave.size) & lanes == 0)
    fits &= site.request == Request(address.spaces, use, size).packed
    origin = site.host + (View(Group, wave.header.group).lds if address.spaces is Spaces.LDS else 0)
    pointers = []
    for start in pattern.starts(low):
        offset = address.base + U64.join(start, upper) - site.start
        fits &= offset < U64(site.room.saturating_sub(U32(last)))
        fits &= start <= U32.highest() - last
        pointers.append(origin + offset)
    if address.spaces is Spaces.GLOBAL and pattern == Pattern(is_uniform=False, by_rows=False):
        # The next waves go on from here, too far ahead in the code for the processor to see.
        for line in range(0, 4 * wave.size, 64):
            host.prefetch(pointers[0] + (_AHEAD + line))
    return fits, pointers


def _move(wave: Wave, address: Address, size: int, use: Use) -> Bool:
    low, high = (half.spread(wave.size) for half in address.offset.halves)
    request, lanes = Request(address.spaces, use, size).packed, _lanes(wave, address)
    return transfer.move(
        *_context(wave), request, lanes, address.base, low, high, size=size, use=use
    )


def _announce(wave: Wave, address: Address, size: int, use: Use, *, scalar: bool = False) -> None:
    if (audience := wave.audience_for("access")) is None:
        return
    low, high = (half.spread(UNIFORM if scalar else wave.size) for half in address.offset.halves)
    lanes = U64(address.lanes) if scalar else _lanes(wave, address)
    announce(
        wave.worker.address,
        wave.header.address,
        wave.facts,
        U32(wave.accesses),
        U32(address.spaces),
        lanes,
        address.base,
        low,
        high,
        audience=audience,
        size=size,
        use=use,
    )
    wave.accesses += 1


def _context(wave: Wave) -> tuple[U64, U64, U64]:
    site = wave.worker.sites.element(wave.pc >> 2 & (SITES - 1))
    return wave.worker.address, wave.header.address, site.address


def _lanes(wave: Wave, address: Address) -> U64:
    return wave.exec & address.lanes.mask(wave.size)


def _put_data(wave: Wave, dwords: Sequence[U32], first: int = 0) -> None:
    for number, dword in enumerate(dwords, first):
        host.store(transfer.data_address(wave.worker, number), dword.spread(wave.size))


def _take_data(wave: Wave, count: int) -> Dwords:
    rows = (transfer.data_address(wave.worker, number) for number in range(count))
    return Dwords(host.load(U32, row, wave.size) for row in rows)
