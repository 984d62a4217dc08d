"""The lines at the top and the bottom of the screen."""

from collections.abc import Iterable

from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from wavedbg.text import format_dimensions
from wavedbg.ui.tui import styles
from wavedbg.ui.tui.model.snapshot import Snapshot

_PROGRESS_WIDTH = 16


class Bar(Widget):
    """One line, whose right part gives way to its left."""

    ALLOW_SELECT = False
    _parts = Text(), Text()

    def show(self, left: Text, right: Text | None = None) -> None:
        if (parts := (left, right or Text())) != self._parts:
            self._parts = parts
            self.refresh()

    def render_line(self, y: int) -> Strip:
        left, right = self._parts
        gap = self.size.width - left.cell_len - right.cell_len
        line = Text.assemble(left, " " * gap, right) if gap > 0 else Text.assemble(left)
        line.truncate(self.size.width, overflow="ellipsis", pad=True)
        return Strip(line.render(self.app.console)).apply_style(self.rich_style)


def stopped(snapshot: Snapshot) -> Text:
    stop, at = snapshot.stop, snapshot.position
    if at is None:
        return _badge("finished", "finished").append(" Shift-F8 goes back, and 'run' starts again")
    if stop.reason == "fault" and stop.fault:
        line = _badge(f"fault: {stop.fault.kind}", "fault")
    else:
        line = _badge(
            stop.reason.replace("-", " "), "fault" if stop.reason == "finding" else "stopped"
        )
    line.append(f" wave {at.wave} lane {snapshot.lane}", "bold")
    line.append(styles.plain(f"  {at.site}"))
    if snapshot.frame:
        line.append(f"  frame {snapshot.frame}", "bold")
    if item := snapshot.work_item:
        line.append(f"  work-item {format_dimensions(item) if any(item[1:]) else item[0]}")
    return line


def away(has_ended: bool) -> Text:
    state, advice = ("ended", "quit") if has_ended else ("between dispatches", "continue")
    return _badge(state, "finished").append(f" The panes show the last stop; '{advice}' is next")


def running(finished: int, total: int, seconds: float) -> Text:
    if not total:  # the program is between the dispatches that we debug
        return _badge("running", "running").append(f" the program, {seconds:.0f} s")
    filled = _PROGRESS_WIDTH * finished // max(1, total)
    return Text.assemble(
        _badge("running", "running"),
        (f" {'━' * filled}", styles.ACCENT),
        ("─" * (_PROGRESS_WIDTH - filled), styles.FAINT),
        f" {finished:,} of {total:,} workgroups, {seconds:.0f} s",
    )


def hints(pairs: Iterable[tuple[str, str]]) -> Text:
    parts = (Text.assemble((key, f"bold {styles.ACCENT}"), f" {what}") for key, what in pairs)
    return Text("  ").join(parts)


def _badge(text: str, kind: str) -> Text:
    return Text.assemble((f" {text} ", styles.BADGES[kind]))
