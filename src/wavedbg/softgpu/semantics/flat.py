"""Vector memory by address: global, scratch, and flat, which is either of those or LDS."""

from collections.abc import Callable

from wavedbg.softgpu import memory
from wavedbg.softgpu.jit import I32, U32, U64
from wavedbg.softgpu.meaning import define
from wavedbg.softgpu.memory import Address
from wavedbg.softgpu.operands import Dwords
from wavedbg.softgpu.semantics.atomics import VECTOR_MEMORY, Atomic
from wavedbg.softgpu.semantics.transfers import LOADS, STORES, Transfer
from wavedbg.softgpu.state import Spaces
from wavedbg.softgpu.wave import Wave

Segment = Callable[[Dwords | None, Dwords | None, I32], Address]


def _sum(*operands: Dwords | None) -> U64:
    present = (dwords for dwords in operands if dwords is not None)
    return sum((U64.join(*d) if len(d) == 2 else U64(d[0]) for d in present), U64(0))


def _global(addr: Dwords | None, base: Dwords | None, offset: I32) -> Address:
    return Address(Spaces.GLOBAL, _sum(base) + U64(offset), _sum(addr))


def _flat(addr: Dwords | None, base: Dwords | None, offset: I32) -> Address:
    return Address(Spaces.FLAT, U64(offset), _sum(addr))


def _scratch(addr: Dwords | None, base: Dwords | None, offset: I32) -> Address:
    return Address.scratch(sum((d[0] for d in (base, addr) if d is not None), U32(offset)))


def load(
    wave: Wave,
    dst: Dwords,
    addr: Dwords | None,
    base: Dwords | None,
    *,
    offset: I32,
    segment: Segment,
    transfer: Transfer,
) -> Dwords:
    return transfer.loaded(memory.load(wave, segment(addr, base, offset), transfer.size), dst)


def store(
    wave: Wave,
    data: Dwords,
    addr: Dwords | None,
    base: Dwords | None,
    *,
    offset: I32,
    segment: Segment,
    transfer: Transfer,
) -> None:
    memory.store(wave, segment(addr, base, offset), transfer.size, transfer.stored(data))


def modify(
    wave: Wave,
    data: Dwords,
    addr: Dwords | None,
    base: Dwords | None,
    *,
    offset: I32,
    segment: Segment,
    atomic: Atomic,
) -> Dwords:
    return atomic.apply(wave, segment(addr, base, offset), data)


for prefix, segment in {"global": _global, "flat": _flat, "scratch": _scratch}.items():
    for name, transfer in LOADS.items():
        define(f"{prefix}_load_{name}", load, segment=segment, transfer=transfer)
    for name, transfer in STORES.items():
        define(f"{prefix}_store_{name}", store, segment=segment, transfer=transfer)
    for name, atomic in VECTOR_MEMORY.items() if segment is not _scratch else ():
        define(f"{prefix}_atomic_{name}", modify, segment=segment, atomic=atomic)
