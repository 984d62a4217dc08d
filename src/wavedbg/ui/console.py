"""Running a session's commands, wherever they come from."""

import contextlib
import threading
from collections.abc import Iterable, Iterator

from wavedbg.api import Fault, Session
from wavedbg.errors import InputError
from wavedbg.ui import output
from wavedbg.ui.progress import Poll, progress_bar


class Console:
    """When `quiet`, it keeps a transcript in place of printing."""

    def __init__(self, session: Session, poll: Poll | None, *, quiet: bool = False) -> None:
        self.transcript: list[dict[str, str | None]] = []
        self.fault: Fault | None = None
        self.failed = self.has_findings = False
        self._session = session
        self._poll = poll
        self._quiet = quiet

    def run_all(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._run(line)
            if self._session.quit_requested:
                return

    def interact(self, until: threading.Event | None = None) -> None:
        while not self._session.quit_requested:
            from wavedbg.ui.prompt import typed_lines  # prompt_toolkit is slow to start

            with contextlib.suppress(KeyboardInterrupt):  # between the prompt and a command
                self.run_all(typed_lines(self._session, until))
                return

    def close(self) -> None:
        if self._session.awaits_end:
            self._account("", "", "the input ended before 'commands' had its 'end'")

    def _run(self, line: str) -> None:
        texts, error = [], None
        try:
            for text in self._outputs(line):
                if self._quiet:
                    texts.append(text)
                else:
                    output.emit(text)
        except InputError as refusal:
            error = str(refusal)
        except KeyboardInterrupt:
            error = "interrupted"
        self._account(line, "\n".join(texts), error)

    def _outputs(self, line: str) -> Iterator[str]:
        """The bar leaves the screen before each."""
        pieces = self._session.stream(line)
        while True:
            with progress_bar(self._poll) if self._poll else contextlib.nullcontext():
                text = next(pieces, None)
            if (stop := self._session.stop).reason == "fault":
                self.fault = stop.fault
            self.has_findings |= stop.finding is not None
            if text is None:
                return
            yield text

    def _account(self, line: str, text: str, error: str | None) -> None:
        self.failed |= error is not None
        if self._quiet:
            self.transcript.append({"command": line, "output": text, "error": error})
        elif error is not None:
            output.complain(error)
