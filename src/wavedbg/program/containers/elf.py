"""The parts of 64-bit little-endian ELF that a loader needs.

pyelftools reads only the DWARF: it trusts the sizes and counts in a file, and importing it
would add half again to the start of every command.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from wavedbg.errors import InputError
from wavedbg.program.containers.binary import Compression, cut, decompress, unpack, unpack_table

MAGIC = b"\x7fELF"
ET_REL, ET_DYN = 1, 3
EM_AMDGPU = 224
STT_NOTYPE, STT_OBJECT, STT_FUNC = 0, 1, 2
STB_WEAK = 2
SHN_UNDEF, SHN_ABS = 0, 0xFFF1

_PT_LOAD = 1
_PF_X, _PF_W = 1, 2
_SHF_ALLOC, _SHF_EXECINSTR, _SHF_COMPRESSED = 0x2, 0x4, 0x800
_SHN_XINDEX = 0xFFFF
_SECTION_LAYOUT = "<IIQQQQIIQQ"
_COMPRESSIONS: dict[int, Compression] = {1: "zlib", 2: "zstd"}
_LONGEST_NAME = 1 << 16


class SectionType(IntEnum):
    SYMTAB = 2
    RELA = 4
    NOTE = 7
    NOBITS = 8
    DYNSYM = 11


class Segment(NamedTuple):
    address: int
    size: int  # in memory, where zeros follow the data
    data: memoryview
    writable: bool
    executable: bool


class Section(NamedTuple):
    name: str
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int

    @property
    def loaded(self) -> bool:
        return bool(self.flags & _SHF_ALLOC)

    @property
    def executable(self) -> bool:
        return bool(self.flags & _SHF_EXECINSTR)


class ElfSymbol(NamedTuple):
    name: str
    type: int
    binding: int
    section: int
    value: int
    size: int


class Relocation(NamedTuple):
    address: int
    type: int
    symbol: ElfSymbol
    addend: int


class Elf:
    def __init__(self, data: memoryview) -> None:
        self.data = data
        header = unpack("<4s5B7xHHIQQQIHHHHHH", data, 0, "the ELF header")
        magic, word_size, byte_order, _, os_abi, abi_version, kind, machine = header[:8]
        if (magic, word_size, byte_order) != (MAGIC, 2, 1):
            raise InputError("not a 64-bit little-endian ELF file")
        self.os_abi: int = os_abi
        self.abi_version: int = abi_version
        self.type: int = kind
        self.machine: int = machine
        self.flags: int = header[12]
        self._segment_table: tuple[int, int] = (header[10], header[15])
        self.sections = self._read_sections(header[11], header[17], header[18])

    @cached_property
    def segments(self) -> list[Segment]:
        """Those that are loaded, in order of address."""
        rows = unpack_table("<IIQQQQQQ", self.data, *self._segment_table, "the segment table")
        segments = []
        for kind, flags, offset, address, _, file_size, size, _ in rows:
            if kind == _PT_LOAD and size:
                data = cut(self.data, offset, min(file_size, size), "a segment")
                segments.append(
                    Segment(address, size, data, bool(flags & _PF_W), bool(flags & _PF_X))
                )
        return sorted(segments, key=lambda segment: segment.address)

    def read(self, address: int, size: int) -> memoryview:
        for segment in self.segments:
            if 0 <= (offset := address - segment.address) <= len(segment.data) - size:
                return segment.data[offset : offset + size]
        raise InputError(f"the code object has no {size:,} bytes at address {address:#x}")

    def section(self, name: str) -> Section | None:
        return next((section for section in self.sections if section.name == name), None)

    def contents(self, section: Section) -> memoryview:
        if section.type == SectionType.NOBITS:
            return memoryview(b"")
        what = f"section {section.name}"
        data = cut(self.data, section.offset, section.size, what)
        if not section.flags & _SHF_COMPRESSED:
            return data
        method, size = unpack("<I4xQ8x", data, 0, what)
        if method not in _COMPRESSIONS:
            raise InputError(f"{what} is compressed by the unknown method {method}")
        return decompress(data[24:], _COMPRESSIONS[method], size, what)[0]

    def symbols(self) -> list[ElfSymbol]:
        """Every symbol, or in a stripped file the dynamic ones."""
        tables = self._of_type(SectionType.SYMTAB) or self._of_type(SectionType.DYNSYM)
        return self._read_symbols(tables[0]) if tables else []

    def dynamic_relocations(self) -> Iterator[Relocation]:
        for section in self._of_type(SectionType.RELA):
            if not section.loaded:
                continue
            symbols = self._read_symbols(self._linked(section))
            for address, kind, index, addend in self._rows("<QIIq", 24, section):
                if index >= len(symbols):
                    raise InputError(f"damaged: a relocation names the missing symbol {index}")
                yield Relocation(address, kind, symbols[index], addend)

    def notes(self, owner: bytes, kind: int) -> Iterator[memoryview]:
        for section in self._of_type(SectionType.NOTE):
            data = self.contents(section)
            offset = 0
            while offset + 12 <= len(data):
                name_size, size, found_kind = unpack("<III", data, offset, "a note")
                name = bytes(cut(data, offset + 12, name_size, "a note"))
                offset += 12 + name_size + -name_size % 4
                if (name.rstrip(b"\0"), found_kind) == (owner, kind):
                    yield cut(data, offset, size, "a note")
                offset += size + -size % 4

    def _read_sections(self, offset: int, count: int, names_index: int) -> list[Section]:
        if offset == 0:
            return []
        # Numbers too large for the header are kept in the first section.
        first = unpack(_SECTION_LAYOUT, self.data, offset, "the section table")
        count = count or first[5]
        names_index = first[6] if names_index == _SHN_XINDEX else names_index
        rows = list(unpack_table(_SECTION_LAYOUT, self.data, offset, count, "the section table"))
        if names_index >= count:
            raise InputError("damaged: the section names are missing")
        start, size = rows[names_index][4:6]
        names = bytes(cut(self.data, start, size, "the table of section names"))
        return [Section(_string(names, row[0]), *row[1:7]) for row in rows]

    def _read_symbols(self, table: Section) -> list[ElfSymbol]:
        names = bytes(self.contents(self._linked(table)))
        return [
            ElfSymbol(_string(names, name), info & 0xF, info >> 4, section, value, size)
            for name, info, section, value, size in self._rows("<IBxHQQ", 24, table)
        ]

    def _rows(self, layout: str, row_size: int, table: Section) -> Iterator[tuple[int, ...]]:
        data = self.contents(table)
        return unpack_table(layout, data, 0, len(data) // row_size, f"section {table.name}")

    def _of_type(self, kind: SectionType) -> list[Section]:
        return [section for section in self.sections if section.type == kind]

    def _linked(self, section: Section) -> Section:
        if section.link >= len(self.sections):
            raise InputError(f"damaged: section {section.name} links to a missing section")
        return self.sections[section.link]


def _string(table: bytes, offset: int) -> str:
    end = table.find(b"\0", offset, offset + _LONGEST_NAME)
    return table[offset : end if end >= 0 else offset + _LONGEST_NAME].decode(errors="replace")
