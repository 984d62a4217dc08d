"""What the bits mean: formats, opcode tables, decoding and printing."""

from wavedbg.isa.decoder import MAX_SIZE, Line, decode, disassemble
from wavedbg.isa.effects import Register, reads, writes
from wavedbg.isa.errors import DecodeError
from wavedbg.isa.flow import DIRECT_BRANCHES, branch_target
from wavedbg.isa.instruction import Arch, Instruction, Kind, Operand, Scalar
from wavedbg.isa.tables import Opcode, Provenance, opcodes, provenance

__all__ = [
    "DIRECT_BRANCHES",
    "MAX_SIZE",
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
