"""Float sums and products, in the vector unit and in gfx12's scalar unit."""

from wavedbg.softgpu.vocabulary.floats import F16, F32, F64, F
from wavedbg.softgpu.vocabulary.meaning import family, instruction


@family(v_add_f16=F16, v_add_f32=F32, v_add_f64=F64, v_dual_add_f32=F32)
@family(s_add_f16=F16, s_add_f32=F32)
def add(a: F, b: F) -> F:
    return a + b


@family(v_sub_f16=F16, v_sub_f32=F32, v_dual_sub_f32=F32, s_sub_f16=F16, s_sub_f32=F32)
def subtract(a: F, b: F) -> F:
    return a - b


@family(v_subrev_f16=F16, v_subrev_f32=F32, v_dual_subrev_f32=F32)
def subtract_reversed(a: F, b: F) -> F:
    return -a + b


@family(v_mul_f16=F16, v_mul_f32=F32, v_mul_f64=F64, v_dual_mul_f32=F32)
@family(s_mul_f16=F16, s_mul_f32=F32)
def multiply(a: F, b: F) -> F:
    return a * b


@family(v_fma_f16=F16, v_fma_f32=F32, v_fma_f64=F64)
@family(v_fmaak_f16=F16, v_fmaak_f32=F32, v_dual_fmaak_f32=F32, s_fmaak_f32=F32)
@family(v_fmamk_f16=F16, v_fmamk_f32=F32, v_dual_fmamk_f32=F32, s_fmamk_f32=F32)
def multiply_add(a: F, b: F, c: F) -> F:
    return a.fma(b, c)


@family(v_fmac_f16=F16, v_fmac_f32=F32, v_dual_fmac_f32=F32, s_fmac_f16=F16, s_fmac_f32=F32)
def accumulate(a: F, b: F, dst: F) -> F:
    return a.fma(b, dst)


@instruction("v_mul_dx9_zero_f32", "v_dual_mul_dx9_zero_f32")
def multiply_dx9(a: F32, b: F32) -> F32:
    a, b = _dx9_factors(a, b)
    return a * b


@instruction("v_fma_dx9_zero_f32")
def multiply_add_dx9(a: F32, b: F32, c: F32) -> F32:
    a, b = _dx9_factors(a, b)
    return a.fma(b, c)


@instruction("v_fmac_dx9_zero_f32")
def accumulate_dx9(a: F32, b: F32, dst: F32) -> F32:
    return multiply_add_dx9(a, b, dst)


@instruction("v_mullit_f32")
def multiply_for_lighting(a: F32, b: F32, c: F32) -> F32:
    """The logarithm of a specular term, which is the lowest finite float where there is none."""
    lowest = -F32(F32.format.infinity - 1)
    return multiply_dx9(a, b).where((b.real > lowest.exact) & (c.real > 0.0), lowest)


def _dx9_factors(a: F32, b: F32) -> tuple[F32, F32]:
    """In Direct3D 9, zero times anything is +0."""
    has_zero = a.as_input().is_zero | b.as_input().is_zero
    return F32(0).where(has_zero, a), F32(0).where(has_zero, b)
