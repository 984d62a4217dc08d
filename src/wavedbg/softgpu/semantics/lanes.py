"""Instructions through which lanes see each other, or the scalar unit sees a lane."""

from wavedbg.softgpu.jit import U32
from wavedbg.softgpu.meaning import define, instruction
from wavedbg.softgpu.operands import Register
from wavedbg.softgpu.wave import Wave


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
