"""What an instruction's meaning can take and give, beside integers and floats."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from wavedbg.jit import U16, U32, U64, Bool, Integer
from wavedbg.softgpu.vocabulary.dpp import Routing
from wavedbg.softgpu.vocabulary.floats import Float
from wavedbg.softgpu.vocabulary.wave import Wave

Number = Integer | Float
T = TypeVar("T", bound=Number)


@dataclass(frozen=True)
class Pair(Generic[T]):
    """Two 16-bit numbers in one register."""

    low: T
    high: T

    @property
    def bits(self) -> U32:
        return U32(U16(bits_of(self.low))) | U32(bits_of(self.high)) << 16


class Dwords(list[U32]):
    """Consecutive registers, as many as the operand has."""


@dataclass(frozen=True)
class Register:
    """An operand's place rather than its value, for instructions that look past EXEC."""

    wave: Wave
    is_vector: bool
    index: U32
    dwords: int
    shift: U32  # to the half that a 16-bit operand uses
    routing: Routing | None  # under DPP

    @property
    def enabled(self) -> Bool:
        return self.routing.written if self.routing else self.wave.active

    @property
    def address(self) -> U64:
        assert self.is_vector
        return self.wave.vector_address(self.index)

    def read(self, dword: int = 0) -> U32:
        """Every lane, active or not. Under DPP, only the first source may be read this way."""
        index = self.index + dword
        value = self.wave.vector(index) if self.is_vector else self.wave.scalar(U32, index)
        return self.routing.fetch(value) if self.routing else value

    def write(self, value: U32, dword: int = 0, lanes: Bool | None = None) -> None:
        """A VGPR is written in the lanes that EXEC and DPP enable, unless others are given."""
        index = self.index + dword
        if self.is_vector:
            self.wave.set_vector(index, value, self.enabled if lanes is None else lanes)
        else:
            self.wave.set_scalar(index, value)


@dataclass(frozen=True)
class Tile(Generic[T]):
    """VGPRs in memory, or in their place a constant that fills as many."""

    address: U64


def bits_of(number: Number) -> Integer:
    return number.bits if isinstance(number, Float) else number


def dwords_of(value: Number | Pair[T] | Dwords) -> Dwords:
    if isinstance(value, Dwords):
        return value
    bits = value.bits if isinstance(value, Pair) else bits_of(value)
    if bits.width == 64:
        return Dwords(U64(bits).halves)
    return Dwords([U32(U16(bits) if bits.width == 16 else bits)])
