"""Short ways to build probes."""

from collections.abc import Iterator

from wavedbg.errors import InputError
from wavedbg.target import Probe
from wavedbg.target.probes import Binary, Constant, Convert, Reinterpret, Select, Type

UNSIGNED = {kind.size: kind for kind in (Type.U8, Type.U16, Type.U32, Type.U64)}

_MOST_NODES = 20_000
_DEEPEST = 250
_FRACTION_BITS = {Type.F16: 10, Type.BF16: 7}
_DOUBLE_FRACTION_BITS, _DOUBLE_BIAS = 52, 1023


def binary(left: Probe, operator: str, right: Probe | int | float) -> Probe:
    if isinstance(right, int | float):
        if (operator, right) in (("+", 0), ("*", 1), ("/", 1), ("<<", 0), (">>", 0)):
            return left
        right = Constant(left.type, right)
    return Binary(operator, left, right)


def convert(probe: Probe, kind: Type) -> Probe:
    if probe.type is kind:
        return probe
    if kind in _FRACTION_BITS:
        return _narrow(convert(probe, Type.F64), kind)
    return Convert(kind, probe)


def reinterpret(probe: Probe, kind: Type) -> Probe:
    return probe if probe.type is kind else Reinterpret(kind, probe)


def bits_of(probe: Probe) -> Probe:
    """As a U64, with zeros above."""
    return convert(reinterpret(probe, UNSIGNED[probe.type.size]), Type.U64)


def from_bits(bits: Probe, kind: Type) -> Probe:
    return reinterpret(convert(bits, UNSIGNED[kind.size]), kind)


def field(bits: Probe, start: int, width: int, signed: bool = False) -> Probe:
    """Some bits of a U64, extended to a U64."""
    raised = binary(bits, "<<", 64 - start - width)
    lowered = binary(convert(raised, Type.I64 if signed else Type.U64), ">>", 64 - width)
    return convert(lowered, Type.U64)


def magnitude(real: Probe) -> Probe:
    return from_bits(field(bits_of(real), 0, 8 * real.type.size - 1), real.type)


def nodes(probe: Probe) -> Iterator[Probe]:
    """A shared part comes each time it is used. Refuses what would take too long to evaluate."""
    pending, count = [(probe, 1)], 0
    while pending:
        node, depth = pending.pop()
        count += 1
        if count > _MOST_NODES or depth > _DEEPEST:
            raise InputError("the expression is too complex, or nested too deeply")
        pending += ((part, depth + 1) for part in vars(node).values() if isinstance(part, Probe))
        yield node


def bounded(probe: Probe) -> Probe:
    for _ in nodes(probe):
        pass
    return probe


def _narrow(double: Probe, kind: Type) -> Probe:
    """To nearest even: adding a large power of two leaves the rounded digits in the low bits."""
    fraction = _FRACTION_BITS[kind]
    infinity = 0x7FFF >> fraction << fraction
    lowest = _DOUBLE_BIAS + 1 - (infinity >> fraction + 1)  # the exponent of the least normal
    bits = bits_of(double)
    exponent = field(bits, _DOUBLE_FRACTION_BITS, 11)
    exponent = Select(binary(exponent, "<", lowest), Constant(Type.U64, lowest), exponent)
    scale = binary(exponent, "+", _DOUBLE_FRACTION_BITS - fraction)
    large = reinterpret(binary(scale, "<<", _DOUBLE_FRACTION_BITS), Type.F64)
    digits = field(bits_of(binary(magnitude(double), "+", large)), 0, fraction + 2)
    finite = binary(binary(binary(exponent, "-", lowest), "<<", fraction), "+", digits)
    result = Select(binary(finite, "<", infinity), finite, Constant(Type.U64, infinity))
    result = Select(binary(double, "==", double), result, Constant(Type.U64, 0x7FFF))
    return from_bits(binary(result, "|", binary(field(bits, 63, 1), "<<", 15)), kind)
