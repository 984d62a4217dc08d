"""What all panes share: a title, and rows that are made only when they are on screen."""

from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.strip import Strip
from textual.widget import Widget

from wavedbg.ui.tui import styles
from wavedbg.ui.tui.model.snapshot import Snapshot
from wavedbg.ui.tui.model.worker import Worker

_WHEEL, _SIDEWAYS = 3, 8  # rows and columns a move
_CONTEXT = 2  # rows kept in view round the current one


class Pane(Widget, can_focus=True):
    """A list with a cursor. Subclasses give `heading`, `count` and `row`."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("left,h", "sideways(-1)"),
        Binding("right,l", "sideways(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", "jump(False)"),
        Binding("end", "jump(True)"),
        Binding("enter", "choose"),
    ]
    TITLE: ClassVar[str]
    HINTS: ClassVar[tuple[tuple[str, str], ...]] = ()  # keys of its own, and what they do

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self.worker = worker
        self.top = self.cursor = self.shift = 0
        self.has_left_edge = False
        self._anchor: int | None = None

    def show(self, snapshot: Snapshot) -> None:
        """Take what this pane draws."""

    def heading(self) -> tuple[str, str]:
        """The title, and what follows it."""
        return self.TITLE, ""

    @property
    def count(self) -> int:
        raise NotImplementedError

    def row(self, index: int) -> Text:
        raise NotImplementedError

    def absence(self) -> str:
        """What is said in place of no rows."""
        return ""

    def action_choose(self) -> None:
        """Enter, on the cursor's row."""

    @property
    def rows(self) -> int:
        return max(1, self.size.height - 1)

    @property
    def columns(self) -> int:
        return max(1, self.size.width - self.has_left_edge)

    def reveal(self, index: int) -> None:
        """Put the cursor on a row, and centre that unless it is well in view."""
        self.cursor = self._anchor = index
        margin = min(_CONTEXT, (self.rows - 1) // 3)
        in_view = self.top + margin <= index < self.top + self.rows - margin
        self.scroll_rows(self.top if in_view else index - (self.rows - 1) // 2)

    def scroll_rows(self, top: int) -> None:
        self.top = max(0, min(top, self.count - self.rows))
        self.cursor = max(self.top, min(self.cursor, self.top + self.rows - 1, self.count - 1))
        self.refresh()

    def action_move(self, by: int) -> None:
        self._anchor, self.cursor = None, max(0, min(self.cursor + by, self.count - 1))
        self.scroll_rows(max(min(self.top, self.cursor), self.cursor - self.rows + 1))

    def action_page(self, by: int) -> None:
        self.top += by * self.rows
        self.action_move(by * self.rows)

    def action_jump(self, to_end: bool) -> None:
        self.action_move(self.count if to_end else -self.count)

    def action_sideways(self, by: int) -> None:
        self.shift = max(0, self.shift + by * _SIDEWAYS)
        self.refresh()

    def on_resize(self) -> None:
        self.fit()

    def fit(self) -> None:
        if self._anchor is None:
            self.scroll_rows(self.top)
        else:
            self.top = 0
            self.reveal(self._anchor)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(self.top + _WHEEL)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(self.top - _WHEEL)

    def on_click(self, event: events.Click) -> None:
        if event.y and (index := self.top + event.y - 1) < self.count:
            self.clicked(index, event.x - self.has_left_edge, twice=event.chain > 1)

    def clicked(self, index: int, column: int, *, twice: bool) -> None:
        self.action_move(index - self.cursor)
        if twice:
            self.action_choose()

    def shifted(self, gutter: Text, body: Text, style: str = "") -> Text:
        """A row whose body scrolls sideways. A style takes the place of their own."""
        whole = gutter + body[self.shift :]
        return Text(whole.plain, style) if style else whole

    def is_selected(self, index: int) -> bool:
        return self.has_focus and index == self.cursor

    def render_line(self, y: int) -> Strip:
        edge = ("│" if y else "┬") * self.has_left_edge
        body = self._body(self.top + y - 1) if y else self._title()
        body.truncate(self.columns, overflow="ellipsis", pad=True)
        line = Text.assemble((edge, styles.FAINT), body)
        return Strip(line.render(self.app.console)).apply_style(self.rich_style)

    def _title(self) -> Text:
        name, detail = self.heading()
        style = styles.FOCUSED_TITLE if self.has_focus else "bold"
        title = Text.assemble(("─", styles.FAINT), (f" {name} ", style))
        title.append(styles.plain(f"{' ' * self.has_focus}{detail} " if detail else ""))
        return title.append("─" * (self.columns - title.cell_len), styles.FAINT)

    def _body(self, index: int) -> Text:
        if index >= self.count:
            return styles.plain("" if index else f" {self.absence()}", styles.FAINT)
        row = self.row(index)
        return Text(row.plain, styles.CURSOR) if self.is_selected(index) else row
