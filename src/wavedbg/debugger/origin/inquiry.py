"""Asking for origins in a session, which is left exactly where it was."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cached_property

from wavedbg.debugger.code.image import Image
from wavedbg.debugger.origin import subjects
from wavedbg.debugger.origin.chain import Link, Walker
from wavedbg.debugger.origin.code import Code
from wavedbg.debugger.origin.flow import Cell, Datum, InMemory, InRegister, Operation, Visit
from wavedbg.debugger.origin.names import Names
from wavedbg.debugger.origin.numbers import Number, bit_field
from wavedbg.debugger.origin.past import Past
from wavedbg.debugger.origin.report import Reporter, operands_of
from wavedbg.debugger.origin.results import DEPTH, LETTERS, Options, Origin
from wavedbg.debugger.origin.terms import Folder
from wavedbg.debugger.origin.tracer import Tracer, Trail
from wavedbg.debugger.scope import Scope
from wavedbg.errors import InputError
from wavedbg.isa import Kind, Operand, Scalar
from wavedbg.target import Edit, Execution, History

_SEARCHES_PER_STEP = 40


class Inquirer:
    def __init__(self, image: Image, execution: Execution, interrupted: Callable[[], bool]) -> None:
        if execution.history is None:
            raise InputError("origin needs a history, which this device does not keep")
        self._image, self._execution, self._interrupted = image, execution, interrupted
        self._history: History = execution.history
        self._latest: list[Link] | None = None
        self._edits: tuple[Edit, ...] = ()

    def of_expression(self, scope: Scope, expression: str, options: Options) -> Origin:
        return self.of_subject(subjects.of_expression(scope, expression), options)

    def of_subject(self, subject: subjects.Subject, options: Options) -> Origin:
        name, kind, cells = subject
        datum = Datum.of(self._history.now, kind, [(cell, self._read(cell)) for cell in cells])
        return self._ask(name, lambda _, tracer: tracer.follow(datum), options)

    def of_address(self, wave: int, lane: int, options: Options) -> Origin:
        """Of the address that a wave is about to access."""

        def start(past: Past, _: Tracer) -> Trail:
            operation = _address(past.visit(self._history.now, wave), lane)
            return Trail.to(operation, self._history.now, operation.result)

        return self._ask("The address", start, options, by_size=True)

    def of_operand(self, step: int, letter: str, options: Options) -> Origin:
        """Of an operand that the latest origin listed."""
        listed = dict(zip(LETTERS, operands_of(self._link(step)), strict=False))
        if letter not in listed:
            raise InputError(f"step #{step} has no operand {letter}")
        datum = listed[letter].path[0]
        return self._ask(f"#{step}{letter}", lambda _, tracer: tracer.follow(datum), options)

    def destination(self, step: int) -> tuple[int, int, int | None]:
        """The moment, wave and lane of the last instruction of a step of the latest origin."""
        operation = self._link(step).term.operation
        return operation.visit.moment, operation.visit.wave, operation.lane

    def seek(self, moment: int) -> None:
        """A replay from the nearest checkpoint is too short for Ctrl-C to be worth heeding."""
        while self._history.now != moment:
            self._history.seek(moment)

    def _link(self, step: int) -> Link:
        if self._latest is None:
            raise InputError("no origin has been asked for yet")
        if not 1 <= step <= len(self._latest):
            raise InputError(f"there is no step #{step}; the latest origin has {len(self._latest)}")
        if not self._still_happens(self._latest[step - 1].term.operation.visit):
            raise InputError("the run has changed since the latest origin; ask for it again")
        return self._latest[step - 1]

    @cached_property
    def _code(self) -> Code:
        return Code(self._image)

    def _ask(
        self,
        subject: str,
        start: Callable[[Past, Tracer], Trail],
        options: Options,
        *,
        by_size: bool = False,
    ) -> Origin:
        with self._past() as past:
            names = Names(past)
            tracer = Tracer(past, names, _SEARCHES_PER_STEP * max(options.depth, DEPTH))
            folder = Folder(tracer, instructions=options.instructions)
            walker = Walker(past, tracer, folder, options.depth, options.every_iteration, by_size)
            trail = start(past, tracer)
            chain = walker.walk(trail)
            origin = Reporter(walker, names).origin(subject, trail, chain)
        self._latest, self._edits = chain.links, tuple(self._history.edits)
        return origin

    @contextlib.contextmanager
    def _past(self) -> Iterator[Past]:
        with self._history.excursion():
            yield Past(self._code, self._execution, self._history, self._interrupted)

    def _still_happens(self, visit: Visit) -> bool:
        if list(map(id, self._edits)) != list(map(id, self._history.edits)):
            return False
        with self._past() as past, contextlib.suppress(InputError):
            again = past.visit(visit.moment, visit.wave).registers
            return again.pc == visit.registers.pc and (again.vgprs == visit.registers.vgprs).all()
        return False

    def _read(self, cell: Cell) -> int:
        if isinstance(cell, InRegister):
            return cell.read(self._execution.registers(cell.wave))
        assert isinstance(cell, InMemory)
        addresses = cell.addresses
        data = self._execution.read(
            cell.space, addresses.start, len(addresses), cell.wave, cell.lane
        )
        return bit_field(int.from_bytes(data, "little"), cell.shift % 8, cell.width)


def _address(visit: Visit, lane: int) -> Operation:
    """The sum that a memory instruction makes of its operands."""
    instruction = visit.instruction
    operands = [instruction.operands.get(role) for role in ("base", "addr", "soffset")]
    inputs = [
        visit.read(operand, "b64" if operand.dwords > 1 else "b32", lane)
        for operand in operands
        if operand and (operand.kind, operand.value) != (Kind.SCALAR, Scalar.NULL)
    ]
    if (offset := instruction.fields.get("offset", 0)) or not inputs:
        inputs.append(visit.read(Operand(Kind.INTEGER, offset), "b32", lane))
    size = max(datum.number.width for datum in inputs)
    result = Number(f"b{size}", int(sum(datum.number.value for datum in inputs)) % 2**size)
    template = " + ".join(f"{{{index}}}" for index in range(len(inputs)))
    return Operation(
        visit, lane if "addr" in instruction.operands else None, "address", result, template, inputs
    )
