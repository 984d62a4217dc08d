"""What the bits mean: formats, opcode tables, decoding and printing."""

from wavedbg.isa.decoder import Line, decode, disassemble
from wavedbg.isa.effects import Register, reads, writes
from wavedbg.isa.errors import DecodeError
from wavedbg.isa.flow import branch_target
from wavedbg.isa.instruction import Arch, Instruction, Kind, Operand, Scalar
from wavedbg.isa.tables import Opcode, Provenance, opcodes, provenance

__all__ = [
    "Arch",
    "DecodeError",
    "Instruction",
    "Kind",
    "Line",
    "Opcode",
    "Operand",
    "Provenance",
    "Register",
    "Scalar",
    "branch_target",
    "decode",
    "disassemble",
    "opcodes",
    "provenance",
    "reads",
    "writes",
]
