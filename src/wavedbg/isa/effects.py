"""The registers that an instruction reads and writes, including those that its text omits.

Lanes that an instruction leaves alone, by EXEC or by DPP, do not make it read its destination.
Relative addressing (`s_movrel`, `v_movrel`, `v_swaprel`) is reported as if M0 were zero.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wavedbg.isa.instruction import Instruction, Kind, Operand, Scalar


class Register(NamedTuple):
    """One dword of a register file, or a SPECIAL source such as SCC."""

    kind: Kind
    number: int


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_READS_EXEC = _any_of(
    r"(?!s_|v_(readlane|writelane|nop|pipeflush|illegal))",
    r"s_(cbranch_exec|\w+_saveexec|\w+_wrexec|subvector)",
)
_READS_VCC = _any_of(r"s_cbranch_vcc", r"v_div_fmas")
_READS_SCC = _any_of(r"s_(addc|subb|add_co_ci|sub_co_ci|cselect|cmov|cbranch_scc)")
_READS_M0 = _any_of(
    r"[sv]_movrel|v_swaprel|s_sendmsg(halt)?$|s_ttracedata$",
    r"ds_(\w+_addtid|append|consume)|l?ds_(param|direct)_load",
)
_READS_DESTINATION = _any_of(
    r"\w+_(fmac|dot2acc)_|v_swmmac|s_(addk|mulk|cmov|bitset|subvector)",  # accumulates or keeps
    r"v_(writelane|swap)",
    r"v_fma_mix(lo|hi)|v_cvt_sr_|\w+_load_\w*d16(_hi)?(_[uib]\d+|_format_x|)$",  # merges a part
)
_WRITES_EXEC = _any_of(r"s_(\w+_saveexec|\w+_wrexec|subvector)")
_WRITES_SCC = _any_of(
    r"s_(cmpk?|bitcmp[01]|addk|addc|subb|add_co|sub_co|abs|absdiff|lshl[1-4]_add)_",
    r"s_(add|sub|min|max)_[iu]32",
    r"s_(and|or|xor|nand|nor|xnor|not|lshl|lshr|ashr|bfe|wqm|quadmask|bcnt[01])_",
    r"s_(barrier_signal_isfirst|barrier_leave|alloc_vgpr)",
)
_DESTINATIONS = ("dst", "sdst")
_UPDATED = {"v_swap": "src0", "ds_bvh_stack": "addr"}  # sources that are written too
_ZERO_TESTS = {251: Scalar.VCC_LO, 252: Scalar.EXEC_LO}  # src_vccz and src_execz
_SCC = Operand(Kind.SPECIAL, Scalar.SCC)


def reads(instruction: Instruction, wave_size: int) -> frozenset[Register]:
    parts = instruction.halves or (instruction,)
    return _registers([each for part in parts for each in _read(part, wave_size)])


def writes(instruction: Instruction, wave_size: int) -> frozenset[Register]:
    parts = instruction.halves or (instruction,)
    return _registers([each for part in parts for each in _written(part, wave_size)])


def _read(instruction: Instruction, wave_size: int) -> Iterator[Operand]:
    name = instruction.name
    for role, operand in instruction.operands.items():
        if operand.kind is Kind.SPECIAL and operand.value in _ZERO_TESTS:
            yield _mask(_ZERO_TESTS[operand.value], wave_size)
        elif role not in _DESTINATIONS or operand.half or _READS_DESTINATION.match(name):
            yield operand
    if _READS_EXEC.match(name):
        yield _exec(instruction, wave_size)
    if _READS_VCC.match(name):
        yield _mask(Scalar.VCC_LO, wave_size)
    if _READS_SCC.match(name):
        yield _SCC
    if _READS_M0.match(name) or instruction.fields.get("gds"):
        yield Operand(Kind.SCALAR, Scalar.M0)


def _written(instruction: Instruction, wave_size: int) -> Iterator[Operand]:
    name = instruction.name
    roles = [*_DESTINATIONS, *(role for stem, role in _UPDATED.items() if name.startswith(stem))]
    yield from (instruction.operands[role] for role in roles if role in instruction.operands)
    if _WRITES_EXEC.match(name):
        yield _exec(instruction, wave_size)
    if _WRITES_SCC.match(name):
        yield _SCC


def _mask(code: Scalar, wave_size: int) -> Operand:
    return Operand(Kind.SCALAR, code, wave_size // 32)


def _exec(instruction: Instruction, wave_size: int) -> Operand:
    """A scalar instruction uses as much of EXEC as its destination is wide."""
    if instruction.encoding == "SOP1":
        return Operand(Kind.SCALAR, Scalar.EXEC_LO, instruction.operands["dst"].dwords)
    return _mask(Scalar.EXEC_LO, wave_size)


def _registers(operands: list[Operand]) -> frozenset[Register]:
    found: set[Register] = set()
    for kind, number, dwords, *_ in operands:
        if kind is Kind.SPECIAL:
            found.add(Register(kind, number))
        elif kind is Kind.VECTOR or (kind is Kind.SCALAR and number != Scalar.NULL):
            found.update(Register(kind, number + index) for index in range(dwords))
    return frozenset(found)
