"""One way to write an opcode: the bits that it fixes, and its syntax."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from wavedbg.isa.constants import LITERAL_CODE
from wavedbg.isa.errors import BadOperand
from wavedbg.isa.formats import Format
from wavedbg.isa.images import ImagePiece
from wavedbg.isa.instruction import Instruction
from wavedbg.isa.operands import OperandClass
from wavedbg.isa.pieces import (
    REFUSALS,
    BitListPiece,
    FieldPiece,
    OperandPiece,
    Piece,
    Record,
    RefusalPiece,
)
from wavedbg.isa.styles import Names

_REMEMBERED_TEXTS = 4096  # for each piece


class FormSpec(NamedTuple):
    """A form as the tables hold it."""

    suffix: str  # of the mnemonic
    size: int  # in bytes, without a literal
    mask: int  # of the fixed bits, apart from the format's own and the opcode
    match: int
    syntax: str  # tokens as in `pieces`, with the commas of the text


class Vocabulary:
    """Makes the pieces of one target, and shares them between forms."""

    def __init__(self, classes: Mapping[str, OperandClass], names: Names) -> None:
        self._classes = classes
        self._names = names
        self.piece = lru_cache(None)(self._piece)
        self.printer = lru_cache(None)(self._printer)

    def _piece(self, token: str, format: Format, size: int) -> Piece:
        if token.startswith("image("):
            return ImagePiece(token, format, size)
        if "=" in token:
            return OperandPiece(token, format, size, self._classes)
        if ":[" in token:
            return BitListPiece(token)
        if ":" in token:
            return FieldPiece(token, format, self._names)
        return RefusalPiece(token) if token in REFUSALS else Piece(token)

    def _printer(self, piece: Piece, comma: bool) -> Callable[[int], str]:
        """The piece's text with its punctuation. Remembering it is what makes listings fast."""
        template = " {}," if comma else " {}"

        @lru_cache(_REMEMBERED_TEXTS)
        def printer(bits: int) -> str:
            text = piece.text(bits)
            return text and template.format(text)

        return printer


class Form:
    def __init__(self, name: str, format: Format, spec: FormSpec, vocabulary: Vocabulary) -> None:
        self.name = name
        self.format = format
        self.mask = spec.mask
        self.match = spec.match
        self.spec = spec
        self._mnemonic = name + spec.suffix
        tokens = spec.syntax.split()
        self.pieces = [vocabulary.piece(token.rstrip(","), format, spec.size) for token in tokens]
        self._printers = [
            (vocabulary.printer(piece, token.endswith(",")), piece.mask)
            for piece, token in zip(self.pieces, tokens, strict=True)
        ]
        operands = [piece for piece in self.pieces if isinstance(piece, OperandPiece)]
        self._literal_tests = [
            (operand.field.mask, operand.field.put(0, LITERAL_CODE))
            for operand in operands
            if operand.takes_literal
        ]
        self._operand_bits = sum({operand.field.mask for operand in operands})

    def size(self, bits: int) -> int:
        for mask, match in self._literal_tests:
            if bits & mask == match:
                return self.spec.size + 4
        return self.spec.size

    def text(self, bits: int) -> str:
        return self._mnemonic + "".join([printer(bits & mask) for printer, mask in self._printers])

    def instruction(self, bits: int) -> Instruction:
        text = self.text(bits)
        if self.format.foreign:
            raise BadOperand("the encoding is another GPU's")
        # A carry's destination lies where other instructions have op_sel.
        modifiers = bits & ~self._operand_bits
        fields = self.format.fields
        record = Record({}, {name: fields[name].get(modifiers) for name in self.format.always})
        for piece in self.pieces:
            piece.record(bits, record)
        return Instruction(self.name, self.format.name, self.size(bits), *record, text=text)


class DualForm(NamedTuple):
    """Two instructions that issue together, and share a literal."""

    x: Form
    y: Form

    @property
    def name(self) -> str:
        return f"{self.x.name} :: {self.y.name}"

    def size(self, bits: int) -> int:
        return max(self.x.size(bits), self.y.size(bits))

    def text(self, bits: int) -> str:
        return f"{self.x.text(bits)} :: {self.y.text(bits)}"

    def instruction(self, bits: int) -> Instruction:
        size = self.size(bits)
        halves = tuple(half.instruction(bits)._replace(encoding="VOPD", size=size) for half in self)
        return Instruction(self.name, "VOPD", size, {}, {}, halves, self.text(bits))
