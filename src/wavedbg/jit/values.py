"""Lane values: numbers whose operators emit the code that computes them.

A value has one element per lane, or a single element that stands for every lane. Operators mix
the two freely, take Python numbers as constants, and fold what is known while tracing.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self, TypeVar

from wavedbg.jit.function import current

UNIFORM = 1


class Value:
    width: ClassVar[int]
    element: ClassVar[str]

    ref: str  # how LLVM refers to it
    lanes: int = UNIFORM
    known: int | None = None  # the value of a uniform integer constant

    @classmethod
    def named(cls, ref: str, lanes: int = UNIFORM) -> Self:
        value = object.__new__(cls)
        value.ref, value.lanes = ref, lanes
        return value

    @classmethod
    def computed(cls, operation: str, lanes: int) -> Self:
        return cls.named(current().compute(operation), lanes)

    @classmethod
    def intrinsic(cls, name: str, *arguments: "Value", flags: str = "") -> Self:
        """Call an LLVM intrinsic that is overloaded on its result, lane by lane."""
        lanes = max(argument.lanes for argument in arguments)
        spread = [argument.spread(lanes) for argument in arguments]
        result = cls.llvm_type(lanes)
        callee = f"{result} @llvm.{name}.{cls.mangled(lanes)}"
        types = ", ".join(argument.ir_type for argument in spread) + (", i1" if flags else "")
        current().declare(f"declare {callee}({types})")
        return cls.computed(f"call {callee}({', '.join(map(str, spread))}{flags})", lanes)

    @classmethod
    def llvm_type(cls, lanes: int) -> str:
        return cls.element if lanes == UNIFORM else f"<{lanes} x {cls.element}>"

    @classmethod
    def mangled(cls, lanes: int) -> str:
        element = cls.element if cls.element.startswith("i") else f"f{cls.width}"
        return element if lanes == UNIFORM else f"v{lanes}{element}"

    @property
    def ir_type(self) -> str:
        return self.llvm_type(self.lanes)

    def __str__(self) -> str:
        return f"{self.ir_type} {self.ref}"

    def __bool__(self) -> bool:
        raise TypeError("a lane value has no truth while tracing; use `where` or `when`")

    def spread(self, lanes: int) -> Self:
        """The same value, with an element for each of `lanes`."""
        if self.lanes == lanes:
            return self
        if self.lanes != UNIFORM:
            raise TypeError(f"{self.lanes} lanes meet {lanes}")
        if not self.ref.startswith("%"):
            return self.named(f"splat ({self})", lanes)
        first = self.computed(f"insertelement {self.llvm_type(lanes)} poison, {self}, i32 0", lanes)
        return first.shuffle([0] * lanes)

    def lane(self, index: "int | Integer") -> Self:
        """One lane's element, as a uniform value. The index wraps around the lanes."""
        if self.lanes == UNIFORM:
            return self
        return self.computed(f"extractelement {self}, {U32(index) & (self.lanes - 1)}", UNIFORM)

    def shuffle(self, sources: Sequence[int], second: Self | None = None) -> Self:
        """Lane i takes lane `sources[i]`. The lanes of `second` are numbered after ours."""
        if self.lanes == UNIFORM and second is None:
            return self
        inputs = [self] if second is None else [self, second]
        if len(sources) == self.lanes and any(sources):
            inputs = [value._fenced() for value in inputs]
        first, other, *_ = *inputs, f"{self.ir_type} poison"
        return self.computed(f"shufflevector {first}, {other}, {U32.each(sources)}", len(sources))

    def _fenced(self) -> Self:
        """For AVX-512, LLVM 22 drops a load's mask if its user has the same, even in a shuffle."""
        words, odd = divmod(self.width * self.lanes, 32)
        if self.width == 1 or odd or not self.ref.startswith("%"):
            return self
        function, floats = current(), f"<{words} x float>"
        fence = f"{floats} @llvm.arithmetic.fence.v{words}f32"
        function.declare(f"declare {fence}({floats})")
        before = function.compute(f"bitcast {self} to {floats}")
        after = function.compute(f"call {fence}({floats} {before})")
        return self.computed(f"bitcast {floats} {after} to {self.ir_type}", self.lanes)

    def cast(self, kind: "type[V]", operation: str = "bitcast") -> "V":
        if kind.element == self.element:
            return kind.named(self.ref, self.lanes)
        return kind.computed(f"{operation} {self} to {kind.llvm_type(self.lanes)}", self.lanes)

    def _combine(self, operation: str, other: "Value", result: "type[V]") -> "V":
        lanes = max(self.lanes, other.lanes)
        return result.computed(
            f"{operation} {self.spread(lanes)}, {other.spread(lanes).ref}", lanes
        )

    def _peer(self, other: Any) -> Self:
        """An operand of our own type: nothing converts implicitly but Python's numbers."""
        kind: Any = type(self)
        if isinstance(other, Value) and type(other) is not kind:
            raise TypeError(f"{kind.__name__} meets {type(other).__name__}")
        peer: Self = other if type(other) is kind else kind(other)
        return peer

    def where(self, condition: "Bool", otherwise: "Self | float") -> Self:
        """This value in the lanes where a condition holds, and another in the rest."""
        other = self._peer(otherwise)
        if condition.known is not None:
            return self if condition.known else other
        lanes = max(condition.lanes, self.lanes, other.lanes)
        return self.computed(
            f"select {condition}, {self.spread(lanes)}, {other.spread(lanes)}", lanes
        )


