"""The data and address registers of an image instruction, whose counts follow from its fields.

    image(dst;1122233423444555;1233-2-3;1;1+1)

The token holds the role of the data, the data's dwords for each of `DATA_CASES`, the address's
dwords for each dimension, and then the data and address that LLVM prints where a count is `-`
or the registers would run past v255. Counts are digits in base 36.
"""

from collections.abc import Sequence
from itertools import product

from wavedbg.isa.formats import Format
from wavedbg.isa.operands import VGPR_COUNT, register_text, vector_operand
from wavedbg.isa.pieces import Piece, Record

DATA_CASES = list(product((1, 2, 3, 4), (0, 1), (0, 1)))  # channels, d16, tfe

Span = tuple[int, int]  # the first VGPR, and how many


def _counts(digits: str) -> list[int]:
    return [0 if digit == "-" else int(digit, 36) for digit in digits]


class ImagePiece(Piece):
    def __init__(self, token: str, format: Format, size: int) -> None:
        super().__init__(token)
        self._role, data, address, spare_data, spare_address = token[6:-1].split(";")
        self._data = dict(zip(DATA_CASES, _counts(data), strict=True))
        self._address = _counts(address)
        self._spare = int(spare_data), [int(count) for count in spare_address.split("+")]
        self._fields = [format.fields[name] for name in ("vdata", "dmask", "d16", "tfe", "dim")]
        self._slots = [
            field
            for name, field in sorted(format.fields.items())
            if name.startswith("vaddr") and field.low < 8 * size
        ]
        self.mask = sum(field.mask for field in self._fields + self._slots)

    def text(self, bits: int) -> str:
        data, *address = (register_text("v", *span) for span in self._spans(bits))
        return f"{data}, {address[0]}" if len(address) == 1 else f"{data}, [{', '.join(address)}]"

    def record(self, bits: int, record: Record) -> None:
        roles = (self._role, "addr", "addr1", "addr2", "addr3", "addr4")
        for role, span in zip(roles, self._spans(bits), strict=False):
            record.operands[role] = vector_operand(*span)

    def _spans(self, bits: int) -> list[Span]:
        """The data, then each part of the address."""
        vdata, dmask, d16, tfe, dim = (field.get(bits) for field in self._fields)
        firsts = [vdata, *(slot.get(bits) for slot in self._slots)]
        spare = list(zip(firsts, (self._spare[0], *self._spare[1]), strict=False))
        data, address = self._data[dmask.bit_count() or 1, d16, tfe], self._address[dim]
        if not data or not address:
            return spare
        spans = list(zip(firsts, (data, *self._spread(address)), strict=False))
        overflows = (span for span in spans if sum(span) > VGPR_COUNT and span not in spare)
        return spare if any(overflows) else spans

    def _spread(self, dwords: int) -> Sequence[int]:
        """One dword in each slot, and all that remain in the last."""
        singles = min(dwords, len(self._slots)) - 1
        return [1] * singles + [dwords - singles]
