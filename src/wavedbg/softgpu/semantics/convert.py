"""Conversions between number formats."""

from wavedbg.softgpu.floats import F16, F32, F64, F, Float
from wavedbg.softgpu.jit import I16, I32, U16, U32, Double, Integer, N, Real
from wavedbg.softgpu.meaning import define


def between_floats(a: F, *, to: type[Float]) -> Float:
    return a.to(to)


def to_float(a: N, *, to: type[Float]) -> Float:
    return to.rounded(Double(a))


def saturated(real: Real, kind: type[N]) -> N:
    """Toward zero, and to the nearest end of the range from outside it. A NaN gives zero."""
    inside = real.truncated(kind).where(real > kind.lowest(), kind.lowest())
    return inside.where(real < kind.highest() + 1, kind.highest()).where(~real.is_nan, 0)


def to_integer(a: F, *, to: type[Integer]) -> Integer:
    return saturated(a.real, to)


def _both_ways(unit: str, one: type, other: type[Float]) -> None:
    for source, target in ((one, other), (other, one)):
        function = to_float if issubclass(source, Integer) else between_floats
        name = f"{unit}_cvt_{target.__name__}_{source.__name__}".lower()
        define(name, to_integer if issubclass(target, Integer) else function, source, to=target)


kind: type
for kind in (I32, U32, F16):
    _both_ways("v", kind, F32)
    _both_ways("s", kind, F32)
for kind in (I32, U32, F32):
    _both_ways("v", kind, F64)
for kind in (I16, U16):
    _both_ways("v", kind, F16)
