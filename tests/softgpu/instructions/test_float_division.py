"""The division helpers one by one, and the divisions and roots that clang builds from them."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from tests.support.elementwise import Expressions, assert_same
from tests.support.exact_floats import F16, F32, F64, FORMATS, TWO, is_nan, product, total
from tests.support.float_cases import ALL_MODES, Operation, Values, check_operations, mnemonics
from tests.support.models import BIT
from wavedbg.isa import Arch

STEP = {F32: 64, F64: 128}


def div_scale(f, wants_numerator, mode, denominator, numerator):
    d, n = f.taken(mode, denominator), f.taken(mode, numerator)
    gap, far = f.exponent(n) - f.exponent(d), {F32: 96, F64: 768}[f]
    huge = f.exponent(d) >= 2 * f.emax - 1
    if gap >= far:
        steps = 1, 0
    elif gap <= -far:
        steps = (-1, 0) if huge else (0, 1)
    elif huge:
        steps = -1, -1
    else:
        steps = (1, 1) if f.exponent(d) == 0 or f.exponent(n) <= f.precision else (0, 0)
    a = n if wants_numerator else d
    scaled = f.write(mode, product(f.value(a), TWO ** (STEP[f] * steps[wants_numerator])), a)
    return f.invalid if 0 in (f.value(d), f.value(n)) else scaled, int(abs(gap) >= far)


def div_fmas(f, mode, a, b, c, rescale):
    exact = product(f.value(a), f.value(b))
    if is_nan(exact):
        return f.write(mode, exact, a, b)
    power = rescale * (STEP[f] if f.exponent(c) > f.emax else -STEP[f])
    return f.write(mode, product(total(exact, f.value(c), mode.rounding), TWO**power), c)


def div_fixup(f, mode, quotient, denominator, numerator):
    for operand in (numerator, denominator):
        if f.is_nan(operand):
            return operand | f.quiet
    d, n = f.read(mode, denominator), f.read(mode, numerator)
    if isinstance(d, float) or isinstance(n, float):
        inverse = 1 / d if d else math.copysign(math.inf, d)
        return f.write(mode, product(n, inverse))
    sign = -1 if n / d < 0 else 1
    if f is not F16 and f.exponent(denominator) - f.exponent(numerator) >= f.emax + f.precision:
        return f.write(mode, n / d)
    if quotient % f.sign >= f.infinity:
        return f.write(mode, sign * TWO**2000)
    return quotient % f.sign + f.sign * (sign < 0)


def scalings(f):
    far = {F32: 96, F64: 768}[f]
    exponents = (1, f.precision, f.precision + 1, far - 1, far, far + 1, f.emax)
    exponents += (*(2 * f.emax - n for n in (0, 1, 2, far - 1, far + 1)),)
    values = Values(f.width, [*f.specials, *(exponent * f.hidden + 9 for exponent in exponents)])
    for n in range(2):
        operands = f"{{d}}, {{vcc}}, {{{n}}}, {{0}}, {{1}}"
        name, model = f"v_div_scale_{f.name}", partial(div_scale, f, n)
        yield Operation(name, f, [values] * 2, model, operands, limit=1024, flag="vcc")


def last_steps(f):
    """The second has addends that become ties between denormals, and products that break them."""
    rescale = Values(1, BIT)
    each = Operation(f"v_div_fmas_{f.name}", f, [f, f, f, rescale], partial(div_fmas, f), limit=512)
    unit = f.value(1) * TWO ** STEP[f]
    ties = Values(
        f.width, f.signed(*(unit * (n + Fraction(1, 2)) for n in (0, 1, 2, f.hidden - 1)))
    )
    small = [Values(f.width, f.signed(size, 0)) for size in (unit, TWO ** (-2 * f.precision))]
    return each, replace(each, sources=[*small, ties, rescale], modes=ALL_MODES[3::4])


OPERATIONS = [
    *(operation for f in (F32, F64) for operation in (*scalings(f), *last_steps(f))),
    *(
        Operation(f"v_div_fixup_{f.name}", f, [f] * 3, partial(div_fixup, f), limit=512)
        for f in FORMATS
    ),
]
COVERED = mnemonics(OPERATIONS)


@pytest.mark.parametrize("arch", Arch)
def test_helpers(arch):
    check_operations(OPERATIONS, arch)


TYPES = {"half": F16, "float": F32, "double": F64}


def quotient(kind):
    return kind, "x / y", kind, kind


def root(kind):
    return kind, "__builtin_elementwise_sqrt(x)", kind


@pytest.fixture(scope="module", params=Arch)
def compiled(request):
    cases = [case(kind) for kind in TYPES for case in (quotient, root)]
    return Expressions("hip", cases, "typedef _Float16 half;", arch=request.param)


def patterns(f, seed, count=100_000):
    """Any sign and exponent, often an extreme one, and fractions with long runs of equal bits."""
    draw = partial(np.random.default_rng(seed).integers, size=count, dtype=np.uint64)
    top = 2 * f.emax
    exponent = np.choose(
        draw(4).astype(int), [draw(top + 1), draw(top + 1), draw(3), top - draw(3)]
    )
    run = draw(f.hidden) >> draw(f.precision)
    fraction = np.choose(draw(3).astype(int), [draw(f.hidden), run, f.hidden - 1 - run])
    return draw(2) * f.sign + exponent * f.hidden + fraction


def floats(f, *pieces):
    bits = np.concatenate([np.asarray(piece, f"u{f.width // 8}") for piece in pieces])
    return bits.view(f"f{f.width // 8}")


@pytest.mark.parametrize("kind", TYPES)
def test_compiled_division_is_correctly_rounded(compiled, kind):
    f = TYPES[kind]
    edges = np.array(f.edges, np.uint64)
    x = floats(f, edges.repeat(len(edges)), patterns(f, 1))
    y = floats(f, np.tile(edges, len(edges)), patterns(f, 2))
    with np.errstate(all="ignore"):
        assert_same(compiled(quotient(kind), x, y), x / y, x, y)


@pytest.mark.parametrize("kind", TYPES)
def test_compiled_root_is_correctly_rounded(compiled, kind):
    f = TYPES[kind]
    x = floats(f, f.edges, patterns(f, 3) % f.sign)
    with np.errstate(all="ignore"):
        assert_same(compiled(root(kind), x), np.sqrt(x), x)
