"""Float comparisons, class tests, minima, maxima and medians, against Python's comparisons."""

import math
from functools import partial

import pytest

from tests.support.exact_floats import F16, F32, FORMATS, is_nan, is_negative
from tests.support.float_cases import (
    IDLE_HALF,
    SOME_MODES,
    Operation,
    Values,
    check_operations,
    mnemonics,
)
from wavedbg.isa import Arch

# The outcomes that make each comparison true. "?" is unordered.
RELATIONS = {
    "f": "",
    "lt": "<",
    "eq": "=",
    "le": "<=",
    "gt": ">",
    "lg": "<>",
    "ge": ">=",
    "o": "<=>",
    "u": "?",
    "nge": "<?",
    "nlg": "=?",
    "ngt": "<=?",
    "nle": ">?",
    "neq": "<>?",
    "nlt": ">=?",
    "t": "<=>?",
}


def compare(f, outcomes, mode, a, b):
    x, y = f.read(mode, a), f.read(mode, b)
    return int(("<" if x < y else ">" if x > y else "=" if x == y else "?") in outcomes)


def in_classes(f, mode, a, classes):
    x = f.value(a)
    if is_nan(x):
        return classes >> (not f.is_signalling(a)) & 1
    size = "inf" if abs(x) == math.inf else "normal" if abs(x) >= f.tiny else "sub" if x else "0"
    order = ["-inf", "-normal", "-sub", "-0", "0", "sub", "normal", "inf"]
    return classes >> 2 + order.index("-" * is_negative(x) + size) & 1


def comparisons(f):
    few = Values(f.width, [*f.signed(0, 1), 1, f.infinity + 1])
    classes = Values(min(f.width, 32), [1 << bit for bit in range(11)] + [0xFC00])
    for unit, first, flag in (
        ("v_cmp", "{vcc}, ", "vcc"),
        ("v_cmpx", "", "exec"),
        ("s_cmp", "", "scc"),
    ):
        test = partial(Operation, result=f, operands=first + "{0}, {1}", flag=flag)
        for name, outcomes in RELATIONS.items():
            model = partial(compare, f, outcomes)
            yield test(f"{unit}_{name}_{f.name}", sources=[few, few], model=model, modes=[{}])
        model, sources = partial(in_classes, f), [Values(f.width, f.specials), classes]
        yield test(f"{unit}_class_{f.name}", sources=sources, model=model, limit=256)

    def modified(mode, a, b):
        return compare(f, "<", mode, a ^ f.sign, b % f.sign)

    operands = "{vcc}, -{0}, |{1}| clamp"
    yield Operation(f"v_cmp_lt_{f.name}", f, [f, f], modified, operands, limit=512, flag="vcc")


def choose(pick, nan_rule, f, mode, a, b):
    pair = [f.taken(mode, a), f.taken(mode, b)]
    numbers = [x for x in pair if not f.is_nan(x)]
    signalling = [x for x in pair if f.is_signalling(x)]
    if len(numbers) == 2:
        return f.given(mode, pick(pair, key=lambda x: (f.value(x), x < f.sign)))
    if nan_rule == "imum" or (nan_rule == "" and mode.ieee and signalling):
        return (signalling or [x for x in pair if f.is_nan(x)])[0] | f.quiet
    if numbers:
        return f.given(mode, numbers[0])
    return a | f.quiet if nan_rule == "_num" else a


def chain(first, then, mode, a, b, c):
    return then(mode, first(mode, a, b), c)


def median(f, low, high, mode, *three):
    if any(map(f.is_nan, three)):
        return chain(low, low, mode, *three)
    rest = list(three)
    rest.remove(max(three, key=partial(f.read, mode)))
    return high(mode, *rest)


def choices(f, nan_rule):
    low, high = (partial(choose, pick, nan_rule, f) for pick in (min, max))
    word, tail = ("imum", f"_{f.name}") if nan_rule == "imum" else ("", f"{nan_rule}_{f.name}")
    least, most = "min" + word, "max" + word
    specials = Values(f.width, f.specials)
    for stem, model in ((least, low), (most, high)):
        yield Operation(f"v_{stem}{tail}", f, [f, f], model)
        yield Operation(f"v_{stem}{tail}", f, [specials] * 2, model, limit=256)
        yield Operation(f"s_{stem}{tail}", f, [specials] * 2, model)
        yield Operation(f"v_dual_{stem}{tail}", f, [f, f], model, "{d}, {0}, {1}" + IDLE_HALF)
    for stem, model in (
        (least + "3", partial(chain, low, low)),
        (most + "3", partial(chain, high, high)),
        (least + most, partial(chain, low, high)),
        (most + least, partial(chain, high, low)),
    ):
        yield Operation(f"v_{stem}{tail}", f, [specials] * 3, model, modes=SOME_MODES[:2])
    if nan_rule != "imum" and f in (F16, F32):
        for values in (specials, Values(f.width, f.signed(0, 1, 2))):
            yield Operation(
                f"v_med3{tail}", f, [values] * 3, partial(median, f, low, high), limit=256
            )


COMPARISONS = [operation for f in FORMATS for operation in comparisons(f)]
CHOICES = [op for f in FORMATS for rule in ("", "_num", "imum") for op in choices(f, rule)]
COVERED = mnemonics(COMPARISONS + CHOICES)


def test_vector_comparisons():
    """gfx11 has all of them, and they mean the same on gfx12."""
    check_operations(COMPARISONS, Arch.GFX1100)


def test_scalar_comparisons():
    check_operations([op for op in COMPARISONS if op.name.startswith("s_")], Arch.GFX1201)


@pytest.mark.parametrize("arch", Arch)
def test_choices(arch):
    check_operations(CHOICES, arch)
