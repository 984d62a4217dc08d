"""Calls and returns, as compilers make them."""

from wavedbg.debugger.calls.prologues import CALLS
from wavedbg.isa import Instruction

RETURN_ADDRESS = (30, 31)  # SGPRs


def is_call(instruction: Instruction) -> bool:
    return instruction.name in CALLS


def is_return(instruction: Instruction) -> bool:
    """Far branches and tail calls go through other registers."""
    return (
        instruction.name == "s_setpc_b64"
        and instruction.operands["src0"].value == RETURN_ADDRESS[0]
    )
