"""The text of a source file, counted in lines and columns as compilers count it."""

from functools import cached_property

from wavedbg import decoding


class Source:
    def __init__(self, data: bytes) -> None:
        self.data = decoding.as_utf8(data)
        # As bytes, since `str.splitlines` also breaks at form feeds, which compilers pass over.
        self._lines = self.data.splitlines()

    @cached_property
    def lines(self) -> list[str]:
        return list(map(_decoded, self._lines))

    def column(self, line: int, column: int) -> int:
        """In characters of `lines`, from a compiler's count of bytes. Both start at 1."""
        if not (column and 0 < line <= len(self._lines)):
            return column
        before = self._lines[line - 1][: column - 1]
        return column - len(before) + len(_decoded(before))


def _decoded(line: bytes) -> str:
    return line.decode(errors="replace").removeprefix("\ufeff")
