"""Library functions, divisions and built-in ids, each seen as one operation.

The instructions of one such operation share a line and column, and the source text at that column
says what it is. That holds even for an inlined library that has no debug information of its own.
"""

import math
import re
from dataclasses import replace
from typing import NamedTuple

from wavedbg.debugger.origin import spelling
from wavedbg.debugger.origin.code import family
from wavedbg.debugger.origin.flow import End, EndKind, Operation, Place, Role
from wavedbg.debugger.origin.numbers import Number
from wavedbg.debugger.origin.tracer import Tracer, Trail
from wavedbg.isa import routing

_CALL = re.compile(r"(?!(?:if|for|while|switch|return)\b)([A-Za-z_][\w:]*)\s*(?:<[^()]*>)?\(")
_DIVISION = re.compile(r"([/%])=?\s*([\w.]*)")
_CONSTANT = re.compile(r"[\d.][\w.]*|[A-Z_0-9]+")
_NUMBER = re.compile(r"-?[\d.][\w.]*")
_BUILT_IN = re.compile(r"get_\w+\(\w*\)|(threadIdx|blockIdx|blockDim|gridDim)\.[xyz]|__lane_id\(\)")
_HOISTED = re.compile("frexp|rcp|div_")  # parts of a division that often move to another line
_PREPARES = ("abs", "neg", "cvt")  # an argument, which later calls may then share
_ONE_INSTRUCTION = re.compile("fma|add|sub|mul|min|max|wmma")


class Whole(NamedTuple):
    template: str
    inputs: list[Trail]


def fold(tracer: Tracer, root: Operation, trails: list[Trail]) -> Whole | End | None:
    """The operation that ends in an instruction, or None if that speaks for itself."""
    place = root.visit.place
    if root.role is not Role.COMPUTES:
        return None
    if field := _field_of_built_in(tracer, root, trails):
        return field
    call, division, built_in = (
        _CALL.match(place.text),
        _DIVISION.match(place.text),
        _built_in(place),
    )
    if not (call or division or built_in) or _is_whole(root, call[1] if call else ""):
        return None
    inputs, count = _inputs(tracer, root, trails)
    if built_in and all(trail.end is EndKind.BUILT_IN for trail in inputs):
        return End(EndKind.BUILT_IN, built_in, root.result)
    if any(
        isinstance(t.producer, Operation)
        and t.producer.role is Role.SHUFFLES
        and t.producer.visit.place.spot == place.spot
        for t in inputs
    ):
        return None  # what passes between lanes is worth seeing
    if division and len(inputs) == 1 and _CONSTANT.fullmatch(division[2]):
        return Whole(f"{{0}} {division[1]} {division[2]}", inputs)
    # One instruction on half of a double does not speak for itself.
    is_half = root.result.type == "f64" and all(trail.number.width == 32 for trail in trails)
    is_a_part = root.name in _PREPARES or (not is_half and (division or len(inputs) < len(trails)))
    if count == 1 and is_a_part and not place.called:
        return None
    if division:
        return _quotient(division[1], inputs, root)
    return _call(call[1], _arguments(place.text[call.end() :]), inputs, place) if call else None


def _call(name: str, written: list[str], inputs: list[Trail], place: Place) -> Whole:
    """Numbers come from the source, since inlining mixes them with the library's own."""
    gaps = [not _NUMBER.fullmatch(argument) for argument in written]
    variables = [trail for trail in inputs if trail.end is not EndKind.CONSTANT]
    if len(reals := [trail for trail in variables if trail.number.is_float]) == sum(gaps):
        variables = reals  # the others are the library's own, which have moved to another line
    inputs = sorted(
        inputs if len(inputs) == sum(gaps) else variables, key=lambda t: _column(t, place)
    )
    slots = [f"{{{index}}}" for index in range(len(inputs))]
    if len(slots) == sum(gaps):
        slots = [
            slots.pop(0) if is_gap else text for text, is_gap in zip(written, gaps, strict=True)
        ]
    else:
        slots.append("...")
    return Whole(f"{name}({', '.join(slots)})", inputs)


def _arguments(text: str) -> list[str]:
    """Of a call, given what follows its opening parenthesis."""
    count = 1
    while count:
        text, count = re.subn(r"^([^()]*)\([^()]*\)", r"\1_", text)
    return [argument.strip() for argument in text.partition(")")[0].split(",")]


