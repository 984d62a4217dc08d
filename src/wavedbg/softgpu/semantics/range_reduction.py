"""The bits of 2/pi that a library needs to reduce a huge angle, 53 at a time."""

from wavedbg.jit import I32, I64, U32, U64, Double, routine
from wavedbg.jit.memory import gather, spilled
from wavedbg.softgpu.vocabulary.floats import F64
from wavedbg.softgpu.vocabulary.meaning import instruction

_KNOWN_BITS = 1184  # hardware has zeros after these
_SEGMENT_BITS = 53
_SKIPPING_EXPONENT = 1077  # beyond it, the leading bits would only add whole turns
_HUGE_EXPONENT, _HUGE_SCALE = 1968, 128  # from there on, results are scaled to stay normal
_LOWEST_POWER = -1074


@instruction("v_trig_preop_f64")
def segment(angle: F64, number: U32) -> F64:
    exponent = I32(angle.exponent)
    skipped = I32(number & 31) * _SEGMENT_BITS + (exponent - _SKIPPING_EXPONENT).max(0)
    scale = I32(_HUGE_SCALE).where(exponent >= _HUGE_EXPONENT, 0)
    return F64(_segment_after(skipped.min(_KNOWN_BITS), scale).bits).as_output()


@routine
def _segment_after(skipped: I32, scale: I32) -> Double:
    """A denormal result is cut off, not rounded."""
    table = spilled(U32.each([*_two_over_pi(), 0, 0, 0]))
    first, second, third = (gather(U32, table + 4 * i, U32(skipped >> 5) * 4) for i in range(3))
    offset = skipped & 31
    window = U64.join(second, first) << offset | U64(third) << offset >> 32

    power = scale - skipped - _SEGMENT_BITS
    lost = (_LOWEST_POWER - power).max(0)
    whole = I64(window >> (64 - _SEGMENT_BITS) >> lost.min(_SEGMENT_BITS))
    power += lost
    halves = (Double(F64.power_of_two(half).exact) for half in (power >> 1, (power + 1) >> 1))
    return Double(whole) * next(halves) * next(halves)


def _two_over_pi() -> list[int]:
    """Its words, from the most significant, by Machin's formula."""
    one = 1 << (_KNOWN_BITS + 64)

    def arccotangent(x: int) -> int:
        return sum((-1) ** (n // 2) * (one // (n * x**n)) for n in range(1, _KNOWN_BITS // 2, 2))

    bits = (2 * one << _KNOWN_BITS) // (16 * arccotangent(5) - 4 * arccotangent(239))
    return [bits >> shift & 0xFFFF_FFFF for shift in range(_KNOWN_BITS - 32, -1, -32)]
