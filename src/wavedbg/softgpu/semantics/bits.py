"""Integer operations that the scalar and the vector unit share."""

from wavedbg.jit import I32, I64, U32, U64, Bool, Integer, N


def leading_zeros(a: N) -> I32:
    return I32(a.leading_zeros()).where(a != 0, -1)


def trailing_zeros(a: N) -> I32:
    return I32(a.trailing_zeros()).where(a != 0, -1)


def leading_sign_bits(a: N) -> I32:
    return leading_zeros((~a).where(a < 0, a))


def reverse(a: N) -> N:
    return a.reversed_bits()


def product(a: Integer, b: Integer) -> U64 | I64:
    """All 64 bits, of two 32-bit factors."""
    return I64(a) * I64(b) if a.signed else U64(a) * U64(b)


def high_product(a: N, b: N) -> U32:
    return product(a, b).halves[1]


def add_with_carry(a: U32, b: U32, carry: Bool) -> tuple[U32, Bool]:
    partial = a + b
    total = partial + U32(carry)
    return total, (partial < a) | (total < partial)


def subtract_with_borrow(a: U32, b: U32, borrow: Bool) -> tuple[U32, Bool]:
    return a - b - U32(borrow), (a < b) | (a == b) & borrow


def extract(value: N, position: U32, count: U32) -> N:
    """`count` bits from a position upward, extended by the sign of the value's type."""
    spare = value.width - count.min(value.width)
    return ((value >> position) << spare >> spare).where(count != 0, 0)


def ones(kind: type[N], count: U32, position: U32) -> N:
    return ((kind(1) << count) - 1) << position
