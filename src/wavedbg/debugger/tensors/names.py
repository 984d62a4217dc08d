"""A Triton kernel's variables, as far as registers hold them at one place."""

from dataclasses import replace

from wavedbg.debugger.expressions import building
from wavedbg.debugger.expressions.terms import Computed, Missing, Piece, Term
from wavedbg.debugger.names.arguments import argument_named
from wavedbg.debugger.names.ids import Ids
from wavedbg.debugger.names.lexical import LexicalScope
from wavedbg.debugger.tensors.results import Result, Slot, results_of
from wavedbg.program import datatypes
from wavedbg.program.datatypes import INT, Encoding, Number
from wavedbg.program.triton.dataflow import AT_ENTRY, Writers
from wavedbg.program.triton.source import Function, Statement, function_at
from wavedbg.target.probes import LaneIndex, ScalarRegister, Type, VectorRegister

_GONE = "overwritten"


class TensorNames:
    """A tensor is an array of the elements that each lane has."""

    def __init__(self, scope: LexicalScope) -> None:
        self._image, self._address = scope.image, scope.address
        self.file, self.line = scope.place[:2] if scope.place else ("", 0)
        self.function: Function | None = function_at(scope.source(), self.line)
        kernel = scope.image.code.debug.declaration(scope.image.launch.kernel.entry)
        home = kernel and kernel.file == self.file and function_at(scope.source(), kernel.line)
        self.is_in_helper = self.function is not None and self.function != home

    def names(self) -> list[str]:
        statements = self.function.statements if self.function else ()
        return list(dict.fromkeys(name for each in statements for name in each.names))

    def locals(self) -> list[tuple[str, Term]]:
        return [(name, term) for name in self.names() if (term := self.variable(name))]

    def variable(self, name: str) -> Term | None:
        statement = self.function and self.function.assignment(name, self.line)
        if statement is None or self._address is None:
            return None
        line, results = statement.lines.start, results_of(self._image)
        if not self.is_in_helper and (given := argument_named(self._image.launch, name)):
            return replace(given, note=f"as launched; line {line} changes it")
        operation = results.operation(self.file, statement)
        if len(statement.names) > 1:
            return _absent(name, f"line {line} assigns several names; see 'tensor {line}'")
        if operation and operation.axis is not None:
            return self._program_id(operation.axis)
        is_carried = self.function is not None and self.function.is_carried(statement, name)
        if (result := self._current(statement, self._address, is_carried)) is None:
            return _absent(name, f"line {line} leaves nothing in registers")
        if result.doubt:
            return _absent(name, f"{result.doubt}; see 'tensor {name}'")
        held = results.flow.reaching(self._address)
        return _term(name, line, result, _absences(result, held, self._address, is_carried))

    def _current(self, statement: Statement, address: int, is_carried: bool) -> Result | None:
        """Of a pipelined statement's copies, the latest to have begun, or the one that is due."""
        results = results_of(self._image)
        copies, stretch = results.of(self.file, statement), results.flow.stretch
        due = [] if is_carried else [c for c in copies if stretch(c.span.start) == stretch(address)]
        begun = [each for each in due or copies if each.span.start <= address]
        return begun[-1] if begun else next(iter(due or copies), None)

    def _program_id(self, axis: int) -> Term:
        group = Ids(self._image.launch).call("get_group_id", [Term.literal(INT, axis)])
        assert group is not None
        return Term.of(INT, group.probe())


def _absences(result: Result, held: Writers, address: int, is_carried: bool) -> list[str | None]:
    """Ahead of a statement in a loop, its registers still have the value of the pass before."""
    has_old_value = is_carried and all(address <= slot.last for slot in result.slots)

    def absence(slot: Slot) -> str | None:
        if address <= slot.last and not has_old_value:
            return "not computed yet"
        return None if all(held.get(c, AT_ENTRY) <= slot.writers for c in slot.cells) else _GONE

    return [absence(slot) for slot in result.slots]


def _term(name: str, line: int, result: Result, absences: list[str | None]) -> Term:
    element = result.element
    assert result.operation is not None  # or there would be a doubt
    is_tensor = bool(result.operation.shape)
    kind = datatypes.array_of(element, len(result.slots)) if is_tensor else element
    found = tuple(
        piece
        for slot, reason in zip(result.slots, absences, strict=True)
        for piece in ([Missing(element.size, name, reason)] if reason else held_in(slot, element))
    )
    whole = f"this lane's part of {result.operation.type}, " if is_tensor else ""
    notes = [f"{whole}inferred from line {line}"] * (None in absences)
    if _GONE in absences:
        notes.append(f"'tensor {name}' looks back for it")
    return Term(kind, found, note="; ".join(notes))


def held_in(slot: Slot, element: Number) -> list[Piece]:
    first = slot.cells[0]
    if element.encoding is Encoding.BOOL and not first.is_vector:
        shifted = building.binary(ScalarRegister(first.number), ">>", LaneIndex())
        return [Computed(1, building.convert(building.binary(shifted, "&", 1), Type.U8))]
    register = VectorRegister if first.is_vector else ScalarRegister
    if element.size <= 2:
        return [Computed(element.size, register(first.number), 2 * first.half)]
    return [Computed(4, register(first.number + index)) for index in range(element.size // 4)]


def _absent(name: str, reason: str) -> Term:
    return Term(INT, (Missing(INT.size, name, reason),))
