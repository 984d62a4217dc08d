"""How loads and stores of each width treat their registers, whatever the kind of memory."""

from typing import NamedTuple

from wavedbg.jit import I8, I16, U8, U16, U32, Integer
from wavedbg.softgpu.vocabulary.operands import Dwords


class Transfer(NamedTuple):
    size: int  # in bytes
    element: type[Integer] = U32  # what a load extends from
    half: int | None = None  # the shift to the half of the register that a `d16` form uses

    def loaded(self, dwords: Dwords, old: Dwords) -> Dwords:
        if self.size >= 4:
            return dwords
        value = U32(self.element(dwords[0]))
        if self.half is not None:
            value = old[0] & ~(0xFFFF << self.half) | (value & 0xFFFF) << self.half
        return Dwords([value])

    def stored(self, data: Dwords) -> Dwords:
        return Dwords([data[0] >> self.half]) if self.half else data


WHOLE = {f"b{8 * size}": Transfer(size) for size in (4, 8, 12, 16)}
NARROW = {
    "u8": Transfer(1, U8),
    "i8": Transfer(1, I8),
    "u16": Transfer(2, U16),
    "i16": Transfer(2, I16),
}

# By the names that vector memory gives them.
LOADS = (
    WHOLE
    | NARROW
    | {
        f"{prefix}_{name}": NARROW[like]._replace(half=half)
        for prefix, half in (("d16", 0), ("d16_hi", 16))
        for name, like in (("u8", "u8"), ("i8", "i8"), ("b16", "u16"))
    }
)
STORES = WHOLE | {
    f"{prefix}b{8 * size}": Transfer(size, half=half)
    for prefix, half in (("", None), ("d16_hi_", 16))
    for size in (1, 2)
}
