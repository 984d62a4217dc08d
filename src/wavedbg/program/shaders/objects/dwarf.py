"""Writing DWARF 4: a tree of entries, types, and a line table."""

import os
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from wavedbg.program.datatypes import Array, DataType, Encoding, Number, Pointer, Struct
from wavedbg.program.debuginfo import Row


class Tag(IntEnum):
    ARRAY_TYPE = 0x01
    FORMAL_PARAMETER = 0x05
    LEXICAL_BLOCK = 0x0B
    MEMBER = 0x0D
    POINTER_TYPE = 0x0F
    COMPILE_UNIT = 0x11
    STRUCTURE_TYPE = 0x13
    TYPEDEF = 0x16
    INLINED_SUBROUTINE = 0x1D
    SUBRANGE_TYPE = 0x21
    BASE_TYPE = 0x24
    SUBPROGRAM = 0x2E
    VARIABLE = 0x34
    UNSPECIFIED_TYPE = 0x3B


_ATTRIBUTES = {
    "location": 0x02,
    "name": 0x03,
    "byte_size": 0x0B,
    "stmt_list": 0x10,
    "low_pc": 0x11,
    "const_value": 0x1C,
    "producer": 0x25,
    "count": 0x37,
    "data_member_location": 0x38,
    "decl_file": 0x3A,
    "decl_line": 0x3B,
    "encoding": 0x3E,
    "type": 0x49,
    "byte_stride": 0x51,
    "ranges": 0x55,
    "call_file": 0x58,
    "call_line": 0x59,
    "GNU_vector": 0x2107,
    "GNU_all_call_sites": 0x2117,
}
_ADDRESS, _STRING, _BLOCK, _NUMBER, _REFERENCE = 0x01, 0x08, 0x09, 0x0F, 0x13  # forms
_OFFSET, _EXPRESSION, _FLAG = 0x17, 0x18, 0x19
_FORMS = {"low_pc": _ADDRESS, "stmt_list": _OFFSET, "const_value": _BLOCK}
_ENCODINGS = {Encoding.BOOL: 2, Encoding.SIGNED: 5, Encoding.UNSIGNED: 7}  # the others are floats
_FLOAT = 4
_UNIT_HEADER = struct.Struct("<IHIB")

_COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE, _SET_COLUMN = 1, 2, 3, 4, 5
_NEGATE_STATEMENT, _PROLOGUE_END = 6, 10
_END_SEQUENCE, _SET_ADDRESS = b"\0\1\1", b"\0\x09\2"
# The least instruction length, operations in one, `is_stmt` at first, the special opcodes' line
# base, line range and first code, and then the operand counts of the standard opcodes.
_LINE_PARAMETERS = bytes((1, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1))


@dataclass(eq=False)
class Entry:
    tag: Tag
    attributes: dict[str, "Value"]
    children: list["Entry"] = field(default_factory=list)

    def add(self, tag: Tag, **attributes: "Value") -> "Entry":
        self.children.append(Entry(tag, attributes))
        return self.children[-1]


Value = bool | int | str | bytes | Entry | list[range]


def unsigned(number: int) -> bytes:
    """LEB128."""
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + unsigned(rest) if rest else bytes([low])


def signed(number: int) -> bytes:
    low = number & 0x7F
    return bytes([low]) if -0x40 <= number < 0x40 else bytes([low | 0x80]) + signed(number >> 7)


