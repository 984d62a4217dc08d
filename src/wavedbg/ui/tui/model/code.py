"""The source file and the instructions around the selected frame."""

import bisect
import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Text, _TokenType
from pygments.util import ClassNotFound

from wavedbg.api import Breakpoint, Session
from wavedbg.errors import InputError
from wavedbg.text import printable

Tokens = Sequence[tuple[_TokenType, str]]

# Where Pygments guesses wrong.
_LEXERS = {"cl": "c", "hip": "cuda", "comp": "glsl", "glsl": "glsl", "s": "gas"}
_MOST_LEXED = 200_000  # characters; a longer file is shown plain
_LONGEST_LINE = 2000
_NEARBY = 100  # instructions to each side of the pc, whose source lines are looked up
_LOOSE_BYTES = 1024  # shown from a pc that is in no function


@dataclass(frozen=True)
class Source:
    file: str | None = None
    lines: Sequence[Tokens] = ()
    line: int | None = None
    breakpoints: dict[int, bool] = field(default_factory=dict)  # by line: whether it is enabled
    absence: str = ""  # why there are no lines
    short_name: str = ""  # the least of its path that names it in a command


@dataclass(frozen=True)
class Disassembly:
    function: str = ""
    addresses: Sequence[int] = ()
    texts: Sequence[str] = ()
    current: int | None = None  # an index, as those below are
    same_line: frozenset[int] = frozenset()
    breakpoints: dict[int, bool] = field(default_factory=dict)  # by address


class CodeReader:
    """Once the kernel has finished, the code where it last stopped stays on view."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._address: int | None = None
        self._file: str | None = None
        self._site_at = functools.cache(session.site_at)
        self._lines = functools.lru_cache(16)(self._read_lines)
        self._listing = functools.lru_cache(16)(self._decode)

    def source(self) -> Source:
        session, line = self._session, None
        if session.wave is not None:
            self._file, line = session.frame.file, session.frame.line
        if self._file is None:
            return Source(absence="This code has no line information.")
        marks = _marks([(b.site.line, b.enabled) for b in self._breakpoints_in(self._file)])
        try:
            return Source(
                self._file, self._lines(self._file), line, marks, "", self._name(self._file)
            )
        except InputError as error:
            return Source(self._file, line=line, absence=str(error))

    def disassembly(self) -> Disassembly:
        session = self._session
        if session.wave is not None:
            self._address = session.frame.pc
        if (pc := self._address) is None:
            return Disassembly()
        span = session.function_range(pc) or range(pc, pc + _LOOSE_BYTES)
        try:
            addresses, texts = self._listing(span, self._fingerprint(span))
        except InputError:
            return Disassembly(f"no code at {pc:#x}")
        marks = _marks([(at, b.enabled) for b in session.breakpoints for at in b.addresses])
        name = self._site_at(span.start).function or ""
        if session.wave is None:
            return Disassembly(name, addresses, texts, breakpoints=marks)
        index, frame = bisect.bisect_right(addresses, pc) - 1, session.frame
        nearby = range(max(0, index - _NEARBY), min(len(addresses), index + _NEARBY))
        sites = ((at, self._site_at(addresses[at])) for at in nearby if frame.line)
        same = (at for at, site in sites if (site.file, site.line) == (frame.file, frame.line))
        return Disassembly(name, addresses, texts, index, frozenset(same), marks)

    def _name(self, file: str) -> str:
        name = PurePath(file).name
        with contextlib.suppress(InputError):
            if self._session.source(name) == self._session.source(file):
                return name
        return file

    def _breakpoints_in(self, file: str) -> list[Breakpoint]:
        return [each for each in self._session.breakpoints if each.site.file == file]

    def _fingerprint(self, span: range) -> bytes:
        """Code can be edited, and is then decoded again."""
        with contextlib.suppress(InputError):
            return self._session.read_memory(span.start, len(span))
        return b""

    def _decode(self, span: range, _fingerprint: bytes) -> tuple[list[int], list[str]]:
        listed = self._session.disassemble(span.start, span.stop)
        texts = [
            each.text if each.target is None else f"{each.text}  // to +{each.target - span.start}"
            for each in listed
        ]
        return [each.address for each in listed], texts

    def _read_lines(self, file: str) -> list[Tokens]:
        raw = self._session.source(file)
        lines = [printable(line[:_LONGEST_LINE]).expandtabs(4) for line in raw]
        if sum(map(len, lines)) <= _MOST_LEXED:
            with contextlib.suppress(ClassNotFound):
                return _lex(file, lines)
        return [[(Text, line)] for line in lines]


def _lex(file: str, lines: list[str]) -> list[Tokens]:
    name = _LEXERS.get(file.rpartition(".")[2].lower())
    lexer = get_lexer_by_name(name) if name else get_lexer_for_filename(file)
    lexed: list[list[tuple[_TokenType, str]]] = [[]]
    for _, kind, text in lexer.get_tokens_unprocessed("\n".join(lines) + "\n"):
        first, *rest = text.split("\n")
        lexed[-1].append((kind, first))
        lexed += ([(kind, piece)] for piece in rest)
    return list(lexed[: len(lines)])


def _marks(places: list[tuple[int | None, bool]]) -> dict[int, bool]:
    """Of two breakpoints in one place, an enabled one shows."""
    ordered = sorted(places, key=lambda place: place[1])
    return {place: enabled for place, enabled in ordered if place is not None}
