"""Reading DWARF through pyelftools. Anything here may raise anything if the file is damaged."""

import io
import itertools
import os
import posixpath
from collections.abc import Iterator
from typing import Any

from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo

from wavedbg.program import names
from wavedbg.program.containers.elf import Elf
from wavedbg.program.debuginfo.records import Index, Location, Row, Scope

# pyelftools builds its objects as it parses, so they have no useful static types.
Die = Any
Unit = Any

_SECTIONS = (
    *("info", "abbrev", "types", "line", "addr", "str", "line_str", "str_offsets"),
    *("ranges", "rnglists", "loc", "loclists", "aranges", "frame", "pubtypes", "pubnames", "sup"),
)
_MOST_ORIGINS = 8


def open_dwarf(file: Elf) -> Any:
    sections = {f"debug_{name}_sec": _section(file, f".debug_{name}") for name in _SECTIONS}
    config = DwarfConfig(little_endian=True, machine_arch="AMDGPU", default_address_size=8)
    return DWARFInfo(config, eh_frame_sec=None, gnu_debugaltlink_sec=None, **sections)


def read_index(file: Elf) -> Index:
    dwarf = open_dwarf(file)
    rows: list[Row] = []
    functions: list[Scope] = []
    for unit in dwarf.iter_CUs():
        program = dwarf.line_program_for_CU(unit)
        if program is not None:
            files = _file_names(unit, program)
            rows += _rows(program, files)
            _collect_scopes(unit.get_top_DIE(), files, functions, None)
    return Index(rows, functions)


def value(die: Die, name: str, default: Any = None) -> Any:
    attribute = die.attributes.get(f"DW_AT_{name}")
    return default if attribute is None else attribute.value


def origins(die: Die) -> Iterator[Die]:
    """An entry, then the more abstract ones that complete it."""
    for _ in range(_MOST_ORIGINS):
        yield die
        links = die.attributes.keys() & {"DW_AT_abstract_origin", "DW_AT_specification"}
        if not links:
            return
        die = die.get_DIE_from_attribute(min(links))


def inherited(die: Die, name: str, default: Any = None) -> Any:
    found = (value(origin, name) for origin in origins(die))
    return next((item for item in found if item is not None), default)


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def symbol_of(die: Die) -> str:
    return text(inherited(die, "linkage_name") or inherited(die, "name", b""))


def is_optimised(function: Die) -> bool:
    """Clang describes the calls of a function only when it optimises."""
    return bool(value(function, "call_all_calls") or value(function, "GNU_all_call_sites"))


def address_ranges(die: Die) -> list[range]:
    if (offset := value(die, "ranges")) is not None:
        return _listed_ranges(die.cu, offset)
    low, high = value(die, "low_pc"), value(die, "high_pc")
    if not low or high is None:  # the linker points discarded functions at 0
        return []
    is_address = die.attributes["DW_AT_high_pc"].form.startswith("DW_FORM_addr")
    return [range(low, high if is_address else low + high)]


def _listed_ranges(unit: Unit, offset: int) -> list[range]:
    base = value(unit.get_top_DIE(), "low_pc", 0)
    ranges = []
    for entry in unit.dwarfinfo.range_lists().get_range_list_at_offset(offset, unit):
        if hasattr(entry, "base_address"):
            base = entry.base_address
        else:
            origin = 0 if entry.is_absolute else base
            ranges.append(range(origin + entry.begin_offset, origin + entry.end_offset))
    return [span for span in ranges if span]


def _section(file: Elf, name: str) -> Any:
    section = file.section(name)
    if section is None:
        return None
    data = bytes(file.contents(section))
    return DebugSectionDescriptor(io.BytesIO(data), name, section.offset, len(data), 0)


def _file_names(unit: Unit, program: Any) -> dict[int, str]:
    working = value(unit.get_top_DIE(), "comp_dir", b"")
    # Before DWARF 5, files count from 1 and folder 0 is the compiler's own.
    first = 0 if program["version"] >= 5 else 1
    folders = [working] * first + list(program["include_directory"])
    return {
        number: posixpath.normpath(
            os.fsdecode(posixpath.join(working, folders[file.dir_index], file.name))
        )
        for number, file in enumerate(program["file_entry"], first)
    }


def _rows(program: Any, files: dict[int, str]) -> Iterator[Row]:
    states = [entry.state for entry in program.get_entries() if entry.state]
    ends_prologue = is_statement = False
    for state, following in itertools.pairwise(states):
        # Of several rows at one address the last gives the line, and keeps the others' marks.
        ends_prologue |= bool(state.prologue_end)
        is_statement |= bool(state.is_stmt)
        if not state.end_sequence:
            if following.address <= state.address:
                continue
            location = _location(files, state.file, state.line, state.column)
            yield Row(state.address, following.address, location, is_statement, ends_prologue)
        ends_prologue = is_statement = False


def _location(files: dict[int, str], file: int, line: int, column: int = 0) -> Location | None:
    return Location(files[file], int(line), int(column)) if file in files and line > 0 else None


def _collect_scopes(
    parent: Die, files: dict[int, str], functions: list[Scope], enclosing: Scope | None
) -> None:
    for die in parent.iter_children():
        scope = enclosing
        if die.tag == "DW_TAG_subprogram":
            scope = _scope(die, files)
            if scope is None:
                # An abstract function may still enclose a lambda that has code.
                _collect_scopes(die, files, functions, None)
                continue
            functions.append(scope)
        elif die.tag == "DW_TAG_inlined_subroutine" and enclosing:
            # An OpenCL kernel and its body are one function to the user.
            is_body = symbol_of(die) == names.OPENCL_BODY_PREFIX + enclosing.symbol
            if not is_body and (scope := _scope(die, files)):
                enclosing.children.append(scope)
        if die.has_children:
            _collect_scopes(die, files, functions, scope)


def _scope(die: Die, files: dict[int, str]) -> Scope | None:
    if not (ranges := address_ranges(die)):
        return None
    declaration = _location(files, inherited(die, "decl_file"), inherited(die, "decl_line", 0))
    call = _location(
        files, value(die, "call_file"), value(die, "call_line", 0), value(die, "call_column", 0)
    )
    return Scope(symbol_of(die), ranges, declaration, call, is_optimised(die))
