"""Which instructions may have written what each instruction reads."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from wavedbg import isa
from wavedbg.isa import Instruction, Kind, Scalar
from wavedbg.isa.signatures import sources, width, written_bits
from wavedbg.program.flow import Graph, closure, instructions

WAVE_SIZE = 32  # Triton has no other on these GPUs
AT_ENTRY = frozenset({-1})  # the writers of what a wave starts with

_BRANCHES = ("s_branch", "s_cbranch", "s_setpc")
_LOAD = re.compile(r"(global|buffer|flat|ds)_(load|atomic)")


class Cell(NamedTuple):
    """An SGPR, or one half of a VGPR."""

    is_vector: bool
    number: int
    half: int = 0


class Write(NamedTuple):
    address: int
    cell: Cell


Writers = dict[Cell, frozenset[int]]


class Dataflow:
    def __init__(self, graph: Graph, code: memoryview, arch: isa.Arch) -> None:
        self.graph, self.instructions = graph, dict(instructions(code, graph.entry, arch))
        self.end = graph.entry + len(code)
        self.loops = [range(min(body), max(body) + 1) for body in graph.loops.values()]
        self.parts = {  # the half of a dual issue, or the instruction, that makes each write
            Write(address, cell): part
            for address, instruction in self.instructions.items()
            for part in instruction.halves or (instruction,)
            for cell in _written(part)
        }
        self._cells: dict[int, list[Cell]] = defaultdict(list)
        for address, cell in self.parts:
            self._cells[address].append(cell)
        jumps = (at for at in graph.mnemonics if graph.mnemonics[at].startswith(_BRANCHES))
        self._leaders = {graph.entry, *(to for at in jumps for to in graph.successors(at))}
        self._at_leaders = self._solve()

    def stretch(self, address: int) -> int:
        """Numbers the parts of the code between the starts and ends of its loops."""
        return sum((address >= loop.start) + (address >= loop.stop) for loop in self.loops)

    def reaching(self, address: int) -> Writers:
        """Just before an instruction. A cell that is missing is as it was at the entry."""
        leader = max((at for at in self._at_leaders if at <= address), default=self.graph.entry)
        return next((dict(now) for at, now in self._walk(leader) if at == address), {})

    @cached_property
    def reads(self) -> dict[int, Writers]:
        """For each instruction, the writers of the cells that it reads."""
        return {
            address: {cell: now.get(cell, AT_ENTRY) for cell in cells_read(instruction)}
            for leader in self._at_leaders
            for address, now in self._walk(leader)
            if (instruction := self.instructions.get(address))
        }

    @cached_property
    def users(self) -> dict[Write, list[Write]]:
        """The writes that are computed from each."""
        users: dict[Write, list[Write]] = defaultdict(list)
        for write, part in self.parts.items():
            read = self.reads.get(write.address, {})
            for cell in cells_read(part):
                for writer in read.get(cell, ()):
                    users[Write(writer, cell)].append(write)
        return users

    @cached_property
    def data(self) -> set[Write]:
        """Writes of what comes from a tensor, as opposed to an index or an address."""
        return closure(filter(self._is_load, self.parts), self.users.__getitem__)

    def leading_to(self, goals: Collection[Write]) -> set[Write]:
        """The writes that some of the goals are computed from, without going round a loop."""
        found: set[Write] = set()
        for write in reversed(self.parts):
            onward = (user for user in self.users[write] if user.address > write.address)
            if any(user in goals or user in found for user in onward):
                found.add(write)
        return found

    def _is_load(self, write: Write) -> bool:
        if (name := self.parts[write].name).startswith("s_load"):  # unless it is of an argument
            return AT_ENTRY not in self.reads.get(write.address, {}).values()
        return bool(_LOAD.match(name))

    def _solve(self) -> dict[int, Writers]:
        self._at_leaders = found = {self.graph.entry: Writers()}
        pending = {self.graph.entry}
        while pending:
            pending.remove(leader := min(pending))
            *_, (last, state) = self._walk(leader)
            for successor in self.graph.successors(last):
                known = found.get(successor)
                if (merged := state if known is None else _merged(known, state)) != known:
                    found[successor] = merged
                    pending.add(successor)
        return found

    def _walk(self, address: int) -> Iterator[tuple[int, Writers]]:
        """Through a basic block. The one state that it yields changes as it goes."""
        state = dict(self._at_leaders[address])
        while True:
            yield address, state
            state.update(dict.fromkeys(self._cells.get(address, ()), frozenset({address})))
            onward = self.graph.successors(address)
            if len(onward) != 1 or onward[0] in self._leaders:
                return
            address = onward[0]


def _merged(one: Writers, other: Writers) -> Writers:
    return {c: one.get(c, AT_ENTRY) | other.get(c, AT_ENTRY) for c in one.keys() | other.keys()}


def cells_of(registers: frozenset[isa.Register]) -> set[Cell]:
    return {
        Cell(kind is Kind.VECTOR, number, half)
        for kind, number in registers
        if kind is Kind.VECTOR or (kind is Kind.SCALAR and number < Scalar.EXEC_LO)
        for half in ((0, 1) if kind is Kind.VECTOR else (0,))
    }


def _written(part: Instruction) -> set[Cell]:
    bits = written_bits(part) if "dst" in part.operands else range(32)
    return {cell for cell in cells_of(isa.writes(part, WAVE_SIZE)) if _is_among(cell, bits)}


def _is_among(cell: Cell, bits: range) -> bool:
    return not cell.is_vector or 16 * cell.half in bits


def cells_read(instruction: Instruction) -> set[Cell]:
    """The other half of a 16-bit operand's register does not count."""
    cells = cells_of(isa.reads(instruction, WAVE_SIZE))
    name, operands = instruction.name, instruction.operands
    if instruction.halves or re.search("_pk_|mma|dot|perm", name):
        return cells
    if name.startswith("v_"):
        halves = [each.operand for each in sources(instruction) if width(each.type) == 16]
        whole = [each.operand for each in sources(instruction) if width(each.type) != 16]
    else:
        is_narrow = bool(re.search(r"store\w*_b(8|16)", name))
        halves = [operands["data"]._replace(high="_hi" in name)] if is_narrow else []
        whole = [operands[role] for role in operands.keys() - {"dst", "data" * is_narrow}]
    used = {Cell(True, each.value, each.high) for each in halves if each.kind is Kind.VECTOR}
    numbers = {o.value + i for o in whole if o.kind is Kind.VECTOR for i in range(o.dwords)}
    return {c for c in cells if not c.is_vector or c in used or c.number in numbers}
