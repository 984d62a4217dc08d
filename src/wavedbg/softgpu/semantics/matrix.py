"""WMMA and SWMMAC: a product of matrices that are spread over the whole wave, whatever EXEC is.

One routine does the work, in place in the register file. Its values have 16 lanes: a column of A,
or a row of B, C or D.
"""

import math
from collections.abc import Sequence
from typing import Generic, NamedTuple

from wavedbg.isa import Arch, matrices
from wavedbg.isa.matrices import SIDE, Layout, Place, Product
from wavedbg.jit import I32, U32, U64, Bool, Single, V, counting, give_if, routine
from wavedbg.jit.memory import load, reserved, store
from wavedbg.softgpu.semantics import dots, integer
from wavedbg.softgpu.semantics.fp8 import BYTE_FLOATS
from wavedbg.softgpu.vocabulary.float_mode import FloatMode, mode
from wavedbg.softgpu.vocabulary.floats import BF16, F16, F32, Float
from wavedbg.softgpu.vocabulary.meaning import APPROXIMATIONS, UnsupportedError, define
from wavedbg.softgpu.vocabulary.operands import Register, T, Tile
from wavedbg.softgpu.vocabulary.rounding import BINARY32
from wavedbg.softgpu.vocabulary.wave import Wave

_FLOATS: dict[str, type[Float]] = {"f16": F16, "bf16": BF16, "f32": F32}
_A, _B, _C = 1, 2, 4  # their bits in a modifier
_LARGEST_F16 = 65504.0

_Factors = Sequence[tuple[Single, Single]]


class _Variant(NamedTuple):
    """All that a routine is compiled for."""

    layout: Layout
    neg_lo: int
    neg_hi: int
    clamp: bool


def dense(
    wave: Wave,
    a: Register,
    b: Register,
    c: Tile[T],
    dst: Register,
    *,
    op_sel: int,
    neg_lo: int,
    neg_hi: int,
    clamp: bool,
    product: Product,
) -> None:
    if op_sel & ~_C:
        raise UnsupportedError("op_sel on a factor of a matrix product is not supported")
    layout = Layout(product, wave.arch, wave.size, high=bool(op_sel))
    addresses = a.address, b.address, c.address, dst.address, U64(0)
    _run(wave, addresses, _Variant(layout, neg_lo, neg_hi, clamp))


def sparse(
    wave: Wave,
    a: Register,
    b: Register,
    indices: Register,
    dst: Register,
    *,
    index_key: int,
    neg_lo: int,
    neg_hi: int,
    clamp: bool,
    product: Product,
) -> None:
    layout = Layout(product, wave.arch, wave.size, index_key=index_key)
    addresses = a.address, b.address, dst.address, dst.address, indices.address
    _run(wave, addresses, _Variant(layout, neg_lo, neg_hi, clamp))


def _run(wave: Wave, addresses: tuple[U64, U64, U64, U64, U64], variant: _Variant) -> None:
    product = variant.layout.product
    signedness = _A | _B if product.d == "i32" else 0
    if product.a not in _FLOATS and (variant.neg_lo & ~signedness or variant.neg_hi):
        raise UnsupportedError(f"a product of {product.a} matrices cannot negate an operand")
    copies_agree = _multiply(*addresses, wave.mode.register, variant=variant)
    if variant.layout.is_replicated:
        wave.require(copies_agree, "gfx11 needs the same A and B in every group of 16 lanes")


class _Matrix(NamedTuple):
    """An operand's registers. A line is the 16 elements that start at a place."""

    address: U64
    wave_size: int

    def line(self, place: Place) -> U32:
        """With whatever lies above each element."""
        return load(U32, self._at(place), SIDE) >> place.bit

    def set_line(self, place: Place, width: int, line: U32) -> None:
        others = ~((2**width - 1) << place.bit)
        store(self._at(place), load(U32, self._at(place), SIDE) & others | line << place.bit)

    def differs_between_groups(self, last: Place) -> Bool:
        difference = U32(0)
        for register in range(last.register + 1):
            first = self.line(Place(register, 0, 0))
            for lane in range(SIDE, self.wave_size, SIDE):
                difference |= first ^ self.line(Place(register, lane, 0))
        return (difference != 0).any()

    def _at(self, place: Place) -> U64:
        return self.address + 4 * (place.register * self.wave_size + place.lane)


