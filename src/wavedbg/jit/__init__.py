"""A small language of lane values, embedded in Python and compiled through LLVM.

It knows nothing of GPUs. Running a Python function over these values traces native code.
"""

from wavedbg.jit.control import (
    Variable,
    counting,
    each_bit,
    first_of,
    forever,
    give,
    give_if,
    only_if,
    replaced,
    routine,
    times,
    when,
)
from wavedbg.jit.host import lanes_of
from wavedbg.jit.memory import View, permute
from wavedbg.jit.reals import Double, Real, Single
from wavedbg.jit.values import (
    I8,
    I16,
    I32,
    I64,
    SIGNED,
    U8,
    U16,
    U32,
    U64,
    UNIFORM,
    UNSIGNED,
    Bool,
    Integer,
    N,
    V,
    Value,
)

__all__ = [
    "I8",
    "I16",
    "I32",
    "I64",
    "SIGNED",
    "U8",
    "U16",
    "U32",
    "U64",
    "UNIFORM",
    "UNSIGNED",
    "Bool",
    "Double",
    "Integer",
    "N",
    "Real",
    "Single",
    "V",
    "Value",
    "Variable",
    "View",
    "counting",
    "each_bit",
    "first_of",
    "forever",
    "give",
    "give_if",
    "lanes_of",
    "only_if",
    "permute",
    "replaced",
    "routine",
    "times",
    "when",
]
