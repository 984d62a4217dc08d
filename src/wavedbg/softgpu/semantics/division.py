"""The steps around a Newton iteration that make it a correctly rounded division.

`v_div_scale` moves the operands to where the iteration cannot meet a denormal or overflow,
`v_div_fmas` takes the last step and moves the quotient back, and `v_div_fixup` supplies the
results that no iteration gives.
"""

from wavedbg.softgpu.float_mode import Rounding, mode
from wavedbg.softgpu.floats import F16, F32, F64, F
from wavedbg.softgpu.jit import I32, U32, Bool, Integer, lanes_of
from wavedbg.softgpu.meaning import family
from wavedbg.softgpu.rounding import directed_fma
from wavedbg.softgpu.wave import Wave

# By width: how far operands are moved, the gap between their exponents that makes a quotient
# huge, and the biased exponent up to which a numerator would leave a denormal remainder.
_STEP = {32: 64, 64: 128}
_HUGE_GAP = {32: 96, 64: 768}
_TINY_EXPONENT = {32: 23, 64: 53}


@family(v_div_scale_f32=F32, v_div_scale_f64=F64)
def prescale(a: F, denominator: F, numerator: F) -> tuple[F, Bool]:
    """Scale `a`, which is one of the other two, and say whether the quotient changes with it."""
    kind, step = type(a), _STEP[a.width]
    a, denominator, numerator = a.as_input(), denominator.as_input(), numerator.as_input()
    above, below = abs(numerator.exact), abs(denominator.exact)
    limit = 2.0 ** (a.format.bias - 1)  # the reciprocal of the smallest normal number

    huge_quotient = _exponent_gap(numerator, denominator) >= _HUGE_GAP[a.width]
    tiny_quotient = (above * limit < below) & ~denominator.is_infinite
    huge_denominator = (below > limit) & ~denominator.is_infinite
    tiny_operand = denominator.is_tiny | (numerator.exponent <= _TINY_EXPONENT[a.width])

    is_denominator, is_numerator = a.exact == denominator.exact, a.exact == numerator.exact
    down = huge_denominator & (is_denominator | ~tiny_quotient)
    up = is_denominator.where(huge_quotient, is_numerator.where(tiny_quotient, tiny_operand))
    power = I32(-step).where(down, I32(step).where(up & ~huge_denominator, 0))

    has_zero = numerator.is_zero | denominator.is_zero
    scaled = kind.default_nan().where(has_zero, a * kind.power_of_two(power))
    return scaled, (huge_quotient | tiny_quotient) & ~has_zero


@family(v_div_fmas_f32=F32, v_div_fmas_f64=F64)
def last_step(wave: Wave, a: F, b: F, c: F) -> F:
    """A fused multiply-add that never flushes its inputs, scaled back in the lanes of VCC."""
    usual = a.fma(b, c, flush=False)
    rescaled = lanes_of(wave.vcc, wave.size)
    return type(a)(mode().rarely(usual.bits, rescaled, lambda: _scaled_fma(a, b, c)))


def _scaled_fma(a: F, b: F, c: F) -> Integer:
    """Rounded once, even to a denormal. The size of `c` tells which way it was scaled."""
    kind, step = type(a), _STEP[a.width]
    rounding = mode().rounding(a.width)
    total, lower, upper = (
        directed_fma(a.exact, b.exact, c.exact, direction)
        for direction in (rounding, U32(Rounding.DOWN), U32(Rounding.UP))
    )
    was_huge = c.exponent > a.format.bias

    # Rounding twice errs only if the first lands halfway between two denormals. The float on the
    # other side of the true sum then rounds as the sum does.
    half_denormal = 2.0 ** (step - a.format.bias - a.format.fraction_bits)
    halfway = abs(total - total * 2.0**-step * 2.0**step) == half_denormal
    misleads = halfway & ~was_huge & (rounding == Rounding.NEAREST)
    total = lower.where(total == upper, upper).where(misleads, total)

    factor = kind.power_of_two(I32(step).where(was_huge, -step)).exact
    zero = kind(total.bits & a.format.sign).exact
    return kind.result(directed_fma(total, factor, zero, rounding), a, b, c).bits


@family(v_div_fixup_f16=F16, v_div_fixup_f32=F32, v_div_fixup_f64=F64)
def fix_up(quotient: F, denominator: F, numerator: F) -> F:
    kind = type(quotient)
    denominator, numerator = denominator.as_input(), numerator.as_input()
    negative = numerator.is_negative ^ denominator.is_negative
    size = abs(quotient.as_input())
    if kind is not F16:
        size = _within_range(size, _exponent_gap(numerator, denominator), negative)

    infinite = numerator.is_infinite | denominator.is_zero
    zero = numerator.is_zero | denominator.is_infinite
    size = kind(kind.format.infinity).where(infinite, kind(0).where(zero, size))
    result = kind.default_nan().where(infinite & zero, (-size).where(negative, size))
    for operand in (denominator, numerator):
        result = operand.quieted().where(operand.is_nan, result)
    return result.as_output()


def _within_range(size: F, gap: I32, negative: Bool) -> F:
    """Replace a quotient that vanished, or that overflowed and so broke the iteration."""
    kind, layout = type(size), size.format
    rounding = mode().rounding(size.width)
    outward = (rounding == Rounding.DOWN).where(negative, rounding == Rounding.UP)
    largest = kind(layout.infinity - type(size.bits)(~outward & (rounding != Rounding.NEAREST)))
    vanished = gap < -(layout.bias + layout.fraction_bits)
    return kind(type(size.bits)(outward)).where(
        vanished, largest.where(size.bits >= layout.infinity, size)
    )


def _exponent_gap(numerator: F, denominator: F) -> I32:
    return I32(numerator.exponent) - I32(denominator.exponent)
