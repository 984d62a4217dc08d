"""Loads into scalar registers."""

from wavedbg.jit import I32, U32, U64
from wavedbg.softgpu.semantics.transfers import NARROW, WHOLE, Transfer
from wavedbg.softgpu.vocabulary import memory
from wavedbg.softgpu.vocabulary.buffer_descriptor import Descriptor
from wavedbg.softgpu.vocabulary.meaning import define, instruction
from wavedbg.softgpu.vocabulary.operands import Dwords
from wavedbg.softgpu.vocabulary.wave import Wave

_LOADS = NARROW | WHOLE | {"b256": Transfer(32), "b512": Transfer(64)}


def load(wave: Wave, base: U64, soffset: U32, *, offset: I32, transfer: Transfer) -> Dwords:
    """Each part of the address is aligned by itself, before they are added."""
    aligned = -min(transfer.size, 4)
    address = (base & aligned) + U64(soffset & aligned) + U64(offset & aligned)
    return transfer.loaded(memory.load_scalars(wave, address, transfer.size), Dwords())


def load_from_buffer(
    wave: Wave, base: Dwords, soffset: U32, *, offset: I32, transfer: Transfer
) -> Dwords:
    """A dword that starts past the end of the buffer reads as zero."""
    wave.require(offset >= 0, "the offset into a buffer must not be negative")
    buffer, aligned = Descriptor(*base), -min(transfer.size, 4)
    position = (U64(soffset) + U64(offset)) & aligned
    length = U64(buffer.records) * U64(buffer.unscaled_stride.max(1))
    present = (length.saturating_sub(position) + 3) >> 2
    dwords = memory.load_scalars(wave, (buffer.base & aligned) + position, transfer.size, present)
    return transfer.loaded(dwords, Dwords())


for name, transfer in _LOADS.items():
    define(f"s_load_{name}", load, transfer=transfer)
    define(f"s_buffer_load_{name}", load_from_buffer, transfer=transfer)


@instruction(
    *("s_prefetch_data", "s_prefetch_data_pc_rel", "s_buffer_prefetch_data"),
    *("s_prefetch_inst", "s_prefetch_inst_pc_rel", "s_atc_probe", "s_atc_probe_buffer"),
)
def prefetch(base: Dwords | None, soffset: U32 | None, *, offset: I32, sdata: U32) -> None:
    """There is no cache to warm, and a bad address is no fault."""
