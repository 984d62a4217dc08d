"""Integer comparisons, against Python's."""

import operator

import pytest

from tests.support.models import BIT, Case, check, covered
from tests.support.waves import signed
from wavedbg.isa import Arch

ORDER = {name: getattr(operator, name) for name in ("lt", "le", "eq", "ge", "gt")}
CONSTANT = {"f": lambda a, b: False, "t": lambda a, b: True}
VGPRS = {16: ("v0.l", "v2.h"), 32: ("v0", "v2"), 64: ("v[0:1]", "v[2:3]")}


def edges(width):
    middle, top = 2 ** (width // 2), 2 ** (width - 1)
    return (0, middle - 1, middle, top - 1, top, 2 * top - 1)


def model(relation, sign, width):
    def number(bits):
        return signed(bits, width) if sign == "i" else bits

    return lambda a, b, active=1: int(active and relation(number(a), number(b)))


def vector(name, relation, sign, width):
    """An inactive lane's bit is cleared, and `cmpx` writes EXEC alone."""
    a, b = VGPRS[width]
    inputs, expected = {a: edges(width), b: edges(width), "exec": BIT}, model(relation, sign, width)
    yield Case(f"v_cmp_{name}_{sign}{width} {{vcc}}, {a}, {b}", inputs, ("vcc",), expected)
    yield Case(f"v_cmpx_{name}_{sign}{width} {a}, {b}", inputs, ("exec",), expected)


def scalar(name, relation, sign, width):
    a, b = ("s0", "s2") if width == 32 else ("s[0:1]", "s[2:3]")
    text = f"s_cmp_{name}_{sign}{width} {a}, {b}"
    return Case(text, {a: edges(width), b: edges(width)}, ("scc",), model(relation, sign, width))


def with_immediate(name, relation, sign):
    """The immediate is extended by the sign of the comparison."""
    k, compare = -0x8000 % 2**32 if sign == "i" else 0x8000, model(relation, sign, 32)
    inputs = {"s0": (*edges(32), 0x8000, 0xFFFF_8000)}
    return Case(f"s_cmpk_{name}_{sign}32 s0, 0x8000", inputs, ("scc",), lambda a: compare(a, k))


def cases():
    for sign in "iu":
        for name, relation in (ORDER | CONSTANT | {"ne": operator.ne}).items():
            for width in (32, 64) if name in CONSTANT else VGPRS:
                yield from vector(name, relation, sign, width)
        for name, relation in (ORDER | {"lg": operator.ne}).items():
            yield scalar(name, relation, sign, 32)
            yield with_immediate(name, relation, sign)
    yield scalar("eq", operator.eq, "u", 64)
    yield scalar("lg", operator.ne, "u", 64)


CASES = list(cases())
COVERED = covered(CASES)


@pytest.mark.parametrize("arch", Arch)
def test_against_models(arch):
    check(CASES, arch)
