"""Which checks the user wants, and which of their findings."""

import fnmatch
import itertools
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple, Self

from wavedbg.debugger.findings import Finding, Note
from wavedbg.errors import InputError
from wavedbg.program.files import composed

SUMMARIES = {
    "out-of-bounds": "An access lies outside its buffer or variable, or writes read-only memory.",
    "race": "Two waves use the same bytes, one of them writes, and nothing orders the two.",
    "uninitialized": "Something that nothing wrote reaches an output, an address or a branch.",
    "barrier": "Some lanes or waves miss a barrier, or waves meet at different ones.",
    "missing-wait": "A register is used while its load may be in flight.",
    "nan": "An output holds a NaN or an infinity that the kernel made.",
    "lane": "A value that is used came from an inactive lane, or from beyond the wave.",
    "hang": "No wave can make progress.",
}
KINDS = tuple(SUMMARIES)
OPTIONAL = ("buffer-range",)  # accesses that a buffer descriptor's range check discards

_COMMENT = re.compile(r"wavedbg:\s*ignore\b[ \t]*((?:[\w-]+[ \t]*,?[ \t]*)*)")


class _Suppression(NamedTuple):
    kind: str
    place: str  # a pattern for a file or a function
    line: int | None

    @classmethod
    def parse(cls, text: str) -> Self:
        kind, _, place = text.strip().partition(":")
        if kind != "*":
            _kinds([kind])
        numbered = re.fullmatch(r"(.+):([0-9]{1,9})", place)
        return (
            cls(kind, numbered[1], int(numbered[2])) if numbered else cls(kind, place or "*", None)
        )

    def covers(self, kind: str, note: Note) -> bool:
        in_file = note.file is not None and PurePath(composed(note.file)).match(
            composed(self.place)
        )
        in_function = fnmatch.fnmatchcase(note.site.function or "", self.place)
        return (
            self.kind in ("*", kind) and (in_file or in_function) and self.line in (None, note.line)
        )


@dataclass(frozen=True)
class Selection:
    kinds: frozenset[str] = frozenset(KINDS)
    suppressions: tuple[_Suppression, ...] = ()

    @classmethod
    def of(
        cls,
        only: str | Iterable[str] | None = None,
        skip: str | Iterable[str] = (),
        also: str | Iterable[str] = (),
        suppress: str | Iterable[str] = (),
    ) -> Self:
        kinds = ((frozenset(KINDS) if only is None else _kinds(only)) | _kinds(also)) - _kinds(skip)
        if not kinds:
            raise InputError("no check is left to run")
        return cls(kinds, tuple(map(_Suppression.parse, _listed(suppress))))

    def shows(self, finding: Finding, check: Collection[str]) -> bool:
        """A finding is hidden by a suppression or a comment at any of its places.

        That of an optional check, given by its kinds, goes by the check's name as well.
        """
        if finding.fatal:
            return True
        names = {finding.kind, *(name for name in check if name in OPTIONAL)}
        places = itertools.product(names, (finding.at, *finding.notes))
        return not self.kinds.isdisjoint(names) and not any(self._hides(*each) for each in places)

    def _hides(self, kind: str, note: Note) -> bool:
        return _ignores(note, kind) or any(each.covers(kind, note) for each in self.suppressions)


def _ignores(note: Note, kind: str) -> bool:
    comment = _COMMENT.search(note.site.source or "")
    return comment is not None and (kind in re.findall(r"[\w-]+", comment[1]) or not comment[1])


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(map(str, texts))


def _kinds(texts: str | Iterable[str]) -> frozenset[str]:
    names = frozenset(name.strip() for text in _listed(texts) for name in text.split(","))
    if unknown := sorted(names - {*KINDS, *OPTIONAL}):
        known = ", ".join((*KINDS, *OPTIONAL))
        raise InputError(f"there is no check {unknown[0]!r}; they are {known}")
    return names
