"""The formats of a buffer's elements, and conversion between those and registers.

A descriptor names its format at run time, so one routine serves all formats, led by a Layout.
"""

from enum import IntEnum
from typing import NamedTuple, Self

from wavedbg.jit import I16, I32, U16, U32, Bool, Double, Single, routine
from wavedbg.softgpu.vocabulary.float_mode import Rounding
from wavedbg.softgpu.vocabulary.floats import F16, F32
from wavedbg.softgpu.vocabulary.rounding import BINARY16, narrow, widen

FORMAT_COUNT = 64
ELEMENT_SIZES = (1, 2, 4, 8, 12, 16)


class Number(IntEnum):
    UNORM = 0  # from 0 to 1
    SNORM = 1  # from -1 to 1
    USCALED = 2  # an integer in memory and a float in registers
    SSCALED = 3
    UINT = 4
    SINT = 5
    FLOAT = 6


_ALL = tuple(Number)
_FIXED_POINT = _ALL[: Number.FLOAT]
_PLAIN = (Number.UINT, Number.SINT, Number.FLOAT)

# In the order of their codes, from 1: the widths of the components from the lowest bits upward.
_FAMILIES = (
    ((8,), _FIXED_POINT),
    ((16,), _ALL),
    ((8, 8), _FIXED_POINT),
    ((32,), _PLAIN),
    ((16, 16), _ALL),
    ((11, 11, 10), (Number.FLOAT,)),
    ((10, 11, 11), (Number.FLOAT,)),
    ((2, 10, 10, 10), (Number.UNORM, Number.SNORM, Number.UINT, Number.SINT)),
    ((10, 10, 10, 2), _FIXED_POINT),
    ((8, 8, 8, 8), _FIXED_POINT),
    ((32, 32), _PLAIN),
    ((16, 16, 16, 16), _ALL),
    ((32, 32, 32), _PLAIN),
    ((32, 32, 32, 32), _PLAIN),
)
_LAYOUTS = [0] + [
    sum(width << 6 * index for index, width in enumerate(widths)) | len(widths) << 24 | number << 27
    for widths, numbers in _FAMILIES
    for number in numbers
]


class Layout(NamedTuple):
    """A format, packed in a word. That of an unbound buffer has no components."""

    word: U32

    @classmethod
    def of(cls, code: U32) -> Self:
        if code.known is None:
            return cls(U32.each(_LAYOUTS).lane(code))
        return cls(U32(_LAYOUTS[code.known % FORMAT_COUNT]))

    @property
    def components(self) -> U32:
        return self.word.field(24, 3)

    @property
    def size(self) -> U32:
        return self.start(U32(4)) >> 3

    def width(self, component: U32 | int) -> U32:
        return self.word.field(6 * component, 6)

    def start(self, component: U32) -> U32:
        """The position of its lowest bit. No component spans two dwords."""
        return sum((self.width(k).where(component > k, 0) for k in range(4)), U32(0))

    def holds(self, *numbers: Number) -> Bool:
        return U32(sum(1 << number for number in numbers)).bit(self.word >> 27)

    @property
    def is_signed(self) -> Bool:
        return self.holds(Number.SNORM, Number.SSCALED, Number.SINT)

    @property
    def is_integer(self) -> Bool:
        return self.holds(Number.UINT, Number.SINT)

    def highest(self, component: U32) -> U32:
        """The greatest integer that a component holds."""
        return U32(-1) >> 32 - self.width(component) + U32(self.is_signed)

    def one(self, *, half: bool) -> U32:
        return U32(1).where(self.is_integer, U32((F16 if half else F32).power_of_two(0).bits))


@routine
def unpack(word: U32, component: U32, *dwords: U32, half: bool) -> U32:
    """One component of an element, as a register or the `half` of one holds it."""
    layout = Layout(word)
    start, width = layout.start(component), layout.width(component)
    dword = dwords[0]
    for number, other in enumerate(dwords[1:], 1):
        dword = other.where(start >> 5 == number, dword)
    on_top = dword << 32 - width - start
    integer = U32(I32(on_top) >> 32 - width).where(layout.is_signed, on_top >> 32 - width)

    whole = Single(I32(integer))
    fraction = whole / Single(I32(layout.highest(component)))
    fixed_point = whole.where(
        layout.holds(Number.USCALED, Number.SSCALED), fraction.where(fraction > -1.0, -1.0)
    )
    # Floats of 10 and 11 bits are halves that have lost their sign and their last places.
    small_float = widen(integer << (15 - width).where(width < 16, 0), BINARY16)
    any_float = integer.cast(Single).where(width == 32, small_float)
    real = any_float.where(layout.holds(Number.FLOAT), fixed_point)
    if not half:
        return integer.where(layout.is_integer, U32(real.bits))

    rounding = U32(Rounding.TOWARD_ZERO).where(width == 32, Rounding.NEAREST)
    short = U16(I32(integer).saturated(I16)).where(layout.is_signed, integer.saturated(U16))
    return U32(short.where(layout.is_integer, U16(narrow(real, BINARY16, rounding, Bool(False)))))


@routine
def pack(word: U32, component: U32, value: U32, *, half: bool) -> U32:
    """The bits of one component, in their place in a dword. What does not fit is clamped."""
    layout = Layout(word)
    width, highest = layout.width(component), layout.highest(component)
    if half:
        extended = U32(I16(value)).where(layout.is_signed, U32(U16(value)))
        value = extended.where(layout.is_integer, U32(widen(U16(value), BINARY16).bits))

    signed = I32(value).min(I32(highest)).max(~I32(highest))
    integer = U32(signed).where(layout.is_signed, value.min(highest))
    any_float = value.where(width == 32, _small_float(value, width))
    real = any_float.where(layout.holds(Number.FLOAT), _normalised(value, highest, layout))
    bits = integer.where(layout.is_integer, real) & U32(-1) >> 32 - width
    return bits.where(width != 0, 0) << layout.start(component)


def _small_float(value: U32, width: U32) -> U32:
    half = F16(narrow(value.cast(Single), BINARY16, U32(Rounding.TOWARD_ZERO), Bool(False)))
    unsigned = U32(half.magnitude).where(half.is_nan | ~half.is_negative, 0) >> 15 - width
    return U32(half.bits).where(width == 16, unsigned)


def _normalised(value: U32, highest: U32, layout: Layout) -> U32:
    number = F32(value)
    magnitude = F32(number.magnitude.min(F32.power_of_two(0).bits))
    steps = (Double(magnitude.exact) * Double(highest) + 0.5).truncated(I32)
    negated = (-steps).where(layout.is_signed, 0)
    return U32(negated.where(number.is_negative, steps).where(~number.is_nan, 0))
