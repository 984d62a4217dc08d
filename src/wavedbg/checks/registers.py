"""An instruction's registers, in the observers' numbering."""

from collections.abc import Iterable

from wavedbg import isa
from wavedbg.isa import Kind, Scalar
from wavedbg.target.observers import FIRST_VGPR, REGISTERS, SCC

WORDS = REGISTERS // 64  # of a set of registers

_NAMES = {SCC: "scc"} | {int(code): code.name.lower() for code in Scalar if code != Scalar.NULL}


def numbered(registers: Iterable[isa.Register]) -> set[int]:
    return {
        {Kind.VECTOR: FIRST_VGPR + number, Kind.SCALAR: number, Kind.SPECIAL: SCC}[kind]
        for kind, number in registers
        if kind is not Kind.SPECIAL or number == Scalar.SCC
    }


def of_roles(instruction: isa.Instruction, *roles: str) -> list[int]:
    """In order."""
    operands = (instruction.operands.get(role) for role in roles)
    return [
        operand.value + dword + FIRST_VGPR * (operand.kind is Kind.VECTOR)
        for operand in operands
        if operand
        and operand.kind in (Kind.SCALAR, Kind.VECTOR)
        and (operand.kind, operand.value) != (Kind.SCALAR, Scalar.NULL)
        for dword in range(operand.dwords)
    ]


def as_words(registers: Iterable[int]) -> list[int]:
    bits = sum(1 << register for register in set(registers))
    return [bits >> 64 * word & 2**64 - 1 for word in range(WORDS)]


def name(register: int) -> str:
    if register >= FIRST_VGPR:
        return f"v{register - FIRST_VGPR}"
    if Scalar.TTMP0 <= register < SCC:
        return f"ttmp{register - Scalar.TTMP0}"
    return _NAMES.get(register, f"s{register}")
