"""Vector memory by address: global, scratch, and flat, which is either of those or LDS."""

from collections.abc import Callable

from wavedbg.isa import Arch
from wavedbg.jit import I32, U32, U64
from wavedbg.softgpu.runtime.state import Spaces
from wavedbg.softgpu.semantics import atomics
from wavedbg.softgpu.semantics.transfers import LOADS, STORES, Transfer
from wavedbg.softgpu.vocabulary import memory
from wavedbg.softgpu.vocabulary.meaning import define
from wavedbg.softgpu.vocabulary.memory import Address
from wavedbg.softgpu.vocabulary.operands import Dwords
from wavedbg.softgpu.vocabulary.wave import Wave

# Makes an address of an instruction's VGPRs, SGPRs and offset.
Segment = Callable[[Wave, Dwords | None, Dwords | None, I32], Address]


def _number(dwords: Dwords | None) -> U64:
    if dwords is None:
        return U64(0)
    return U64.join(*dwords) if len(dwords) == 2 else U64(dwords[0])


def in_global(wave: Wave, addr: Dwords | None, base: Dwords | None, offset: I32) -> Address:
    return Address(Spaces.GLOBAL, _number(base) + U64(offset), _number(addr))


def in_scratch(wave: Wave, addr: Dwords | None, base: Dwords | None, offset: I32) -> Address:
    return Address.scratch(sum((d[0] for d in (base, addr) if d is not None), U32(offset)))


def _anywhere(wave: Wave, addr: Dwords | None, base: Dwords | None, offset: I32) -> Address:
    if wave.arch is Arch.GFX1100:
        wave.require(U32(offset) < 4096, "the offset of a flat access must not be negative")
    return Address(Spaces.FLAT, U64(offset), _number(addr))


def _by_lane(wave: Wave, addr: Dwords | None, base: Dwords | None, offset: I32) -> Address:
    return in_global(wave, Dwords([wave.lane * 4]), base, offset)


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
    return transfer.loaded(memory.load(wave, segment(wave, addr, base, offset), transfer.size), dst)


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
    memory.store(wave, segment(wave, addr, base, offset), transfer.size, transfer.stored(data))


def modify(
    wave: Wave,
    data: Dwords,
    addr: Dwords | None,
    base: Dwords | None,
    *,
    offset: I32,
    segment: Segment,
    atomic: atomics.Atomic,
) -> Dwords:
    return atomic.apply(wave, segment(wave, addr, base, offset), data)


for prefix, segment in {"global": in_global, "flat": _anywhere, "scratch": in_scratch}.items():
    for name, transfer in LOADS.items():
        define(f"{prefix}_load_{name}", load, segment=segment, transfer=transfer)
    for name, transfer in STORES.items():
        define(f"{prefix}_store_{name}", store, segment=segment, transfer=transfer)

define("global_load_addtid_b32", load, segment=_by_lane, transfer=LOADS["b32"])
define("global_store_addtid_b32", store, segment=_by_lane, transfer=STORES["b32"])

for name, atomic in atomics.GLOBAL.items():
    define(f"global_atomic_{name}", modify, segment=in_global, atomic=atomic)
for name, atomic in atomics.FLAT.items():
    define(f"flat_atomic_{name}", modify, segment=_anywhere, atomic=atomic)
