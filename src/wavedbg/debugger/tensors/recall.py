"""What a statement last computed in a wave, from history if its registers have been reused."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from wavedbg.debugger.expressions.datum import Datum, to_numpy
from wavedbg.debugger.expressions.terms import Term
from wavedbg.debugger.names.lexical import LexicalScope
from wavedbg.debugger.origin.code import Code
from wavedbg.debugger.origin.past import Past
from wavedbg.debugger.scope import Scope, Value
from wavedbg.debugger.tensors.names import TensorNames, held_in
from wavedbg.debugger.tensors.results import Result, results_of
from wavedbg.debugger.tensors.tensor import Tensor
from wavedbg.errors import InputError
from wavedbg.program.triton.source import Statement, function_at


def recall(scope: Scope, subject: str, interrupted: Callable[[], bool]) -> Tensor:
    image, wave, history = scope.image, scope.require_wave(), scope.execution.history
    if not image.code.triton_ir:
        raise InputError("tensor is for Triton kernels; 'print' and 'lanes' show other variables")
    if history is None:
        raise InputError("tensor needs a history, which this device does not keep")
    file, statements = _statements(scope, subject)
    copies = {result: each for each in statements for result in results_of(image).of(file, each)}
    lines = " or ".join(str(each.lines.start) for each in statements)
    if not copies:
        raise InputError(f"line {lines} leaves nothing in registers: it is folded into others")
    past, now = Past(Code(image), scope.execution, history, interrupted), history.now
    writers = {image.base + slot.last: result for result in copies for slot in result.slots}
    with history.excursion():
        if past.latest(wave, now, dict.fromkeys(writers)) is None:
            raise InputError(f"wave {wave} has not computed line {lines} yet")
        result = writers[scope.execution.wave(wave).pc]
        values = _values(scope, result, past, now)
    statement, operation = copies[result], result.operation
    return Tensor(
        name=", ".join(statement.names),
        file=file,
        line=statement.lines.start,
        type=operation.type if operation else None,
        registers=tuple(slot.register for slot in result.slots),
        values=values,
        doubt=result.doubt,
    )


def _statements(scope: Scope, subject: str) -> tuple[str, list[Statement]]:
    assert scope.frame is not None
    image = scope.image
    names = TensorNames(LexicalScope(image, scope.frame.address - image.base, scope.frame.depth))
    if subject.isidentifier():
        statements = names.function.statements if names.function else ()
        if not (found := [each for each in statements if subject in each.names]):
            known = ", ".join(names.names()) or "none"
            raise InputError(f"no line of this function assigns '{subject}'; its names are {known}")
        return names.file, found
    name, _, number = subject.rpartition(":")
    if not (number.isascii() and number.isdigit() and len(number) < 10):
        raise InputError("tensor takes a name, or [FILE:]LINE")
    file = image.code.debug.find_file(name) if name else names.file
    function = function_at(image.code.debug.source_lines(file), int(number))
    if (statement := function and function.statement_at(int(number))) is None:
        raise InputError(f"line {number} has no statement that computes a value")
    return file, [statement]


def _values(scope: Scope, result: Result, past: Past, now: int) -> "np.ma.MaskedArray[Any, Any]":
    """A slot that the latest pass has yet to write is masked, not taken from the pass before."""
    wave, base, size = scope.require_wave(), scope.image.base, scope.image.wave_size
    stops = {slot: [base + at for at in slot.writers if at >= 0] for slot in result.slots}
    latest = functools.cache(lambda *places: past.latest(wave, now, dict.fromkeys(places)))
    began = latest(*stops[result.slots[0]]) or 0
    rows = np.zeros((len(result.slots), size, result.element.size), np.uint8)
    missing = np.ones(rows.shape[:2], np.bool_)
    for index, slot in enumerate(result.slots):
        if (moment := latest(*stops[slot])) is None or moment < began:
            continue
        past.go(moment + 1)
        term = Term(result.element, tuple(held_in(slot, result.element)))
        for lane, datum in Value(replace(scope, frame=None), term).read(range(size)).items():
            if isinstance(datum, Datum):
                rows[index, lane], missing[index, lane] = list(datum.whole().data), False
    flat = to_numpy(result.element, rows.reshape(-1, result.element.size))
    return np.ma.MaskedArray(flat.reshape(missing.shape), missing)
