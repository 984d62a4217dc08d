"""Guest memory, as the meaning of an instruction uses it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from wavedbg.isa import Arch
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE
from wavedbg.softgpu import transfer
from wavedbg.softgpu.addressing import Request, Use, locate
from wavedbg.softgpu.float_mode import FloatMode
from wavedbg.softgpu.jit import U32, U64, UNIFORM, UNSIGNED, Bool, Integer
from wavedbg.softgpu.jit import memory as host
from wavedbg.softgpu.operands import Dwords, Pair, dwords_of
from wavedbg.softgpu.state import SITES, Spaces, Status
from wavedbg.softgpu.wave import Wave


@dataclass(frozen=True)
class Address:
    """Where each lane points: a uniform base plus its own offset."""

    spaces: Spaces
    base: U64
    offset: U64
    lanes: Bool | None = None  # narrows EXEC

    @classmethod
    def lds(cls, offset: U32) -> Self:
        return cls(Spaces.LDS, U64(SHARED_APERTURE), U64(offset))

    @classmethod
    def scratch(cls, offset: U32) -> Self:
        return cls(Spaces.SCRATCH, U64(PRIVATE_APERTURE), U64(offset))

    def __add__(self, distance: int) -> Self:
        return replace(self, base=self.base + distance)


def load(wave: Wave, address: Address, size: int) -> Dwords:
    """Up to 16 bytes for each lane, extended with zeros to whole dwords."""
    _move(wave, address, size, Use.READ)
    return _take_data(wave, -(-size // 4))


def store(wave: Wave, address: Address, size: int, data: Sequence[U32]) -> None:
    wave.effect()
    _put_data(wave, data)
    _move(wave, address, size, Use.WRITE)


def check(wave: Wave, address: Address, size: int, use: Use = Use.WRITE) -> None:
    """Fault now if an access would. An instruction that stores twice checks the second first."""
    host.store(wave.worker.addresses.address, (address.offset + address.base).spread(wave.size))
    request = Request(address.spaces, use, size).packed
    legal = locate(*_context(wave), request, _lanes(wave, address))
    wave.stop_if(~legal, Status.MEMORY_FAULT)


def atomic(wave: Wave, address: Address, operation: Callable[..., Any], *operands: Any) -> Dwords:
    """Replace memory by `operation(old, *operands)`, lane after lane, and give the old values.

    The operation must be a module's own function, since it identifies the compiled routine.
    """
    sample = operands[0]
    size = 4 * len(dwords_of(sample))
    if size == 8:  # eight bytes of scratch are not adjacent on the host
        address = replace(address, spaces=address.spaces & ~Spaces.SCRATCH)
    check(wave, address, size, Use.ATOMIC)
    wave.effect()
    for number, operand in enumerate(operands):
        _put_data(wave, dwords_of(operand), first=2 * number)
    element = type(sample.low) if isinstance(sample, Pair) else None
    transfer.combine(
        wave.worker.address,
        _lanes(wave, address),
        wave.mode.register,
        size=size,
        shared=Spaces.GLOBAL in address.spaces,
        operation=_OnBits(operation, type(sample), element, len(operands), wave.arch),
    )
    return _take_data(wave, size // 4)


def load_scalars(wave: Wave, address: U64, size: int) -> Dwords:
    worker, _, site = _context(wave)
    wave.stop_if(~transfer.read_scalars(worker, site, address, size=size), Status.MEMORY_FAULT)
    unit, data = UNSIGNED[8 * min(size, 4)], wave.worker.data.address
    return Dwords(U32(host.load(unit, data + at, UNIFORM)) for at in range(0, size, 4))


@dataclass(frozen=True)
class _OnBits:
    """An atomic operation on typed values, as one on their bits."""

    operation: Callable[..., Any]
    kind: Any
    element: Any  # of a Pair
    arity: int
    arch: Arch

    def __call__(self, mode: U32, *values: Integer) -> Integer:
        with FloatMode(mode, self.arch).applied():
            dwords = dwords_of(self.operation(*map(self._typed, values[: 1 + self.arity])))
        return U64.join(*dwords) if len(dwords) == 2 else dwords[0]

    def _typed(self, bits: Integer) -> Any:
        if self.element is None:
            return self.kind(bits)
        return Pair(self.element(bits), self.element(bits >> 16))


def _move(wave: Wave, address: Address, size: int, use: Use) -> None:
    low, high = (half.spread(wave.size) for half in address.offset.halves)
    request, lanes = Request(address.spaces, use, size).packed, _lanes(wave, address)
    legal = transfer.move(
        *_context(wave), request, lanes, address.base, low, high, size=size, use=use
    )
    wave.stop_if(~legal, Status.MEMORY_FAULT)


def _context(wave: Wave) -> tuple[U64, U64, U64]:
    site = wave.worker.sites.element(wave.pc >> 2 & (SITES - 1))
    return wave.worker.address, wave.header.address, site.address


def _lanes(wave: Wave, address: Address) -> U64:
    return wave.exec if address.lanes is None else wave.exec & address.lanes.mask(wave.size)


def _put_data(wave: Wave, dwords: Sequence[U32], first: int = 0) -> None:
    for number, dword in enumerate(dwords, first):
        host.store(transfer.data_address(wave.worker, number), dword.spread(wave.size))


def _take_data(wave: Wave, count: int) -> Dwords:
    rows = (transfer.data_address(wave.worker, number) for number in range(count))
    return Dwords(host.load(U32, row, wave.size) for row in rows)