def _column(trail: Trail, call: Place) -> int:
    """Where in a call an argument is written, as far as the instructions that fetch it tell."""
    places = [datum.reader.place for datum in trail.path if datum.reader]
    places += [trail.producer.visit.place] if isinstance(trail.producer, Operation) else []
    later = (at.column for at in places if at.line == call.line and at.column > call.column)
    return next(later, 0)


def _is_variable(trail: Trail, call: Place) -> bool:
    """Whether the user's code stored it, as opposed to an inlined library spilling it."""
    return any(place.spot != call.spot for place in trail.assignments)


def _is_whole(root: Operation, function: str) -> bool:
    """Whether one instruction is all of it, so that a like one before it is another call."""
    if not function:
        return root.name == "div_fixup"
    known = _ONE_INSTRUCTION.match(family(root.name.removeprefix("pk_")))
    spelled = function.lower().replace("mad", "fma")
    return known is not None and known[0] in spelled and not root.visit.place.called


def _built_in(place: Place) -> str | None:
    found = _BUILT_IN.finditer(place.site.source or "")
    return next((each[0] for each in found if each.start() < place.column <= each.end()), None)


def _field_of_built_in(tracer: Tracer, root: Operation, trails: list[Trail]) -> End | None:
    """Ids and sizes come several to a register, and taking one out is not worth a mention."""
    route = routing.route(root.name, [datum.bits for datum in root.inputs], 0, 8)
    if route is None or trails[route.source].end is not EndKind.BUILT_IN:
        return None
    end = tracer.follow(root.inputs[route.source].part(route.position, 8)).producer
    return (
        end if isinstance(end, End) and end.number and end.number.bits == root.result.bits else None
    )


def _inputs(tracer: Tracer, root: Operation, trails: list[Trail]) -> tuple[list[Trail], int]:
    """What flows into the instructions that share the root's column, and how many those are."""
    place, visits = root.visit.place, {root.visit.registers.pc: root.visit}
    inputs: dict[object, Trail] = {}
    pending, inside = trails[::-1], {root}

    def belongs(inner: Operation) -> bool:
        visit, there = inner.visit, inner.visit.place
        is_hoisted = _HOISTED.match(inner.name) and _DIVISION.match(place.text)
        is_again = visits.setdefault(visit.registers.pc, visit) is not visit and not there.called
        is_near = there.spot == place.spot or there.borrowed or bool(is_hoisted)
        return inner.role is Role.COMPUTES and is_near and not is_again

    while pending:
        inner = (trail := pending.pop()).producer
        if isinstance(inner, Operation) and not _is_variable(trail, place) and belongs(inner):
            if inner not in inside:
                inside.add(inner)
                pending += [tracer.follow(datum) for datum in reversed(inner.inputs)]
        elif not _is_own_constant(trail, place):
            whole = _as_double(tracer, trail, root)
            if whole.number.width > inputs.setdefault(whole.identity, whole).number.width:
                inputs[whole.identity] = whole
    doubles = [each.number for each in inputs.values() if each.number.type == "f64"]
    kept = [each for each in inputs.values() if each.number in doubles or each.made not in doubles]
    return kept, len({each.visit for each in inside})


def _as_double(tracer: Tracer, trail: Trail, call: Operation) -> Trail:
    """A library takes a double apart as integers, but its caller gave it one number."""
    datum, made = trail.path[0], trail.made
    if datum.upper and (made or call.result).type == "f64":
        return tracer.follow(replace(datum.upper, number=Number("f64", datum.number.bits)))
    if made and made.type == "f64" and datum.number.width == 32 and datum.bits == made.bits >> 32:
        return tracer.follow(replace(datum, number=made))
    return trail


def _is_own_constant(trail: Trail, call: Place) -> bool:
    """Once a call is inlined, its constant arguments cannot be told from the library's own."""
    end = trail.producer
    if not isinstance(end, End) or end.kind is not EndKind.CONSTANT or _is_variable(trail, call):
        return False
    return not call.called or end.place is None or end.place.library


def _quotient(operator: str, inputs: list[Trail], root: Operation) -> Whole:
    """An expansion does not say which operand is which, but its result does."""
    if len(inputs) != 2:
        return Whole(
            spelling.call("divide" if operator == "/" else "remainder", len(inputs)), inputs
        )

    def error(pair: list[Trail]) -> float:
        (a, b), result = (trail.number.value for trail in pair), root.result.value
        exact = (a / b if operator == "/" else math.fmod(a, b)) if b else a * math.inf
        distance = 0 if exact == result else abs(exact - result)
        return math.inf if math.isnan(distance) else distance

    return Whole(f"{{0}} {operator} {{1}}", min(inputs, inputs[::-1], key=error))
