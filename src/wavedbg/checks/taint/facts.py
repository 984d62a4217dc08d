"""What the tracker needs to know of an instruction."""

import re
from collections.abc import Iterable

from wavedbg import isa
from wavedbg.checks import registers
from wavedbg.checks.races.marks import is_update
from wavedbg.checks.taint.state import ALL, RELATIVE, Facts, Use
from wavedbg.isa import Instruction, Kind, Scalar, signatures
from wavedbg.isa.instruction import MEMORY
from wavedbg.isa.lanes import has_dpp
from wavedbg.target.observers import FIRST_VGPR

_PERMUTES = ("ds_bpermute", "ds_permute", "ds_swizzle")
_JUMPS = ("s_cbranch", "s_setpc", "s_swappc")
# These have effects, and so cannot be rehearsed.
_ACTS = re.compile(r"s_(call|setreg|sendmsg|barrier|get_barrier|sleep|wait|rfe|alloc)|\w+prefetch")
_IGNORES_EXEC = re.compile(r"s_|v_(readlane|writelane|permlane64|s?wmma|s_)|ds_bpermute_fi")
_REGULAR = re.compile(
    r"(?!t|\w+_(?:tr|block|format)_).*?_(?:[biuf]|bf)(8|16|32|64|96|128|256|512)(_d16(_hi)?)?"
)
_WIDE_MADS = ("v_mad_u64_u32", "v_mad_i64_i32", "v_mad_co_u64_u32", "v_mad_co_i64_i32")
_RELATIVE = {"movrels_": ("src0",), "movreld_": ("dst",), "movrelsd_": ("src0", "dst")}


def facts_of(instruction: Instruction, wave_size: int) -> Facts:
    name, facts = instruction.name, Facts()
    reads = registers.numbered(isa.reads(instruction, wave_size))
    writes = sorted(registers.numbered(isa.writes(instruction, wave_size)))
    reads -= {Scalar.EXEC_LO, Scalar.EXEC_HI}  # which is reported before it can become undefined
    if _IGNORES_EXEC.match(name) or _reads_inactive_lanes(instruction):
        facts.read_lanes = ALL

    if _ACTS.match(name):
        reads = set()
    elif instruction.encoding in MEMORY and not name.startswith(_PERMUTES):
        facts.use = Use.ADDRESS
        reads = set(registers.of_roles(instruction, "addr", "base", "soffset"))
        _describe_data(facts, instruction)
    elif name.startswith(_JUMPS):
        facts.use = Use.BRANCH
    else:
        reads = _describe_arithmetic(facts, instruction, reads, writes, wave_size)

    relative = [role for stem, roles in _RELATIVE.items() if stem in name for role in roles]
    facts.read_count, facts.write_count = len(reads), len(writes)
    facts.reads[: len(reads)] = _marked(sorted(reads), instruction, "src0", relative)
    facts.writes[: len(writes)] = _marked(writes, instruction, "dst", relative)
    return facts


def _describe_data(facts: Facts, instruction: Instruction) -> None:
    """Formatted, transposing and block accesses are taken to move defined values."""
    name = instruction.name
    if regular := _REGULAR.fullmatch(name):
        facts.size = 4 if "_pk_" in name else int(regular[1]) // 8
    facts.merges = "_d16" in name and "dst" in instruction.operands
    facts.shift = 16 * ("d16_hi" in name)
    facts.overwrites = is_update(instruction) and bool(re.search("_swap|xchg", name))
    if data := registers.of_roles(instruction, "data"):
        facts.data[:] = data[0], (registers.of_roles(instruction, "data1") or data)[0]
    elif "dst" not in instruction.operands or is_update(instruction):
        facts.size = 0


def _describe_arithmetic(
    facts: Facts, instruction: Instruction, reads: set[int], writes: list[int], wave_size: int
) -> set[int]:
    name, operands = instruction.name, instruction.operands
    vectors = {register for register in writes if register >= FIRST_VGPR}
    constants = (
        each.value for each in operands.values() if each.kind in (Kind.INTEGER, Kind.LITERAL)
    )
    facts.constant = next(constants, instruction.fields.get("simm16", 0)) % 2**32
    if name in ("v_readlane_b32", "v_writelane_b32"):
        lane = operands["src1"]
        chosen = 1 << lane.value % wave_size if lane.kind is Kind.INTEGER else ALL
        if name == "v_readlane_b32":
            facts.read_lanes = chosen
            return reads
        facts.written_lanes = chosen
        return reads if chosen == ALL else reads - vectors
    if name in _WIDE_MADS:
        # Compilers use it for 32 bits with any upper half, in nearly every kernel's first lines.
        reads -= set(registers.of_roles(instruction, "src2")[1:])
        return reads | set(registers.of_roles(instruction, "src0", "src1"))
    if "mma_" in name:
        facts.written_lanes = ALL
    if vectors and "dst" in operands and len(signatures.written_bits(instruction)) < 32:
        facts.merges = True
    keeps_lanes = has_dpp(instruction.fields) or "permlane" in name
    return reads | vectors if facts.merges or keeps_lanes else reads


def _reads_inactive_lanes(instruction: Instruction) -> bool:
    is_permlane = instruction.name.startswith("v_permlane")
    return bool(instruction.fields.get("op_sel" if is_permlane else "fi", 0) & 1)


def _marked(
    listed: Iterable[int], instruction: Instruction, role: str, relative: list[str]
) -> list[int]:
    moved = registers.of_roles(instruction, role) if role in relative else []
    return [register | RELATIVE * (register in moved) for register in listed]
