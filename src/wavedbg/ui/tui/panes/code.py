"""Source beside disassembly."""

from pathlib import PurePath
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from wavedbg.ui.tui import styles
from wavedbg.ui.tui.model.code import Disassembly, Source
from wavedbg.ui.tui.model.snapshot import Snapshot
from wavedbg.ui.tui.panes.pane import Pane

_MARKS = {None: " ", True: "●", False: "○"}  # by whether a breakpoint is enabled
_NARROW = 60  # columns, below which indentation is halved
_GUTTER = 6  # columns in which a click toggles one


class CodePane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("b,space", "choose"), Binding("a", "advance")]
    HINTS = (("b", "break"), ("a", "advance"))

    _place: object = None

    def location(self) -> str:
        """Of the cursor, as commands take it."""
        raise NotImplementedError

    def follow(self, snapshot: Snapshot, index: int | None) -> None:
        """The view stays where the user has put it, until the focus is somewhere else."""
        place = id(snapshot.stop), snapshot.position, snapshot.frame
        if index is not None and place != self._place:
            self.reveal(index)
        self._place = place
        self.scroll_rows(self.top)

    def action_choose(self) -> None:
        if self.count:
            self.worker.toggle_breakpoint(self.location())

    def action_advance(self) -> None:
        if self.count:
            self.worker.execute(f"advance {self.location()}")

    def clicked(self, index: int, column: int, *, twice: bool) -> None:
        super().clicked(index, column, twice=twice or column < _GUTTER)


class SourcePane(CodePane):
    TITLE = "Source"
    _source = Source()

    def show(self, snapshot: Snapshot) -> None:
        self._source = source = snapshot.source
        self.follow(snapshot, source.line - 1 if source.line else None)

    def heading(self) -> tuple[str, str]:
        return self.TITLE, PurePath(self._source.file or "").name

    def absence(self) -> str:
        return self._source.absence

    @property
    def count(self) -> int:
        return len(self._source.lines)

    def location(self) -> str:
        return f"{self._source.short_name}:{self.cursor + 1}"

    def row(self, index: int) -> Text:
        source, number = self._source, index + 1
        is_current = number == source.line
        gutter = Text.assemble(
            (_MARKS[source.breakpoints.get(number)], styles.BAD),
            (f"{number:>{len(str(self.count))}}", styles.FAINT),
            "▶" if is_current else " ",
        )
        tokens = source.lines[index]
        body = Text.assemble(*((text, styles.SYNTAX.get_style_for_token(k)) for k, text in tokens))
        if self.columns < _NARROW:
            body = body[(len(body) - len(body.plain.lstrip())) // 2 :]
        return self.shifted(gutter, body, styles.CURRENT * is_current)


class DisassemblyPane(CodePane):
    TITLE = "Disassembly"
    _code = Disassembly()

    def show(self, snapshot: Snapshot) -> None:
        self._code = snapshot.disassembly
        self.follow(snapshot, self._code.current)

    def heading(self) -> tuple[str, str]:
        return self.TITLE, self._code.function

    @property
    def count(self) -> int:
        return len(self._code.addresses)

    def location(self) -> str:
        return f"*{self._code.addresses[self.cursor]:#x}"

    def row(self, index: int) -> Text:
        code, is_current = self._code, index == self._code.current
        start, address = code.addresses[0], code.addresses[index]
        gutter = Text.assemble(
            (_MARKS[code.breakpoints.get(address)], styles.BAD),
            (f"+{address - start}".rjust(len(f"+{code.addresses[-1] - start}")), styles.FAINT),
            ("▶" if is_current else "▏" if index in code.same_line else " ", styles.ACCENT),
        )
        body = Text(code.texts[index])
        body.highlight_regex(r"^\S+", styles.ACCENT)
        body.highlight_regex(r"//.*", styles.FAINT)
        return self.shifted(gutter, body, styles.CURRENT * is_current)
