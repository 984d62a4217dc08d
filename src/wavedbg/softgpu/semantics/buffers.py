"""Vector memory through a descriptor. What is out of range reads as zero and is not written."""

from functools import partial

from wavedbg.jit import U32, Bool
from wavedbg.softgpu.semantics import atomics
from wavedbg.softgpu.semantics.transfers import LOADS, STORES, Transfer
from wavedbg.softgpu.vocabulary import memory
from wavedbg.softgpu.vocabulary.buffer_descriptor import Descriptor, Place, find
from wavedbg.softgpu.vocabulary.meaning import define
from wavedbg.softgpu.vocabulary.memory import Address
from wavedbg.softgpu.vocabulary.operands import Dwords
from wavedbg.softgpu.vocabulary.wave import Wave


def _straddles(place: Place, size: int) -> Bool:
    """The lanes that have only some of their dwords in range."""
    return (place.room >= 4) & (place.room < size)


def _straddling_dwords(place: Place, size: int) -> list[Address]:
    partly = place.address.only(place.room < size)
    return [(partly + at).only(place.room >= at + 4) for at in range(0, size - 4, 4)]


def _load_or_zero(wave: Wave, address: Address, size: int) -> Dwords:
    return Dwords(dword.where(address.lanes, 0) for dword in memory.load(wave, address, size))


def load(
    wave: Wave,
    dst: Dwords,
    addr: Dwords | None,
    base: Dwords,
    soffset: U32,
    *,
    offset: U32,
    idxen: bool,
    offen: bool,
    transfer: Transfer,
) -> Dwords:
    def load_dword(address: Address) -> U32:
        return _load_or_zero(wave, address, 4)[0]

    size = transfer.size
    place = find(wave, Descriptor(*base), addr, soffset, offset, idxen, offen, size)
    dwords = _load_or_zero(wave, place.if_room(size), size)
    for number, address in enumerate(_straddling_dwords(place, size)):
        alone = partial(load_dword, address)
        dwords[number] = wave.rarely(dwords[number], _straddles(place, size), alone)
    return transfer.loaded(dwords, dst)


def store(
    wave: Wave,
    data: Dwords,
    addr: Dwords | None,
    base: Dwords,
    soffset: U32,
    *,
    offset: U32,
    idxen: bool,
    offen: bool,
    transfer: Transfer,
) -> None:
    size = transfer.size
    place = find(wave, Descriptor(*base), addr, soffset, offset, idxen, offen, size)

    def store_straddling() -> None:
        """Nothing is stored until every part is known to be legal."""
        addresses = _straddling_dwords(place, size)
        memory.check(wave, place.if_room(size), size)
        for address in addresses:
            memory.check(wave, address, 4)
        for address, dword in zip(addresses, data, strict=False):
            memory.store(wave, address, 4, [dword])

    if size > 4:
        wave.unusually(_straddles(place, size), store_straddling)
    memory.store(wave, place.if_room(size), size, transfer.stored(data))


def modify(
    wave: Wave,
    data: Dwords,
    addr: Dwords | None,
    base: Dwords,
    soffset: U32,
    *,
    offset: U32,
    idxen: bool,
    offen: bool,
    atomic: atomics.Atomic,
) -> Dwords:
    place = find(wave, Descriptor(*base), addr, soffset, offset, idxen, offen, atomic.size)
    address = place.if_room(atomic.size)
    return Dwords(old.where(address.lanes, 0) for old in atomic.apply(wave, address, data))


for name, transfer in LOADS.items():
    define(f"buffer_load_{name}", load, transfer=transfer)
for name, transfer in STORES.items():
    define(f"buffer_store_{name}", store, transfer=transfer)
for name, atomic in atomics.GLOBAL.items():
    define(f"buffer_atomic_{name}", modify, atomic=atomic)
