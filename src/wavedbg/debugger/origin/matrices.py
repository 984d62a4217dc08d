"""An element of a matrix product, as the sum that it is."""

import math
from dataclasses import replace

from wavedbg.debugger.origin.flow import Datum, InRegister, Operation
from wavedbg.debugger.origin.numbers import FLOATS, Number
from wavedbg.debugger.origin.past import Past, Write
from wavedbg.isa.matrices import SIDE, Layout, Place
from wavedbg.isa.signatures import width


def explain(past: Past, write: Write, datum: Datum, cell: InRegister) -> Operation | Datum:
    """It shows the addend and the largest product. The other products are there to be followed."""
    visit, part, _ = write
    layout = Layout.of(part, past.image.code.arch, past.image.wave_size)
    product, size = layout.product, width(layout.product.d)
    wanted = Place(
        cell.register.number - part.operands["dst"].value, cell.lane or 0, cell.shift // size * size
    )
    column = wanted.lane % SIDE
    row = next((row for row in range(SIDE) if layout.d(row, column) == wanted), None)
    if row is None:  # the half that gfx11 leaves alone
        return visit.read(
            part.operands["dst"], f"u{cell.width}", cell.lane, 32 * wanted.register + cell.shift
        )

    def element(role: str, kind: str, place: Place, label: str = "") -> Datum:
        operand = part.operands[role]._replace(high=False)
        return replace(
            visit.read(operand, kind, place.lane, 32 * place.register + place.bit), label=label
        )

    kinds = [
        _readable(kind, part.fields.get("neg_lo", 0) >> i & 1) for i, kind in enumerate(product[:2])
    ]
    pairs = []
    for kept in range(product.kept):
        k = kept
        if product.sparse:
            k = kept // 2 * 4 + element("src2", "u2", layout.index(row, kept)).bits
        a = element("src0", kinds[0], layout.a(row, kept), f"A[{row}][{k}]")
        pairs.append((a, element("src1", kinds[1], layout.b(k, column), f"B[{k}][{column}]")))
    pairs.sort(key=_magnitude, reverse=True)
    addend = element("dst" if product.sparse else "src2", product.d, wanted, f"C[{row}][{column}]")
    inputs = [addend, *(factor for pair in pairs for factor in pair)]
    result = Number(product.d, datum.bits) if cell.width == size else datum.number
    template = f"{{0}} + {{1}} * {{2}} + ({len(pairs) - 1} smaller products)"
    return Operation(visit, cell.lane, "wmma", result, template, inputs)


def _readable(kind: str, is_signed: int) -> str:
    """The 8-bit floats are shown as their bits."""
    return (
        kind if kind in FLOATS else f"{'i' if is_signed and kind[0] == 'i' else 'u'}{width(kind)}"
    )


def _magnitude(pair: tuple[Datum, Datum]) -> float:
    product = abs(pair[0].number.value * pair[1].number.value)
    return math.inf if math.isnan(product) else product
