"""Instructions through which lanes see each other, or the scalar unit sees a lane."""

from wavedbg.isa.lanes import permute_reach, swizzle_source
from wavedbg.jit import U32, U64, Variable, each_bit, permute, routine
from wavedbg.softgpu.vocabulary.meaning import UnsupportedError, define, instruction
from wavedbg.softgpu.vocabulary.operands import Register
from wavedbg.softgpu.vocabulary.wave import Wave


@instruction("v_readlane_b32")
def read_lane(a: Register, lane: U32) -> U32:
    return a.read().lane(lane)


@instruction("v_readfirstlane_b32")
def read_first_lane(wave: Wave, a: Register) -> U32:
    """With no lane active, the count is 64, which wraps around to lane 0."""
    return a.read().lane(wave.exec.trailing_zeros())


@instruction("v_writelane_b32")
def write_lane(wave: Wave, a: U32, lane: U32, dst: Register) -> None:
    dst.write(a, lanes=wave.lane == lane & (wave.size - 1))


def count_lower_lanes(wave: Wave, mask: U32, b: U32, *, half: int) -> U32:
    lower = U32.each((2**lane - 1) >> 32 * half for lane in range(wave.size))
    return (mask & lower).count_ones() + b


define("v_mbcnt_lo_u32_b32", count_lower_lanes, half=0)
define("v_mbcnt_hi_u32_b32", count_lower_lanes, half=1)


# Permutations within and between rows of 16 lanes


def permute_rows_by_lane(
    wave: Wave, a: Register, selectors: U32, dst: U32, *, op_sel: int, across: bool
) -> U32:
    """`op_sel` holds what DPP calls `fi` and `bound_ctrl`."""
    if op_sel >> 2:
        raise UnsupportedError("only two bits of its op_sel have a meaning")
    sources = (wave.lane & ~15 | selectors & 15) ^ 16 * across
    fetched = permute(a.read(), sources)
    if op_sel & 1:
        return fetched
    half_of_exec = U32(wave.exec >> 32).where(sources >= 32, U32(wave.exec))
    return fetched.where(half_of_exec.bit(sources), 0 if op_sel & 2 else dst)


def permute_rows(
    wave: Wave, a: Register, low: U32, high: U32, dst: U32, *, op_sel: int, across: bool
) -> U32:
    selectors = high.where(wave.lane.bit(3), low) >> wave.lane * 4
    return permute_rows_by_lane(wave, a, selectors, dst, op_sel=op_sel, across=across)


for name, across in (("permlane16", False), ("permlanex16", True)):
    define(f"v_{name}_b32", permute_rows, across=across)
    define(f"v_{name}_var_b32", permute_rows_by_lane, across=across)


@instruction("v_permlane64_b32")
def exchange_halves(wave: Wave, a: Register, dst: U32) -> U32:
    return a.read().shuffle([lane ^ 32 for lane in range(64)]) if wave.size == 64 else dst


# Permutations through the wiring of LDS, which touch none of its memory


def _addressed_lane(wave: Wave, address: U32) -> U32:
    reach = permute_reach(wave.arch, wave.size)
    return wave.lane & -reach | address >> 2 & (reach - 1)


@instruction("ds_bpermute_b32")
def pull(wave: Wave, addr: U32, data: U32, *, offset: U32) -> U32:
    return permute(data.where(wave.active, 0), _addressed_lane(wave, addr + offset))


@instruction("ds_bpermute_fi_b32")
def pull_from_any(wave: Wave, addr: U32, data: Register, *, offset: U32) -> U32:
    return permute(data.read(), _addressed_lane(wave, addr + offset))


@instruction("ds_permute_b32")
def push(wave: Wave, addr: U32, data: U32, *, offset: U32) -> U32:
    return _delivered(data.spread(wave.size), _addressed_lane(wave, addr + offset), wave.exec)


@routine
def _delivered(data: U32, receivers: U32, senders: U64) -> U32:
    """The highest sender wins, and a lane that is sent nothing gets zero."""
    lanes = U32.each(range(data.lanes))
    received = Variable(U32(0).spread(data.lanes))
    with each_bit(senders) as sender:
        received.value = data.lane(sender).where(lanes == receivers.lane(sender), received.value)
    return received.value


@instruction("ds_swizzle_b32")
def swizzle(wave: Wave, addr: U32, *, offset: int) -> U32:
    """Its `addr` is the data, and its offset the pattern for each 32 lanes."""
    sources = [swizzle_source(offset, lane) for lane in range(wave.size)]
    return addr.where(wave.active, 0).shuffle(sources)
