"""The line table, and the functions with their inlined copies."""

import itertools
import os
import posixpath
from collections.abc import Iterator
from typing import Any

from wavedbg.program import names
from wavedbg.program.containers.elf import Elf
from wavedbg.program.debuginfo.dwarf.entries import (
    Die,
    Unit,
    address_ranges,
    inherited,
    is_optimised,
    open_dwarf,
    symbol_of,
    value,
)
from wavedbg.program.debuginfo.records import Index, Location, Row, Scope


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
