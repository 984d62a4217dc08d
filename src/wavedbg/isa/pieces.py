"""The pieces of an instruction's syntax.

Each is one token in the tables:

    off                       a word that never changes
    src1=src1:vsk32/neg@62    role=field:class, then the bits that modify the operand
    sdst=exec:r32/hidden      a fixed register in place of a field; this one is not printed
    src2=src2:vs32/mask       a lane mask, for which LLVM also prints VGPRs
    offset:named?             field:style, with + between the fields if there are several
    op_sel:[@11,@12,0]!0      a list of bits, left out if all equal the digit after the !
    stray_op_sel              marks a form that is printed, but must not be executed
"""

from collections.abc import Mapping
from typing import NamedTuple

from wavedbg.isa.constants import LITERAL_CODE
from wavedbg.isa.errors import BadOperand
from wavedbg.isa.fields import Field
from wavedbg.isa.formats import Format
from wavedbg.isa.instruction import Kind, Operand, Scalar
from wavedbg.isa.operands import FIRST_VGPR, OperandClass
from wavedbg.isa.styles import Names, styles

FIXED_CODES: Mapping[str, int] = {
    "vcc": Scalar.VCC_LO,
    "exec": Scalar.EXEC_LO,
    "null": Scalar.NULL,
    "literal": LITERAL_CODE,
}
STRAY_OP_SEL = "stray_op_sel"
STRAY_TFE = "stray_tfe"
REFUSALS: Mapping[str, str] = {
    STRAY_OP_SEL: "op_sel selects a half of an operand that it does not have",
    STRAY_TFE: "tfe has no meaning for a store",
}


class Record(NamedTuple):
    """The parts of an `Instruction` that pieces fill in."""

    operands: dict[str, Operand]
    fields: dict[str, int]


class Piece:
    """A word that never changes, and the base of the pieces that do."""

    mask = 0  # the bits that `text` depends on

    def __init__(self, token: str) -> None:
        self.token = token

    def text(self, bits: int) -> str:
        """Raises BadOperand where LLVM rejects the bits, or marks them as invalid."""
        return self.token

    def record(self, bits: int, record: Record) -> None:
        """Raises BadOperand where LLVM prints something that the target does not have."""


class RefusalPiece(Piece):
    def text(self, bits: int) -> str:
        return ""

    def record(self, bits: int, record: Record) -> None:
        raise BadOperand(REFUSALS[self.token])


class OperandPiece(Piece):
    def __init__(
        self, token: str, format: Format, size: int, classes: Mapping[str, OperandClass]
    ) -> None:
        super().__init__(token)
        self.role, _, rest = token.partition("=")
        source, _, rest = rest.partition(":")
        class_name, *options = rest.split("/")
        self.operand_class = classes[class_name]
        self.hidden = "hidden" in options
        self.lane_mask = "mask" in options
        self._packed = format.packed
        positions = dict(option.split("@") for option in options if "@" in option)
        self._high, self._neg, both, left, right = (
            1 << int(positions[name]) if name in positions else 0
            for name in ("high", "neg", "abs", "abs_left", "abs_right")
        )
        # In one form of v_cndmask_b32, LLVM closes the bars an operand too late.
        self._abs, self._right_bar = both | left, both | right
        self.field = Field(0, 0) if source in FIXED_CODES else format.fields[source]
        only_vector = self.field.width <= 8 and "vgpr" in self.operand_class.accepts
        self.first_code = FIXED_CODES.get(source, FIRST_VGPR if only_vector else 0)
        self._literal = Field(8 * size, 32 if self.takes_literal else 0)
        self.mask = self.field.mask | self._literal.mask
        self.mask |= self._high | self._neg | self._abs | self._right_bar

    @property
    def takes_literal(self) -> bool:
        return "literal" in self.operand_class.accepts

    def text(self, bits: int) -> str:
        if self.hidden:
            return ""
        code, high = self._select(bits)
        text = self.operand_class.text(code, self._literal.get(bits), high)
        text = "|" * bool(bits & self._abs) + text + "|" * bool(bits & self._right_bar)
        if not bits & self._neg:
            return text
        # A minus sign before a number would read as another constant.
        return f"neg({text})" if text[0] in "-0123456789" else f"-{text}"

    def record(self, bits: int, record: Record) -> None:
        code, high = self._select(bits)
        operand = self.operand_class.operand(code, self._literal.get(bits))
        if self.role in ("dst", "sdst") and operand.kind is Kind.SPECIAL:
            raise BadOperand(f"{self.text(bits)} cannot be written")
        if self.lane_mask and operand.kind is Kind.VECTOR:
            raise BadOperand("a lane mask cannot be in a VGPR")
        neg, absolute = bool(bits & self._neg), bool(bits & self._abs)
        if (high or neg or absolute) and not self._packed:
            operand = operand._replace(high=high, neg=neg, abs=absolute)
        record.operands[self.role] = operand

    def _select(self, bits: int) -> tuple[int, bool]:
        """The operand code, and whether the high half is meant."""
        code = self.first_code + self.field.get(bits)
        if not self._high & self.field.mask:
            return code, bool(bits & self._high)
        # A short encoding spends the top bit of the VGPR number on the half.
        return (code - 128, True) if code >= FIRST_VGPR + 128 else (code, False)


class FieldPiece(Piece):
    def __init__(self, token: str, format: Format, names: Names) -> None:
        super().__init__(token)
        sources, _, style = token.partition(":")
        self._fields = {name.split(".")[-1]: format.fields[name] for name in sources.split("+")}
        self._style = styles(next(iter(self._fields)), names)[style]
        self.mask = sum(field.mask for field in self._fields.values())

    def text(self, bits: int) -> str:
        return self._style(*(field.get(bits) for field in self._fields.values()))

    def record(self, bits: int, record: Record) -> None:
        if "scale_offset" in self._fields and bits & self.mask:
            raise BadOperand("scale_offset has no meaning on this target")
        for name, field in self._fields.items():
            record.fields[name] = field.get(bits)


class BitListPiece(Piece):
    """Its field is among those that the format always reports, so it only prints."""

    def __init__(self, token: str) -> None:
        super().__init__(token)
        self._label, _, rest = token.partition(":[")
        items, _, self._default = rest.partition("]!")
        self._items = items.split(",")
        self.mask = sum({1 << int(item[1:]) for item in self._items if item[0] == "@"})

    def text(self, bits: int) -> str:
        digits = [str(bits >> int(i[1:]) & 1) if i[0] == "@" else i for i in self._items]
        return "" if set(digits) == {self._default} else f"{self._label}:[{','.join(digits)}]"
