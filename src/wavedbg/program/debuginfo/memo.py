"""Keeping what was read from DWARF, which takes longer than all the rest of a start."""

import functools
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from wavedbg import cache
from wavedbg.program.containers.elf import Elf

T = TypeVar("T")

_SHELF = "dwarf"


def remembered(file: Elf, topic: str, read: Callable[[], T]) -> T | None:
    """What `read` returns, or None if the file's DWARF is absent or damaged."""
    if file.section(".debug_info") is None:
        return None
    key = cache.digest(_reader_version(), topic, bytes(file.data))
    if (entry := cache.read(_SHELF, key)) is not None:
        return cast(T, pickle.loads(entry))
    try:
        result = read()
        entry = pickle.dumps(result)
    except Exception:  # pyelftools trusts its input, and fails in any way at all on bad DWARF
        return None
    cache.write(_SHELF, key, entry)
    return result


@functools.cache
def _reader_version() -> str:
    here = Path(__file__).parent
    sources = [*sorted(here.rglob("*.py")), here.parent / "datatypes.py"]
    return cache.digest(*(source.read_bytes() for source in sources))