class Unit:
    def __init__(self, name: str) -> None:
        attributes: dict[str, Value] = {"producer": "wavedbg", "name": name}
        self.root = Entry(Tag.COMPILE_UNIT, {**attributes, "low_pc": 0, "stmt_list": 0})
        self._files: dict[str, int] = {}
        self._types: dict[tuple[DataType, int], Entry] = {}

    def file(self, name: str) -> int:
        return self._files.setdefault(name, len(self._files) + 1)

    def type(self, kind: DataType) -> Entry:
        key = kind, id(kind.pointee) if isinstance(kind, Pointer) else 0
        if key not in self._types:
            # It is known before it is filled in, since a struct may point to its own kind.
            self._types[key] = self.root.add(Tag.TYPEDEF, name=kind.name)
            self._describe(kind, self._types[key])
        return self._types[key]

    def sections(self, rows: Sequence[Row]) -> dict[str, bytes]:
        program = self._line_program(rows)
        files = b"".join(os.fsencode(name) + bytes(4) for name in self._files)
        header = _LINE_PARAMETERS + b"\0" + files + b"\0"
        lines = struct.pack("<HI", 4, len(header)) + header + program
        encoder = _Encoder(self.root)
        return {
            ".debug_info": encoder.info,
            ".debug_abbrev": encoder.abbreviations,
            ".debug_ranges": bytes(encoder.ranges),
            ".debug_line": struct.pack("<I", len(lines)) + lines,
        }

    def _describe(self, kind: DataType, entry: Entry) -> None:
        match kind:
            case Number():
                entry.tag, encoding = Tag.BASE_TYPE, _ENCODINGS.get(kind.encoding, _FLOAT)
                entry.attributes |= {"byte_size": kind.size, "encoding": encoding}
            case Pointer():
                target = self.type(kind.target)
                entry.attributes["type"] = self.root.add(Tag.POINTER_TYPE, type=target)
            case Array():
                array = entry if kind.name.endswith("]") else self.root.add(Tag.ARRAY_TYPE)
                entry.attributes["type"] = array
                array.tag, array.attributes = Tag.ARRAY_TYPE, {"type": self.type(kind.element)}
                array.attributes |= {"byte_size": kind.size, "byte_stride": kind.step}
                array.attributes |= {"GNU_vector": True} if kind.is_vector else {}
                array.add(Tag.SUBRANGE_TYPE, count=kind.count)
            case Struct():
                entry.tag, entry.attributes["byte_size"] = Tag.STRUCTURE_TYPE, kind.size
                for each in kind.members:
                    part = self.type(each.type)
                    entry.add(
                        Tag.MEMBER, name=each.name, type=part, data_member_location=each.offset
                    )
            case _:
                entry.tag = Tag.UNSPECIFIED_TYPE

    def _line_program(self, rows: Sequence[Row]) -> bytes:
        if not rows:
            return b""
        program = bytearray(_SET_ADDRESS + struct.pack("<Q", rows[0].address))
        line, is_statement = 1, True
        for row in rows:
            file, wanted, column = row.location or ("", 0, 0)
            program += bytes([_SET_FILE]) + unsigned(self.file(file)) if row.location else b""
            program += bytes([_SET_COLUMN]) + unsigned(column)
            program += bytes([_ADVANCE_LINE]) + signed(wanted - line)
            program += bytes([_NEGATE_STATEMENT] * (row.is_statement != is_statement))
            program += bytes([_PROLOGUE_END] * row.ends_prologue)
            program += bytes([_COPY, _ADVANCE_PC]) + unsigned(row.end - row.address)
            line, is_statement = wanted, row.is_statement
        return bytes(program + _END_SEQUENCE)


class _Encoder:
    def __init__(self, root: Entry) -> None:
        self.ranges = bytearray()
        self._data = bytearray(_UNIT_HEADER.size)
        self._codes: dict[bytes, int] = {}
        self._offsets: dict[Entry, int] = {}
        self._references: dict[int, Entry] = {}
        self._write(root)
        for place, target in self._references.items():
            struct.pack_into("<I", self._data, place, self._offsets[target])
        _UNIT_HEADER.pack_into(self._data, 0, len(self._data) - 4, 4, 0, 8)
        self.info = bytes(self._data)
        listed = (unsigned(code) + shape for shape, code in self._codes.items())
        self.abbreviations = b"".join(listed) + b"\0"

    def _write(self, entry: Entry) -> None:
        self._offsets[entry] = len(self._data)
        encoded = [self._encode(name, value) for name, value in entry.attributes.items()]
        shape = unsigned(entry.tag) + bytes([bool(entry.children)])
        for name, (form, _) in zip(entry.attributes, encoded, strict=True):
            shape += unsigned(_ATTRIBUTES[name]) + unsigned(form)
        self._data += unsigned(self._codes.setdefault(shape + bytes(2), len(self._codes) + 1))
        for value, (_, data) in zip(entry.attributes.values(), encoded, strict=True):
            if isinstance(value, Entry):
                self._references[len(self._data)] = value
            self._data += data
        for child in entry.children:
            self._write(child)
        self._data += b"\0" if entry.children else b""

    def _encode(self, name: str, value: Value) -> tuple[int, bytes]:
        match value:
            case bool():
                return _FLAG, b""
            case int() if name in _FORMS:
                return _FORMS[name], value.to_bytes(8 if name == "low_pc" else 4, "little")
            case int():
                return _NUMBER, unsigned(value)
            case str():
                return _STRING, value.encode(errors="replace") + b"\0"
            case bytes():
                return _FORMS.get(name, _EXPRESSION), unsigned(len(value)) + value
            case Entry():
                return _REFERENCE, bytes(4)
            case list():
                return _OFFSET, self._range_list(value).to_bytes(4, "little")

    def _range_list(self, spans: Iterable[range]) -> int:
        offset = len(self.ranges)
        for span in (*spans, range(0)):
            self.ranges += struct.pack("<QQ", span.start, span.stop)
        return offset
