"""C types: of kernel parameters, of variables and of expressions."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum


class Encoding(StrEnum):
    SIGNED = "signed"
    UNSIGNED = "unsigned"
    FLOAT = "float"
    BFLOAT = "bfloat"
    BOOL = "bool"


class AddressSpace(StrEnum):
    GENERIC = "generic"  # global or constant memory, and the others through their apertures
    LOCAL = "local"
    PRIVATE = "private"

    @property
    def pointer_size(self) -> int:
        return 8 if self is AddressSpace.GENERIC else 4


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

    @property
    def is_float(self) -> bool:
        return self.encoding in (Encoding.FLOAT, Encoding.BFLOAT)


VOID = Unknown("void", 0)


@dataclass
class Pointee:
    """Filled in last, since a struct may point to its own kind."""

    type: DataType = VOID


@dataclass(frozen=True)
class Pointer(DataType):
    space: AddressSpace = AddressSpace.GENERIC
    pointee: Pointee = field(default_factory=Pointee, compare=False, repr=False)
    is_reference: bool = False

    @property
    def target(self) -> DataType:
        return self.pointee.type


@dataclass(frozen=True)
class Array(DataType):
    """An array or a vector. A vector of three is padded to four."""

    element: DataType
    count: int
    is_vector: bool = False
    stride: int = 0  # stated only where the elements do not lie end to end, as in GLSL's std140

    @property
    def step(self) -> int:
        """From one element to the next."""
        return self.stride or self.element.size


@dataclass(frozen=True)
class Member:
    name: str
    offset: int
    type: DataType
    bits: range | None = None  # of a bit-field, counted from `offset`

    @property
    def size(self) -> int:
        """The bytes from `offset` that hold it."""
        return self.type.size if self.bits is None else -(-self.bits.stop // 8)


@dataclass(frozen=True)
class Struct(DataType):
    """A struct, class or union, with the members of bases and of nameless parts brought in."""

    members: tuple[Member, ...]
    heading: str = "struct"  # such as `union Bits`, whatever a typedef calls it

    def member(self, name: str) -> Member | None:
        """A class's own member hides that of a base."""
        return next((member for member in reversed(self.members) if member.name == name), None)


BOOL = Number("bool", 1, Encoding.BOOL)
CHAR, UCHAR = Number("char", 1, Encoding.SIGNED), Number("uchar", 1, Encoding.UNSIGNED)
SHORT, USHORT = Number("short", 2, Encoding.SIGNED), Number("ushort", 2, Encoding.UNSIGNED)
INT, UINT = Number("int", 4, Encoding.SIGNED), Number("uint", 4, Encoding.UNSIGNED)
LONG, ULONG = Number("long", 8, Encoding.SIGNED), Number("ulong", 8, Encoding.UNSIGNED)
HALF, BFLOAT16 = Number("half", 2, Encoding.FLOAT), Number("bfloat16", 2, Encoding.BFLOAT)
FLOAT, DOUBLE = Number("float", 4, Encoding.FLOAT), Number("double", 8, Encoding.FLOAT)

SIGNED = {number.size: number for number in (CHAR, SHORT, INT, LONG)}
UNSIGNED = {number.size: number for number in (UCHAR, USHORT, UINT, ULONG)}
FLOATS = {number.size: number for number in (HALF, FLOAT, DOUBLE)}

_NUMBERS = {
    spelling: replace(number, name=spelling)
    for number, spellings in (
        (BOOL, "bool"),
        (CHAR, "char,signed char,int8_t"),
        (UCHAR, "uchar,unsigned char,uint8_t"),
        (SHORT, "short,int16_t"),
        (USHORT, "ushort,unsigned short,uint16_t"),
        (INT, "int,int32_t"),
        (UINT, "uint,unsigned int,uint32_t"),
        (LONG, "long,long long,int64_t,ptrdiff_t,intptr_t"),
        (ULONG, "ulong,unsigned long,unsigned long long,uint64_t,size_t,uintptr_t"),
        (HALF, "half,__half,_Float16,float16_t"),
        (BFLOAT16, "bfloat16,__bf16,std::bfloat16_t,__hip_bfloat16,hip_bfloat16"),
        (FLOAT, "float"),
        (DOUBLE, "double"),
    )
    for spelling in spellings.split(",")
}


def pointer_to(target: DataType, space: AddressSpace = AddressSpace.GENERIC) -> Pointer:
    return Pointer(f"{target.name}*", space.pointer_size, space, Pointee(target))


def array_of(element: DataType, count: int, step: int = 0) -> Array:
    base, bracket, inner = element.name.partition("[")
    name, stride = f"{base}[{count}]{bracket}{inner}", 0 if step == element.size else step
    return Array(name, (step or element.size) * count, element, count, stride=stride)


def vector_of(element: DataType, count: int) -> Array:
    size = element.size * (4 if count == 3 else count)
    return Array(f"{element.name}{count}", size, element, count, is_vector=True)


def builtin(name: str) -> Number | Array | None:
    """The OpenCL or C++ type with this name, such as `unsigned int` or `float4`."""
    if (vector := re.fullmatch(r"([a-z]+)(2|3|4|8|16)", name)) and vector[1] in _NUMBERS:
        return vector_of(_NUMBERS[vector[1]], int(vector[2]))
    return _NUMBERS.get(name)


def from_name(name: str, size: int) -> DataType:
    """The built-in type, or pointer, with this name and size."""
    if name.endswith("*") and size in (4, 8):
        target = re.sub(r"\b(const|volatile)\b", "", name[:-1]).strip()
        pointee = from_name(target, 8) if target.endswith("*") else builtin(target)
        space = AddressSpace.GENERIC if size == 8 else AddressSpace.LOCAL
        return Pointer(name, size, space, Pointee(pointee or Unknown(target, 0)))
    known = builtin(name)
    return known if known and known.size == size else Unknown(name, size)
