"""The lane grid: EXEC, and an expression as a heat map."""

import math
from typing import Any

import numpy as np
from rich.style import Style
from rich.text import Text

from wavedbg import heat
from wavedbg.text import format_mask
from wavedbg.ui.tui import styles
from wavedbg.ui.tui.model.lanes import Lanes
from wavedbg.ui.tui.model.snapshot import Snapshot
from wavedbg.ui.tui.panes.pane import Pane

_LABEL = 3  # columns for a row's first lane
_WIDEST_CELL, _ROOM_FOR_BAR = 14, 7
_FEWEST_DIGITS = 2
_BARS = "▁▂▃▄▅▆▇█"


class LanesPane(Pane):
    """The rows of the grid, and then a line of legend."""

    TITLE = "Lanes"
    HINTS = (("←↓↑→", "lane"), ("e", "expression"))

    _lanes = Lanes()
    _size_of_wave = _exec = _lane = 0

    def show(self, snapshot: Snapshot) -> None:
        self._lanes, self._lane, at = snapshot.lanes, snapshot.lane, snapshot.position
        self._size_of_wave, self._exec = (at.wave_size, at.exec) if at else (0, 0)
        values = np.array(list(self._lanes.values.values()))
        levels = heat.Scale.fit(values).levels(values)
        self._levels = dict(zip(self._lanes.values, levels.tolist(), strict=True))
        self.refresh()

    def heading(self) -> tuple[str, str]:
        if not self._size_of_wave:
            return self.TITLE, ""
        letter = f"/{self._lanes.format} " if self._lanes.format else ""
        mask = format_mask(self._exec, self._size_of_wave)
        return self.TITLE, f"{letter}{self._lanes.expression} ─ EXEC {mask}"

    def absence(self) -> str:
        return "No wave is running."

    @property
    def count(self) -> int:
        return self._size_of_wave and self._size_of_wave // self._across + 1

    def is_selected(self, index: int) -> bool:
        return False

    def row(self, index: int) -> Text:
        if (first := index * self._across) == self._size_of_wave:
            return self._legend()
        cells = map(self._cell, range(first, first + self._across))
        return Text.assemble((f"{first:>{_LABEL - 1}} ", styles.FAINT), *cells)

    def action_move(self, by: int) -> None:
        self.action_sideways(by * self._across)

    def action_page(self, by: int) -> None:
        self.action_jump(by > 0)

    def action_sideways(self, by: int) -> None:
        if size := self._size_of_wave:
            self.worker.move_lane(lambda lane: max(0, min(lane + by, size - 1)))

    def clicked(self, index: int, column: int, *, twice: bool) -> None:
        place = (column - _LABEL) // self._cell_width
        if index < self.count - 1 and 0 <= place < self._across:
            lane = index * self._across + place
            self.worker.move_lane(lambda _: lane)

    @property
    def _across(self) -> int:
        """As few lanes to a row as the height allows, which leaves the most room for digits."""
        return next((n for n in (8, 16) if self._size_of_wave // n < self.rows), 32)

    @property
    def _cell_width(self) -> int:
        return max(1, min(_WIDEST_CELL, (self.columns - _LABEL) // self._across))

    def _cell(self, lane: int) -> Text:
        room, mark = self._cell_width - 1, "▶" if lane == self._lane else " "
        style: str | Style
        if not self._exec >> lane & 1:
            text, style = "·", "" if lane == self._lane else styles.FAINT
        elif (value := self._lanes.values.get(lane)) is None:
            text, style = "?", styles.BAD
        else:
            level = self._levels[lane]
            text, style = self._text(value, level, room), self._shade(level)
        cell = f"{mark}{text:>{room}}" if room else mark.strip() or text[:1] or " "
        return Text.assemble((cell, style), style="bold" if lane == self._lane else "")

    def _text(self, value: Any, level: float, room: int) -> str:
        """Without colour, a bar gives the level wherever it does not crowd out the digits."""
        digits = fit(value, max(1, room), self._lanes.format)
        if not self.app.no_color or not math.isfinite(level):
            return digits
        if room >= _ROOM_FOR_BAR:
            return f"{fit(value, room - 2, self._lanes.format)} {_bar(level)}"
        return digits or _bar(level)

    def _shade(self, level: float) -> Style:
        if self.app.no_color:
            return Style(reverse=not math.isfinite(level))
        red, green, blue = heat.colours(np.array([level]))[0].tolist()
        return styles.swatch((red, green, blue))

    def _legend(self) -> Text:
        lanes = self._lanes
        if lanes.problem:
            return styles.plain(f" {lanes.problem}", styles.BAD)
        own = lanes.values.get(self._lane)
        exact = "inactive" if own is None else fit(own, 24, lanes.format)
        legend = Text.assemble((f" lane {self._lane}: ", styles.FAINT), (exact, "bold"), "  ")
        if nans := sum(map(math.isnan, self._levels.values())):
            legend.append(f"{nans} NaN", self._shade(math.nan)).append("  ")
        finite: list[Any] = [v for n, v in lanes.values.items() if math.isfinite(self._levels[n])]
        if finite and min(finite) < max(finite):
            low, high = (fit(end(finite), 8, lanes.format) or "…" for end in (min, max))
            spare = self._across * self._cell_width + _LABEL - len(f"{legend}{low}  {high}")
            steps = max(1, min(spare, len(_BARS)))
            legend.append(f"{' ' * (spare - steps)}{low} ", styles.FAINT)
            for level in np.linspace(0, 1, steps).tolist():
                legend.append(_bar(level) if self.app.no_color else " ", self._shade(level))
            legend.append(f" {high}", styles.FAINT)
        return legend


def fit(value: Any, width: int, format: str = "") -> str:
    """The most exact spelling that fits, or nothing. Digits are rounded, and never cut off."""
    if format == "x":
        return next((text for text in [f"{value:x}"] if len(text) <= width), "")
    if np.isnan(value):
        spellings = ["NaN", "N"]
    elif np.isinf(value):
        spellings = ["-inf", "-∞", "∞"] if value < 0 else ["inf", "∞"]
    else:
        exact = str(value).removesuffix(".0") if value.dtype.kind == "f" else str(int(value))
        precisions = range(min(width, len(exact)), _FEWEST_DIGITS - 1, -1)
        spellings = [exact, *(_rounded(float(value), digits) for digits in precisions)]
    return next((text for text in spellings if len(text) <= width), "")


def _rounded(value: float, digits: int) -> str:
    mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa


def _bar(level: float) -> str:
    return _BARS[round(level * (len(_BARS) - 1))]
