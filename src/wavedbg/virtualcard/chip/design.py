"""The figures of the two cards that are modelled: the RX 7900 XTX and the RX 9070 XT."""

from dataclasses import dataclass

from wavedbg.isa import Arch

VMIDS = 16


@dataclass(frozen=True)
class Design:
    arch: Arch
    engines: int
    vram_size: int
    arrays_per_engine: int = 2
    processors_per_array: int = 4  # workgroup processors, of two compute units each
    simds_per_processor: int = 4
    waves_per_simd: int = 16
    vgprs_per_simd: int = 1536  # of 32 lanes
    lds_per_processor: int = 128 << 10
    segments: tuple[int, int] = (0x1260, 0xA000)  # where register offsets count from, in dwords
    clock_khz: int = 100_000  # of timestamps

    @property
    def processors(self) -> int:
        return self.engines * self.arrays_per_engine * self.processors_per_array


DESIGNS = {
    Arch.GFX1100: Design(Arch.GFX1100, engines=6, vram_size=24 << 30),
    Arch.GFX1201: Design(Arch.GFX1201, engines=4, vram_size=16 << 30),
}
