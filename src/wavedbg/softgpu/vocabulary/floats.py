"""The GPU's floats. Their operators obey MODE and give the same NaNs in every tier, on any host.

A float is kept as its bits. The host computes with it only where the answer is one that IEEE 754
fixes, and a NaN result is always replaced by one that we choose.
"""

from collections.abc import Callable
from typing import ClassVar, Self, TypeVar

from wavedbg.jit import U32, UNSIGNED, Bool, Double, Integer, Real, Single, replaced
from wavedbg.softgpu.vocabulary.float_mode import Rounding, mode
from wavedbg.softgpu.vocabulary.rounding import (
    BFLOAT16,
    BINARY16,
    BINARY32,
    BINARY64,
    Format,
    directed_fma,
    narrow,
    widen,
)


class Float:
    format: ClassVar[Format]
    width: ClassVar[int]
    host: ClassVar[type[Real]]  # holds every value of this type exactly

    def __init_subclass__(cls, format: Format) -> None:
        cls.format, cls.width = format, format.width
        cls.host = Double if format.width == 64 else Single

    def __init__(self, bits: Integer | int) -> None:
        self.bits = UNSIGNED[self.width](bits)

    @classmethod
    def power_of_two(cls, exponent: Integer | int) -> Self:
        """For the exponent of a normal number."""
        return cls(UNSIGNED[cls.width](exponent + cls.format.bias) << cls.format.fraction_bits)

    @classmethod
    def default_nan(cls) -> Self:
        return cls(cls.format.sign | cls.format.infinity | cls.format.quiet)

    @property
    def magnitude(self) -> Integer:
        return self.bits & (self.format.sign - 1)

    @property
    def exponent(self) -> Integer:
        """The biased exponent field."""
        return self.magnitude >> self.format.fraction_bits

    @property
    def is_negative(self) -> Bool:
        return self.bits >= self.format.sign

    @property
    def is_zero(self) -> Bool:
        return self.magnitude == 0

    @property
    def is_tiny(self) -> Bool:
        """Zero or denormal."""
        return self.magnitude < self.format.smallest_normal

    @property
    def is_infinite(self) -> Bool:
        return self.magnitude == self.format.infinity

    @property
    def is_nan(self) -> Bool:
        return self.magnitude > self.format.infinity

    @property
    def is_signalling(self) -> Bool:
        return self.is_nan & (self.bits & self.format.quiet == 0)

    def where(self, condition: Bool, otherwise: Self) -> Self:
        return type(self)(self.bits.where(condition, otherwise.bits))

    def quieted(self) -> Self:
        """For a value that is a NaN."""
        return type(self)(self.bits | self.format.quiet)

    def passed_on(self) -> Self:
        """A signalling NaN is quieted in IEEE mode. Anything else is unchanged."""
        return self.quieted().where(self.is_nan & mode().ieee, self)

    def flushed(self) -> Self:
        """With denormals replaced by zeros of the same sign, whatever the mode."""
        return type(self)(self.bits & self.format.sign).where(self.is_tiny, self)

    def as_input(self) -> Self:
        return self._flushed_unless(mode().keeps_input_denormals(self.width))

    def as_output(self) -> Self:
        return self._flushed_unless(mode().keeps_output_denormals(self.width))

    def _flushed_unless(self, keep: Bool) -> Self:
        return type(self)(replaced(self.bits, ~keep, lambda: self.flushed().bits))

    @property
    def exact(self) -> Real:
        """The value on the host, denormal or not."""
        return widen(self.bits, self.format) if self.width < 32 else self.bits.cast(self.host)

    @property
    def real(self) -> Real:
        """The value that arithmetic sees."""
        return self.as_input().exact

    @classmethod
    def rounded(cls, real: Real, rounding: U32 | None = None) -> Self:
        """The nearest value, or the one that MODE asks for. A NaN stays one, but of any kind."""
        direction = mode().rounding(cls.width) if rounding is None else rounding
        saturate = mode().saturates_f16 if cls.format is BINARY16 else Bool(False)

        def narrowed() -> Integer:
            return cls(narrow(real, cls.format, direction, saturate)).bits

        if cls.width < 32:
            return cls(narrowed()).as_output()
        bits = cls.host(real).bits
        if real.width > cls.width:
            bits = replaced(bits, direction != Rounding.NEAREST, narrowed)
        return cls(bits).as_output()

    @classmethod
    def result(cls, real: Real, *inputs: "Float", rounding: U32 | None = None) -> Self:
        """Round an operation's result. A NaN becomes the first NaN input, or the default one."""

        def chosen_nan() -> Integer:
            nan = cls.default_nan()
            for source in reversed(inputs):
                nan = cls._nan_from(source).where(source.is_nan, nan)
            return nan.bits

        return cls(mode().rarely(cls.rounded(real, rounding).bits, real.is_nan, chosen_nan))

    @classmethod
    def _nan_from(cls, source: "Float") -> Self:
        """A NaN with the sign of another, and as much of its payload as fits."""
        kind = UNSIGNED[max(cls.width, source.width)]
        fraction = kind(source.bits) & (source.format.smallest_normal - 1)
        gained = cls.format.fraction_bits - source.format.fraction_bits
        payload = fraction << gained if gained > 0 else fraction >> -gained
        sign = kind(cls.format.sign).where(source.is_negative, 0)
        nan = cls(sign | cls.format.infinity | payload)
        return nan.quieted() if gained < 0 else nan.passed_on()

    def to(self, kind: type["F"], rounding: U32 | None = None) -> "F":
        return kind.result(self.real, self, rounding=rounding)

    def __neg__(self) -> Self:
        return type(self)(self.bits ^ self.format.sign)

    def __abs__(self) -> Self:
        return type(self)(self.magnitude)

    def __add__(self, other: Self) -> Self:
        a, b = self.real, other.real
        return self._arithmetic(a + b, lambda: (a, self.host(1.0), b), self, other)

    def __sub__(self, other: Self) -> Self:
        return self + -other

    def __mul__(self, other: Self) -> Self:
        a, b = self.real, other.real

        def as_fma() -> tuple[Real, Real, Real]:
            # Only a zero of the product's own sign leaves it unchanged in every direction.
            negative = self.is_negative ^ other.is_negative
            return a, b, self.host(-0.0).where(negative, 0.0)

        return self._arithmetic(a * b, as_fma, self, other)

    def fma(self, factor: Self, addend: Self, *, flush: bool = True) -> Self:
        """Without `flush`, denormal inputs are kept whatever the mode."""
        # A binary32 sum would round twice; a binary64 sum of binary16 values cannot land on a tie.
        working = Double if self.width < 32 else self.host
        a, b, c = (working(x.real if flush else x.exact) for x in (self, factor, addend))
        # An invalid product comes before a NaN that is added to it.
        third = self.default_nan().where((a * b).is_nan, addend)
        return self._arithmetic(a.fma(b, c), lambda: (a, b, c), self, factor, third)

    def _arithmetic(
        self, nearest: Real, as_fma: Callable[[], tuple[Real, Real, Real]], *inputs: Self
    ) -> Self:
        rounding = mode().rounding(self.width)
        directed = rounding != Rounding.NEAREST
        real = replaced(nearest, directed, lambda: directed_fma(*as_fma(), rounding))
        return self.result(real, *inputs)

    def scaled(self, exponent: int) -> Self:
        """What `omod` makes of a result. It knows no denormals, and takes -0 for +0."""
        kind = type(self)
        vanishes = self.exponent <= max(-exponent, 0)
        zero = kind(0).where(self.is_tiny, kind(self.bits & self.format.sign))
        return zero.where(vanishes, self * self.power_of_two(exponent))

    def clamped(self) -> Self:
        """Limited to the range from 0 to 1."""
        kind = type(self)
        limited = kind(self.bits.min(self.power_of_two(0).bits).where(~self.is_negative, 0))
        return kind(0).where(mode().clamps_nan, self).where(self.is_nan, limited)


F = TypeVar("F", bound=Float)


class F16(Float, format=BINARY16): ...


class BF16(Float, format=BFLOAT16): ...


class F32(Float, format=BINARY32): ...


class F64(Float, format=BINARY64): ...
