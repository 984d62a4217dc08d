"""The prompt on a terminal, with history and completion."""

import asyncio
import contextlib
import os
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.shortcuts import CompleteStyle
from prompt_toolkit.validation import Validator

from wavedbg.api import Session, ctrl_c_calls

_POLL_SECONDS = 0.1


def typed_lines(session: Session, until: threading.Event | None = None) -> Iterator[str]:
    """Until Ctrl-D, or the event. Ctrl-C drops the line being typed."""
    # Asking where the cursor is only serves menus, and stalls a terminal that does not answer.
    os.environ.setdefault("PROMPT_TOOLKIT_NO_CPR", "1")
    # While it reads, Ctrl-C is a key. The signal comes only as it starts or ends, and breaks it.
    is_cancelled = threading.Event()

    def accept(_: str) -> bool:
        is_cancelled.clear()
        return True

    prompt: PromptSession[str] = PromptSession(
        lambda: [("bold", "> " if session.awaits_end else "(wavedbg) ")],
        history=command_history(),
        completer=_Completer(session),
        complete_style=CompleteStyle.READLINE_LIKE,
        validator=Validator.from_callable(accept),
        validate_while_typing=False,
    )

    async def leave_at(event: threading.Event) -> None:
        while not event.is_set():
            await asyncio.sleep(_POLL_SECONDS)
        if not prompt.app.is_done:
            prompt.app.exit(exception=EOFError)

    def watch() -> None:
        if until:
            prompt.app.create_background_task(leave_at(until))

    while not (until and until.is_set()):
        try:
            with ctrl_c_calls(is_cancelled.set):
                text = prompt.prompt(pre_run=watch, handle_sigint=False)
            if not is_cancelled.is_set():
                yield from text.splitlines() or [""]  # several, if pasted
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def command_history() -> FileHistory:
    chosen = os.environ.get("WAVEDBG_HISTORY")
    return _History(chosen or platformdirs.user_state_path("wavedbg") / "history")


class _History(FileHistory):
    """A history that cannot be kept on disk still works within the session."""

    def load_history_strings(self) -> Iterable[str]:
        try:
            return super().load_history_strings()
        except OSError:
            return []

    def store_string(self, string: str) -> None:
        with contextlib.suppress(OSError):
            Path(os.fsdecode(self.filename)).parent.mkdir(parents=True, exist_ok=True)
            super().store_string(string)


class _Completer(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
        word, choices = self._session.complete(document.text_before_cursor)
        return (Completion(choice, -len(word)) for choice in choices)
