"""gdb's `printf "FORMAT", EXPRESSION...`, for the command and for `dprintf`."""

import re
from collections.abc import Callable, Sequence

from wavedbg.debugger.code.image import Image
from wavedbg.debugger.expressions import operators
from wavedbg.debugger.expressions.compiler import Compiled, compile_expression
from wavedbg.debugger.expressions.terms import Term
from wavedbg.debugger.names import places
from wavedbg.debugger.names.dollars import SavedValues
from wavedbg.debugger.scope import Scope, Value, names_at
from wavedbg.debugger.values import formats
from wavedbg.errors import InputError
from wavedbg.program import cformat, datatypes
from wavedbg.target import Space
from wavedbg.text import format_count

_CALL = re.compile(r'\s*"((?:[^"\\]|\\.)*)"\s*(?:,(.*))?', re.DOTALL)
_AROUND_VALUES = re.compile(rb"(%%|%V)")  # gdb's `%V` shows any value as `print` does
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'"}


def printf(scope: Scope, text: str, lanes: Sequence[int]) -> list[str]:
    """The text for each lane."""
    template, arguments = _prepare(text, scope.compile)
    values = [(Value(scope, term), kind) for term, kind in arguments]
    label = places.labeller(scope)
    columns = [value.read(lanes) for value, _ in values]

    def render(lane: int) -> str:
        data = []
        for (value, kind), column in zip(values, columns, strict=True):
            if isinstance(datum := column[lane], str):
                raise InputError(datum)
            if kind == "V":
                data.append(formats.format_value(datum, None, label).encode())
            elif kind == "s":
                data.append(read_string(scope, *value.address(lane), lane))
            else:
                data.append(datum.whole().data)
        given = iter(data)
        return cformat.render(template, lambda _: next(given, None)).decode(errors="replace")

    return [render(lane) for lane in lanes]


def check_printf(
    image: Image, text: str, address: int, depth: int | None, saved: SavedValues
) -> None:
    """Refuse now what could not be printed for any wave at an address."""
    names = names_at(image, address, depth, saved)
    _prepare(text, lambda expressions: compile_expression(expressions, names))


def read_string(scope: Scope, space: Space, address: int, lane: int) -> bytes:
    data = bytearray()
    while len(data) < cformat.FIELD_LIMIT and not data.endswith(b"\0"):
        data += scope.read(space, address + len(data), 1, lane)
    return bytes(data)


def _prepare(
    text: str, compile_text: Callable[[str], Compiled]
) -> tuple[bytes, list[tuple[Term, str]]]:
    """The format, and each argument with the letter of its conversion."""
    if (call := _CALL.fullmatch(text)) is None:
        raise InputError('give a format in double quotes and then values, as in "%d\\n", i')
    template = re.sub(r"\\(.)", _unescape, call[1]).encode(errors="replace")
    compiled = Compiled((), (), ()) if call[2] is None else compile_text(call[2])
    if compiled.assignments:
        raise InputError("printf cannot assign")
    pieces = _AROUND_VALUES.split(template)
    kinds = [kind for piece in pieces for kind in _conversions(piece)]
    if len(kinds) != len(compiled.terms):
        wanted = format_count(len(kinds), "value")
        raise InputError(f"the format takes {wanted}, not {len(compiled.terms)}")
    pairs = zip(compiled.terms, kinds, strict=True)
    template = b"".join(b"%s" if piece == b"%V" else piece for piece in pieces)
    return template, [(_converted(term, kind), kind) for term, kind in pairs]


def _conversions(piece: bytes) -> list[str]:
    return ["V"] if piece == b"%V" else cformat.conversions(piece)


def _unescape(escape: re.Match[str]) -> str:
    if escape[1] not in _ESCAPES:
        raise InputError(f"\\{escape[1]} is not an escape that printf knows")
    return _ESCAPES[escape[1]]


def _converted(term: Term, kind: str) -> Term:
    """As in gdb, a number is converted to suit its conversion."""
    if kind in "vV":
        return term
    term = operators.decay(term)
    if kind in "sp":
        return operators.convert(term, datatypes.pointer_to(datatypes.CHAR))
    return operators.convert(term, datatypes.DOUBLE if kind in "fFeEgGaA" else datatypes.LONG)
