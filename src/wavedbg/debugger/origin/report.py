"""From a chain of terms to the user's words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from wavedbg.debugger.code.listing import place_name
from wavedbg.debugger.origin import loops
from wavedbg.debugger.origin.chain import Chain, Link, Walker, overflows
from wavedbg.debugger.origin.flow import End, EndKind, Operation, Place, Role
from wavedbg.debugger.origin.names import Names
from wavedbg.debugger.origin.results import LETTERS, Origin, OriginOperand, OriginStep
from wavedbg.debugger.origin.terms import Term
from wavedbg.debugger.origin.tracer import Trail

_DESCRIPTIONS = {
    EndKind.INPUT: "an input",
    EndKind.ARGUMENT: "a kernel argument",
    EndKind.BUILT_IN: "built in",
    EndKind.UNWRITTEN: "which nothing wrote",
    EndKind.EDIT: "which you set",
    EndKind.LIMIT: "where the search reached its limit",
}


class Reporter:
    def __init__(self, walker: Walker, names: Names) -> None:
        self._walker, self._names, self._past = walker, names, walker.past

    def origin(self, subject: str, start: Trail, chain: Chain) -> Origin:
        iterations = self._iterations(chain)
        steps = [
            self._step(n + 1, link, iterations.get(link)) for n, link in enumerate(chain.links)
        ]
        findings, firsts = [], {}
        for link, step in zip(chain.links, steps, strict=True):
            findings += [f"At {_when(step)}, {warning}." for warning in link.term.warnings]
            for birth in link.births:
                if birth.number.is_nan not in firsts:
                    firsts[birth.number.is_nan] = step
                    findings.append(self._birth(birth, step))
        end = self._end(chain)
        findings.append(self._ending(chain, end, is_born=bool(firsts)))
        number = start.number
        nan, infinity = firsts.get(True), firsts.get(False)
        return Origin(
            subject,
            number.value,
            str(number),
            tuple(steps),
            end,
            nan,
            infinity,
            tuple(filter(None, findings)),
        )

    def _step(self, number: int, link: Link, iteration: int | None) -> OriginStep:
        term, operation = link.term, link.term.operation
        visit, site = operation.visit, operation.visit.place.site
        value, text = str(term.number), term.text()
        followed = link.followed and link.followed.identity
        operands = [
            self._operand(t, operation, followed=t.identity == followed) for t in operands_of(link)
        ]
        if operation.target:
            name: str | None = self._names.of_memory(operation.target, term.number)
        else:
            is_whole = link.trail.number.bits == term.number.bits
            path = (replace(datum, label="") for datum in reversed(link.holders))
            name = self._names.of_path(path) if is_whole else None
        self._past.go(visit.moment)
        return OriginStep(
            number=number,
            file=site.file,
            line=site.line,
            source=site.source,
            function=site.function,
            pc=visit.registers.pc,
            instruction=visit.instruction.text,
            workgroup=self._past.execution.wave(visit.wave).workgroup,
            wave=visit.wave,
            lane=operation.lane,
            iteration=iteration,
            name=name,
            value=term.number.value,
            expression=value if text == value else f"{value} = {text}",
            operands=tuple(operands),
            folded=link.folded,
        )

    def _operand(
        self, trail: Trail, user: Operation | None, followed: bool = False
    ) -> OriginOperand:
        producer, number = trail.producer, trail.number
        if trail.end is EndKind.INPUT and trail.made and trail.made.bits == number.bits:
            number = number if number.is_float else trail.made  # a signed byte, loaded unextended
        name = self._names.of_path(trail.path)
        place = producer.visit.place if isinstance(producer, Operation) else _home(producer)
        if isinstance(producer, Operation):
            kind = "computed"
            description = f"from {_location(producer.visit.place)}{_elsewhere(producer, user)}"
        else:
            kind, description = str(producer.kind), _described(producer)
            if producer.name and producer.kind is not EndKind.UNKNOWN:
                is_alias = name not in (None, producer.name)
                description = f"from {producer.name}, {description}" if is_alias else description
                name = name or producer.name
        loader = trail.load.visit.place if trail.load and user else None
        if user and loader and not loader.borrowed and loader.line != user.visit.place.line:
            description += f", loaded at {_location(loader)}"
        file, line = (place.site.file, place.site.line) if place else (None, None)
        return OriginOperand(
            name, number.value, str(number), kind, description, file, line, followed
        )

    def _end(self, chain: Chain) -> OriginOperand:
        """By its own name, not that of a variable that held it."""
        trail = chain.last
        if (
            isinstance(trail.producer, End)
            and trail.producer.name
            and trail.end is not EndKind.UNKNOWN
        ):
            trail = Trail.to(trail.producer, 0, trail.number)
        return self._operand(trail, None)

    def _birth(self, birth: Term, step: OriginStep) -> str:
        text, kind = birth.text(1), birth.number.type
        if not birth.number.is_nan:
            reason = f" exceeds the {kind} range" if overflows(birth) else ""
            return f"The infinity began at {_when(step)}: {text}{reason}."
        infinite = [part for part in birth.parts if part.number.is_infinite]
        sources = " and ".join(
            dict.fromkeys(self._source_of_infinity(part, step) for part in infinite)
        )
        return f"The NaN began at {_when(step)}: {text}{f'; from {sources}' if sources else ''}."

    def _source_of_infinity(self, part: Term | Trail, step: OriginStep) -> str:
        if isinstance(part, Term):
            leaves = (n for n in part.walk() if isinstance(n, Trail) and n.number.is_infinite)
            if (leaf := next(leaves, None)) is None:
                return f"{part.text(1)} on that line"
            part = leaf
        chain = self._walker.walk(part)
        for link in chain.links:
            for birth in link.births:
                return f"{birth.text(1)} at {_location(birth.operation.visit.place)}"
        end = self._end(chain)
        if chain.last.end is not EndKind.CONSTANT:
            return end.name or end.text
        if end.file and end.line:
            return f"the constant at {place_name(end.file, end.line)}"
        user = chain.links[-1].term.operation.visit.place if chain.links else None
        return f"the constant at {_location(user) if user else step.location}"

    def _ending(self, chain: Chain, end: OriginOperand, *, is_born: bool) -> str:
        last = chain.last
        if chain.is_settled:
            return ""
        if last.end is EndKind.LIMIT or (last.end is None and chain.links[-1].followed):
            depth = self._walker.depth
            return f"The chain is cut at a depth of {depth}; origin/{4 * depth} goes deeper."
        if last.end is None:
            return ""
        if not chain.links and last.end is EndKind.INPUT:
            return f"The kernel has not written {end.name}; it is as the launch gave it."
        if not is_born and not last.number.is_finite:
            return f"The {'NaN' if last.number.is_nan else 'infinity'} came from {end}."
        return f"It goes back to {end}."

    def _iterations(self, chain: Chain) -> dict[Link, int]:
        copies: dict[object, list[Link]] = defaultdict(list)
        for link in (*chain.links, *chain.hidden):
            root = link.term.operation
            copies[root.visit.place.spot, root.visit.wave, root.lane].append(link)
        found: dict[Link, int] = {}
        for alike in copies.values():
            root = alike[0].term.operation
            visits = [link.term.operation.visit for link in alike]
            counts = loops.iterations(self._past, visits, root.lane, root.name)
            found.update(zip(alike, counts or (), strict=False))
        return found


def operands_of(link: Link) -> list[Trail]:
    """Those worth a row: not the constants that the expression already shows."""
    listed: dict[object, Trail] = {}
    for node in _leaves(link):
        is_plain = node.end is EndKind.CONSTANT and not node.assignments
        if node is link.followed or not is_plain:
            listed.setdefault(node.identity, node)
    return list(listed.values())[: len(LETTERS)]


def _leaves(link: Link) -> Iterator[Trail]:
    yield from (node for node in link.term.walk(shown=True) if isinstance(node, Trail))
    if link.followed:
        yield link.followed


def _location(place: Place) -> str:
    return place.site.place


def _when(step: OriginStep) -> str:
    iteration = "" if step.iteration is None else f", iteration {step.iteration}"
    return f"{step.location}{iteration} (#{step.number})"


def _elsewhere(producer: Operation, user: Operation | None) -> str:
    if user and producer.visit.wave != user.visit.wave:
        lane = "" if producer.lane is None else f", lane {producer.lane}"
        return f" in wave {producer.visit.wave}{lane}"
    is_other = user and producer.lane not in (None, user.lane)
    return f" in lane {producer.lane}" if is_other and producer.role is Role.STORES else ""


def _home(end: End) -> Place | None:
    """The line of a constant, if the compiler has kept it."""
    return end.place if end.place and end.place.site.line and not end.place.borrowed else None


def _described(end: End) -> str:
    if end.kind is EndKind.CONSTANT:
        return f"a constant at {_location(home)}" if (home := _home(end)) else "a constant"
    return (
        f"of unknown origin: {end.name}" if end.kind is EndKind.UNKNOWN else _DESCRIPTIONS[end.kind]
    )
