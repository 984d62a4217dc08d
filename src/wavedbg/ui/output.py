"""Everything that reaches the screen. Users' text stays text; only we add colour."""

import contextlib
import io
import json
import math
import os
import re
import sys
from collections.abc import Iterable
from enum import IntEnum
from typing import TextIO

from wavedbg.text import printable


class Status(IntEnum):
    FINE = 0
    FAULT = 1
    BAD_INPUT = 2
    INTERRUPTED = 130


_STYLES = {
    "bad": (r"^(?:Fault \([\w-]+\)|wavedbg:)|(?<=: )error(?=: )", "1;31"),
    "warning": (r"(?<=: )warning(?=: )", "1;35"),
    "stop": (r"^(?:Breakpoint \d+|Interrupted)|^=>|^\$\d+", "1"),
    "source": (r"^\d+ {2}.*|^ *\d+ \| .*", "0"),  # left alone, whatever it holds
    "place": (r"(?<!\S)[^\s:]+\.[A-Za-z+]+:\d+", "32"),
    "identity": (r"workgroup \([\d,]+\), wave \d+, EXEC 0x[0-9a-f]+", "2"),
    "address": (r"0x[0-9a-f]+(?= <|:)", "34"),
}
_STYLED = re.compile(
    "|".join(f"(?P<{name}>{pattern})" for name, (pattern, _) in _STYLES.items()), re.MULTILINE
)


def prepare_streams() -> None:
    """A file name or source line in another encoding must not end the program."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", write_through=False)


def emit(text: str) -> None:
    if text:
        emit_lines([text])
        sys.stdout.flush()


def emit_lines(lines: Iterable[str]) -> None:
    _write(lines, sys.stdout)


def emit_json(value: object) -> None:
    print(json.dumps(_finite(value)))


def warn(text: str) -> None:
    with contextlib.suppress(OSError):
        sys.stdout.flush()  # so that the two streams stay in order
    _write([text], sys.stderr)
    sys.stderr.flush()


def complain(message: str) -> None:
    warn(f"wavedbg: {message}")


def coloured(text: str) -> str:
    """Printable text, with escape codes round what matters in a report."""
    return _STYLED.sub(_colour, text)


def _finite(value: object) -> object:
    """JSON has no NaN or infinity, so they become the strings `nan`, `inf` and `-inf`."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _write(lines: Iterable[str], stream: TextIO) -> None:
    in_colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"
    for line in map(printable, lines):
        stream.write((coloured(line) if in_colour else line) + "\n")


def _colour(match: re.Match[str]) -> str:
    return f"\x1b[{_STYLES[match.lastgroup or ''][1]}m{match[0]}\x1b[0m"
