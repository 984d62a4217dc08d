"""C types, as far as is needed to lay a value out in memory."""

import re
from dataclasses import dataclass, field
from enum import StrEnum


class Encoding(StrEnum):
    SIGNED = "signed"
    UNSIGNED = "unsigned"
    FLOAT = "float"
    BFLOAT = "bfloat"
    BOOL = "bool"


@dataclass(frozen=True)
class DataType:
    name: str
    size: int

    @property
    def is_empty(self) -> bool:
        """Whether it is a struct with nothing in it, such as a lambda that captures nothing."""
        return isinstance(self, Struct) and not self.members


@dataclass(frozen=True)
class Unknown(DataType):
    """The file does not say what the bytes mean. The name may be empty."""


@dataclass(frozen=True)
class Number(DataType):
    encoding: Encoding
    enumerators: dict[str, int] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Pointer(DataType):
    """Eight bytes for global and generic addresses, four for LDS and scratch."""


@dataclass(frozen=True)
class Array(DataType):
    """An array or a vector. A vector of three is padded to four."""

    element: DataType
    count: int
    is_vector: bool = False


@dataclass(frozen=True)
class Member:
    name: str
    offset: int
    type: DataType
    bits: range | None = None  # of a bit-field, counted from `offset`


@dataclass(frozen=True)
class Struct(DataType):
    """A struct, class or union, with the members of bases and of nameless parts brought in."""

    members: tuple[Member, ...]


_NUMBERS = {
    spelling: (size, encoding)
    for spellings, size, encoding in (
        ("bool", 1, Encoding.BOOL),
        ("char,signed char", 1, Encoding.SIGNED),
        ("uchar,unsigned char", 1, Encoding.UNSIGNED),
        ("short", 2, Encoding.SIGNED),
        ("ushort,unsigned short", 2, Encoding.UNSIGNED),
        ("int", 4, Encoding.SIGNED),
        ("uint,unsigned int", 4, Encoding.UNSIGNED),
        ("long,long long", 8, Encoding.SIGNED),
        ("ulong,unsigned long,unsigned long long", 8, Encoding.UNSIGNED),
        ("half,__half,_Float16", 2, Encoding.FLOAT),
        ("__bf16,std::bfloat16_t,__hip_bfloat16,hip_bfloat16", 2, Encoding.BFLOAT),
        ("float", 4, Encoding.FLOAT),
        ("double", 8, Encoding.FLOAT),
    )
    for spelling in spellings.split(",")
}


def from_name(name: str, size: int) -> DataType:
    """The built-in OpenCL or C++ type with this name and size."""
    if name.endswith("*") and size in (4, 8):
        return Pointer(name, size)
    if name in _NUMBERS and _NUMBERS[name][0] == size:
        return Number(name, *_NUMBERS[name])
    vector = re.fullmatch(r"([a-z]+)(2|3|4|8|16)", name)
    if vector and vector[1] in _NUMBERS:
        element, count = Number(vector[1], *_NUMBERS[vector[1]]), int(vector[2])
        if size == element.size * (4 if count == 3 else count):
            return Array(name, size, element, count, is_vector=True)
    return Unknown(name, size)
