"""Vector memory in bulk: blocks of registers, and tiles that are transposed as they load."""

from collections.abc import Callable
from functools import reduce
from operator import or_

from wavedbg.jit import I32, U32, U64, counting
from wavedbg.softgpu.semantics.flat import Segment, in_global, in_scratch
from wavedbg.softgpu.vocabulary import memory
from wavedbg.softgpu.vocabulary.meaning import UnsupportedError, define
from wavedbg.softgpu.vocabulary.memory import Address
from wavedbg.softgpu.vocabulary.operands import Dwords
from wavedbg.softgpu.vocabulary.wave import Wave

_TILE_LANES = 32  # that supply an address, in either wave size
_RUN = 8  # elements at each address


def _place(wave: Wave, block: Address, number: U32) -> Address:
    """Where a block keeps one of its registers. Those that M0 leaves out are skipped."""
    return (block + U64(number) * 4).only(wave.m0.bit(number))


def load_block(
    wave: Wave,
    dst: Dwords,
    addr: Dwords | None,
    base: Dwords | None,
    *,
    offset: I32,
    segment: Segment,
) -> Dwords:
    block = segment(wave, addr, base, offset)
    return Dwords(
        memory.load(wave, _place(wave, block, U32(number)), 4)[0].where(wave.m0.bit(number), old)
        for number, old in enumerate(dst)
    )


def store_block(
    wave: Wave,
    data: Dwords,
    addr: Dwords | None,
    base: Dwords | None,
    *,
    offset: I32,
    segment: Segment,
) -> None:
    block = segment(wave, addr, base, offset)
    with counting(len(data)) as each:
        memory.check(wave, _place(wave, block, each), 4)
    for number, dword in enumerate(data):
        memory.store(wave, _place(wave, block, U32(number)), 4, [dword])


for prefix, segment in {"global": in_global, "scratch": in_scratch}.items():
    define(f"{prefix}_load_block", load_block, segment=segment)
    define(f"{prefix}_store_block", store_block, segment=segment)


def _source_of_half(lane: int, element: int) -> int:
    """Each eight lanes transpose a square."""
    return lane & ~7 | element


def _source_of_byte(lane: int, element: int) -> int:
    """The same, but each square is loaded by two groups of four lanes, which alternate."""
    return lane & 16 | (element & 4) << 1 | (lane & 8) >> 1 | element & 3


def load_transposed(
    wave: Wave,
    dst: Dwords,
    addr: Dwords,
    base: Dwords | None,
    *,
    offset: I32,
    width: int,
    source: Callable[[int, int], int],
) -> Dwords:
    """A lane gets one element from each of eight lanes; in wave64, two lanes share that work."""
    if width == 8 and wave.size == 64:
        raise UnsupportedError("the order of a transposed load of bytes is unknown in wave64")
    wave.require((wave.exec == 0) | wave.active.all(), "a transposed load needs every lane active")
    address = in_global(wave, addr, base, offset).only(wave.lane < _TILE_LANES)
    runs = _concatenated(memory.load(wave, address, _RUN * width // 8))
    per_dword, lanes = 32 // width, range(wave.size)
    share = len(dst) * per_dword

    def element(number: int) -> U32:
        sources = (source(n % _TILE_LANES, n // _TILE_LANES * share + number) for n in lanes)
        dwords = runs.shuffle(
            [n % _RUN // per_dword * wave.size + s for n, s in enumerate(sources)]
        )
        return dwords.field(wave.lane * width, width) << number * width

    firsts = range(0, share, per_dword)
    return Dwords(reduce(or_, map(element, range(first, first + per_dword))) for first in firsts)


def _concatenated(dwords: list[U32]) -> U32:
    if len(dwords) == 1:
        return dwords[0]
    middle = len(dwords) // 2
    low, high = _concatenated(dwords[:middle]), _concatenated(dwords[middle:])
    return low.shuffle(range(2 * low.lanes), high)


define("global_load_tr_b128", load_transposed, width=16, source=_source_of_half)
define("global_load_tr_b64", load_transposed, width=8, source=_source_of_byte)
