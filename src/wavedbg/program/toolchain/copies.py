"""Copies of sources that a compiler would refuse or misread as they were saved or named.

The copies keep their lines and their places relative to each other, so `#include` finds them.
"""

import os
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from wavedbg import decoding
from wavedbg.errors import InputError
from wavedbg.program import files, limits
from wavedbg.program.toolchain.languages import is_shipped_header

_INCLUDE = re.compile(rb'[#.][ \t]*include[ \t]*["<]([^">\n\0]+)')
# Compilers write paths into directives of their own, with no escapes.
_UNQUOTABLE = re.compile(r'["\\\n\r]')
# In Shift JIS, GBK and Big5, a character's second byte can be a backslash.
_SPLICED_COMMENT = re.compile(rb"[\x81-\xfe]\\\n(?![ \t]*(?://|\n|\Z))")


def workspace() -> tempfile.TemporaryDirectory[str]:
    """A folder whose own name no compiler stumbles over."""
    is_plain = re.fullmatch(r"[\w/. -]+", tempfile.gettempdir(), re.ASCII)
    has_other = os.access("/tmp", os.W_OK)
    folder = "/tmp" if has_other and not is_plain else None
    return tempfile.TemporaryDirectory(prefix="wavedbg-", dir=folder)


class Copies:
    """Of a file and all that it may include. There are none if the originals will do."""

    def __init__(
        self, main: Path, flags: Sequence[str], root: Path, convert: Callable[[bytes], bytes]
    ) -> None:
        self._main, self._root, self._convert = main, root, convert
        named = (_searched(flag) for flag in flags)
        self.folders = [folder for folder in named if folder]
        found = _reachable(main, self.folders)
        self.sources = set(found)
        self.originals: dict[str, str] = {}  # of files and folders, each after those above it
        texts = {path: convert(data) for path, data in found.items()}
        if texts != found or any(map(self._is_awkward, found)):
            self._write(texts)

    def redirected(self, flag: str) -> str:
        """A word of the compiler's command, which may name the file or a folder to search."""
        if self.originals and flag == str(self._main):
            return str(self._copy(self._main))
        if self.originals and (folder := _searched(flag)):
            return f"-I{self._copy(folder)}"
        return flag

    def restored(self, text: str) -> str:
        """With the names of the originals."""
        for copy, original in reversed(self.originals.items()):
            text = text.replace(copy, original)
        return text.replace(str(self._root), "")  # a name that the compiler has respelt

    def _is_awkward(self, path: Path) -> bool:
        return bool(_UNQUOTABLE.search(str(path))) or self._convert(bytes(path)) != bytes(path)

    def _write(self, texts: dict[Path, bytes]) -> None:
        for path, text in texts.items():
            self._copy(path).parent.mkdir(parents=True, exist_ok=True)
            self._copy(path).write_bytes(text)
        paths = {*texts, *(path.parent for path in texts), *self.folders}
        pairs = ((str(self._copy(path)), os.path.normpath(path)) for path in paths)
        self.originals = dict(sorted(pairs))

    def _copy(self, path: Path) -> Path:
        # `=` would end the first half of the flag that renames a file in DWARF.
        awkward = f"{_UNQUOTABLE.pattern}|="
        name = re.sub(awkward, lambda found: f"%{ord(found[0]):02X}", os.path.normpath(path))
        # Converted as the directives are that name it.
        return self._root / os.fsdecode(self._convert(os.fsencode(name))).lstrip("/")


def _searched(flag: str) -> Path | None:
    is_users = flag.startswith("-I") and flag != "-I" and not is_shipped_header(f"{flag[2:]}/")
    return Path(flag[2:]).absolute() if is_users else None


def _reachable(main: Path, folders: list[Path]) -> dict[Path, bytes]:
    """Whatever conditions guard them, and wherever any of the compilers would look."""
    found: dict[Path, bytes] = {}
    seen = set()
    pending = [(main, frozenset(folders))]
    while pending:
        path, searched = pending.pop()
        if os.path.normpath(path) in seen:
            continue
        seen.add(os.path.normpath(path))
        found[path], searched = files.read(path, limits.SOURCE_FILE), searched | {path.parent}
        with files.blaming(path):
            text = decoding.plain(found[path])
            _refuse_spliced_comment(text)
        named = (each / os.fsdecode(name) for name in _INCLUDE.findall(text) for each in searched)
        pending += [(each, searched) for each in named if _is_users_header(each)]
    return found


def _is_users_header(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file() and not is_shipped_header(str(path))


def _refuse_spliced_comment(text: bytes) -> None:
    for found in _SPLICED_COMMENT.finditer(text):
        line = text[text.rfind(b"\n", 0, found.start()) + 1 : found.end()]
        if b"//" in line and line.decode(errors="ignore").encode() != line:
            number = text.count(b"\n", 0, found.end())
            raise InputError(
                f"the comment on line {number} is not UTF-8, and ends in a byte that compilers"
                " take for a backslash, which hides the next line; save the file as UTF-8"
            )
