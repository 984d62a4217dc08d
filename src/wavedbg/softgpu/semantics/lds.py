"""Loads, stores and atomics on a workgroup's local data share."""

from wavedbg.softgpu import memory
from wavedbg.softgpu.jit import U32
from wavedbg.softgpu.meaning import define
from wavedbg.softgpu.memory import Address
from wavedbg.softgpu.operands import Dwords
from wavedbg.softgpu.semantics import atomics
from wavedbg.softgpu.semantics.transfers import LOADS, STORES, Transfer
from wavedbg.softgpu.wave import Wave


def load(wave: Wave, dst: Dwords, addr: U32, *, offset: U32, transfer: Transfer) -> Dwords:
    return transfer.loaded(memory.load(wave, Address.lds(addr + offset), transfer.size), dst)


def store(wave: Wave, addr: U32, data: Dwords, *, offset: U32, transfer: Transfer) -> None:
    memory.store(wave, Address.lds(addr + offset), transfer.size, transfer.stored(data))


def _lds_name(name: str) -> str:
    """LDS puts `d16` after the type, where vector memory puts it before."""
    *half, kind = name.split("_")
    return "_".join([kind, *half])


for name, transfer in LOADS.items():
    define(f"ds_load_{_lds_name(name).replace('b16', 'u16')}", load, transfer=transfer)
for name, transfer in STORES.items():
    define(f"ds_store_{_lds_name(name)}", store, transfer=transfer)


def load_two(
    wave: Wave, addr: U32, *, offset0: U32, offset1: U32, size: int, stride: int
) -> Dwords:
    places = (Address.lds(addr + offset * stride) for offset in (offset0, offset1))
    return Dwords(dword for place in places for dword in memory.load(wave, place, size))


def store_two(
    wave: Wave,
    addr: U32,
    data: Dwords,
    data1: Dwords,
    *,
    offset0: U32,
    offset1: U32,
    size: int,
    stride: int,
) -> None:
    first, second = (Address.lds(addr + offset * stride) for offset in (offset0, offset1))
    memory.check(wave, second, size)
    memory.store(wave, first, size, data)
    memory.store(wave, second, size, data1)


for size in (4, 8):
    for infix, stride in {"2addr": size, "2addr_stride64": 64 * size}.items():
        define(f"ds_load_{infix}_b{8 * size}", load_two, size=size, stride=stride)
        define(f"ds_store_{infix}_b{8 * size}", store_two, size=size, stride=stride)


def modify(
    wave: Wave,
    addr: U32,
    data: Dwords,
    data1: Dwords | None,
    *,
    offset: U32,
    atomic: atomics.Atomic,
) -> Dwords:
    return atomic.apply(wave, Address.lds(addr + offset), Dwords([*data, *(data1 or ())]))


for name, atomic in atomics.LDS.items():
    operation, _, kind = name.rpartition("_")
    define(f"ds_{name}", modify, atomic=atomic)
    define(f"ds_{operation}_rtn_{kind}", modify, atomic=atomic)
