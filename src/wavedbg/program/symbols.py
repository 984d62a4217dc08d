"""The functions, variables and labels of a code object."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from wavedbg.program import names
from wavedbg.program.containers import elf
from wavedbg.program.descriptor import DESCRIPTOR_SUFFIX

SymbolKind = Literal["function", "variable", "label"]

_KINDS: dict[int, SymbolKind] = {
    elf.STT_FUNC: "function",
    elf.STT_OBJECT: "variable",
    elf.STT_NOTYPE: "label",
}


@dataclass(frozen=True)
class Symbol:
    linkage_name: str
    kind: SymbolKind
    address: int
    size: int

    @cached_property
    def signature(self) -> str:
        return names.demangle(self.linkage_name)

    @cached_property
    def name(self) -> str:
        """Demangled, without result and parameters."""
        return names.qualified_name(self.signature)

    @property
    def end(self) -> int:
        return self.address + self.size


class SymbolTable:
    """Iterates in order of address."""

    def __init__(self, file: elf.Elf) -> None:
        found = [
            symbol
            for symbol in file.symbols()
            if symbol.name
            and symbol.type in _KINDS
            and symbol.section < min(len(file.sections), elf.SHN_ABS)
            and file.sections[symbol.section].loaded
        ]
        descriptors = (symbol.name for symbol in found if symbol.name.endswith(DESCRIPTOR_SUFFIX))
        self.kernel_names = {name.removesuffix(DESCRIPTOR_SUFFIX) for name in descriptors}
        # Assembly need not mark a kernel as a function.
        found = [
            symbol._replace(type=elf.STT_FUNC) if symbol.name in self.kernel_names else symbol
            for symbol in found
        ]
        found.sort(key=lambda symbol: symbol.value)
        starts = [symbol.value for symbol in found if symbol.type == elf.STT_FUNC]
        self._symbols = [
            Symbol(symbol.name, _KINDS[symbol.type], symbol.value, _size(symbol, starts, file))
            for symbol in found
        ]
        self._by_name = {symbol.linkage_name: symbol for symbol in self._symbols}
        self.functions = [symbol for symbol in self._symbols if symbol.kind == "function"]

    def __iter__(self) -> Iterator[Symbol]:
        return iter(self._symbols)

    def get(self, linkage_name: str) -> Symbol | None:
        return self._by_name.get(linkage_name)

    def function_at(self, address: int) -> Symbol | None:
        index = bisect_right(self.functions, address, key=lambda symbol: symbol.address) - 1
        return self.functions[index] if index >= 0 and address < self.functions[index].end else None


def _size(symbol: elf.ElfSymbol, function_starts: list[int], file: elf.Elf) -> int:
    """Hand-written functions often lack `.size`, and then run up to whatever comes next."""
    if symbol.size or symbol.type != elf.STT_FUNC:
        return symbol.size
    section = file.sections[symbol.section]
    following = bisect_right(function_starts, symbol.value)
    end = min([section.address + section.size, *function_starts[following : following + 1]])
    return max(0, end - symbol.value)
