"""Loads, stores and atomics on a workgroup's local data share."""

from wavedbg.jit import U32, U64
from wavedbg.softgpu.runtime.addressing import Use
from wavedbg.softgpu.semantics import atomics
from wavedbg.softgpu.semantics.atomics import Atomic
from wavedbg.softgpu.semantics.transfers import LOADS, STORES, Transfer
from wavedbg.softgpu.vocabulary import memory
from wavedbg.softgpu.vocabulary.meaning import define, instruction
from wavedbg.softgpu.vocabulary.memory import Address
from wavedbg.softgpu.vocabulary.operands import Dwords
from wavedbg.softgpu.vocabulary.wave import Wave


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


def _dword_of_each_lane(wave: Wave, offset: U32) -> Address:
    return Address.lds(wave.m0.field(0, 16) + offset + wave.lane * 4)


@instruction("ds_load_addtid_b32")
def load_by_lane(wave: Wave, *, offset: U32) -> Dwords:
    return memory.load(wave, _dword_of_each_lane(wave, offset), 4)


@instruction("ds_store_addtid_b32")
def store_by_lane(wave: Wave, data: Dwords, *, offset: U32) -> None:
    memory.store(wave, _dword_of_each_lane(wave, offset), 4, data)


def _two_places(addr: U32, offset0: U32, offset1: U32, stride: int) -> tuple[Address, Address]:
    return Address.lds(addr + offset0 * stride), Address.lds(addr + offset1 * stride)


def load_two(wave: Wave, dst: Dwords, addr: U32, *, offset0: U32, offset1: U32, gap: int) -> Dwords:
    size = 2 * len(dst)
    first, second = _two_places(addr, offset0, offset1, gap * size)
    return Dwords([*memory.load(wave, first, size), *memory.load(wave, second, size)])


def store_two(
    wave: Wave, addr: U32, data: Dwords, data1: Dwords, *, offset0: U32, offset1: U32, gap: int
) -> None:
    size = 4 * len(data)
    first, second = _two_places(addr, offset0, offset1, gap * size)
    memory.check(wave, second, size)
    memory.store(wave, first, size, data)
    memory.store(wave, second, size, data1)


def swap_two(
    wave: Wave, addr: U32, data: Dwords, data1: Dwords, *, offset0: U32, offset1: U32, gap: int
) -> Dwords:
    """Both old values are read before either new one is stored."""
    swap = atomics.LDS_RETURNING[f"storexchg_b{32 * len(data)}"]
    first, second = _two_places(addr, offset0, offset1, gap * swap.size)
    memory.check(wave, second, swap.size, Use.ATOMIC)
    old, old1 = swap.apply(wave, first, data), swap.apply(wave, second, data1)
    same_place = offset0 == offset1
    return Dwords([*old, *(a.where(same_place, b) for a, b in zip(old, old1, strict=True))])


for width in (32, 64):
    for infix, gap in {"2addr": 1, "2addr_stride64": 64}.items():
        define(f"ds_load_{infix}_b{width}", load_two, gap=gap)
        define(f"ds_store_{infix}_b{width}", store_two, gap=gap)
        define(f"ds_storexchg_{infix}_rtn_b{width}", swap_two, gap=gap)


def modify(
    wave: Wave, addr: U32, data: Dwords, data1: Dwords | None, *, offset: U32, atomic: Atomic
) -> Dwords:
    return atomic.apply(wave, Address.lds(addr + offset), Dwords([*data, *(data1 or ())]))


for name, atomic in atomics.LDS.items():
    define(f"ds_{name}", modify, atomic=atomic)
for name, atomic in atomics.LDS_RETURNING.items():
    define("ds_{}_rtn_{}".format(*name.rsplit("_", 1)), modify, atomic=atomic)


@instruction("ds_condxchg32_rtn_b64")
def swap_marked_dwords(wave: Wave, addr: U32, data: Dwords, *, offset: U32) -> Dwords:
    address = Address.lds(addr + offset & 0xFFF8)
    return Atomic(atomics.swap_marked_dwords, U64).apply(wave, address, data)


def count_lanes(wave: Wave, *, offset: U32, step: int) -> U32:
    """Move a counter by a step for each active lane. All of them get the count from before."""
    (old,) = atomics.LDS["add_u32"].apply(wave, Address.lds(offset), Dwords([U32(step)]))
    return old.lane(wave.exec.trailing_zeros())


define("ds_append", count_lanes, step=1)
define("ds_consume", count_lanes, step=-1)
