"""The instructions that cannot run at another address, and that the host therefore performs."""

from collections.abc import Callable

from wavedbg.amdgpu.buffers import ADDRESS_MASK, canonical
from wavedbg.amdgpu.waves.scalars import scalar, set_scalar
from wavedbg.isa import Arch, Instruction, branch_target
from wavedbg.target import Registers

_CONDITIONS: dict[str, Callable[[Registers], bool]] = {
    "scc0": lambda registers: not registers.scc,
    "scc1": lambda registers: bool(registers.scc),
    "vccz": lambda registers: not registers.vcc,
    "vccnz": lambda registers: bool(registers.vcc),
    "execz": lambda registers: not registers.exec,
    "execnz": lambda registers: bool(registers.exec),
}
INDIRECT_JUMPS = ("s_setpc_b64", "s_swappc_b64")
_LINKING = ("s_getpc_b64", "s_swappc_b64", "s_call_b64")


def depends_on_its_address(instruction: Instruction) -> bool:
    return instruction.name in _LINKING or branch_target(instruction, 0) is not None


def perform(instruction: Instruction, registers: Registers, arch: Arch) -> None:
    """Do what one that `depends_on_its_address` would, since a copy of it elsewhere would not."""
    name, following = instruction.name, registers.pc + instruction.size
    target = branch_target(instruction, registers.pc)
    if name in INDIRECT_JUMPS:
        target = scalar(registers, instruction.operands["src0"]) & ADDRESS_MASK
    elif name.startswith("s_cbranch_"):
        # The others test debug bits, which nothing of ours sets.
        holds = _CONDITIONS.get(name.removeprefix("s_cbranch_"))
        target = target if holds and holds(registers) else None
    if name in _LINKING:
        link = canonical(following) if arch is Arch.GFX1100 else following
        set_scalar(registers, instruction.operands["dst"], link)
    registers.pc = following if target is None else target
