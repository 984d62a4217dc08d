"""Instructions with their addresses, symbols and source lines."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from wavedbg import isa
from wavedbg.program import CodeObject, Location


class Listed(NamedTuple):
    address: int
    encoding: bytes
    text: str
    target: int | None  # of a direct branch

    @property
    def words(self) -> str:
        chunks = (self.encoding[at : at + 4] for at in range(0, len(self.encoding), 4))
        return " ".join(chunk[::-1].hex() for chunk in chunks)

    @property
    def annotated(self) -> str:
        return self.text if self.target is None else f"{self.text}  // to {self.target:#x}"


def instructions(data: bytes, address: int, arch: isa.Arch, wave_size: int) -> Iterator[Listed]:
    for line in isa.disassemble(data, arch, wave_size):
        here = address + line.offset
        target = _target(line, here) if line.text.startswith(isa.DIRECT_BRANCHES) else None
        yield Listed(here, data[line.offset : line.offset + line.size], line.text, target)


def _target(line: isa.Line, address: int) -> int | None:
    try:
        return isa.branch_target(line.decode(), address)
    except isa.DecodeError:  # a listing prints a few operands that cannot run
        return None


def with_lines(
    listed: Iterable[Listed], code: CodeObject, load_address: int = 0
) -> Iterator[tuple[Listed, Location | None]]:
    """Each instruction with its source line, which is looked up once for each run of them."""
    location, valid_until = None, 0
    has_lines = code.debug.has_lines
    for item in listed:
        address = item.address - load_address
        if has_lines and address >= valid_until:
            row, location = code.debug.row(address), code.debug.location(address)
            valid_until = row.end if row else 0
        yield item, location


def interleaved(
    lines: Iterable[tuple[str, Location | None]], code: CodeObject, comment: str = ""
) -> Iterator[str]:
    """Lines of a listing, with the source ahead of each run that comes from one line of it."""
    previous = None
    for text, location in lines:
        if location and (location.file, location.line) != previous:
            previous = location.file, location.line
            source = source_text(code, *previous) or ""
            yield f"{comment}{place_name(*previous)}  {source.strip()}".rstrip()
        yield text


def source_text(code: CodeObject, file: str, line: int) -> str | None:
    lines = code.debug.source_lines(file) or []
    return lines[line - 1] if 0 < line <= len(lines) else None


def place_name(file: str, line: int) -> str:
    """`file:line`, with the folders only of a file that is below the working directory."""
    return f"{_short_name(file, Path.cwd())}:{line}"


@functools.lru_cache
def _short_name(file: str, folder: Path) -> str:
    path = Path(file)
    return str(path.relative_to(folder)) if path.is_relative_to(folder) else path.name
