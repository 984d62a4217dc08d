"""Every wave of the launch, of which only those on screen are ever fetched."""

from rich.text import Text

from wavedbg.ui.tui import styles
from wavedbg.ui.tui.model.snapshot import Snapshot, Waves
from wavedbg.ui.tui.panes.pane import Pane

_GROUPS = 8  # of lanes, one character each


class WavesPane(Pane):
    TITLE = "Waves"
    HINTS = (("Enter", "focus"),)

    _waves = Waves(0, {})
    _wave: int | None = None
    _size_of_wave = 32
    _window = range(0)

    def show(self, snapshot: Snapshot) -> None:
        before, at = self._wave, snapshot.position
        self._waves, self._wave = snapshot.waves, at.wave if at else None
        if at and at.wave != before:
            self._size_of_wave = at.wave_size
            self.reveal(at.wave)
        self.scroll_rows(self.top)

    def fill(self, waves: Waves) -> None:
        self._waves = waves
        self.refresh()

    def scroll_rows(self, top: int) -> None:
        super().scroll_rows(top)
        if (window := range(self.top, self.top + self.rows)) != self._window:
            self._window = window
            self.worker.look_at(window)

    def heading(self) -> tuple[str, str]:
        return self.TITLE, f"{self.count:,}"

    @property
    def count(self) -> int:
        return self._waves.count

    def row(self, index: int) -> Text:
        is_focused, wave = index == self._wave, self._waves.rows.get(index)
        widest = len(str(min(self.count, self.top + self.rows) - 1))
        number = f"{'▶' if is_focused else ' '}{index:>{widest}} "
        if wave is None or wave.exec is None:
            return Text(number + (wave.state if wave else "…"), styles.FAINT)
        words = Text(f"{wave.state:<7} {wave.place} ")
        if len(number) + len(words) + _GROUPS <= self.columns:
            words.pad_right(self.columns - len(number) - len(words) - _GROUPS)
            words.append(self._mask(wave.exec), styles.ACCENT)
        return self.shifted(Text(number), words, styles.CURRENT * is_focused)

    def action_choose(self) -> None:
        if wave := self._waves.rows.get(self.cursor):
            self.worker.execute(f"wave {'-r ' * (wave.state == 'ended')}{self.cursor}")

    def _mask(self, mask: int) -> str:
        """Lane 0 is at the left. A group of lanes is all active, partly so, or not at all."""
        size = self._size_of_wave // _GROUPS
        full = (1 << size) - 1
        groups = (mask >> first & full for first in range(0, self._size_of_wave, size))
        return "".join({0: "·", full: "■"}.get(group, "□") for group in groups)
