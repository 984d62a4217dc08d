"""The names of registers, and their values."""

import re

import numpy as np

from wavedbg.debugger.expressions.types import UINT, UNSIGNED, Array, Pointer
from wavedbg.debugger.expressions.values import Value
from wavedbg.errors import InputError
from wavedbg.isa import Scalar
from wavedbg.target import Registers

SPECIAL = ("pc", "exec", "vcc", "scc", "m0", "mode")
SGPR_COUNT = int(Scalar.VCC_LO)

_TTMP_COUNT = Scalar.NULL - Scalar.TTMP0
_SCALARS = {
    code.name.lower(): code
    for code in (Scalar.VCC_LO, Scalar.VCC_HI, Scalar.M0, Scalar.EXEC_LO, Scalar.EXEC_HI)
}
_NUMBERED = re.compile(r"(s|v|ttmp)(?:([0-9]{1,9})|\[([0-9]{1,9}):([0-9]{1,9})\])")


def is_register(name: str) -> bool:
    return name in SPECIAL or name in _SCALARS or bool(_NUMBERED.fullmatch(name))


def register_value(registers: Registers, name: str) -> Value:
    """Two registers such as `s[4:5]` make a 64-bit integer, and more make an array."""
    mask_type = UNSIGNED[registers.vgprs.shape[1] // 8]
    match name:
        case "pc":
            return Value.of(Pointer(None), np.uint64(registers.pc))
        case "exec" | "vcc":
            return Value.of(mask_type, np.uint64(getattr(registers, name)))
        case "scc" | "mode":
            return Value.of(UINT, getattr(registers, name))
        case _ if name in _SCALARS:
            return Value.of(UINT, registers.scalars[_SCALARS[name]])
    if numbered := _NUMBERED.fullmatch(name):
        prefix, single, first, last = numbered.groups()
        return _numbered(registers, prefix, int(single or first), int(single or last))
    raise InputError(f"there is no register ${name}")


def _numbered(registers: Registers, prefix: str, first: int, last: int) -> Value:
    file = {
        "s": registers.scalars[:SGPR_COUNT, np.newaxis],
        "ttmp": registers.scalars[Scalar.TTMP0 :][:_TTMP_COUNT, np.newaxis],
        "v": registers.vgprs,
    }[prefix]
    if not first <= last < len(file):
        raise InputError(f"this wave has ${prefix}0 to ${prefix}{len(file) - 1}")
    count = last - first + 1
    bits = np.ascontiguousarray(file[first : last + 1].T).view(np.uint8)
    return Value(UNSIGNED[4 * count] if count <= 2 else Array(UINT, count), bits)
