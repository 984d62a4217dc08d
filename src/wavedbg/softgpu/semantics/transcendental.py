"""Reciprocals, roots, powers and logarithms of two, and sines and cosines of whole turns.

Hardware approximates these. We compute them in binary64 from Taylor series, with no help from the
host's library, and round to nearest whatever MODE says.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce

from wavedbg.jit import I32, U32, Double, Real, Single, routine
from wavedbg.softgpu.vocabulary.float_mode import Rounding
from wavedbg.softgpu.vocabulary.floats import F16, F32, F64, F
from wavedbg.softgpu.vocabulary.meaning import ALWAYS_FLUSHING, APPROXIMATIONS, define

_Function = Callable[[Real], Real]

_LN2 = Fraction(0.6931471805599453)
_TURN = Fraction(math.tau)

# Each series is cut where the rest is under a thousandth of binary32's last place.
_EXP2 = [_LN2**n / math.factorial(n) for n in range(10)]
_LOG2 = [2 / (_LN2 * n) for n in range(1, 15, 2)]
_SINE = [(-1) ** (n // 2) * _TURN**n / math.factorial(n) for n in range(1, 17, 2)]


def _reciprocal(x: Real) -> Real:
    return 1.0 / x


def _reciprocal_root(x: Real) -> Real:
    return 1.0 / Double(x).sqrt()


@routine
def _exp2(x: Real) -> Real:
    limited = Single(200.0).where(x > 200.0, Single(x).where(x > -200.0, -200.0))
    whole = limited.rint()
    power = Double(F64.power_of_two(whole.truncated(I32)).exact)
    return (_series(_EXP2, Double(limited - whole)) * power).where(x < math.inf, Double(x))


@routine
def _log2(x: Real) -> Real:
    """For an x that is zero or normal in binary32."""
    # Split off a power of two so that the rest lies within a factor of sqrt(2) from 1.
    power = I32(x.bits - Single(math.sqrt(0.5)).bits) >> F32.format.fraction_bits
    rest = Double((I32(x.bits) - (power << F32.format.fraction_bits)).cast(Single))
    ratio = (rest - 1.0) / (rest + 1.0)
    logarithm = ratio.fma(_series(_LOG2, ratio * ratio), Double(power))
    special = Double(-math.inf).where(x == 0.0, Double(x).where(x > 0.0, math.nan))
    return logarithm.where((x > 0.0) & (x < math.inf), special)


@routine
def _sine(turns: Real) -> Real:
    angle = Double(turns - turns.rint())
    mirrored = Double(0.5).where(angle > 0.0, -0.5) - angle
    sine = _small_sine(mirrored.where(abs(angle) > 0.25, angle))
    return Double(turns).where(turns == 0.0, sine)


@routine
def _cosine(turns: Real) -> Real:
    return _small_sine(0.25 - Double(abs(turns - turns.rint())))


def _small_sine(turns: Double) -> Double:
    """Within a quarter of a turn from zero."""
    return turns * _series(_SINE, turns * turns)


def _series(coefficients: Iterable[Fraction], x: Double) -> Double:
    terms = [Double(float(coefficient)) for coefficient in coefficients]
    return reduce(lambda total, term: total.fma(x, term), reversed(terms))


def evaluate(a: F, *, function: _Function, flush: bool) -> F:
    """`flush` is for the instructions that know no denormals in any mode."""
    real = function(a.flushed().exact if flush else a.real)
    result = a.result(real, a, rounding=U32(Rounding.NEAREST))
    return result.flushed() if flush else result


def _define(name: str, function: _Function, kind: type, bound: str, *, flush: bool) -> None:
    define(name, evaluate, kind, function=function, flush=flush)
    APPROXIMATIONS[name] = bound
    if flush:
        ALWAYS_FLUSHING.add(name)


_ROUNDED, _CLOSE = "within 0.5 ulp", "within 0.501 ulp"

function: _Function
for stem, function, bound in (
    ("rcp", _reciprocal, _ROUNDED),
    ("sqrt", Real.sqrt, _ROUNDED),
    ("rsq", _reciprocal_root, _CLOSE),
    ("exp", _exp2, _CLOSE),
    ("log", _log2, _CLOSE),
):
    for unit in ("v", "v_s"):
        _define(f"{unit}_{stem}_f16", function, F16, bound, flush=False)
        _define(f"{unit}_{stem}_f32", function, F32, bound, flush=True)
for stem, function in (("sin", _sine), ("cos", _cosine)):
    _define(f"v_{stem}_f16", function, F16, _CLOSE, flush=False)
    _define(f"v_{stem}_f32", function, F32, _CLOSE, flush=False)
_define("v_rcp_iflag_f32", _reciprocal, F32, _ROUNDED, flush=True)
_define("v_rcp_f64", _reciprocal, F64, _ROUNDED, flush=False)
_define("v_sqrt_f64", Real.sqrt, F64, _ROUNDED, flush=False)
_define("v_rsq_f64", _reciprocal_root, F64, "within 1.5 ulp", flush=False)
