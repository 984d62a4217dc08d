"""Write the OpenCL macros that come in families, which the preprocessor cannot define itself.

A macro costs nothing until it is used. As overloaded functions, the conversions alone would be
over six thousand definitions to parse before every kernel.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

from mpmath import mp

HEADER = Path(__file__).parent.parent / "src/wavedbg/program/include/opencl/names.h"

INTEGERS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong")
FLOATS = {"half": ("_H", "h"), "float": ("_F", "f"), "double": ("", "")}  # name and literal suffix
WIDTHS = ("", "2", "3", "4", "8", "16")
MODES = {"_rte": "TO_EVEN", "_rtz": "TO_ZERO", "_rtp": "UPWARD", "_rtn": "DOWNWARD"}


def constants() -> Iterator[str]:
    with mp.workdps(40):
        values = {
            "E": mp.e,
            "LOG2E": 1 / mp.ln2,
            "LOG10E": 1 / mp.ln10,
            "LN2": mp.ln2,
            "LN10": mp.ln10,
            "PI": mp.pi,
            "PI_2": mp.pi / 2,
            "PI_4": mp.pi / 4,
            "1_PI": 1 / mp.pi,
            "2_PI": 2 / mp.pi,
            "2_SQRTPI": 2 / mp.sqrt(mp.pi),
            "SQRT2": mp.sqrt(2),
            "SQRT1_2": mp.sqrt(0.5),
        }
        for (name, value), (tail, suffix) in itertools.product(values.items(), FLOATS.values()):
            yield f"#define M_{name}{tail} {float(value)!r}{suffix}"


def reinterpretations() -> Iterator[str]:
    numbers = map("".join, itertools.product((*INTEGERS, *FLOATS), WIDTHS))
    for name in (*numbers, "size_t", "ptrdiff_t", "intptr_t", "uintptr_t"):
        yield f"#define as_{name}(x) __builtin_astype((x), {name})"


def conversions(element: str, width: str) -> Iterator[str]:
    def define(suffix: str, value: str) -> str:
        name = element + width
        cast = f"__builtin_convertvector({value}, {name})" if width else f"(({name}){value})"
        return f"#define convert_{name}{suffix}(...) {cast}"

    yield define("", "(__VA_ARGS__)")
    if element in FLOATS:
        for suffix, mode in MODES.items():
            yield define(suffix, f"__wd_round_{element}(__VA_ARGS__, __WD_{mode})")
        return
    yield define("_sat", f"__wd_saturate_{element}(__VA_ARGS__)")
    for suffix, mode in MODES.items():
        whole = f"__wd_whole(__VA_ARGS__, __WD_{mode})"
        yield define(suffix, whole)
        yield define(f"_sat{suffix}", f"__wd_saturate_{element}({whole})")


def header() -> str:
    types = itertools.product((*INTEGERS, *FLOATS), WIDTHS)
    lines = [
        "// Written by scripts/list_opencl_names.py. Do not edit.",
        "#pragma once",
        "",
        *constants(),
        "",
        *reinterpretations(),
        "",
        "#ifndef __WD_LINKED_BUILTINS",
        *(line for element, width in types for line in conversions(element, width)),
        "#endif",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    HEADER.write_text(header())
