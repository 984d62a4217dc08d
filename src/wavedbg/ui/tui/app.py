"""The screen as a whole: its parts, the keys between them, and the worker's events."""

import asyncio
import os
import signal
import sys
import time
from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widget import Widget

from wavedbg.api import Session
from wavedbg.ui.progress import Poll
from wavedbg.ui.tui import bars, keys, styles, terminal
from wavedbg.ui.tui.desk import Desk
from wavedbg.ui.tui.model.snapshot import Snapshot, Waves
from wavedbg.ui.tui.model.worker import Away, Completion, Program, Quit, Said, Worker
from wavedbg.ui.tui.panes.pane import Pane
from wavedbg.ui.tui.prompt import Prompt
from wavedbg.ui.tui.relay import Lines

_TICK = 0.1  # seconds
_QUIET = 0.25  # seconds of work that are not yet shown as running


def show(
    session: Session,
    poll: Poll,
    banner: str,
    commands: Sequence[str],
    program: Program | None = None,
) -> bool:
    """Take the terminal until the user leaves. Says whether it met a fault or a finding."""
    for name in ("COLUMNS", "LINES"):  # Textual would believe them, whatever the terminal says
        os.environ.pop(name, None)
    view = View(session, poll, banner, commands, program)
    asyncio.run(view.serve())
    view.printed.replay()
    if view.return_code:  # Textual has shown the cause
        raise SystemExit(view.return_code)
    return view.worker.met_trouble


