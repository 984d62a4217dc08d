"""A parked wave's scalar registers, as the operands of an instruction."""

from wavedbg.isa import Kind, Operand, Scalar
from wavedbg.target import Registers


def scalar(registers: Registers, operand: Operand | None) -> int:
    """The unsigned value of a scalar source, of any width."""
    if operand is None or (operand.kind, operand.value) == (Kind.SCALAR, Scalar.NULL):
        return 0
    if operand.kind is not Kind.SCALAR:
        return operand.value % (1 << 32 * operand.dwords)
    dwords = registers.scalars[operand.value : operand.value + operand.dwords]
    return int.from_bytes(dwords.tobytes(), "little")


def set_scalar(registers: Registers, operand: Operand, value: int) -> None:
    if operand.value != Scalar.NULL:
        for number in range(operand.dwords):
            registers.scalars[operand.value + number] = value >> 32 * number & 0xFFFF_FFFF
