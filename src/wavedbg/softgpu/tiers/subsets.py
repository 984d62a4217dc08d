"""Named parts of the instruction set, to which a run can limit itself and its claims."""

from wavedbg.errors import InputError
from wavedbg.isa import Arch, Instruction, Kind, Operand, Scalar
from wavedbg.softgpu.vocabulary.meaning import UnsupportedError

SCALAR_CORE = "softgpu-gfx1201-salu-v1"

_CORE_NAMES = {"s_nop", "s_endpgm", "s_sleep", "s_waitcnt", "s_mov_b32", "s_add_co_u32"}


def everything(arch: Arch) -> str:
    """The name for all that we implement."""
    return f"softgpu-{arch}-compute-v1"


def choose(name: str | None, arch: Arch) -> str:
    known = [everything(arch), *([SCALAR_CORE] if arch is Arch.GFX1201 else [])]
    if name is not None and name not in known:
        raise InputError(f"{arch} has no subset {name!r}; it has {' and '.join(known)}")
    return name or known[0]


def check(instruction: Instruction, subset: str | None) -> None:
    if subset != SCALAR_CORE:
        return
    if instruction.name not in _CORE_NAMES:
        raise UnsupportedError(f"{instruction.name} is outside subset {subset}")
    for role, operand in instruction.operands.items():
        if not _is_core(operand):
            raise UnsupportedError(
                f"operand {role} of {instruction.name} is outside subset {subset}"
            )


def _is_core(operand: Operand) -> bool:
    if operand.kind is Kind.INTEGER:
        return operand.value >= -1
    return operand.kind is Kind.SCALAR and operand.value < Scalar.VCC_LO
