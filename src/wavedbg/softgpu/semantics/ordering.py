"""The least, the greatest and the middle of some floats. All take -0 to be less than +0.

They differ in what a NaN does:

    lesser, greater      (gfx11)  it is passed over, unless it is signalling in IEEE mode
    min_num, max_num     (gfx12)  it is passed over
    minimum, maximum     (gfx12)  it is the result
"""

from collections.abc import Callable
from typing import Any

from wavedbg.jit import SIGNED
from wavedbg.softgpu.vocabulary.float_mode import mode
from wavedbg.softgpu.vocabulary.floats import F16, F32, F64, F
from wavedbg.softgpu.vocabulary.meaning import define, family

_Choice = Callable[[Any, Any], Any]


@family(v_min_f16=F16, v_min_f32=F32, v_min_f64=F64, v_dual_min_f32=F32)
def lesser(a: F, b: F) -> F:
    return _extreme(a, b, _by_ieee_mode, greatest=False)


@family(v_max_f16=F16, v_max_f32=F32, v_max_f64=F64, v_dual_max_f32=F32)
def greater(a: F, b: F) -> F:
    return _extreme(a, b, _by_ieee_mode, greatest=True)


@family(v_min_num_f16=F16, v_min_num_f32=F32, v_min_num_f64=F64, v_dual_min_num_f32=F32)
@family(s_min_num_f16=F16, s_min_num_f32=F32)
def min_num(a: F, b: F) -> F:
    return _extreme(a, b, _the_number, greatest=False)


@family(v_max_num_f16=F16, v_max_num_f32=F32, v_max_num_f64=F64, v_dual_max_num_f32=F32)
@family(s_max_num_f16=F16, s_max_num_f32=F32)
def max_num(a: F, b: F) -> F:
    return _extreme(a, b, _the_number, greatest=True)


@family(v_minimum_f16=F16, v_minimum_f32=F32, v_minimum_f64=F64)
@family(s_minimum_f16=F16, s_minimum_f32=F32)
def minimum(a: F, b: F) -> F:
    return _extreme(a, b, _the_nan, greatest=False)


@family(v_maximum_f16=F16, v_maximum_f32=F32, v_maximum_f64=F64)
@family(s_maximum_f16=F16, s_maximum_f32=F32)
def maximum(a: F, b: F) -> F:
    return _extreme(a, b, _the_nan, greatest=True)


def _extreme(a: F, b: F, with_nan: Callable[[F, F], F], *, greatest: bool) -> F:
    a, b = a.as_input(), b.as_input()
    x, y = SIGNED[a.width](a.bits), SIGNED[a.width](b.bits)
    # Floats are ordered as their bits are, but backwards when both are negative.
    a_is_less = (x < y) ^ (x & y < 0)
    chosen = b.where(a_is_less, a) if greatest else a.where(a_is_less, b)
    bits = mode().rarely(chosen.bits, a.is_nan | b.is_nan, lambda: with_nan(a, b).bits)
    return type(a)(bits).as_output()


def _by_ieee_mode(a: F, b: F) -> F:
    signals = mode().ieee & (a.is_signalling | b.is_signalling)
    return _the_nan(a, b).where(signals, a.where(b.is_nan, b))


def _the_number(a: F, b: F) -> F:
    return a.quieted().where(a.is_nan & b.is_nan, a.where(b.is_nan, b))


def _the_nan(a: F, b: F) -> F:
    """The first signalling NaN, or else the first NaN."""
    return a.where(a.is_signalling | a.is_nan & ~b.is_signalling, b).quieted()


def chained(a: F, b: F, c: F, *, first: _Choice, then: _Choice) -> F:
    result: F = then(first(a, b), c)
    return result


def median(a: F, b: F, c: F, *, low: _Choice, high: _Choice) -> F:
    """The greater of the two that are left when the greatest is gone; with a NaN, the least."""
    x, y, z = a.real, b.real, c.real
    a_is_top, b_is_top = (x >= y) & (x >= z), y >= z
    middle = high(b.where(a_is_top, a), c.where(a_is_top | b_is_top, b))
    any_nan = a.is_nan | b.is_nan | c.is_nan
    return type(a)(mode().rarely(middle.bits, any_nan, lambda: low(low(a, b), c).bits))


for suffix, kind in (("f16", F16), ("f32", F32)):
    for least, most, flavour, low, high in (
        ("min", "max", "", lesser, greater),
        ("min", "max", "_num", min_num, max_num),
        ("minimum", "maximum", "", minimum, maximum),
    ):
        ending = f"{flavour}_{suffix}"
        define(f"v_{least}3{ending}", chained, kind, first=low, then=low)
        define(f"v_{most}3{ending}", chained, kind, first=high, then=high)
        define(f"v_{least}{most}{ending}", chained, kind, first=low, then=high)
        define(f"v_{most}{least}{ending}", chained, kind, first=high, then=low)
    define(f"v_med3_{suffix}", median, kind, low=lesser, high=greater)
    define(f"v_med3_num_{suffix}", median, kind, low=min_num, high=max_num)
