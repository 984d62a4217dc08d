"""Text as editors save it: with any line ends, with a byte order mark, or as UTF-16."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import TextIO

from wavedbg.errors import InputError

# UTF-32's come first, since one of them begins as one of UTF-16's does.
_WIDE = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def as_utf8(data: bytes) -> bytes:
    """Only UTF-16 and UTF-32 are converted. Other encodings differ from it in comments alone."""
    wide = _wide_encoding(data)
    return data.decode(wide, errors="replace").encode() if wide else data


def plain(data: bytes) -> bytes:
    """As `as_utf8`, without a mark and with Unix line ends."""
    return re.sub(rb"\r\n?", b"\n", as_utf8(data).removeprefix(codecs.BOM_UTF8))


def decoded(data: bytes) -> str:
    """Bytes that are not UTF-8 become surrogates, as in file names."""
    return plain(data).decode(errors="surrogateescape")


def piped_lines(stream: TextIO) -> Iterator[str]:
    """Each as it arrives."""
    if isinstance(stream, io.TextIOWrapper) and isinstance(stream.buffer, io.BufferedReader):
        wide = _wide_encoding(stream.buffer.peek())
        errors = "replace" if wide else "surrogateescape"
        stream.reconfigure(encoding=wide or "utf-8", errors=errors, newline=None)
    for line in stream:
        yield line.removeprefix("\ufeff").removesuffix("\n")


def _wide_encoding(data: bytes) -> str | None:
    wide = next((name for mark, name in _WIDE.items() if data.startswith(mark)), None)
    if wide is None and b"\0" in data[:2]:
        raise InputError("not text, or UTF-16 without a byte order mark; save it as UTF-8")
    return wide
