"""Loads into scalar registers."""

from wavedbg.softgpu import memory
from wavedbg.softgpu.jit import I32, U32, U64
from wavedbg.softgpu.meaning import define
from wavedbg.softgpu.operands import Dwords
from wavedbg.softgpu.semantics.transfers import NARROW, WHOLE, Transfer
from wavedbg.softgpu.wave import Wave

_LOADS = NARROW | WHOLE | {"b256": Transfer(32), "b512": Transfer(64)}


def load(wave: Wave, base: U64, soffset: U32, *, offset: I32, transfer: Transfer) -> Dwords:
    """Each part of the address is aligned by itself, before they are added."""
    aligned = -min(transfer.size, 4)
    address = (base & aligned) + U64(soffset & aligned) + U64(offset & aligned)
    return transfer.loaded(memory.load_scalars(wave, address, transfer.size), Dwords())


for name, transfer in _LOADS.items():
    define(f"s_load_{name}", load, transfer=transfer)