class View(App[None]):
    CSS = """
    Screen { overflow: hidden; }
    Bar, Horizontal { height: 1; }
    #label { width: 10; }
    Prompt, Prompt:focus { width: 1fr; background: ansi_default; background-tint: transparent; }
    Prompt:ansi > .input--cursor, Prompt:ansi > .input--selection {
        background: ansi_default; color: ansi_default; text-style: reverse;
    }
    """
    AUTO_FOCUS = "Prompt"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        *keys.motion_bindings(),
        Binding("escape", "switch"),
        Binding("colon", "type('')"),
        Binding("e", "type('heat ')"),
        Binding("u", "execute('up')"),
        Binding("d", "execute('down')"),
        Binding("r", "registers"),
        Binding("f2,z", "zoom"),
        Binding("f1,question_mark", "keys"),
        Binding("ctrl+d,ctrl+q", "quit"),
        Binding("ctrl+c", "interrupt"),
        Binding("ctrl+z", "suspend_process"),
    ]

    class Woken(Message):
        """The worker has done something."""

    def __init__(
        self,
        session: Session,
        poll: Poll,
        banner: str = "",
        commands: Sequence[str] = (),
        program: Program | None = None,
    ) -> None:
        super().__init__(driver_class=terminal.Driver, ansi_color=True)
        self.theme = "ansi-dark"  # which leaves the terminal's own colours, be they light or dark
        self.worker = worker = Worker(session, lambda: self.post_message(self.Woken()), program)
        self.printed = Lines(worker.say)
        self._relays = program is not None
        self._away: Away | None = None
        self.snapshot: Snapshot | None = None
        self._poll, self._commands = poll, commands
        self._greeting = Said("\n".join(filter(None, (banner, str(session.stop)))))
        self.desk = Desk(worker, session.position.wave_size if session.position else 32)
        self._prompt = Prompt(worker)
        self._status, self._label, self._hints = bars.Bar(), bars.Bar(id="label"), bars.Bar()
        self._paged_from: Widget | None = None
        self._choices: list[str] = []
        self._idle_at = time.monotonic()

    def compose(self) -> ComposeResult:
        yield self._status
        yield self.desk
        yield Horizontal(self._label, self._prompt)
        yield self._hints

    def on_mount(self) -> None:
        if self._relays:  # Textual has put streams of its own there, and will restore ours
            sys.stdout = sys.stderr = self.printed
        self.desk.console.add([self._greeting])
        self.set_interval(_TICK, self._tick)
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))
        self.worker.start()
        for command in self._commands:
            self.worker.execute(command)

    async def serve(self) -> None:
        """Until the user quits, a signal says to, or the terminal goes."""
        loop = asyncio.get_running_loop()
        for number in (signal.SIGHUP, signal.SIGTERM):
            loop.add_signal_handler(number, self.exit)
        loop.add_signal_handler(signal.SIGINT, self.worker.interrupt)
        try:
            await self.run_async()
        finally:
            self.worker.close()

    # Events

    async def on_event(self, event: events.Event) -> None:
        """Textual queues keys by widget, so that those typed ahead would overtake each other."""
        if not isinstance(event, events.Key):
            await super().on_event(event)
            return
        self.app_focus = True
        if self.focused is self._prompt and event.is_printable:
            self._prompt.replace(event.character or "", *self._prompt.selection)
        elif bound := self.screen.active_bindings.get(event.key):
            await self.run_action(bound.binding.action, bound.node)

    def on_view_woken(self) -> None:
        said, before = [], self.snapshot
        for event in self.worker.events():
            match event:
                case Said():
                    said.append(event)
                case Snapshot():
                    self.snapshot, self._away = event, None
                    self.desk.show(event)
                case Away():
                    self._away = event
                case Waves():
                    self.desk.waves.fill(event)
                case Completion():
                    self._prompt.complete(event)
                    self._choices = event.choices if len(event.choices) > 1 else []
                case Quit():
                    self.exit()
                case _:
                    raise event
        if said:
            self.desk.console.add(said)
        if before and self.snapshot and self.snapshot is not before:
            has_moved = self.snapshot.stop is not before.stop
            self._page(self.focused is self._prompt and not has_moved)
        self._draw_bars()

    def on_descendant_focus(self) -> None:
        if isinstance(self.focused, Pane):
            self.desk.select(self.focused)
        self._draw_bars()

    def on_input_changed(self) -> None:
        word = self._prompt.value.rpartition(" ")[2]
        self._choices = [each for each in self._choices if word and each.startswith(word)]
        self._draw_bars()

    def _tick(self) -> None:
        if not self.is_headless and terminal.has_vanished():
            self.exit()
        self.worker.insist()
        self.on_view_woken()

    # Keys

    def action_execute(self, command: str) -> None:
        self.worker.execute(command)

    def action_interrupt(self) -> None:
        if self.worker.busy:
            self.worker.interrupt()
        else:
            self._prompt.drop()

    def action_switch(self) -> None:
        other = self.desk.current if self.focused is self._prompt else self._prompt
        self._go_to(self._paged_from if self.desk.is_paging else other)

    def action_type(self, text: str) -> None:
        self.set_focus(self._prompt)
        self._prompt.write(text or self._prompt.value)

    def action_focus_next(self) -> None:
        self._go_to(self.desk.neighbour(1))

    def action_focus_previous(self) -> None:
        self._go_to(self.desk.neighbour(-1))

    def action_registers(self) -> None:
        self.worker.toggle_registers()

    def action_zoom(self) -> None:
        self.desk.is_zoomed = not self.desk.is_zoomed
        self.desk.select(self.desk.current)

    def action_page_console(self, by: int) -> None:
        self.desk.console.action_page(by)

    def action_keys(self) -> None:
        self.desk.console.add([Said("Keys", "command"), Said(keys.manual())])
        self._page(True)

    def _go_to(self, target: Widget | None) -> None:
        self.desk.select(target if isinstance(target, Pane) else self.desk.current)
        self.set_focus(target or self._prompt)

    # Drawing

    def _page(self, allowed: bool) -> None:
        self.desk.page(allowed)
        if self.desk.is_paging:  # which may cover the pane that has the keys
            self._paged_from = self.focused
            self.set_focus(self._prompt)

    def _draw_bars(self) -> None:
        now = time.monotonic()
        if not self.worker.busy:
            self._idle_at = now
        if is_running := now - self._idle_at > _QUIET:
            self._status.show(bars.running(*self._poll(), now - self._idle_at))
        elif self._away:
            self._status.show(bars.away(self._away.has_ended))
        elif self.snapshot:
            self._status.show(bars.stopped(self.snapshot))
        label = "        >" if self.snapshot and self.snapshot.awaits_end else "(wavedbg)"
        self._label.show(Text(label, "bold" if self.focused is self._prompt else styles.FAINT))
        if is_running:
            self._hints.show(bars.hints(keys.RUNNING_HINTS))
        elif self._choices:
            self._hints.show(styles.plain("  ".join(self._choices), styles.ACCENT))
        elif self.desk.is_paging:
            self._hints.show(bars.hints(keys.PAGING_HINTS))
        elif isinstance(pane := self.focused, Pane):
            pairs = *pane.HINTS, *keys.PANE_HINTS, ("Esc", "prompt")
            self._hints.show(bars.hints(pairs), bars.hints([("?", "keys")]))
        else:
            self._hints.show(bars.hints(keys.PROMPT_HINTS), bars.hints([("F1", "keys")]))