class _Lines(Generic[V]):
    """Lines on the stack, where a loop can index them."""

    def __init__(self, lines: Sequence[V]) -> None:
        self._kind = type(lines[0])
        self._address = reserved(4 * SIDE * len(lines))
        for number, line in enumerate(lines):
            self[U32(number)] = line

    def __getitem__(self, number: U32) -> V:
        return load(self._kind, self._address + U64(number) * (4 * SIDE), SIDE)

    def __setitem__(self, number: U32, line: V) -> None:
        store(self._address + U64(number) * (4 * SIDE), line)

    def element(self, number: int, lane: U32) -> V:
        return load(self._kind, self._address + U64(lane) * 4 + 4 * SIDE * number)


@routine
def _multiply(
    a: U64, b: U64, c: U64, d: U64, indices: U64, mode_register: U32, *, variant: _Variant
) -> Bool:
    """Say whether the copies of A and B agree. If they do not, nothing is written."""
    layout = variant.layout
    left, right, addend, result, index = (
        _Matrix(address, layout.wave_size) for address in (a, b, c, d, indices)
    )
    if layout.is_replicated:
        for factor in (left, right):
            give_if(factor.differs_between_groups(layout.a(0, SIDE - 1)), Bool(False))

    with FloatMode(mode_register, layout.arch).applied():
        factors = _FactorTable(left, right, index, variant)
        rows = _Lines([addend.line(layout.d(row, 0)) for row in range(SIDE)])
        add = _add_integers if layout.product.d == "i32" else _add_floats
        add(rows, factors, variant)

    for number in range(SIDE):
        result.set_line(layout.d(number, 0), matrices.width(layout.product.d), rows[U32(number)])
    return Bool(True)


