"""Control flow as far as it shows in the code: branches, loops and calls."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from wavedbg import isa
from wavedbg.program.containers.elf import Elf
from wavedbg.program.symbols import Symbol, SymbolTable

Node = TypeVar("Node")

_NO_NEXT = ("s_branch", "s_setpc_b64", "s_endpgm", "s_code_end", "s_rfe_b64")
_ADDS = ("s_add_u32", "s_add_co_u32")
# Code for wave64 decodes to the same branches in wave32, which alone has dual issue.
_WAVE_SIZE = 32


def closure(starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> set[Node]:
    found = set(starts)
    pending = list(found)
    while pending:
        for neighbour in neighbours(pending.pop()):
            if neighbour not in found:
                found.add(neighbour)
                pending.append(neighbour)
    return found


class Graph:
    """The instructions of one function, by address."""

    def __init__(self, code: memoryview, entry: int, arch: isa.Arch) -> None:
        self.entry = entry
        self.mnemonics: dict[int, str] = {}
        self.in_wave32: dict[int, isa.Instruction] = {}  # those that decode
        self.references: set[int] = set()  # addresses that the code goes to or computes
        self._successors: dict[int, list[int]] = {}
        end = entry + len(code)
        base: int | None = None
        computed: int | None = None
        for address, instruction in instructions(code, entry, arch):
            name, following = instruction.name, address + instruction.size
            target = isa.branch_target(instruction, address)
            # Calls and far branches add a constant to the program counter.
            if name == "s_getpc_b64":
                base = following
            elif base is not None and name in _ADDS and (distance := _constant(instruction)):
                computed = base + distance
                self.references.add(computed)
                base = None
            elif name == "s_setpc_b64":
                target, computed = computed, None
            onward = [] if name.startswith(_NO_NEXT) else [following]
            onward += [] if target is None else [target]
            self.mnemonics[address] = name
            if instruction.encoding:
                self.in_wave32[address] = instruction
            self._successors[address] = [to for to in onward if entry <= to < end]
            self.references.update(to for to in onward if not entry <= to < end)

    def successors(self, address: int) -> list[int]:
        return self._successors.get(address, [])

    @cached_property
    def loops(self) -> dict[int, set[int]]:
        """The instructions of each loop, by the one at which it is entered."""
        predecessors: dict[int, list[int]] = defaultdict(list, {self.entry: []})
        for address in closure([self.entry], self.successors):
            for successor in self.successors(address):
                predecessors[successor].append(address)
        loops: dict[int, set[int]] = {}
        for latch, header in self._back_edges():
            # Walking back from the latch must end at the header.
            inward = {**predecessors, header: []}
            loops.setdefault(header, set()).update(closure([latch], inward.__getitem__))
        return loops

    def loop_around(self, address: int) -> int | None:
        """The header of the innermost loop that has an instruction."""
        around = (header for header, body in self.loops.items() if address in body)
        return min(around, key=lambda header: len(self.loops[header]), default=None)

    def _back_edges(self) -> Iterator[tuple[int, int]]:
        path = {self.entry: iter(self.successors(self.entry))}
        seen = {self.entry}
        while path:
            address = next(reversed(path))
            successor = next(path[address], None)
            if successor is None:
                path.popitem()
            elif successor in path:
                yield address, successor
            elif successor not in seen:
                seen.add(successor)
                path[successor] = iter(self.successors(successor))


class Flow:
    def __init__(self, file: Elf, symbols: SymbolTable, arch: isa.Arch) -> None:
        self._file = file
        self._symbols = symbols
        self.arch = arch
        self._graphs: dict[Symbol, Graph] = {}

    def graph(self, function: Symbol) -> Graph:
        if function not in self._graphs:
            code = self._file.read(function.address, function.size)
            self._graphs[function] = Graph(code, function.address, self.arch)
        return self._graphs[function]

    def reachable(self, entry: int) -> list[Symbol]:
        """The function at `entry` and all that it may call, in order of address."""
        function = self._symbols.function_at(entry)
        found = closure([function] if function else [], self._callees)
        return sorted(found, key=lambda function: function.address)

    def _callees(self, function: Symbol) -> list[Symbol]:
        graph = self.graph(function)
        targets = set(graph.references)
        if not {"s_swappc_b64", "s_setpc_b64"}.isdisjoint(graph.mnemonics.values()):
            targets |= self._in_tables
        callees = filter(None, map(self._symbols.function_at, targets))
        return [
            callee for callee in callees if callee.linkage_name not in self._symbols.kernel_names
        ]

    @cached_property
    def _in_tables(self) -> set[int]:
        """Addresses that are stored in data, where any indirect call may find them."""
        relocations = self._file.dynamic_relocations()
        return {relocation.symbol.value + relocation.addend for relocation in relocations}


def instructions(
    code: memoryview, start: int, arch: isa.Arch
) -> Iterator[tuple[int, isa.Instruction]]:
    offset = 0
    while offset + 4 <= len(code):
        try:
            instruction = isa.decode(code, offset, arch, _WAVE_SIZE)
        except isa.DecodeError:
            instruction = isa.Instruction(".long", "", 4, {}, {})
        yield start + offset, instruction
        offset += instruction.size


def _constant(instruction: isa.Instruction) -> int | None:
    operand = instruction.operands["src1"]
    if operand.kind not in (isa.Kind.LITERAL, isa.Kind.INTEGER):
        return None
    return (operand.value + 2**31) % 2**32 - 2**31
