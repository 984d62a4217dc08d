"""Choosing, at each source line, the operand that best explains its value."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from wavedbg.debugger.origin.flow import Datum, EndKind, Operation
from wavedbg.debugger.origin.loops import Sightings
from wavedbg.debugger.origin.numbers import Number
from wavedbg.debugger.origin.past import Past
from wavedbg.debugger.origin.terms import Folder, Term
from wavedbg.debugger.origin.tracer import Tracer, Trail

_Test = Callable[[Number], bool]
_SHOWN_FIRST = 2  # iterations of a loop, counting back from its last
_ALARMING = (EndKind.UNWRITTEN, EndKind.EDIT)


@dataclass(eq=False)
class Link:
    trail: Trail  # that led here
    holders: tuple[Datum, ...]  # the places of its value, or of its like in a later iteration
    term: Term
    followed: Trail | None = None
    births: list[Term] = field(default_factory=list)  # of a NaN or infinity
    folded: bool = False

    @property
    def line(self) -> object:
        return self.term.operation.visit.place.line


@dataclass
class Chain:
    links: list[Link]
    hidden: list[Link]  # the iterations that were walked and then folded
    last: Trail  # whose producer is an End, unless the chain was cut or its last link has no input
    is_settled: bool  # the links stop early, at an overflow or at a NaN made from infinities


@dataclass
class Walker:
    past: Past
    tracer: Tracer
    folder: Folder
    depth: int
    every_iteration: bool
    by_size: bool  # whether the largest operand is the suspect, as for a bad address

    def walk(self, trail: Trail) -> Chain:
        links: list[Link] = []
        seen = Sightings(self.past)
        trail = trail.stopping_at_load()
        holders = trail.path
        while isinstance(trail.producer, Operation) and len(links) < self.depth:
            links.append(link := Link(trail, holders, self.folder.fold(trail.producer)))
            if (followed := self._choose(link)) is None:
                break
            link.followed = trail = followed
            holders = trail.path
            if not self.every_iteration and (earlier := seen.shortcut(trail.path)):
                link.folded, trail = True, self.tracer.follow(earlier)
        last_birth = next((link for link in reversed(links) if link.births), None)
        is_settled = last_birth is not None and _needs_no_more(last_birth.births[-1])
        shown = links[: links.index(last_birth) + 1] if last_birth and is_settled else links
        shown = shown if self.every_iteration else list(_thinned(shown))
        if is_settled:
            shown[-1].folded = False
        return Chain(shown, [link for link in links if link not in shown], trail, is_settled)

    def _choose(self, link: Link) -> Trail | None:
        term = link.term
        for test in (_is_nan, _is_infinite):
            if not _has(term, test) and not (term is link.term and test(link.trail.number)):
                continue
            tainted = list(_tainted(term, test))
            if carriers := [node for node in tainted if isinstance(node, Trail)]:
                return min(carriers, key=_by_recency)
            if wider := self._narrowed(link, test):
                return wider
            term = next(
                (n for n in reversed(tainted) if isinstance(n, Term) and n.number.is_float), term
            )
            link.births.append(term)
            infinite = [part for part in term.parts if _has(part, _is_infinite)]
            if carriers := [node for node in infinite if isinstance(node, Trail)]:
                return min(carriers, key=_by_recency)
            term = next((node for node in infinite if isinstance(node, Term)), term)
        has_overflowed = bool(link.births) and overflows(link.births[-1])
        key = self._by_size if self.by_size or has_overflowed else _by_recency
        alarming = (
            node for node in term.walk() if isinstance(node, Trail) and node.end in _ALARMING
        )
        everything = (node for node in term.walk() if isinstance(node, Trail))
        candidates = [leaf for leaf in _candidates(term) if not _is_constant(leaf) or term.chosen]
        return next(alarming, None) or max(candidates or everything, key=key, default=None)

    def _narrowed(self, link: Link, test: _Test) -> Trail | None:
        """An f32 that integer code rounds to 16 bits, where no instruction gave it that type."""
        if link.trail.number.type not in ("f16", "bf16"):
            return None
        for node in link.term.walk():
            if isinstance(node, Trail) and not _is_constant(node) and node.number.width == 32:
                real = Number("f32", node.number.bits)
                if not node.number.is_float and test(real):
                    return self.tracer.follow(replace(node.path[0], number=real))
        return None

    def _by_size(self, trail: Trail) -> tuple[float, ...]:
        """A sound pointer is not to blame, whatever its size; a null one is."""
        number = trail.number
        if number.width == 64 and not number.is_float:
            if self.past.image.extent_at(number.bits):
                return (-1,)
            if number.bits == 0 and trail.end is EndKind.ARGUMENT:
                return (math.inf,)
        return not _is_constant(trail), abs(number.value), *_by_recency(trail)


def overflows(birth: Term) -> bool:
    """Whether an infinity is a result too large, rather than a pole such as `1 / 0`."""
    has_zero = any(part.number.value == 0 for part in birth.parts)
    return birth.number.is_infinite and (not has_zero or "+" in birth.template)


def _needs_no_more(birth: Term) -> bool:
    return overflows(birth) or any(part.number.is_infinite for part in birth.parts)


def _is_nan(number: Number) -> bool:
    return number.is_nan


def _is_infinite(number: Number) -> bool:
    return number.is_infinite


def _has(node: Term | Trail, test: _Test) -> bool:
    """Integer instructions can carry a float, as when they round it to bfloat16."""
    if isinstance(node, Trail) or node.number.is_float or node.number.width == 1:
        return test(node.number)
    return node.operation.name != "cvt" and any(_has(part, test) for part in node.parts)


def _tainted(term: Term, test: _Test) -> Iterator[Term | Trail]:
    """The term, then the parts that pass the test by way of others that do, depth first."""
    yield term
    for part in term.parts:
        if _has(part, test):
            yield from _tainted(part, test) if isinstance(part, Term) else [part]


def _candidates(term: Term) -> Iterator[Trail]:
    for index in term.chosen or range(len(term.parts)):
        part = term.parts[index]
        yield from _candidates(part) if isinstance(part, Term) else [part]


def _is_constant(trail: Trail) -> bool:
    return trail.end is EndKind.CONSTANT


def _by_recency(trail: Trail) -> tuple[float, ...]:
    """What was computed last has the most behind it."""
    if isinstance(producer := trail.producer, Operation):
        return 1, producer.visit.moment
    return 0, list(EndKind).index(producer.kind)


def _thinned(links: list[Link]) -> Iterator[Link]:
    """Of each stretch of lines that repeat, the latest iterations and the earliest."""
    totals = Counter(link.line for link in links)
    for _, group in itertools.groupby(links, key=lambda link: totals[link.line] > 1):
        stretch = list(group)
        counts, seen, kept = Counter(link.line for link in stretch), Counter[object](), stretch[0]
        for link in stretch:
            seen[link.line] += 1
            is_inner = _SHOWN_FIRST < seen[link.line] < counts[link.line] > _SHOWN_FIRST + 2
            if is_inner and not link.births and not link.term.warnings:
                kept.folded = True
            else:
                yield (kept := link)
