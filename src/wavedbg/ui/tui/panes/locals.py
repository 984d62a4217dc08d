"""The focused lane's variables, with those that have just changed marked."""

import re

from rich.text import Text

from wavedbg.ui.tui import styles
from wavedbg.ui.tui.model.snapshot import Snapshot
from wavedbg.ui.tui.model.variables import Variables
from wavedbg.ui.tui.panes.pane import Pane

_WIDEST_NAME = 12  # that others are lined up with
_LABELLED_ADDRESS = re.compile(r"^\S*0x[0-9a-f]+ (?=<)")  # the label says more


class LocalsPane(Pane):
    TITLE = "Locals"
    HINTS = (("Enter", "heat map"), ("r", "registers"))

    _variables = Variables()
    _owner = ""

    def show(self, snapshot: Snapshot) -> None:
        before, self._variables, at = self._variables, snapshot.variables, snapshot.position
        is_inactive = at and not at.exec >> snapshot.lane & 1
        self._owner = f"lane {snapshot.lane}{', inactive' if is_inactive else ''}" if at else ""
        changed = [index for index, each in enumerate(self._variables.rows) if each.changed]
        if before.are_registers != self._variables.are_registers:
            self.top = 0
        if changed and before != self._variables and not 0 <= changed[0] - self.top < self.rows:
            self.reveal(changed[0])
        self.scroll_rows(self.top)

    def heading(self) -> tuple[str, str]:
        below = max(0, self.count - self.top - self.rows)
        parts = self._owner, f"↑{self.top}" * bool(self.top), f"↓{below}" * bool(below)
        name = "Registers" if self._variables.are_registers else self.TITLE
        return name, " ".join(filter(None, parts))

    @property
    def count(self) -> int:
        return len(self._variables.rows)

    def row(self, index: int) -> Text:
        rows = self._variables.rows
        width, variable = min(_WIDEST_NAME, max(len(each.name) for each in rows)), rows[index]
        mark = "*" if variable.changed else " "
        name = styles.plain(f"{mark}{variable.name:<{width}} ", styles.ACCENT)
        text = variable.text
        if len(name) + len(text) > self.columns:
            text = _LABELLED_ADDRESS.sub("", text)
        style = styles.CHANGED if variable.changed else styles.FAINT * variable.missing
        return self.shifted(Text.assemble(name), Text.assemble(styles.plain(text, style)))

    def action_choose(self) -> None:
        if self.count:
            self.worker.execute(f"heat {self._variables.rows[self.cursor].name}")
