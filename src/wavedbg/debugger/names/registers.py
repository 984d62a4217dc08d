"""The names of registers, and their values."""

import re

from wavedbg.debugger.calls.prologues import FRAME_POINTER, STACK_POINTER
from wavedbg.debugger.expressions.terms import Computed, Known, Term
from wavedbg.errors import InputError
from wavedbg.isa import Scalar
from wavedbg.program import Dispatch, datatypes
from wavedbg.program.datatypes import UINT, UNSIGNED
from wavedbg.target import Probe
from wavedbg.target.probes import ScalarRegister, VectorRegister

SPECIAL = ("pc", "exec", "vcc", "scc", "m0", "mode")
SGPR_COUNT = int(Scalar.VCC_LO)

_TTMP_COUNT = Scalar.NULL - Scalar.TTMP0
_CODES = (Scalar.VCC_LO, Scalar.VCC_HI, Scalar.M0, Scalar.EXEC_LO, Scalar.EXEC_HI, Scalar.SCC)
_SCALARS = {
    **{code.name.lower(): int(code) for code in _CODES},
    "sp": STACK_POINTER,
    "fp": FRAME_POINTER,
}
_MASKS = {"exec": int(Scalar.EXEC_LO), "vcc": int(Scalar.VCC_LO)}
_NUMBERED = re.compile(r"(s|v|ttmp)(?:([0-9]{1,9})|\[([0-9]{1,9}):([0-9]{1,9})\])")


def is_register(name: str) -> bool:
    return name in SPECIAL or name in _SCALARS or bool(_NUMBERED.fullmatch(name))


def natural_format(name: str) -> str | None:
    if name == "pc":
        return "a"
    return "z" if name.startswith(("exec", "vcc", "mode")) else None


def register_term(name: str, dispatch: Dispatch) -> Term:
    """Any but `pc` and `mode`. Two such as `s[4:5]` make a 64-bit integer, and more an array."""
    if name in _MASKS:
        return _joined([ScalarRegister(_MASKS[name] + i) for i in range(dispatch.wave_size // 32)])
    if name in _SCALARS:
        return _joined([ScalarRegister(_SCALARS[name])])
    if (numbered := _NUMBERED.fullmatch(name)) is None:
        raise InputError(f"there is no register ${name}")
    prefix, single, low, high = numbered.groups()
    first, last = int(single or low), int(single or high)
    count = {"s": SGPR_COUNT, "ttmp": _TTMP_COUNT, "v": dispatch.vgpr_count}[prefix]
    if not first <= last < count:
        raise InputError(f"this wave has ${prefix}0 to ${prefix}{count - 1}")
    numbers = range(first, last + 1)
    if prefix == "v":
        return _joined([VectorRegister(number) for number in numbers])
    base = int(Scalar.TTMP0) if prefix == "ttmp" else 0
    return _joined([ScalarRegister(base + number) for number in numbers])


def control_term(name: str, value: int) -> Term:
    """`pc` or `mode`."""
    kind = datatypes.pointer_to(datatypes.VOID) if name == "pc" else UINT
    return Term(kind, (Known(value.to_bytes(kind.size, "little"), register=name),))


def _joined(registers: list[Probe]) -> Term:
    count = len(registers)
    kind = UNSIGNED[4 * count] if count <= 2 else datatypes.array_of(UINT, count)
    return Term(kind, tuple(Computed(UINT.size, register) for register in registers))
