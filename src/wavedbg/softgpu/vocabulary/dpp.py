"""Data-parallel primitives: a first source that comes from another lane."""

from collections.abc import Mapping
from typing import NamedTuple

from wavedbg.isa import lanes
from wavedbg.jit import U32, Bool
from wavedbg.softgpu.vocabulary.meaning import UnsupportedError
from wavedbg.softgpu.vocabulary.wave import Wave

FIELDS = {"dpp_ctrl", "dpp8", "row_mask", "bank_mask", "bound_ctrl", "fi"}


class Routing(NamedTuple):
    sources: list[int]
    readable: Bool  # lanes whose source exists; the others get zero
    written: Bool

    def fetch(self, value: U32) -> U32:
        return value.shuffle(self.sources).where(self.readable, 0)


def route(wave: Wave, fields: Mapping[str, int]) -> Routing:
    try:
        found = [lanes.dpp_source(fields, lane) for lane in range(wave.size)]
    except ValueError as error:
        raise UnsupportedError(str(error)) from None
    sources = [source or 0 for source in found]

    readable = Bool.each(source is not None for source in found)
    if not fields.get("fi"):
        readable &= wave.active.shuffle(sources)
    if "dpp8" in fields:
        return Routing(sources, readable, wave.active)

    written = wave.active & Bool.each(lanes.dpp_enables(fields, n) for n in range(wave.size))
    return Routing(sources, readable, written if fields.get("bound_ctrl") else written & readable)
