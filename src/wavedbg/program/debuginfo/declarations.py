"""The names and types of a kernel's parameters, from DWARF."""

import math
from collections.abc import Iterator
from dataclasses import replace

from wavedbg.program import datatypes, names
from wavedbg.program.containers.elf import Elf
from wavedbg.program.datatypes import (
    Array,
    DataType,
    Encoding,
    Member,
    Number,
    Pointer,
    Struct,
    Unknown,
)
from wavedbg.program.debuginfo.dwarf import (
    Die,
    inherited,
    open_dwarf,
    origins,
    symbol_of,
    text,
    value,
)

_ALIASES = {
    f"DW_TAG_{tag}_type" for tag in ("const", "volatile", "restrict", "atomic", "immutable")
}
_POINTERS = {f"DW_TAG_{tag}_type" for tag in ("pointer", "reference", "rvalue_reference")}
_RECORDS = {f"DW_TAG_{tag}_type" for tag in ("structure", "class", "union")}
_NARROW_ADDRESS_CLASSES = (3, 5)  # LDS and scratch
# By DW_ATE code.
_ENCODINGS = {
    0x02: Encoding.BOOL,
    0x04: Encoding.FLOAT,
    0x05: Encoding.SIGNED,
    0x06: Encoding.SIGNED,
    0x07: Encoding.UNSIGNED,
    0x08: Encoding.UNSIGNED,
    0x10: Encoding.UNSIGNED,
}


def read_parameters(file: Elf, kernels: set[str]) -> dict[str, list[tuple[str, DataType]]]:
    """By the kernel's linkage name."""
    found: dict[str, list[tuple[str, DataType]]] = {}
    for unit in open_dwarf(file).iter_CUs():
        for die in unit.iter_DIEs():
            if die.tag != "DW_TAG_subprogram" or value(die, "declaration"):
                continue
            # An OpenCL kernel's parameters are listed under its body.
            symbol = symbol_of(die).removeprefix(names.OPENCL_BODY_PREFIX)
            if symbol in kernels and not found.get(symbol):
                found[symbol] = max(map(_parameters, _definitions(die)), key=len)
    return found


def _definitions(function: Die) -> Iterator[Die]:
    return (origin for origin in origins(function) if not value(origin, "declaration"))


def _parameters(function: Die) -> list[tuple[str, DataType]]:
    return [
        (text(inherited(child, "name", b"")), _type_of(child))
        for child in function.iter_children()
        if child.tag == "DW_TAG_formal_parameter"
    ]


def _target(die: Die) -> Die | None:
    holder = next((origin for origin in origins(die) if "DW_AT_type" in origin.attributes), None)
    return holder and holder.get_DIE_from_attribute("DW_AT_type")


def _type_of(owner: Die) -> DataType:
    die = _target(owner)
    if die is None:
        return Unknown("void", 0)
    name, size = _name(die), int(value(die, "byte_size", 0))
    if die.tag in _ALIASES:
        return _type_of(die)
    if die.tag == "DW_TAG_typedef":
        return replace(_type_of(die), name=name)
    if die.tag in _POINTERS:
        narrow = value(die, "address_class") in _NARROW_ADDRESS_CLASSES
        return Pointer(name, size or (4 if narrow else 8))
    if die.tag == "DW_TAG_array_type":
        return _array(die)
    if die.tag == "DW_TAG_enumeration_type":
        return _enumeration(die, name, size)
    # HIP's half and bfloat16 are structs, and DWARF has no encoding for bfloat16.
    builtin = datatypes.from_name(name, size)
    if isinstance(builtin, Number) and builtin.encoding in (Encoding.FLOAT, Encoding.BFLOAT):
        return builtin
    if die.tag in _RECORDS and not value(die, "declaration"):
        return _record(die, name, size)
    encoding = _ENCODINGS.get(value(die, "encoding"))
    if encoding and size in ((2, 4, 8) if encoding is Encoding.FLOAT else (1, 2, 4, 8, 16)):
        return Number(name, size, encoding)
    return Unknown(name, size)


def _name(die: Die | None) -> str:
    if die is None:
        return "void"
    if die.tag in _POINTERS:
        return f"{_name(_target(die))}*"
    if die.tag == "DW_TAG_const_type" and (target := _target(die)) and target.tag not in _POINTERS:
        return f"const {_name(target)}"
    if die.tag in _ALIASES:
        return _name(_target(die))
    return text(value(die, "name", b"")) or die.tag.removeprefix("DW_TAG_").removesuffix("_type")


def _array(die: Die) -> DataType:
    array = element = _type_of(die)
    counts = [
        int(value(child, "count", value(child, "upper_bound", -1) + 1))
        for child in die.iter_children()
    ]
    for depth in reversed(range(len(counts))):
        name = element.name + "".join(f"[{count}]" for count in counts[depth:])
        array = Array(name, element.size * math.prod(counts[depth:]), array, counts[depth])
    if value(die, "GNU_vector") and isinstance(array, Array):
        return replace(array, size=max(array.size, value(die, "byte_size", 0)), is_vector=True)
    return array


def _enumeration(die: Die, name: str, size: int) -> DataType:
    enumerators = {
        text(value(child, "name")): int(value(child, "const_value"))
        for child in die.iter_children()
    }
    underlying = _type_of(die)
    if not isinstance(underlying, Number):
        return Unknown(name, size)
    return replace(underlying, name=name, enumerators=enumerators)


def _record(die: Die, name: str, size: int) -> DataType:
    members = []
    for child in die.iter_children():
        if child.tag not in ("DW_TAG_member", "DW_TAG_inheritance") or value(child, "declaration"):
            continue
        if value(child, "virtuality"):  # a virtual base has no fixed offset
            return Unknown(name, size)
        member = _member(child)
        extent = -(-member.bits.stop // 8) if member.bits else member.type.size
        if not 0 <= member.offset <= size - extent:
            return Unknown(name, size)
        if member.name:
            members.append(member)
        elif isinstance(member.type, Struct):
            inner = member.type.members
            members += (replace(part, offset=member.offset + part.offset) for part in inner)
        elif not member.bits:  # a base that we cannot describe, as opposed to padding
            return Unknown(name, size)
    return Struct(name, size, tuple(members))


def _member(die: Die) -> Member:
    name, kind = text(value(die, "name", b"")), _type_of(die)
    offset = int(value(die, "data_member_location", 0))
    if not (width := value(die, "bit_size")):
        return Member(name, offset, kind)
    if not 0 < width <= 8 * kind.size:
        raise ValueError("a bit-field is wider than its type")
    first = value(die, "data_bit_offset")
    if first is None:  # the older form counts down from the top of the storage unit
        first = 8 * (offset + value(die, "byte_size")) - value(die, "bit_offset") - width
    return Member(name, first // 8, kind, range(first % 8, first % 8 + width))
