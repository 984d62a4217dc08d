"""The instructions that run control must know from the rest, and those that the host performs."""

from collections.abc import Callable
from enum import Enum, auto

from wavedbg.amdgpu.buffers import ADDRESS_MASK, canonical
from wavedbg.isa import Arch, Instruction, Kind, Operand, Scalar, branch_target
from wavedbg.target import Registers, Trapped

_WORKGROUP_BARRIER = -1
_DEALLOCATE_VGPRS = 3  # a message


class Role(Enum):
    PLAIN = auto()
    END = auto()
    TRAP = auto()
    DEBUGTRAP = auto()
    HALT = auto()
    BARRIER = auto()  # which signals and then waits
    SIGNAL = auto()
    SIGNAL_FIRST = auto()
    WAIT = auto()
    BARRIER_STATE = auto()
    OTHER_BARRIER = auto()
    DEALLOCATION = auto()  # after which the handler would have no VGPRs to work with
    CLAUSE = auto()  # within which there may be no trap


_BARRIERS = {
    "s_barrier": Role.BARRIER,
    "s_barrier_signal": Role.SIGNAL,
    "s_barrier_signal_isfirst": Role.SIGNAL_FIRST,
    "s_barrier_wait": Role.WAIT,
    "s_get_barrier_state": Role.BARRIER_STATE,
}
BARRIER_ROLES = frozenset(_BARRIERS.values())


def role_of(instruction: Instruction) -> Role:
    immediate = instruction.fields.get("simm16", 0)
    match instruction.name:
        case "s_endpgm":
            return Role.END
        case "s_setkill" if immediate & 1:
            return Role.END
        case "s_trap":
            return Role.DEBUGTRAP if Trapped(0, immediate & 0xFF).is_debugtrap else Role.TRAP
        case "s_sendmsghalt":
            return Role.HALT
        case "s_sethalt" if immediate & 1:
            return Role.HALT
        case "s_sendmsg" if immediate == _DEALLOCATE_VGPRS:
            return Role.DEALLOCATION
        case "s_clause":
            return Role.CLAUSE
        case name if "barrier" in name:
            is_known = name in _BARRIERS and _is_for_workgroup(instruction)
            return _BARRIERS[name] if is_known else Role.OTHER_BARRIER
    return Role.PLAIN


def _is_for_workgroup(barrier: Instruction) -> bool:
    if which := barrier.operands.get("src0"):
        return (which.kind, which.value) == (Kind.INTEGER, _WORKGROUP_BARRIER)
    return barrier.name == "s_barrier" or barrier.fields["simm16"] == _WORKGROUP_BARRIER & 0xFFFF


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
