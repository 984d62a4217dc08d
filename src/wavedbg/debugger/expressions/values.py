"""Typed values across the lanes of a wave.

Every array here has one row per lane, or a single row when all lanes agree. NumPy's
broadcasting then keeps track of which results are uniform.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wavedbg.debugger.expressions.types import BFLOAT16, Array, Field, Number, Pointer, Struct, Type
from wavedbg.errors import InputError
from wavedbg.target import Space

Lanes = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Value:
    type: Type
    bits: NDArray[np.uint8]  # indexed by row, then byte

    @classmethod
    def of(cls, type: Number | Pointer, numbers: ArrayLike) -> Self:
        """Convert numbers as a C cast does."""
        with np.errstate(all="ignore"):
            rows = np.atleast_1d(numbers).astype(type.dtype)
        if type == BFLOAT16:
            rows = _narrow_to_bfloat16(rows)
        return cls(type, rows.reshape(-1, 1).view(np.uint8))

    @classmethod
    def from_bytes(cls, type: Type, data: bytes) -> Self:
        return cls(type, np.frombuffer(data, np.uint8).reshape(1, -1))

    @property
    def uniform(self) -> bool:
        return len(self.bits) == 1

    def lane(self, lane: int) -> "Value":
        return self if self.uniform else Value(self.type, self.bits[lane : lane + 1])

    def part(self, type: Type, offset: int) -> "Value":
        return Value(type, self.bits[:, offset : offset + type.size])

    def member(self, field: Field) -> "Value":
        if field.bits is None or not isinstance(field.type, Number):
            return self.part(field.type, field.offset)
        stream = np.unpackbits(self.bits[:, field.offset :], axis=1, bitorder="little")
        digits = stream[:, field.bits.start : field.bits.stop]
        padding = ((0, 0), (0, 8 * field.type.size - len(field.bits)))
        signed = field.type.dtype.kind == "i"
        extended = np.pad(digits, padding, "edge") if signed else np.pad(digits, padding)
        return Value(field.type, np.packbits(extended, axis=1, bitorder="little"))

    def elements(self, array: Array) -> NDArray[np.uint8]:
        """Indexed by row, element and byte."""
        return self.bits.reshape(len(self.bits), -1, array.element.size)[:, : array.count]

    def numbers(self) -> NDArray[Any]:
        """One number per row; an address for a pointer."""
        if not isinstance(self.type, Number | Pointer):
            raise InputError(f"a value of type {self.type} is not a number")
        bits = np.ascontiguousarray(self.bits)
        if self.type == BFLOAT16:
            return (bits.view(np.uint16)[:, 0].astype(np.uint32) << 16).view(np.float32)
        return bits.view(self.type.dtype)[:, 0]

    def address(self) -> tuple[Space, int]:
        """Where the first row points."""
        match self.type:
            case Pointer(space=space):
                return space, int(self.numbers()[0])
            case Number(is_float=False):
                return Space.GLOBAL, int(self.numbers()[0]) % 2**64
        raise InputError(f"a value of type {self.type} is not an address")

    def to_numpy(self) -> NDArray[Any]:
        """Arrays gain an axis, and structs become records."""
        match self.type:
            case Array(element, count):
                flat = Value(element, self.elements(self.type).reshape(-1, element.size)).to_numpy()
                return flat.reshape(len(self.bits), count, *flat.shape[1:])
            case Struct(fields=fields):
                columns = {field.name: self.member(field).to_numpy() for field in fields}
                layout = [(name, data.dtype, data.shape[1:]) for name, data in columns.items()]
                records = np.empty(len(self.bits), layout)
                for name, data in columns.items():
                    records[name] = data
                return records
        return self.numbers()


@dataclass(frozen=True, eq=False)
class Place:
    """An object in memory that has not been read yet."""

    type: Type
    space: Space
    addresses: NDArray[np.uint64]

    def part(self, type: Type, offset: int) -> "Place":
        return Place(type, self.space, self.addresses + np.uint64(offset))

    def pointer(self) -> Value:
        return Value.of(Pointer(self.type, self.space), self.addresses)


def _narrow_to_bfloat16(floats: NDArray[np.float32]) -> NDArray[np.uint16]:
    bits = floats.view(np.uint32)
    nearest_even = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
    return np.where(np.isnan(floats), 0x7FC0, nearest_even).astype(np.uint16)