V = TypeVar("V", bound=Value)


class _Bits(Value):
    """What integers and truth values share."""

    signed: ClassVar[bool] = False

    def __init_subclass__(cls, width: int = 0, signed: bool = False) -> None:
        cls.width, cls.element, cls.signed = width, f"i{width}", signed

    def __init__(self, value: "int | _Bits") -> None:
        """Convert as C does: truncate, or extend by the sign of the source."""
        source = value.known if isinstance(value, _Bits) and value.known is not None else value
        if isinstance(source, int):
            bias = 1 << (self.width - 1) if self.signed else 0
            self.known = (source + bias) % (1 << self.width) - bias
            self.ref = str(self.known)
        else:
            extend = "sext" if source.signed else "zext"
            converted = source.cast(type(self), "trunc" if source.width > self.width else extend)
            self.ref, self.lanes = converted.ref, converted.lanes

    @classmethod
    def each(cls, elements: Iterable[int]) -> Self:
        """A constant with an element for each lane."""
        texts = [str(cls(element)) for element in elements]
        return cls.named(f"<{', '.join(texts)}>", len(texts))

    def _binary(
        self, operation: str, fold: Callable[[int, int], int], other: Self | int, neutral: int
    ) -> Self:
        peer = self._peer(other)
        if self.known is not None and peer.known is not None:
            return type(self)(fold(self.known, peer.known))
        if peer.known == neutral:
            return self
        if self.known == neutral and operation in ("add", "mul", "and", "or", "xor"):
            return peer
        return self._combine(operation, peer, type(self))

    def __and__(self, other: Self | int) -> Self:
        if 0 in (self.known, self._peer(other).known):
            return type(self)(0)
        return self._binary("and", operator.and_, other, -1 if self.signed else 2**self.width - 1)

    def __or__(self, other: Self | int) -> Self:
        return self._binary("or", operator.or_, other, 0)

    def __xor__(self, other: Self | int) -> Self:
        return self._binary("xor", operator.xor, other, 0)

    def __invert__(self) -> Self:
        return self ^ -1

    def __rand__(self, other: int) -> Self:
        return self & other

    def __ror__(self, other: int) -> Self:
        return self | other


class Bool(_Bits, width=1):
    def __or__(self, other: Self | int) -> Self:
        if 1 in (self.known, self._peer(other).known):
            return type(self)(True)
        return super().__or__(other)

    def mask(self, lanes: int) -> "U64":
        """One bit for each lane."""
        if self.lanes == UNIFORM:
            return U64(2**lanes - 1).where(self, 0)
        bits = current().compute(f"bitcast {self} to i{lanes}")
        return U64.named(bits) if lanes == 64 else U64.computed(f"zext i{lanes} {bits} to i64", 1)

    def any(self) -> "Bool":
        return self if self.lanes == UNIFORM else self.mask(self.lanes) != 0

    def all(self) -> "Bool":
        return ~(~self).any()


