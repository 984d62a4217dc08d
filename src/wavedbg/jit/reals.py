"""The host's floating point: round to nearest, denormals kept, NaN payloads unspecified."""

import struct
from typing import ClassVar, Self

from wavedbg.jit.values import UNSIGNED, Bool, Integer, N, Value


class Real(Value):
    _pack: ClassVar[str]

    def __init__(self, value: "float | Real | Integer") -> None:
        if isinstance(value, Integer):
            converted = value.cast(type(self), "sitofp" if value.signed else "uitofp")
        elif isinstance(value, Real):
            converted = value.cast(type(self), "fpext" if value.width < self.width else "fptrunc")
        else:
            (rounded,) = struct.unpack(self._pack, struct.pack(self._pack, value))
            converted = self.named("0x" + struct.pack(">d", rounded).hex())
        self.ref, self.lanes = converted.ref, converted.lanes

    @property
    def bits(self) -> Integer:
        return self.cast(UNSIGNED[self.width])

    def truncated(self, kind: type[N]) -> N:
        """Round toward zero. The result is arbitrary where it does not fit."""
        whole = self.cast(kind, "fptosi" if kind.signed else "fptoui")
        return kind.computed(f"freeze {whole}", self.lanes)

    def saturated(self, kind: type[N]) -> N:
        """Toward zero, and to the nearest end of the range from outside it. A NaN gives zero."""
        inside = self.truncated(kind).where(self > kind.lowest(), kind.lowest())
        return inside.where(self < kind.highest() + 1, kind.highest()).where(~self.is_nan, 0)

    def __add__(self, other: Self | float) -> Self:
        return self._combine("fadd", self._peer(other), type(self))

    def __sub__(self, other: Self | float) -> Self:
        return self._combine("fsub", self._peer(other), type(self))

    def __mul__(self, other: Self | float) -> Self:
        return self._combine("fmul", self._peer(other), type(self))

    def __truediv__(self, other: Self | float) -> Self:
        return self._combine("fdiv", self._peer(other), type(self))

    def __rsub__(self, other: float) -> Self:
        return self._peer(other) - self

    def __rtruediv__(self, other: float) -> Self:
        return self._peer(other) / self

    def __neg__(self) -> Self:
        return self.computed(f"fneg {self}", self.lanes)

    def __abs__(self) -> Self:
        return self.intrinsic("fabs", self)

    def __eq__(self, other: Self | float) -> Bool:  # type: ignore[override]
        return self._combine("fcmp oeq", self._peer(other), Bool)

    def __ne__(self, other: Self | float) -> Bool:  # type: ignore[override]
        return self._combine("fcmp une", self._peer(other), Bool)

    def __lt__(self, other: Self | float) -> Bool:
        return self._combine("fcmp olt", self._peer(other), Bool)

    def __le__(self, other: Self | float) -> Bool:
        return self._combine("fcmp ole", self._peer(other), Bool)

    def __gt__(self, other: Self | float) -> Bool:
        return self._combine("fcmp ogt", self._peer(other), Bool)

    def __ge__(self, other: Self | float) -> Bool:
        return self._combine("fcmp oge", self._peer(other), Bool)

    @property
    def is_nan(self) -> Bool:
        return self._combine("fcmp uno", self._peer(0.0), Bool)

    def fma(self, factor: Self | float, addend: Self | float) -> Self:
        return self.intrinsic("fma", self, self._peer(factor), self._peer(addend))

    def sqrt(self) -> Self:
        return self.intrinsic("sqrt", self)

    def floor(self) -> Self:
        return self.intrinsic("floor", self)

    def ceil(self) -> Self:
        return self.intrinsic("ceil", self)

    def trunc(self) -> Self:
        return self.intrinsic("trunc", self)

    def rint(self) -> Self:
        return self.intrinsic("rint", self)


class Single(Real):
    width, element, _pack = 32, "float", "f"


class Double(Real):
    width, element, _pack = 64, "double", "d"
