"""What commands have said."""

import re
import textwrap

from rich.cells import cell_len, chop_cells
from rich.text import Text

from wavedbg.text import printable
from wavedbg.ui import output
from wavedbg.ui.tui import styles
from wavedbg.ui.tui.model.worker import Said, Worker
from wavedbg.ui.tui.panes.pane import Pane

MOST_LINES = 5000
_LONGEST_LINE = 10_000
_SOURCE_INDENT = re.compile(r"^(\d+) {2,}")


class ConsolePane(Pane):
    TITLE = "Console"

    def __init__(self, worker: Worker) -> None:
        super().__init__(worker)
        self._lines: list[Said] = []
        self._wrapped: list[Said] = []
        self._wrapped_to = 0

    def add(self, pieces: list[Said]) -> None:
        lines = [
            Said(printable(_cut(line)).expandtabs(), piece.kind)
            for piece in pieces[-MOST_LINES:]
            for line in piece.text.rsplit("\n", MOST_LINES)[-MOST_LINES:]
        ][-MOST_LINES:]
        self._lines = [*self._lines, *lines][-MOST_LINES:]
        self._wrapped = [*self._wrapped, *self._wrap(lines)][-MOST_LINES:]
        self.scroll_rows(self.count)

    @property
    def latest(self) -> int:
        """How many rows follow the last command."""
        rows = enumerate(reversed(self._wrapped))
        return next((count for count, row in rows if row.kind == "command"), self.count)

    def rows_for_latest(self, width: int) -> int:
        """For the last command and its output, at another width."""
        rows = 0
        for line in reversed(self._lines):
            rows += len(_fold(line.text, max(1, width)))
            if line.kind == "command":
                break
        return rows

    def fit(self) -> None:
        if self._wrapped_to != self.columns:
            self._wrapped_to = self.columns
            self._wrapped = self._wrap(self._lines)[-MOST_LINES:]
        self.scroll_rows(self.count)

    def heading(self) -> tuple[str, str]:
        above, below = self.latest - (self.count - self.top), self.count - self.top - self.rows
        if below > 0:
            return self.TITLE, f"↓{below}"
        return self.TITLE, f"↑{above} more: PgUp" if above > 0 else ""

    @property
    def count(self) -> int:
        return len(self._wrapped)

    def is_selected(self, index: int) -> bool:
        return False

    def action_move(self, by: int) -> None:
        self.scroll_rows(self.top + by)

    def action_page(self, by: int) -> None:
        self.action_move(by * max(1, self.rows - 1))

    def clicked(self, index: int, column: int, *, twice: bool) -> None:
        """There is no cursor to move."""

    def row(self, index: int) -> Text:
        line = self._wrapped[index]
        if line.kind == "output":
            return Text.from_ansi(output.coloured(line.text))
        return Text(line.text, styles.BAD if line.kind == "error" else styles.FAINT)

    def _wrap(self, lines: list[Said]) -> list[Said]:
        width = self._wrapped_to
        return [Said(row, line.kind) for line in lines if width for row in _fold(line.text, width)]


def _cut(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"


def _fold(line: str, width: int) -> list[str]:
    if cell_len(line) <= width:
        return [line]
    line = _SOURCE_INDENT.sub(r"\1  ", line)
    if not line.isascii():
        return chop_cells(line, width)
    return textwrap.wrap(line, width, break_on_hyphens=False) or [""]
