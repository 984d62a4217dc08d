"""The instructions that run control must know from the rest."""

from enum import Enum, auto

from wavedbg.isa import Instruction, Kind
from wavedbg.target import Trapped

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