class Integer(_Bits):
    """Arithmetic wraps, and shift counts wrap around the width, as they do on the GPU."""

    @classmethod
    def lowest(cls) -> int:
        return -(1 << (cls.width - 1)) if cls.signed else 0

    @classmethod
    def highest(cls) -> int:
        return cls.lowest() + (1 << cls.width) - 1

    def __add__(self, other: Self | int) -> Self:
        return self._binary("add", operator.add, other, 0)

    def __sub__(self, other: Self | int) -> Self:
        return self._binary("sub", operator.sub, other, 0)

    def __mul__(self, other: Self | int) -> Self:
        return self._binary("mul", operator.mul, other, 1)

    def __radd__(self, other: int) -> Self:
        return self + other

    def __rsub__(self, other: int) -> Self:
        return type(self)(other) - self

    def __rmul__(self, other: int) -> Self:
        return self * other

    def __neg__(self) -> Self:
        return 0 - self

    def __abs__(self) -> Self:
        return (-self).where(self < 0, self)

    def __divmod__(self, other: Self | int) -> tuple[Self, Self]:
        """Unsigned. A divisor of zero acts as one, since the host must never trap."""
        divisor = self._peer(other)
        divisor = divisor.where(divisor != 0, 1)
        kind = type(self)
        return self._combine("udiv", divisor, kind), self._combine("urem", divisor, kind)

    def __lshift__(self, count: "Integer | int") -> Self:
        return self._binary("shl", operator.lshift, self._count(count), 0)

    def __rshift__(self, count: "Integer | int") -> Self:
        operation = "ashr" if self.signed else "lshr"
        return self._binary(operation, operator.rshift, self._count(count), 0)

    def _count(self, count: "Integer | int") -> Self:
        return type(self)(count) & (self.width - 1)

    def _compare(self, relation: str, fold: Callable[[int, int], bool], other: Self | int) -> Bool:
        peer = self._peer(other)
        if self.known is not None and peer.known is not None:
            return Bool(fold(self.known, peer.known))
        if relation not in ("eq", "ne"):
            relation = ("s" if self.signed else "u") + relation
        return self._combine(f"icmp {relation}", peer, Bool)

    def __eq__(self, other: Self | int) -> Bool:  # type: ignore[override]
        return self._compare("eq", operator.eq, other)

    def __ne__(self, other: Self | int) -> Bool:  # type: ignore[override]
        return self._compare("ne", operator.ne, other)

    def __lt__(self, other: Self | int) -> Bool:
        return self._compare("lt", operator.lt, other)

    def __le__(self, other: Self | int) -> Bool:
        return self._compare("le", operator.le, other)

    def __gt__(self, other: Self | int) -> Bool:
        return self._compare("gt", operator.gt, other)

    def __ge__(self, other: Self | int) -> Bool:
        return self._compare("ge", operator.ge, other)

    def min(self, other: Self | int) -> Self:
        return self.where(self < other, other)

    def max(self, other: Self | int) -> Self:
        return self.where(self > other, other)

    def saturating_add(self, other: Self) -> Self:
        return self.intrinsic("sadd.sat" if self.signed else "uadd.sat", self, other)

    def saturating_sub(self, other: Self) -> Self:
        return self.intrinsic("ssub.sat" if self.signed else "usub.sat", self, other)

    def saturated(self, kind: type["N"]) -> "N":
        """The nearest value that a narrower type can hold."""
        return kind(self.min(kind.highest()).max(max(kind.lowest(), self.lowest())))

    def bit(self, position: "Integer | int") -> Bool:
        return self & (type(self)(1) << position) != 0

    def field(self, position: "Integer | int", count: int) -> Self:
        """`count` bits from a position upward, extended by the sign of this type."""
        if self.signed:
            return (self >> position) << (self.width - count) >> (self.width - count)
        return (self >> position) & ((1 << count) - 1)

    def count_ones(self) -> Self:
        return self.intrinsic("ctpop", self)

    def leading_zeros(self) -> Self:
        return self.intrinsic("ctlz", self, flags=", i1 false")

    def trailing_zeros(self) -> Self:
        return self.intrinsic("cttz", self, flags=", i1 false")

    def reversed_bits(self) -> Self:
        return self.intrinsic("bitreverse", self)


