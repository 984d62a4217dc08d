"""The parameters' C types as a table, in which one refers to another by its index."""

from typing import Any

from wavedbg.program import limits
from wavedbg.program.captures.fields import Fields
from wavedbg.program.datatypes import (
    AddressSpace,
    Array,
    DataType,
    Encoding,
    Member,
    Number,
    Pointer,
    Struct,
    Unknown,
)

_NUMBER_SIZES = {Encoding.FLOAT: (2, 4, 8), Encoding.BFLOAT: (2,)}
_DEEPEST = 64


class TypeTable:
    """A type comes after its parts. Only a pointer may refer onward, as it must in a cycle."""

    def __init__(self) -> None:
        self._records: list[dict[str, Any]] = []
        self._indices: dict[int, int] = {}
        self._pointers: list[tuple[dict[str, Any], Pointer]] = []

    def index(self, kind: DataType) -> int:
        if id(kind) not in self._indices:
            record = {"name": kind.name, "size": kind.size, **self._details(kind)}
            self._indices[id(kind)] = len(self._records)
            self._records.append(record)
            if isinstance(kind, Pointer):
                self._pointers.append((record, kind))
        return self._indices[id(kind)]

    def records(self) -> list[dict[str, Any]]:
        while self._pointers:
            record, pointer = self._pointers.pop()
            record["target"] = self.index(pointer.target)
        return self._records

    def _details(self, kind: DataType) -> dict[str, Any]:
        match kind:
            case Number():
                return {"kind": "number", "encoding": kind.encoding, "names": kind.enumerators}
            case Pointer():
                return {"kind": "pointer", "space": kind.space, "reference": kind.is_reference}
            case Array():
                shape = {"count": kind.count, "vector": kind.is_vector, "stride": kind.stride}
                return {"kind": "array", "element": self.index(kind.element), **shape}
            case Struct():
                members = [self._member(member) for member in kind.members]
                return {"kind": "struct", "heading": kind.heading, "members": members}
        return {"kind": "unknown"}

    def _member(self, member: Member) -> dict[str, Any]:
        bits = member.bits and {"first": member.bits.start, "count": len(member.bits)}
        place = {"offset": member.offset, "bits": bits or None}
        return {"name": member.name, "type": self.index(member.type), **place}


def read_types(records: list[Fields]) -> list[DataType]:
    types: list[DataType] = []
    depths: dict[int, int] = {}
    for record in records:
        types.append(kind := _type(record, types))
        depths[id(kind)] = 1 + max((depths[id(part)] for part in _parts(kind)), default=0)
        if depths[id(kind)] > _DEEPEST:
            raise record.wrong("kind")
    for record, kind in zip(records, types, strict=True):
        if isinstance(kind, Pointer):
            kind.pointee.type = referred(record, "target", types)
    return types


def referred(record: Fields, key: str, types: list[DataType]) -> DataType:
    return types[record.number(key, len(types) - 1)]


def _parts(kind: DataType) -> list[DataType]:
    if isinstance(kind, Struct):
        return [member.type for member in kind.members]
    return [kind.element] if isinstance(kind, Array) else []


def _type(record: Fields, earlier: list[DataType]) -> DataType:
    name, size = record.text("name"), record.number("size", limits.BUFFER)
    match record.text("kind"):
        case "number":
            encoding, names = record.choice("encoding", Encoding), record.object("names")
            if size not in _NUMBER_SIZES.get(encoding, (1, 2, 4, 8, 16)):
                raise record.wrong("size")
            values = {each: names.number(each, least=-(2**63)) for each in names}
            return Number(name, size, encoding, values)
        case "pointer":
            if size not in (4, 8):
                raise record.wrong("size")
            space = record.choice("space", AddressSpace)
            return Pointer(name, size, space, is_reference=record.flag("reference"))
        case "array":
            element = referred(record, "element", earlier)
            stride = record.number("stride", limits.BUFFER)
            step = stride or element.size
            most = max(0, (size - element.size) // step + 1) if step else limits.BUFFER
            count = record.number("count", most)
            return Array(name, size, element, count, record.flag("vector"), stride)
        case "struct":
            members = tuple(_member(each, size, earlier) for each in record.objects("members"))
            return Struct(name, size, members, record.text("heading"))
    return Unknown(name, size)


def _member(record: Fields, room: int, earlier: list[DataType]) -> Member:
    kind, bits = referred(record, "type", earlier), None
    if "bits" in record:
        first = record.object("bits").number("first", 128)
        bits = range(first, first + record.object("bits").number("count", 128, 1))
    return Member(record.text("name"), record.number("offset", room), kind, bits)