class _FactorTable:
    """A and B as F32s, which also hold any sum of products of small integers exactly."""

    def __init__(self, a: _Matrix, b: _Matrix, indices: _Matrix, variant: _Variant) -> None:
        layout, product = variant.layout, variant.layout.product
        kept = range(product.kept)
        columns = [_value(a.line(layout.a(0, k)), _A, variant) for k in kept]
        self._columns = _Lines([-x if _negates(k, variant) else x for k, x in enumerate(columns)])
        self._rows = [_value(b.line(layout.b(k, 0)), _B, variant) for k in range(product.depth)]
        self._sparse = None
        if product.sparse:
            choices = [(indices.line(layout.index(0, k)) & 3) + k // 2 * 4 for k in kept]
            self._sparse = _Lines(self._rows), _Lines(choices)

    def of_row(self, row: U32, step: range) -> _Factors:
        """Some elements of a row of A, each with the row of B that it multiplies."""
        return [(self._columns.element(k, row), self._partner(k, row)) for k in step]

    def _partner(self, k: int, row: U32) -> Single:
        if self._sparse is None:
            return self._rows[k]
        rows, choices = self._sparse
        return rows[choices.element(k, row)]


def _value(bits: U32, operand: int, variant: _Variant) -> Single:
    product = variant.layout.product
    name = product.a if operand == _A else product.b
    if name in _FLOATS:
        return dots.term(_FLOATS[name](bits))
    if name in BYTE_FLOATS:
        return BYTE_FLOATS[name].exact(bits)
    signed = Bool(variant.neg_lo & operand != 0)
    return Single(dots.element(bits, 0, matrices.width(name), signed))


def _negates(k: int, variant: _Variant) -> bool:
    """`neg_lo` acts on the factors of even products, and `neg_hi` on those of odd ones."""
    signs = variant.neg_hi if k % 2 else variant.neg_lo
    return variant.layout.product.a in _FLOATS and signs & (_A | _B) in (_A, _B)


# Each step has its own loop over the rows, since a processor overlaps only short chains of work.


def _add_integers(rows: _Lines[U32], factors: _FactorTable, variant: _Variant) -> None:
    for step in _steps(variant):
        with counting(SIDE) as row:
            part = _accumulated(Single(0.0), factors.of_row(row, step)).truncated(I32)
            rows[row] = U32(integer.add(I32(rows[row]), part, clamp=variant.clamp))


def _add_floats(rows: _Lines[U32], factors: _FactorTable, variant: _Variant) -> None:
    kind = _FLOATS[variant.layout.product.d]
    with counting(SIDE) as row:
        addend = abs(kind(rows[row])) if variant.neg_hi & _C else kind(rows[row])
        rows[row] = U32(dots.term(-addend if variant.neg_lo & _C else addend).bits)
    for step in _steps(variant):
        with counting(SIDE) as row:
            total = _accumulated(rows[row].cast(Single), factors.of_row(row, step))
            rows[row] = U32(_shortened(total, kind).bits)
    with counting(SIDE) as row:
        rows[row] = U32(dots.finished(rows[row].cast(Single), kind).bits)


def _steps(variant: _Variant) -> list[range]:
    """The groups of products after which hardware narrows or saturates its running sum."""
    product = variant.layout.product
    if matrices.width(product.d) == 32 and not variant.clamp:
        length = product.kept
    elif variant.layout.arch is Arch.GFX1100:
        length = 4 if product.a == "iu4" else 2
    else:
        length = product.kept // 2 if variant.clamp else 4
    return [range(start, start + length) for start in range(0, product.kept, length)]


def _accumulated(total: Single, factors: _Factors) -> Single:
    for a, b in factors:
        total = a.fma(b, total)
    return total


def _shortened(total: Single, kind: type[Float]) -> Single:
    """The value that a sum has as a result of a type, without the cost of changing format."""
    bits = U32(total.bits)
    if kind is not F16:
        return (bits >> (32 - kind.width) << (32 - kind.width)).cast(Single)
    # Adding a number whose ulp is an F16's at this size makes the host round away the rest.
    binade = (bits & BINARY32.infinity).max(_bits_of(2.0**-14)).min(_bits_of(2.0**16))
    bulk = (binade + (_bits_of(1.5 * 2**13) - _bits_of(1.0))).cast(Single)
    rounded = total + bulk - bulk
    saturates = mode().saturates_f16 & (abs(rounded) > _LARGEST_F16) & (abs(rounded) < math.inf)
    largest = (bits & BINARY32.sign | _bits_of(_LARGEST_F16)).cast(Single)
    # Scaled up, a number overflows an F32 just if it is too large for an F16.
    return largest.where(saturates, rounded * 2.0**112 * 2.0**-112)


def _bits_of(number: float) -> U32:
    return U32(Single(number).bits)


_BOUND = (
    "rounds to an F32 after each product, where hardware adds 2 to 8 at once; "
    "a 16-bit sum is also narrowed after every 2 (gfx11) or 4 (gfx12)"
)

_EITHER_FAMILY = (
    *("f32_16x16x{}_f16", "f32_16x16x{}_bf16", "f16_16x16x{}_f16", "bf16_16x16x{}_bf16"),
    *(f"f32_16x16x{{}}_{a}_{b}" for a in BYTE_FLOATS for b in BYTE_FLOATS),
    *("i32_16x16x{}_iu8", "i32_16x16x{}_iu4"),
)
for family, function, depth in (("wmma", dense, 16), ("swmmac", sparse, 32)):
    for ending in (*(e.format(depth) for e in _EITHER_FAMILY), f"i32_16x16x{2 * depth}_iu4"):
        name = f"v_{family}_{ending}"
        shape = matrices.product(name)
        define(name, function, _FLOATS.get(shape.d, I32), product=shape)
        if shape.d in _FLOATS:
            APPROXIMATIONS[name] = _BOUND
