"""Writing the ELF file of one kernel."""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from wavedbg.isa import Arch
from wavedbg.program.abi.layout import align
from wavedbg.program.containers import elf, targets
from wavedbg.program.descriptor import DESCRIPTOR_SIZE, DESCRIPTOR_SUFFIX

DESCRIPTOR_ADDRESS, ENTRY = 0x100, 0x1000

_HEADER = struct.Struct("<4s5B7xHHIQQQIHHHHHH")
_SEGMENT, _SECTION = struct.Struct("<IIQQQQQQ"), struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBxHQQ")
_OS_ABI_HSA, _VERSION_5 = 64, 3
_PROGBITS, _STRTAB = 1, 3
_LOADED, _EXECUTABLE = 0x2, 0x6  # of a section
_LOAD, _READ, _READ_AND_RUN = 1, 4, 5  # of a segment
_GLOBAL = 0x10
_METADATA_NOTE = 32


class Text(NamedTuple):
    code: bytes
    constants: bytes  # they follow the code, and zeros follow them
    size: int  # of all three


class _Section(NamedTuple):
    name: str
    data: bytes
    type: int = _PROGBITS
    flags: int = 0
    address: int = 0  # which is also its offset in the file
    link: int = 0


def write_elf(
    arch: Arch,
    name: str,
    descriptor: bytes,
    text: Text,
    metadata: bytes,
    extra: Mapping[str, bytes],
) -> bytes:
    symbol = name.encode(errors="replace")
    names = b"\0" + symbol + b"\0" + symbol + DESCRIPTOR_SUFFIX.encode() + b"\0"
    symbols = bytes(_SYMBOL.size) + _SYMBOL.pack(
        1, _GLOBAL | elf.STT_FUNC, 2, ENTRY, len(text.code)
    )
    symbols += _SYMBOL.pack(
        len(symbol) + 2, _GLOBAL | elf.STT_OBJECT, 1, DESCRIPTOR_ADDRESS, DESCRIPTOR_SIZE
    )
    note = struct.pack("<III8s", 7, len(metadata), _METADATA_NOTE, b"AMDGPU") + metadata
    sections = [
        _Section(".rodata", descriptor, flags=_LOADED, address=DESCRIPTOR_ADDRESS),
        _Section(".text", text.code, flags=_EXECUTABLE, address=ENTRY),
        _Section(".rodata.shader", text.constants, flags=_LOADED, address=ENTRY + len(text.code)),
        _Section(".strtab", names, _STRTAB),
        _Section(".symtab", symbols, elf.SectionType.SYMTAB, link=4),
        _Section(".note", note.ljust(align(len(note), 4), b"\0"), elf.SectionType.NOTE),
        *(_Section(title, data) for title, data in extra.items()),
    ]
    segments = [
        _segment(_READ, DESCRIPTOR_ADDRESS, DESCRIPTOR_SIZE, DESCRIPTOR_SIZE),
        _segment(_READ_AND_RUN, ENTRY, len(text.code) + len(text.constants), text.size),
    ]
    return _assemble(arch, sections, segments)


def _segment(flags: int, address: int, stored: int, size: int) -> bytes:
    return _SEGMENT.pack(_LOAD, flags, address, address, address, stored, size, 0x100)


def _assemble(arch: Arch, sections: list[_Section], segments: list[bytes]) -> bytes:
    titles = b"".join(b"\0" + each.name.encode() for each in sections) + b"\0.shstrtab\0"
    sections = [*sections, _Section(".shstrtab", titles, _STRTAB)]
    image = bytearray(_HEADER.size) + b"".join(segments)
    table, title = bytearray(_SECTION.size), 1
    for name, data, kind, flags, address, link in sections:
        offset = address or align(len(image), 8)
        image += bytes(offset - len(image)) + data
        first_global, row = (1, _SYMBOL.size) if kind == elf.SectionType.SYMTAB else (0, 0)
        table += _SECTION.pack(
            title, kind, flags, address, offset, len(data), link, first_global, 4, row
        )
        title += len(name) + 1
    image += bytes(-len(image) % 8)
    machine = next(code for code, name in targets.PROCESSOR_OF_MACHINE.items() if name == arch)
    identity = (elf.MAGIC, 2, 1, 1, _OS_ABI_HSA, _VERSION_5, elf.ET_DYN, elf.EM_AMDGPU, 1)
    places = (0, _HEADER.size, len(image), machine, _HEADER.size)
    tables = (_SEGMENT.size, len(segments), _SECTION.size, len(sections) + 1, len(sections))
    _HEADER.pack_into(image, 0, *identity, *places, *tables)
    return bytes(image + table)
