"""Headers that include each other for ever, which glslang follows until memory runs out."""

import graphlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from wavedbg import decoding
from wavedbg.errors import InputError
from wavedbg.program import files, limits

_COMMENT = re.compile(rb"//(?:\\\n|.)*|/\*[\s\S]*?(?:\*/|\Z)")
_DIRECTIVE = re.compile(rb'^[ \t]*#[ \t]*(?:(if)|(endif)|include[ \t]*"([^"\n\0]+)")', re.MULTILINE)


def refuse_cycles(main: Path, folders: Iterable[Path]) -> None:
    """Only what no condition guards counts, so no shader that compiles is refused."""
    included: dict[Path, list[Path]] = {}
    pending, folders = [main], list(folders)
    while pending:
        if (path := pending.pop()) not in included:
            included[path] = list(_always_included(path, folders))
            pending += included[path]
    try:
        graphlib.TopologicalSorter(included).prepare()
    except graphlib.CycleError as error:
        chain = " includes ".join(path.name for path in reversed(error.args[1]))
        raise InputError(
            f"cannot compile {main.name}: {chain}, without end; guard it with #ifndef,"
            " since GLSL has no #pragma once"
        ) from None


def _always_included(path: Path, folders: list[Path]) -> Iterator[Path]:
    text, depth = _COMMENT.sub(b" ", decoding.plain(files.read(path, limits.SOURCE_FILE))), 0
    for opens, closes, name in _DIRECTIVE.findall(text):
        depth += bool(opens) - bool(closes)
        if name and not depth:
            places = (folder / os.fsdecode(name) for folder in (path.parent, *reversed(folders)))
            if found := next(filter(os.path.isfile, places), None):
                yield found.resolve()
