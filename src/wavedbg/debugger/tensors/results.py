"""Where a statement leaves its result: in what it writes that other statements read."""

import functools
import re
import weakref
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from wavedbg.debugger.code.image import Image
from wavedbg.debugger.tensors.doubts import NARROW_LOAD, doubt
from wavedbg.isa import Instruction, Kind
from wavedbg.program.datatypes import UINT, Encoding, Number
from wavedbg.program.triton import ir
from wavedbg.program.triton.dataflow import Cell, Write
from wavedbg.program.triton.source import Statement

_STORE = re.compile(r"(global|buffer|flat)_(store|atomic)")

_Merged = dict[Write, frozenset[int]]  # with the writers that are met on other paths


@dataclass(frozen=True)
class Slot:
    """The place of one element in each lane."""

    cells: tuple[Cell, ...]
    writers: frozenset[int]  # after any of these instructions, the cells hold it
    last: int  # the statement's own last one

    @property
    def register(self) -> str:
        first, count = self.cells[0], len({cell.number for cell in self.cells})
        prefix = "v" if first.is_vector else "s"
        if count > 1:
            return f"{prefix}[{first.number}:{first.number + count - 1}]"
        is_half = first.is_vector and len(self.cells) == 1
        return f"{prefix}{first.number}{'.' + 'lh'[first.half] if is_half else ''}"


@dataclass(frozen=True)
class Result:
    """Of one copy of a statement. Pipelining and inlining make several."""

    operation: ir.Operation | None
    element: Number
    slots: tuple[Slot, ...]
    span: range  # the addresses of the copy, or of the loop that it is in
    doubt: str | None  # why the slots may not be the tensor


class Results:
    """Addresses here are those of the file."""

    def __init__(self, image: Image) -> None:
        self._debug = image.code.debug
        self._operations = ir.operations(image.code.triton_ir)
        self.flow = self._debug.dataflow
        self._places = {
            address: [frame.location[:2] for frame in self._debug.frames(address) if frame.location]
            for address in self.flow.instructions
        }
        self.of = functools.cache(self._find)

    def operation(self, file: str, statement: Statement) -> ir.Operation | None:
        """The one whose result is the statement's, unless that was optimised away."""
        return next(reversed(self._final_operations(file, statement)), None)

    def _final_operations(self, file: str, statement: Statement) -> list[ir.Operation]:
        line, column = statement.start
        on_line = self._operations.get((file, line), [])
        outermost = [each for each in on_line if each.column == column] or on_line
        fitting = [each for each in outermost if re.search(statement.operation, each.name)]
        if "dot" in statement.operation:  # it takes the addition into itself
            fitting = fitting or [each for each in on_line if each.name == "tt.dot"]
        return [each for each in fitting if each.element == fitting[-1].element]

    def _find(self, file: str, statement: Statement) -> list[Result]:
        """In order of address."""
        copies: dict[object, set[int]] = defaultdict(set)
        for address, places in self._places.items():
            for depth, (its_file, line) in enumerate(places):
                if its_file == file and line in statement.lines:
                    copies[self.flow.stretch(address), *places[depth + 1 :]].add(address)
        operations = self._final_operations(file, statement)
        found = (self._result(own, operations) for own in copies.values())
        results = [result for result in found if result.slots]
        # What is hoisted out of a loop is not a copy of a statement that works on tensors.
        return [result for result in results if self._is_data(result)] or results

    def _is_data(self, result: Result) -> bool:
        return any(Write(slot.last, slot.cells[0]) in self.flow.data for slot in result.slots)

    def _result(self, own: set[int], operations: list[ir.Operation]) -> Result:
        operation = operations[-1] if operations else None
        is_known = operation is not None and operation.element != "pointer"
        element = ir.element_type(operation.element) if operation and is_known else UINT
        counts = {each.per_lane for each in operations if each.shape == operations[-1].shape}
        escaping = self._likeliest(self._escaping(own), element)
        slots = tuple(self._slots(escaping, element))
        if len(slots) not in counts:
            # A dual issue has one line for both halves, which makes temporaries seem to escape.
            steps = self.flow.leading_to(escaping)
            final = {write: writers for write, writers in escaping.items() if write not in steps}
            slots = tuple(self._slots(final, element))
        parts = [self.flow.parts[Write(slot.last, slot.cells[0])] for slot in slots]
        first = min((slot.last for slot in slots), default=min(own))
        around = (loop for loop in self.flow.loops if first in loop)
        span = min(around, key=len, default=range(first, max(own) + 1))
        return Result(operation, element, slots, span, doubt(operation, element, parts, counts))

    def _escaping(self, own: set[int]) -> _Merged:
        """Each last write that is read elsewhere or stored, with those that it merges with."""
        found: _Merged = defaultdict(frozenset)
        for address, read in self.flow.reads.items():
            stored = _stored(self.flow.instructions[address])
            for cell, writers in read.items():
                ours = [at for at in writers & own if (row := self._debug.row(at)) and row.location]
                if ours and (address not in own or (cell.is_vector and cell.number in stored)):
                    found[Write(max(ours), cell)] |= writers
        for write in found:  # an accumulator's first value is read only by the next pass
            for read in (self.flow.reads.get(address, {}) for address in own):
                if write.address in (writers := read.get(write.cell, frozenset())):
                    found[write] |= writers
        return found

    def _likeliest(self, escaping: _Merged, element: Number) -> _Merged:
        """Tensors' values before indices, and VGPRs before SGPRs. A mask is in SGPRs."""
        is_mask = element.encoding is Encoding.BOOL

        def rank(write: Write) -> tuple[bool, bool]:
            return write in self.flow.data, write.cell.is_vector != is_mask

        best = max(map(rank, escaping), default=None)
        return {write: writers for write, writers in escaping.items() if rank(write) == best}

    def _slots(self, escaping: _Merged, element: Number) -> Iterator[Slot]:
        taken: set[Write] = set()
        for write in sorted(escaping):
            (address, cell), part = write, self.flow.parts[write]
            is_padding = cell.half and "d16" not in part.name and NARROW_LOAD.search(part.name)
            if write in taken or (is_padding and element.size <= 2):
                continue
            halves = (cell.half,) if element.size <= 2 or not cell.is_vector else (0, 1)
            numbers = range(cell.number, cell.number + max(element.size // 4, 1))
            cells = tuple(Cell(cell.is_vector, n, half) for n in numbers for half in halves)
            cells = tuple(each for each in cells if Write(address, each) in self.flow.parts)
            taken.update(Write(address, each) for each in cells)
            yield Slot(cells, escaping[write], address)


_ANALYSES: "weakref.WeakKeyDictionary[object, Results]" = weakref.WeakKeyDictionary()


def results_of(image: Image) -> Results:
    if image.code not in _ANALYSES:
        _ANALYSES[image.code] = Results(image)
    return _ANALYSES[image.code]


def _stored(instruction: Instruction) -> range:
    data = instruction.operands.get("data")
    if data is None or data.kind is not Kind.VECTOR or not _STORE.match(instruction.name):
        return range(0)
    return range(data.value, data.value + data.dwords)
