"""Take a float apart: into a whole number and a fraction, or into a mantissa and an exponent."""

from wavedbg.jit import I16, I32, Bool, Double, Integer
from wavedbg.softgpu.vocabulary.floats import F16, F32, F64, F, Float
from wavedbg.softgpu.vocabulary.meaning import family, instruction

_FAR = 300  # scaling by more would change nothing: the result has overflowed or vanished


@family(v_trunc_f16=F16, v_trunc_f32=F32, v_trunc_f64=F64, s_trunc_f16=F16, s_trunc_f32=F32)
def truncate(a: F) -> F:
    return a.result(a.real.trunc(), a)


@family(v_ceil_f16=F16, v_ceil_f32=F32, v_ceil_f64=F64, s_ceil_f16=F16, s_ceil_f32=F32)
def ceiling(a: F) -> F:
    return a.result(a.real.ceil(), a)


@family(v_floor_f16=F16, v_floor_f32=F32, v_floor_f64=F64, s_floor_f16=F16, s_floor_f32=F32)
def floor(a: F) -> F:
    return a.result(a.real.floor(), a)


@family(v_rndne_f16=F16, v_rndne_f32=F32, v_rndne_f64=F64, s_rndne_f16=F16, s_rndne_f32=F32)
def nearest_even(a: F) -> F:
    return a.result(a.real.rint(), a)


@family(v_fract_f16=F16, v_fract_f32=F32, v_fract_f64=F64)
def fraction(a: F) -> F:
    """The distance above the floor, which is never rounded up to 1."""
    distance = a - floor(a)
    return type(a)(distance.bits - type(a.bits)(distance.bits == a.power_of_two(0).bits))


@family(v_frexp_mant_f16=F16, v_frexp_mant_f32=F32, v_frexp_mant_f64=F64)
def mantissa(a: F) -> F:
    a = a.as_input()
    return _with_exponent(_normalised(a)[0], I32(0)).where(_has_exponent(a), a.passed_on())


@family(v_frexp_exp_i32_f32=F32, v_frexp_exp_i32_f64=F64)
def exponent(a: F) -> I32:
    a = a.as_input()
    return _normalised(a)[1].where(_has_exponent(a), 0)


@instruction("v_frexp_exp_i16_f16")
def exponent_16(a: F16) -> I16:
    return I16(exponent(a))


@instruction("v_ldexp_f16")
def scale_16(a: F16, power: I16) -> F16:
    return scale(a, I32(power))


@family(v_ldexp_f32=F32)
def scale(a: F, power: I32) -> F:
    """For floats narrow enough that the product is exact in binary64."""
    factor = F64.power_of_two(power.max(-_FAR).min(_FAR))
    return a.result(Double(a.real) * Double(factor.exact), a)


@instruction("v_ldexp_f64")
def scale_64(a: F64, power: I32) -> F64:
    """Set the exponent as far as normal numbers reach; a product does the rest, and rounds."""
    a, bias = a.as_input(), a.format.bias
    normal, own = _normalised(a)
    wanted = own.saturating_add(power).max(-bias - _FAR).min(bias + _FAR)
    reached = wanted.max(2 - bias).min(bias)
    start = _with_exponent(normal, reached).where(_has_exponent(a), a)
    return start * F64.power_of_two(wanted - reached)


def _has_exponent(a: Float) -> Bool:
    return ~a.is_zero & (a.magnitude < a.format.infinity)


def _normalised(a: F) -> tuple[F, I32]:
    """A number with the same significant bits at the top of its fraction, and frexp's exponent."""
    places = a.magnitude.leading_zeros().max(a.format.exponent_bits) - a.format.exponent_bits
    moved = type(a)(a.bits & a.format.sign | a.magnitude << places)
    return moved, I32(moved.exponent) - I32(places) - (a.format.bias - 1)


def _with_exponent(a: F, power: Integer) -> F:
    """A normal number with the exponent that frexp would call `power`."""
    biased = type(a.bits)(power + (a.format.bias - 1))
    return type(a)(a.bits & ~a.format.infinity | biased << a.format.fraction_bits)
