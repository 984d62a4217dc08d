"""Folding the instructions of one source line into an expression that reads like it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from wavedbg.debugger.origin import library, spelling
from wavedbg.debugger.origin.code import family
from wavedbg.debugger.origin.flow import End, Operation, Role
from wavedbg.debugger.origin.numbers import Number
from wavedbg.debugger.origin.spelling import Text
from wavedbg.debugger.origin.tracer import Tracer, Trail

_DEEPEST = 8  # operations, after which a line goes on in another step
_LONGEST = 88  # characters of an expression, after which its inner parts become their values


@dataclass(eq=False)
class Term:
    operation: Operation
    template: str
    parts: list["Term | Trail"]
    chosen: list[int] = field(default_factory=list)

    @property
    def number(self) -> Number:
        return self.operation.result

    @property
    def warnings(self) -> list[str]:
        operations = (node.operation for node in self.walk() if isinstance(node, Term))
        return list(dict.fromkeys(each.warning for each in operations if each.warning))

    def walk(self, *, shown: bool = False) -> Iterator["Term | Trail"]:
        """Itself and all beneath it, once each; if `shown`, as they read from left to right."""
        pending: list[Term | Trail] = [self]
        seen: set[Term | Trail] = set()
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                yield node
                if isinstance(node, Term):
                    order = spelling.slots_of(node.template) if shown else range(len(node.parts))
                    pending += [node.parts[index] for index in reversed(order)]

    def text(self, depth: int = _DEEPEST) -> str:
        texts = (self._text(level).text for level in range(depth, 1, -1))
        return next((text for text in texts if len(text) <= _LONGEST), self._text(1).text)

    def _text(self, depth: int) -> Text:
        texts = {}
        for index in spelling.slots_of(self.template):
            if isinstance(part := self.parts[index], Term) and depth > 1:
                texts[index] = part._text(depth - 1)
            else:
                texts[index] = spelling.literal(part.number)
        return spelling.filled(self.template, texts)


class Folder:
    def __init__(self, tracer: Tracer, *, instructions: bool) -> None:
        self._tracer, self._instructions = tracer, instructions

    def fold(self, operation: Operation) -> Term:
        """The line that ends in an operation."""
        node = self._node(operation, [operation])
        return node if isinstance(node, Term) else Term(operation, "{0}", [node])

    def _node(self, operation: Operation, above: list[Operation]) -> Term | Trail:
        trails = [self._tracer.follow(datum) for datum in operation.inputs]
        template, chosen = operation.template, operation.chosen
        if self._instructions:
            return Term(operation, template, list(trails), chosen)
        whole = library.fold(self._tracer, operation, trails)
        if isinstance(whole, End):
            return Trail.to(whole, operation.visit.moment, operation.result)
        if whole:
            template, trails = whole
            chosen = [i for i, t in enumerate(trails) if t.number.bits == operation.result.bits]
        parts: list[Term | Trail] = []
        for trail in trails:
            inner = trail.producer
            if isinstance(inner, Operation) and _continues(above, inner, trail):
                parts.append(self._node(inner, [*above, inner]))
            else:
                parts.append(trail)
        return Term(operation, template, parts, chosen)


def _continues(above: list[Operation], inner: Operation, trail: Trail) -> bool:
    """Whether an operation is part of the same pass through a line as those that use it."""
    root, user, place = above[0], above[-1], inner.visit.place
    if len(above) >= _DEEPEST or inner.role is Role.STORES or inner.visit.wave != root.visit.wave:
        return False
    if user.role is Role.SHUFFLES or trail.path[0].label:
        return False
    if None not in (inner.lane, root.lane) and inner.lane != root.lane:
        return False
    for outer in above:
        is_alike = outer.visit.place.spot == place.spot and family(outer.name) == family(inner.name)
        if is_alike and outer.role is inner.role is Role.COMPUTES:
            return False  # the iteration before
    return place.line == root.visit.place.line or place.borrowed
