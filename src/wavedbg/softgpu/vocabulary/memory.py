"""Guest memory, as the meaning of an instruction uses it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from wavedbg.jit import (
    U32,
    U64,
    UNIFORM,
    UNSIGNED,
    Bool,
    Integer,
    View,
    counting,
    give,
    give_if,
    routine,
    when,
)
from wavedbg.jit import memory as host
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE
from wavedbg.softgpu.runtime import transfer
from wavedbg.softgpu.runtime.addressing import Request, Use, locate
from wavedbg.softgpu.runtime.state import SITES, Spaces, Status, Worker
from wavedbg.softgpu.vocabulary.announcements import announce
from wavedbg.softgpu.vocabulary.operands import Dwords
from wavedbg.softgpu.vocabulary.registers import ALL_LANES
from wavedbg.softgpu.vocabulary.wave import Wave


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
    _move(wave, address, size, Use.READ)
    return _take_data(wave, -(-size // 4))


def store(wave: Wave, address: Address, size: int, data: Sequence[U32]) -> None:
    wave.effect()
    _put_data(wave, data)
    _announce(wave, address, size, Use.WRITE)
    _move(wave, address, size, Use.WRITE)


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
    if present is None:
        legal = transfer.read_scalars(worker, site, address, size=size)
    else:
        legal = _read_present_scalars(worker, site, address, present, size=size)
    wave.stop_if(~legal, Status.MEMORY_FAULT)
    unit, data = UNSIGNED[8 * min(size, 4)], wave.worker.data.address
    return Dwords(U32(host.load(unit, data + at, UNIFORM)) for at in range(0, size, 4))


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


def _move(wave: Wave, address: Address, size: int, use: Use) -> None:
    low, high = (half.spread(wave.size) for half in address.offset.halves)
    request, lanes = Request(address.spaces, use, size).packed, _lanes(wave, address)
    legal = transfer.move(
        *_context(wave), request, lanes, address.base, low, high, size=size, use=use
    )
    wave.stop_if(~legal, Status.MEMORY_FAULT)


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
