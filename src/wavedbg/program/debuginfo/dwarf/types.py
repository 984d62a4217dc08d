"""DWARF's types as the debugger's."""

from dataclasses import replace

from wavedbg.program import datatypes
from wavedbg.program.datatypes import (
    AddressSpace,
    Array,
    DataType,
    Encoding,
    Member,
    Number,
    Pointee,
    Pointer,
    Struct,
    Unknown,
)
from wavedbg.program.debuginfo.dwarf.entries import (
    Die,
    origins,
    text,
    value,
)

RECORDS = {
    "DW_TAG_structure_type": "struct",
    "DW_TAG_class_type": "class",
    "DW_TAG_union_type": "union",
}

_ALIASES = {
    f"DW_TAG_{tag}_type" for tag in ("const", "volatile", "restrict", "atomic", "immutable")
}
_POINTERS = {
    "DW_TAG_pointer_type": "*",
    "DW_TAG_reference_type": "&",
    "DW_TAG_rvalue_reference_type": "&&",
}
_ADDRESS_CLASSES = {3: AddressSpace.LOCAL, 5: AddressSpace.PRIVATE}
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


class TypeReader:
    def __init__(self) -> None:
        self._known: dict[int, DataType] = {}
        self._unfilled: list[tuple[Pointee, Die]] = []

    def type_of(self, owner: Die) -> DataType:
        return self.read(_target(owner))

    def read(self, die: Die | None) -> DataType:
        result = self._type(die)
        while self._unfilled:
            pointee, target = self._unfilled.pop()
            pointee.type = self._type(target)
            if _name(target) == f"const {pointee.type.name}":
                pointee.type = replace(pointee.type, name=_name(target))
        return result

    def _type(self, die: Die | None) -> DataType:
        if die is None:
            return datatypes.VOID
        if die.offset not in self._known:
            self._known[die.offset] = self._describe(die)
        return self._known[die.offset]

    def _describe(self, die: Die) -> DataType:
        name, size = _name(die), int(value(die, "byte_size", 0))
        if die.tag in _ALIASES:
            return self._type(_target(die))
        if die.tag == "DW_TAG_typedef":
            return replace(self._type(_target(die)), name=name)
        if die.tag in _POINTERS:
            return self._pointer(die, name, size)
        if die.tag == "DW_TAG_array_type":
            return self._array(die)
        if die.tag == "DW_TAG_enumeration_type":
            return self._enumeration(die, name, size)
        # HIP's half and bfloat16 are structs, and DWARF has no encoding for bfloat16.
        builtin = datatypes.from_name(name, size)
        if isinstance(builtin, Number) and builtin.is_float:
            return builtin
        if die.tag in RECORDS and not value(die, "declaration"):
            return self._record(die, name, size)
        encoding = _ENCODINGS.get(value(die, "encoding"))
        if encoding and size in ((2, 4, 8) if encoding is Encoding.FLOAT else (1, 2, 4, 8, 16)):
            return Number(name, size, encoding)
        return Unknown(name, size)

    def _pointer(self, die: Die, name: str, size: int) -> Pointer:
        space = _ADDRESS_CLASSES.get(value(die, "address_class"), AddressSpace.GENERIC)
        is_reference = die.tag != "DW_TAG_pointer_type"
        pointer = Pointer(name, size or space.pointer_size, space, Pointee(), is_reference)
        self._unfilled.append((pointer.pointee, _target(die)))
        return pointer

    def _array(self, die: Die) -> DataType:
        array = self._type(_target(die))
        step = int(value(die, "byte_stride", value(die, "stride", 0)))  # its older name
        for child in reversed(list(die.iter_children())):
            count = int(value(child, "count", value(child, "upper_bound", -1) + 1))
            is_variable = any(
                "_ref" in a.form for n, a in child.attributes.items() if n != "DW_AT_type"
            )
            array = datatypes.array_of(array, 0 if is_variable else count, step)
        if step and value(die, "byte_size"):
            array = replace(array, size=int(value(die, "byte_size")))
        if value(die, "GNU_vector") and isinstance(array, Array):
            return replace(array, size=max(array.size, value(die, "byte_size", 0)), is_vector=True)
        return array

    def _enumeration(self, die: Die, name: str, size: int) -> DataType:
        enumerators = {
            text(value(child, "name")): int(value(child, "const_value"))
            for child in die.iter_children()
        }
        underlying = self._type(_target(die))
        if not isinstance(underlying, Number):
            return Unknown(name, size)
        return replace(underlying, name=name, enumerators=enumerators)

    def _record(self, die: Die, name: str, size: int) -> DataType:
        members = []
        for child in die.iter_children():
            is_part = child.tag in ("DW_TAG_member", "DW_TAG_inheritance")
            if not is_part or value(child, "declaration"):
                continue
            if value(child, "virtuality"):  # a virtual base has no fixed offset
                return Unknown(name, size)
            member = self._member(child)
            if not 0 <= member.offset <= size - member.size:
                return Unknown(name, size)
            if member.name:
                members.append(member)
            elif isinstance(member.type, Struct):
                inner = member.type.members
                members += (replace(part, offset=member.offset + part.offset) for part in inner)
            elif not member.bits:  # a base that we cannot describe, as opposed to padding
                return Unknown(name, size)
        heading = f"{RECORDS[die.tag]} {text(value(die, 'name', b''))}".rstrip()
        return Struct(name, size, tuple(members), heading)

    def _member(self, die: Die) -> Member:
        name, kind = text(value(die, "name", b"")), self._type(_target(die))
        offset = int(value(die, "data_member_location", 0))
        if not (width := value(die, "bit_size")):
            return Member(name, offset, kind)
        if not 0 < width <= 8 * kind.size:
            raise ValueError("a bit-field is wider than its type")
        first = value(die, "data_bit_offset")
        if first is None:  # the older form counts down from the top of the storage unit
            first = 8 * (offset + value(die, "byte_size")) - value(die, "bit_offset") - width
        return Member(name, first // 8, kind, range(first % 8, first % 8 + width))


def _target(die: Die) -> Die | None:
    holder = next((origin for origin in origins(die) if "DW_AT_type" in origin.attributes), None)
    return holder and holder.get_DIE_from_attribute("DW_AT_type")


def _name(die: Die | None) -> str:
    if die is None:
        return "void"
    if die.tag in _POINTERS:
        return _name(_target(die)) + _POINTERS[die.tag]
    if die.tag == "DW_TAG_const_type" and (target := _target(die)) and target.tag not in _POINTERS:
        return f"const {_name(target)}"
    if die.tag in _ALIASES:
        return _name(_target(die))
    return text(value(die, "name", b"")) or die.tag.removeprefix("DW_TAG_").removesuffix("_type")
