"""The steps around a Newton iteration that make it a correctly rounded division.

`v_div_scale` moves the operands to where the iteration cannot meet a denormal or overflow,
`v_div_fmas` takes the last step and moves the quotient back, and `v_div_fixup` supplies the
results that no iteration gives.
"""

import math

from wavedbg.jit import I32, U32, Bool, Integer, Real, lanes_of, routine
from wavedbg.softgpu.vocabulary.float_mode import Rounding, mode
from wavedbg.softgpu.vocabulary.floats import F16, F32, F64, F, Float
from wavedbg.softgpu.vocabulary.meaning import family
from wavedbg.softgpu.vocabulary.rounding import directed_fma, rounds_outward
from wavedbg.softgpu.vocabulary.wave import Wave

# By width: how far operands are moved, the gap between their exponents that makes a quotient
# extreme, and the biased exponent up to which a numerator could leave a denormal remainder.
_STEP = {32: 64, 64: 128}
_EXTREME_GAP = {32: 96, 64: 768}
_TINY_EXPONENT = {32: 24, 64: 53}


@family(v_div_scale_f32=F32, v_div_scale_f64=F64)
def prescale(a: F, denominator: F, numerator: F) -> tuple[F, Bool]:
    """Scale `a`, which is one of the other two, and say whether the quotient changes with it."""
    a, denominator, numerator = a.as_input(), denominator.as_input(), numerator.as_input()
    step, gap = I32(_STEP[a.width]), _exponent_gap(numerator, denominator)
    extreme = abs(gap) >= _EXTREME_GAP[a.width]
    huge_denominator = denominator.exponent >= 2 * a.format.bias - 1
    tiny_operand = denominator.is_tiny | (numerator.exponent <= _TINY_EXPONENT[a.width])

    # An extreme quotient is brought nearer to 1 by moving one operand. Otherwise both move.
    is_denominator = a.bits == denominator.bits
    moves = (is_denominator ^ ((gap < 0) & ~huge_denominator)).where(
        extreme, huge_denominator | tiny_operand
    )
    power = (-step).where(huge_denominator, step).where(moves, 0)
    has_zero = numerator.is_zero | denominator.is_zero
    return a.default_nan().where(has_zero, a * a.power_of_two(power)), extreme


@family(v_div_fmas_f32=F32, v_div_fmas_f64=F64)
def last_step(wave: Wave, a: F, b: F, c: F) -> F:
    """A fused multiply-add that never flushes its inputs, scaled back in the lanes of VCC."""
    kind, usual = type(a), a.fma(b, c, flush=False)

    def scaled_back() -> Integer:
        real = _scaled_fma(a.bits, b.bits, c.bits, mode().rounding(a.width), kind=kind)
        return usual.where(usual.is_nan, kind(real.bits).as_output()).bits

    return kind(mode().rarely(usual.bits, lanes_of(wave.vcc, wave.size), scaled_back))


@routine
def _scaled_fma(x: Integer, y: Integer, z: Integer, rounding: U32, *, kind: type[Float]) -> Real:
    """Rounded once, even to a denormal. The addend's size tells which way it was scaled."""
    a, b, c = (kind(bits).exact for bits in (x, y, z))
    layout, step = kind.format, _STEP[kind.width]
    was_huge = kind(z).exponent > layout.bias
    total, lower, upper = (
        directed_fma(a, b, c, direction)
        for direction in (rounding, U32(Rounding.DOWN), U32(Rounding.UP))
    )

    # Rounding twice errs only if the first lands halfway between two denormals. The float on the
    # other side of the true sum then rounds as the sum does.
    half_denormal = 2.0 ** (step - layout.bias - layout.fraction_bits)
    halfway = abs(total - total * 2.0**-step * 2.0**step) == half_denormal
    misleads = halfway & ~was_huge & (rounding == Rounding.NEAREST)
    total = lower.where(total == upper, upper).where(misleads, total)

    factor = kind.power_of_two(I32(step).where(was_huge, -step)).exact
    scaled = directed_fma(total, factor, kind(total.bits & layout.sign).exact, rounding)

    # A product that overflows before it is scaled down so dwarfs the addend that only the
    # addend's sign counts.
    overflows = ~was_huge & ((upper == math.inf) | (lower == -math.inf)) & (abs(b) < math.inf)
    return directed_fma(a * factor, b, c, rounding).where(overflows, scaled)


@family(v_div_fixup_f16=F16, v_div_fixup_f32=F32, v_div_fixup_f64=F64)
def fix_up(quotient: F, denominator: F, numerator: F) -> F:
    kind = type(quotient)
    denominator, numerator = denominator.as_input(), numerator.as_input()
    negative = numerator.is_negative ^ denominator.is_negative
    size = _within_range(quotient, _exponent_gap(numerator, denominator), negative)

    infinite = numerator.is_infinite | denominator.is_zero
    zero = numerator.is_zero | denominator.is_infinite
    size = kind(kind.format.infinity).where(infinite, kind(0).where(zero, size))
    result = kind.default_nan().where(infinite & zero, (-size).where(negative, size))
    result = denominator.quieted().where(denominator.is_nan, result)
    return numerator.quieted().where(numerator.is_nan, result)


def _within_range(quotient: F, gap: I32, negative: Bool) -> F:
    """Its size, replaced if it vanished, or overflowed and so broke the iteration."""
    kind, word, layout = type(quotient), type(quotient.bits), quotient.format
    size = kind(quotient.magnitude)
    is_half = size.width == 16
    rounding = mode().rounding(size.width)
    outward = rounds_outward(rounding, negative)
    stays_finite = ~outward & (rounding != Rounding.NEAREST) | mode().saturates_f16 & is_half
    size = kind(layout.infinity - word(stays_finite)).where(size.bits >= layout.infinity, size)
    if is_half:
        return size
    return kind(word(outward)).as_output().where(gap < -layout.bias - layout.fraction_bits, size)


def _exponent_gap(numerator: F, denominator: F) -> I32:
    return I32(numerator.exponent) - I32(denominator.exponent)
