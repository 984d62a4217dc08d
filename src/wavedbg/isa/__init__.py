"""What the bits mean: formats, opcode tables, decoding and printing."""

from wavedbg.isa.instruction import Arch, Instruction, Kind, Operand, Scalar

__all__ = ["Arch", "Instruction", "Kind", "Operand", "Scalar"]
