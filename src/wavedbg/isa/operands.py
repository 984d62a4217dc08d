"""Register and constant operands: what a 9-bit operand code stands for, and its text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from wavedbg.isa.constants import BINARY64, FLOAT_CODES, INTEGERS, LITERAL_CODE, SPELLINGS
from wavedbg.isa.errors import BadOperand
from wavedbg.isa.instruction import Kind, Operand, Scalar

FIRST_VGPR = 256
VGPR_COUNT = 256

_NAMES: Mapping[int, str] = {
    Scalar.VCC_LO: "vcc_lo",
    Scalar.VCC_HI: "vcc_hi",
    Scalar.NULL: "null",
    Scalar.M0: "m0",
    Scalar.EXEC_LO: "exec_lo",
    Scalar.EXEC_HI: "exec_hi",
    230: "src_flat_scratch_base_lo",
    231: "src_flat_scratch_base_hi",
    Scalar.SHARED_BASE: "src_shared_base",
    Scalar.SHARED_LIMIT: "src_shared_limit",
    Scalar.PRIVATE_BASE: "src_private_base",
    Scalar.PRIVATE_LIMIT: "src_private_limit",
    239: "src_pops_exiting_wave_id",
    251: "src_vccz",
    252: "src_execz",
    Scalar.SCC: "src_scc",
    254: "src_lds_direct",
}
_PAIR_NAMES = {**_NAMES, Scalar.VCC_LO: "vcc", Scalar.EXEC_LO: "exec"}
_SGPRS = range(Scalar.VCC_LO)
_TTMPS = range(Scalar.TTMP0, Scalar.NULL)

# An operand accepts either all of a group's codes or none.
GROUPS: Mapping[str, Sequence[int]] = {
    "vgpr": range(FIRST_VGPR, FIRST_VGPR + 128),
    "upper_vgpr": range(FIRST_VGPR + 128, FIRST_VGPR + VGPR_COUNT),
    "sgpr": _SGPRS,
    "ttmp": _TTMPS,
    **{name: (code,) for code, name in _NAMES.items()},
    "integer": tuple(INTEGERS),
    "float": FLOAT_CODES,
    "literal": (LITERAL_CODE,),
}


@dataclass(frozen=True)
class OperandClass:
    dwords: int
    accepts: tuple[str, ...]  # keys of GROUPS
    spelling: str = "b32"  # a key of SPELLINGS
    half: bool = False  # a VGPR is written with `.l` or `.h`

    @cached_property
    def codes(self) -> frozenset[int]:
        return frozenset(code for group in self.accepts for code in GROUPS[group])

    def text(self, code: int, literal: int, high: bool) -> str:
        if code not in self.codes:
            raise BadOperand(f"operand code {code} is not allowed here")
        if code >= FIRST_VGPR:
            half = (".h" if high else ".l") if self.half else ""
            return register_text("v", code - FIRST_VGPR, self.dwords) + half
        if code in _SGPRS:
            return self._aligned_text("s", code, _SGPRS)
        if code in _TTMPS:
            return self._aligned_text("ttmp", code, _TTMPS)
        if code in INTEGERS:
            return str(INTEGERS[code])
        if code in FLOAT_CODES:
            return SPELLINGS[self.spelling].floats[FLOAT_CODES.index(code)]
        if code == LITERAL_CODE:
            return SPELLINGS[self.spelling].literal(literal)
        return (_NAMES if self.dwords == 1 else _PAIR_NAMES)[code]

    def operand(self, code: int, literal: int) -> Operand:
        """What an accepted code means. Refuses registers that LLVM prints but that cannot be."""
        if code >= FIRST_VGPR:
            return vector_operand(code - FIRST_VGPR, self.dwords, self.half)
        if (code in _SGPRS or code in _TTMPS) and code % self._alignment:
            raise BadOperand(f"{self.dwords} scalar registers cannot begin at code {code}")
        if code in _NAMES and "vgpr" in self.accepts and "sgpr" not in self.accepts:
            raise BadOperand(f"{_NAMES[code]} cannot stand for a VGPR")
        if code <= Scalar.EXEC_HI:
            return Operand(Kind.SCALAR, code, self.dwords)
        if code in INTEGERS:
            return Operand(Kind.INTEGER, INTEGERS[code], self.dwords)
        if code in FLOAT_CODES:
            return Operand(Kind.FLOAT, BINARY64[FLOAT_CODES.index(code)], self.dwords)
        if code == LITERAL_CODE:
            return Operand(Kind.LITERAL, literal, self.dwords)
        return Operand(Kind.SPECIAL, code, self.dwords)

    @property
    def _alignment(self) -> int:
        return self.dwords if self.dwords <= 2 else 4

    def _aligned_text(self, prefix: str, code: int, file: range) -> str:
        first = code - code % self._alignment - file.start
        text = register_text(prefix, first, self.dwords)
        if first + self.dwords > len(file):
            raise BadOperand(f"there is no {text}")
        return text


def register_text(prefix: str, first: int, dwords: int) -> str:
    return f"{prefix}{first}" if dwords == 1 else f"{prefix}[{first}:{first + dwords - 1}]"


def vector_operand(first: int, dwords: int, half: bool = False) -> Operand:
    if first + dwords > VGPR_COUNT:
        raise BadOperand(f"there is no {register_text('v', first, dwords)}")
    return Operand(Kind.VECTOR, first, dwords, half=half)
