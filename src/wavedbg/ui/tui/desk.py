"""The panes, and which of them are on view."""

from textual.app import ComposeResult
from textual.widget import Widget

from wavedbg.ui.tui import layout
from wavedbg.ui.tui.model.snapshot import Snapshot
from wavedbg.ui.tui.model.worker import Worker
from wavedbg.ui.tui.panes.code import DisassemblyPane, SourcePane
from wavedbg.ui.tui.panes.console import ConsolePane
from wavedbg.ui.tui.panes.lanes import LanesPane
from wavedbg.ui.tui.panes.locals import LocalsPane
from wavedbg.ui.tui.panes.pane import Pane
from wavedbg.ui.tui.panes.waves import WavesPane


class Desk(Widget):
    DEFAULT_CSS = "Desk { height: 1fr; overflow: hidden; } Desk > Pane { position: absolute; }"

    def __init__(self, worker: Worker, wave_size: int) -> None:
        super().__init__()
        self.waves, self.console = WavesPane(worker), ConsolePane(worker)
        code = SourcePane(worker), DisassemblyPane(worker)
        self.panes: list[Pane] = [*code, LanesPane(worker), LocalsPane(worker)]
        self.panes += self.waves, self.console
        self.current = self.panes[0]  # the last to have had the keys
        self.is_zoomed = False  # `current` has the whole desk
        self.is_paging = False  # the console has grown, for output that it could not hold
        self._wave_size = wave_size

    def compose(self) -> ComposeResult:
        yield from self.panes

    def show(self, snapshot: Snapshot) -> None:
        for pane in self.panes:
            pane.show(snapshot)

    def page(self, allowed: bool) -> None:
        """Let the console grow if the latest output needs that, or else shrink it."""
        place = self._places().get(ConsolePane.TITLE)
        self.is_paging = allowed and self.console.latest > (place.height - 1 if place else 0)
        self._place()

    def select(self, pane: Pane) -> None:
        self.current, self.is_paging = pane, False
        self._place()

    def neighbour(self, by: int) -> Pane:
        return self.panes[(self.panes.index(self.current) + by) % len(self.panes)]

    def on_resize(self) -> None:
        self._place()

    def _place(self) -> None:
        places = self._places()
        if self.is_paging:
            needed = self.console.rows_for_latest(self.size.width) + 1
            places = layout.overlay(places, self.size.region, ConsolePane.TITLE, needed)
        for pane in self.panes:
            pane.display = pane.TITLE in places
            if place := places.get(pane.TITLE):
                pane.has_left_edge = place.x > 0
                pane.styles.offset = place.offset
                pane.styles.width, pane.styles.height = place.size

    def _places(self) -> layout.Places:
        area = self.size.region
        shared = None if self.is_zoomed else layout.arrange(area, self._wave_size)
        return shared or {self.current.TITLE: area}
