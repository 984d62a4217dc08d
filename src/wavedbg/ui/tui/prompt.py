"""The line on which commands are typed. It shares its history with the plain prompt."""

import os
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.widgets import Input

from wavedbg.text import printable
from wavedbg.ui.prompt import command_history
from wavedbg.ui.tui.model.worker import Completion, Worker


class Prompt(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,ctrl+p", "recall(1)"),
        Binding("down,ctrl+n", "recall(-1)"),
        Binding("ctrl+r", "search"),
        Binding("ctrl+j", "submit"),
        Binding("ctrl+c", "app.interrupt"),
        Binding("tab", "complete"),
        Binding("ctrl+d", "delete_or_quit"),
        Binding("pageup", "app.page_console(-1)"),
        Binding("pagedown", "app.page_console(1)"),
    ]

    def __init__(self, worker: Worker) -> None:
        super().__init__(select_on_focus=False, compact=True)
        self.cursor_blink = False
        self._worker = worker
        self._history = command_history()
        # The line being written, and then earlier ones from the latest back.
        self._lines = ["", *(_one_line(line) for line in self._history.load_history_strings())]
        self._recalled = 0

    def write(self, line: str) -> None:
        self.value, self.cursor_position = line, len(line)

    def drop(self) -> None:
        self._recalled = 0
        self.write("")

    async def action_submit(self) -> None:
        self._enter(self.value)

    def action_recall(self, by: int) -> None:
        if not self._recalled:
            self._lines[0] = self.value
        self._recalled = max(0, min(self._recalled + by, len(self._lines) - 1))
        self.write(self._lines[self._recalled])

    def action_search(self) -> None:
        """Back to the next line that holds what was typed."""
        wanted = self._lines[0] if self._recalled else self.value
        for distance, line in enumerate(self._lines[self._recalled + 1 :], 1):
            if wanted in line and line != self.value:
                self.action_recall(distance)
                return

    def action_complete(self) -> None:
        self._worker.complete(self.value[: self.cursor_position])

    def complete(self, completion: Completion) -> None:
        """As far as all the choices agree, unless more has been typed since."""
        if completion.choices and completion.line == self.value[: self.cursor_position]:
            is_command = len(completion.choices) == 1 and completion.line == completion.word
            shared = os.path.commonprefix(completion.choices)  # noqa: RUF071 - words, not paths
            self.insert_text_at_cursor(shared.removeprefix(completion.word) + " " * is_command)

    def action_delete_or_quit(self) -> None:
        if self.value:
            self.action_delete_right()
        else:
            self.app.exit()

    def on_paste(self, event: events.Paste) -> None:
        """Whole lines are run, and the rest is left to be finished."""
        event.prevent_default().stop()
        *whole, rest = event.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        for line in whole:
            self.insert_text_at_cursor(_one_line(line))
            self._enter(self.value)
        self.insert_text_at_cursor(_one_line(rest))

    def _enter(self, line: str) -> None:
        if line.strip() and [line] != self._lines[1:2]:
            self._lines.insert(1, line)
            self._history.store_string(line)
        self.drop()
        self._worker.execute(line)


def _one_line(text: str) -> str:
    return printable(text.replace("\n", " ").replace("\t", " "))
