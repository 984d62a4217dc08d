"""The names and types of kernels' parameters."""

from collections.abc import Iterator

from wavedbg.program import names
from wavedbg.program.containers.elf import Elf
from wavedbg.program.datatypes import (
    DataType,
)
from wavedbg.program.debuginfo.dwarf.entries import (
    Die,
    inherited,
    open_dwarf,
    origins,
    symbol_of,
    text,
    value,
)
from wavedbg.program.debuginfo.dwarf.types import TypeReader


def read_parameters(file: Elf, kernels: set[str]) -> dict[str, list[tuple[str, DataType]]]:
    """By the kernel's linkage name."""
    found: dict[str, list[tuple[str, DataType]]] = {}
    types = TypeReader()
    for unit in open_dwarf(file).iter_CUs():
        for die in unit.iter_DIEs():
            if die.tag != "DW_TAG_subprogram" or value(die, "declaration"):
                continue
            # An OpenCL kernel's parameters are listed under its body.
            symbol = symbol_of(die).removeprefix(names.OPENCL_BODY_PREFIX)
            if symbol in kernels and not found.get(symbol):
                found[symbol] = max((_parameters(d, types) for d in _definitions(die)), key=len)
    return found


def _definitions(function: Die) -> Iterator[Die]:
    return (origin for origin in origins(function) if not value(origin, "declaration"))


def _parameters(function: Die, types: TypeReader) -> list[tuple[str, DataType]]:
    return [
        (text(inherited(child, "name", b"")), types.type_of(child))
        for child in function.iter_children()
        if child.tag == "DW_TAG_formal_parameter"
    ]