N = TypeVar("N", bound=Integer)


class U8(Integer, width=8): ...


class I8(Integer, width=8, signed=True): ...


class U16(Integer, width=16): ...


class I16(Integer, width=16, signed=True): ...


class U32(Integer, width=32): ...


class I32(Integer, width=32, signed=True): ...


class _Wide(Integer):
    """A 64-bit integer that remembers the two registers it came from.

    Address arithmetic can then stay in 32-bit lanes, with no interleaving and no separating.
    """

    _halves: tuple[U32, U32] | None = None

    def __init__(self, value: int | _Bits) -> None:
        super().__init__(value)
        if isinstance(value, _Wide):
            self._halves = value._halves
        elif isinstance(value, U32 | I32) and value.lanes != UNIFORM:
            self._halves = U32(value), U32(value >> 31 if value.signed else 0)

    @classmethod
    def join(cls, low: U32, high: U32) -> Self:
        lanes = max(low.lanes, high.lanes)
        if lanes == UNIFORM:
            whole = cls(low) | cls(high) << 32
        else:
            order = [lane + half * lanes for lane in range(lanes) for half in (0, 1)]
            pairs = low.spread(lanes).shuffle(order, high.spread(lanes))
            whole = cls.computed(f"bitcast {pairs} to {cls.llvm_type(lanes)}", lanes)
        whole._halves = low, high
        return whole

    @property
    def halves(self) -> tuple[U32, U32]:
        if self._halves is not None:
            return self._halves
        if self.lanes == UNIFORM:
            return U32(self), U32(self >> 32)
        count = 2 * self.lanes
        pairs = U32.computed(f"bitcast {self} to {U32.llvm_type(count)}", count)
        return pairs.shuffle(range(0, count, 2)), pairs.shuffle(range(1, count, 2))

    def __add__(self, other: Self | int) -> Self:
        peer = self._peer(other)
        if not (self._is_in_halves and peer._is_in_halves) or self.lanes == peer.lanes == UNIFORM:
            return super().__add__(peer)
        (low, high), (other_low, other_high) = self.halves, peer.halves
        total = low + other_low
        return self.join(total, high + other_high + U32(total < other_low))

    def __lshift__(self, count: Integer | int) -> Self:
        if not (places := self._places_by_halves(count)):
            return super().__lshift__(count)
        low, high = self.halves
        return self.join(low << places, high << places | low >> (32 - places))

    def __rshift__(self, count: Integer | int) -> Self:
        if not (places := self._places_by_halves(count)):
            return super().__rshift__(count)
        low, high = self.halves
        upper = U32(I32(high) >> places) if self.signed else high >> places
        return self.join(low >> places | high << (32 - places), upper)

    def __mul__(self, other: Self | int) -> Self:
        """The low half needs only the low halves, and is often all that is used."""
        peer = self._peer(other)
        product = super().__mul__(peer)
        if product.lanes == UNIFORM or not self._is_in_halves or not peer._is_in_halves:
            return product
        return self.join(self.halves[0] * peer.halves[0], product.halves[1])

    def _places_by_halves(self, count: Integer | int) -> int:
        """The count of a shift that each half can make by itself, or else 0."""
        places = self._count(count).known or 0
        return places if self._halves is not None and self.lanes != UNIFORM and places < 32 else 0

    @property
    def _is_in_halves(self) -> bool:
        return self._halves is not None or self.lanes == UNIFORM


class U64(_Wide, width=64): ...


class I64(_Wide, width=64, signed=True): ...


UNSIGNED: dict[int, type[Integer]] = {8: U8, 16: U16, 32: U32, 64: U64}
SIGNED: dict[int, type[Integer]] = {8: I8, 16: I16, 32: I32, 64: I64}
