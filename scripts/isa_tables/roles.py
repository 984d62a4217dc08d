"""Give operands the roles that `Instruction` promises, and add those that the text omits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from wavedbg.isa.operands import OperandClass

from .operands import LearnedOperand
from .subject import Subject

_SOPK_READERS = ("s_cmpk", "s_setreg", "s_waitcnt")


def assign_roles(
    subject: Subject, operands: Sequence[LearnedOperand], usual: Mapping[str, str]
) -> None:
    sources = 0
    for operand in operands:
        role = usual.get(operand.source, "src")
        compares = role == "dst" and subject.mnemonic.startswith("v_cmp")
        if compares or (operand.source == "vcc" and not sources):
            role = "sdst"
        elif role == "dst" and subject.mnemonic.startswith(_SOPK_READERS):
            role = "src"
        elif role == "data" and "buffer_load" in subject.mnemonic:
            role = "dst"
        if role == "src":
            # An export keeps the position of a source that follows one that is off.
            role = operand.source[1:] if subject.format.name == "EXP" else f"src{sources}"
            sources += 1
        operand.role = role
        if role == operand.source == "src2" and _takes_lane_mask(subject.mnemonic):
            operand.options.append("mask")


def _takes_lane_mask(mnemonic: str) -> bool:
    return mnemonic.startswith("v_cndmask") or "_co_ci_" in mnemonic


def hidden_operands(
    subject: Subject, operands: Sequence[LearnedOperand], wave_size: int
) -> Iterator[LearnedOperand]:
    mnemonic = subject.mnemonic
    by_role = {operand.role: operand for operand in operands}
    if mnemonic.startswith("v_cmpx"):
        yield _hidden("sdst", "exec", OperandClass(wave_size // 32, ("exec_lo",)))
    if mnemonic == "v_dual_cndmask_b32":
        yield _hidden("src2", "vcc", OperandClass(wave_size // 32, ("vcc_lo",)))
    if subject.format.name == "SMEM" and operands and "soffset" not in by_role:
        yield _hidden("soffset", "null", OperandClass(1, ("null",)))
    if mnemonic.startswith("buffer_atomic") and subject.variant.selectors["returns"]:
        data = by_role["data"].operand_class
        # A compare-and-swap takes two values and returns one.
        dwords = data.dwords // 2 if "cmpswap" in mnemonic else data.dwords
        yield _hidden("dst", "vdata", replace(data, dwords=dwords))


def _hidden(role: str, source: str, operand_class: OperandClass) -> LearnedOperand:
    return LearnedOperand(source, operand_class, ["hidden"], role)
