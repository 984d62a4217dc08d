"""Where an instruction sends the program counter."""

from wavedbg.isa.fields import Field
from wavedbg.isa.instruction import Instruction

DIRECT_BRANCHES = ("s_branch", "s_cbranch_", "s_call_b64")  # how their mnemonics begin

_DISPLACEMENT = Field(0, 16, scale=4, signed=True)


def branch_target(instruction: Instruction, address: int) -> int | None:
    """Where a direct branch or call at `address` goes if it is taken, or None for the rest."""
    if not instruction.name.startswith(DIRECT_BRANCHES):
        return None
    return address + instruction.size + _DISPLACEMENT.get(instruction.fields["simm16"])
