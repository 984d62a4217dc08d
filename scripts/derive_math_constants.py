"""Derive the polynomials and constants of the device maths library with mpmath.

Run it without arguments to rewrite the header.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpmath import mp

HEADER = Path(__file__).parent.parent / "src/wavedbg/program/include/common/math/constants.h"
PRECISION = 200  # bits
INSET = 1e-9  # keeps off the ends of an interval, where a formula may be 0/0
TWO_OVER_PI_WORDS = 20  # enough for a 192-bit window at the largest double's exponent

Real = Any  # an mpmath number

PREAMBLE = """\
// Written by scripts/derive_math_constants.py. Do not edit.
#pragma once
#include "../base.h"
"""


@dataclass(frozen=True)
class Fit:
    """A function of t to replace by the shortest polynomial within 2^-`bits` of it."""

    name: str
    formula: str
    function: Callable[[Real], Real]
    low: float
    high: float
    bits: int


def of_root(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    return lambda t: function(mp.sqrt(t))


def scaled_erfc(t: Real) -> Real:
    x = 4 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)


def stirling_rest(x: Real) -> Real:
    z = 1 / x
    return z * (mp.loggamma(z) - (z - 0.5) * mp.log(z) + z - mp.log(2 * mp.pi) / 2)


FITS = [
    Fit("exp", "(exp(t) - 1 - t) / t^2", lambda t: mp.hyp1f1(1, 3, t) / 2, -0.347, 0.347, 56),
    Fit(
        "atanh",
        "(atanh(x) - x - x^3 / 3) / x^5, t = x^2",
        of_root(lambda x: (mp.atanh(x) - x - x**3 / 3) / x**5),
        0,
        0.0295,
        56,
    ),
    Fit(
        "sin",
        "(sin(x) - x) / x^3, t = x^2",
        of_root(lambda x: (mp.sin(x) - x) / x**3),
        0,
        0.617,
        56,
    ),
    Fit(
        "cos",
        "(cos(x) - 1) / x^2, t = x^2",
        of_root(lambda x: (mp.cos(x) - 1) / x**2),
        0,
        0.617,
        56,
    ),
    Fit(
        "atan", "(atan(x) - x) / x^3, t = x^2", of_root(lambda x: (mp.atan(x) - x) / x**3), 0, 1, 55
    ),
    Fit("erf", "erf(x) / x - 1, t = x^2", of_root(lambda x: mp.erf(x) / x - 1), 0, 1, 56),
    Fit("erfc", "(1 + 2x) exp(x^2) erfc(x), t = (x - 4) / (x + 4)", scaled_erfc, -1, 1, 55),
    Fit(
        "stirling",
        "z (lgamma(z) - (z - 1/2) log(z) + z - log(2 pi) / 2), t = 1 / z^2",
        of_root(stirling_rest),
        0,
        0.01,
        60,
    ),
]

# name: (value, how many doubles its sum is spread over)
CONSTANTS: dict[str, tuple[Callable[[], Real], int]] = {
    "LN2": (lambda: mp.ln2, 2),
    "LN10": (lambda: mp.ln10, 2),
    "LOG2E": (lambda: 1 / mp.ln2, 2),
    "LOG10E": (lambda: 1 / mp.ln10, 2),
    "THIRD": (lambda: mp.mpf(1) / 3, 2),
    "PI": (lambda: mp.pi, 2),
    "HALF_PI": (lambda: mp.pi / 2, 3),
    "LN_PI": (lambda: mp.log(mp.pi), 2),
    "LN_SQRT_2PI": (lambda: mp.log(2 * mp.pi) / 2, 2),
    "TWO_OVER_PI": (lambda: 2 / mp.pi, 1),
    "SQRT_HALF": (lambda: mp.sqrt(0.5), 1),
    "HALF_SQRT_PI": (lambda: mp.sqrt(mp.pi) / 2, 1),
}


def literal(value: Real) -> str:
    return f"__WD_DOUBLE({float(value).hex()})"


def coefficients(fit: Fit) -> list[Real]:
    """Interpolate at Chebyshev nodes, which is within a bit or two of the best polynomial."""
    function = functools.cache(fit.function)
    interval = [fit.low + INSET, fit.high - INSET]
    samples = mp.linspace(*interval, 256)
    attempts = (mp.chebyfit(function, interval, count) for count in itertools.count(2))
    return next(
        list(terms)
        for terms in attempts
        if all(abs(mp.polyval(terms, t) - function(t)) < 2**-fit.bits for t in samples)
    )


def polynomial(fit: Fit) -> Iterator[str]:
    first, *rest = coefficients(fit)
    yield f"// {fit.formula}, for {fit.low} <= t <= {fit.high}"
    yield f"__WD_INLINE double __wd_{fit.name}_polynomial(double t) {{"
    yield f"  double sum = {literal(first)};"
    yield from (f"  sum = __builtin_fma(sum, t, {literal(term)});" for term in rest)
    yield "  return sum;"
    yield "}"


def constants() -> Iterator[str]:
    yield "// NAME is the nearest double, NAME_2 the nearest to what is left, and so on."
    for name, (value, parts) in CONSTANTS.items():
        rest = +value()
        for suffix in ("", "_2", "_3")[:parts]:
            yield f"#define __WD_{name}{suffix} {literal(rest)}"
            rest -= float(rest)


def two_over_pi() -> Iterator[str]:
    with mp.workprec(64 * TWO_OVER_PI_WORDS + 64):
        bits = int(mp.ldexp(2 / mp.pi, 64 * (TWO_OVER_PI_WORDS - 1)))
    digits = f"{bits:0{16 * TWO_OVER_PI_WORDS}x}"
    words = [f"0x{digits[at : at + 16]}," for at in range(0, len(digits), 16)]
    yield "// 2 / pi in binary. The point follows the first word."
    yield "__WD_TABLE __wd_u64 __wd_two_over_pi[] = {"
    yield from ("    " + " ".join(words[at : at + 4]) for at in range(0, len(words), 4))
    yield "};"


def header() -> str:
    with mp.workprec(PRECISION):
        blocks = [constants(), two_over_pi(), *map(polynomial, FITS)]
        return PREAMBLE + "".join("\n" + "\n".join(block) + "\n" for block in blocks)


if __name__ == "__main__":
    HEADER.write_text(header())
