"""Loading a code object: its segments, relocations and variables."""

from collections.abc import Callable

import numpy as np

from wavedbg.errors import InputError
from wavedbg.program import names
from wavedbg.program.abi import layout
from wavedbg.program.codeobject import CodeObject
from wavedbg.program.containers import elf
from wavedbg.program.descriptor import DESCRIPTOR_SUFFIX
from wavedbg.program.dispatch import Extent, Mapping

_MANAGED_SUFFIX = ".managed"

_NONE, _RELATIVE64 = 0, 13
# By type: the bytes written, and their value given the target and the place.
_RELOCATIONS: dict[int, tuple[int, Callable[[int, int], int]]] = {
    1: (4, lambda target, place: target),  # ABS32_LO
    2: (4, lambda target, place: target >> 32),  # ABS32_HI
    3: (8, lambda target, place: target),  # ABS64
    4: (4, lambda target, place: target - place),  # REL32
    5: (8, lambda target, place: target - place),  # REL64
    _RELATIVE64: (8, lambda target, place: target),
}


def load_segments(code: CodeObject, base: int) -> list[Mapping]:
    """A fresh, relocated copy, so that every launch starts from the variables' first values."""
    segments = code.elf.segments
    ceilings = [segment.address for segment in segments[1:]] + [layout.SPACING]
    mappings = []
    for segment, ceiling in zip(segments, ceilings, strict=True):
        end = segment.address + segment.size
        if not segment.executable:
            end = min(layout.align(end, layout.LOAD_SLACK), ceiling)
        data = np.zeros(end - segment.address, np.uint8)
        data[: len(segment.data)] = np.frombuffer(segment.data, np.uint8)
        mappings.append(Mapping(base + segment.address, data, segment.writable, segment.executable))
    for relocation in code.elf.dynamic_relocations():
        if relocation.type != _NONE:
            _relocate(relocation, mappings, base)
    # Code reaches a `__managed__` variable through a pointer that the runtime sets.
    for storage in code.symbols:
        name = storage.linkage_name.removesuffix(_MANAGED_SUFFIX)
        if name != storage.linkage_name and (pointer := code.symbols.get(name)):
            _write(mappings, base + pointer.address, base + storage.address, 8)
    return mappings


def variable_extents(code: CodeObject, base: int) -> list[Extent]:
    return [
        Extent("variable", symbol.name, base + symbol.address, symbol.size)
        for symbol in code.symbols
        if symbol.kind == "variable"
        and symbol.size
        and not symbol.linkage_name.endswith(DESCRIPTOR_SUFFIX)
        and not symbol.linkage_name.startswith("__hip_cuid_")
    ]


def _relocate(relocation: elf.Relocation, mappings: list[Mapping], base: int) -> None:
    if relocation.type not in _RELOCATIONS:
        raise InputError(f"the code object has a relocation of unsupported type {relocation.type}")
    size, formula = _RELOCATIONS[relocation.type]
    place = base + relocation.address
    origin = base if relocation.type == _RELATIVE64 else _resolve(relocation.symbol, base)
    _write(mappings, place, formula(origin + relocation.addend, place), size)


def _write(mappings: list[Mapping], place: int, value: int, size: int) -> None:
    for mapping in mappings:
        if mapping.address <= place <= mapping.end - size:
            offset = place - mapping.address
            data = (value % (1 << 8 * size)).to_bytes(size, "little")
            mapping.data[offset : offset + size] = list(data)
            return
    raise InputError("the code object is damaged: a relocation lies outside its segments")


def _resolve(symbol: elf.ElfSymbol, base: int) -> int:
    if symbol.section == elf.SHN_ABS:
        return symbol.value
    if symbol.section != elf.SHN_UNDEF:
        return base + symbol.value
    if symbol.binding == elf.STB_WEAK or not symbol.name:
        return 0
    raise InputError(f"used but never defined: {names.demangle(symbol.name)}")
