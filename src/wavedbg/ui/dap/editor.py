"""The other end of the connection: what it can do, how it counts, and what we tell it."""

import contextlib
import itertools
import os
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from wavedbg.errors import Error
from wavedbg.text import printable
from wavedbg.ui.dap.wire import Fields, Json, encode

_STARTING = ("launch", "attach", "configurationDone", "restart")


class Request(NamedTuple):
    seq: int
    command: str


class Later(Exception):
    """Raised by a handler that will send its response itself."""


def explain(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    if isinstance(error, KeyboardInterrupt):
        return "interrupted"
    return str(error) if isinstance(error, Error) else f"internal error: {error!r}"


class Editor:
    def __init__(self, descriptor: int) -> None:
        self.is_gone = False
        self.takes_invalidation = self.takes_progress = False
        self.first_line = self.first_column = 1
        self.request = Request(0, "")  # the latest
        self._takes_uris = False
        self._descriptor = descriptor
        self._numbers = itertools.count(1)
        self._held: list[Json] | None = None

    def introduce(self, arguments: Fields) -> None:
        self.takes_invalidation = arguments.get("supportsInvalidatedEvent", False)
        self.takes_progress = arguments.get("supportsProgressReporting", False)
        self.first_line = int(arguments.get("linesStartAt1", True))
        self.first_column = int(arguments.get("columnsStartAt1", True))
        self._takes_uris = arguments.get("pathFormat", "path") == "uri"

    def path_in(self, path: str) -> str:
        if not path.startswith("file://"):
            return path
        return os.fsdecode(urllib.parse.unquote_to_bytes(urllib.parse.urlsplit(path).path))

    def source_out(self, file: str) -> Json:
        path = Path(file).absolute()
        return {"name": path.name, "path": path.as_uri() if self._takes_uris else str(path)}

    def line_in(self, line: int) -> int:
        return line + 1 - self.first_line

    def line_out(self, line: int) -> int:
        return line - 1 + self.first_line

    @contextlib.contextmanager
    def answering(self, request: Request) -> Iterator[None]:
        """The events that a request causes wait for its response."""
        self.request, self._held = request, []
        try:
            yield
        finally:
            held, self._held = self._held, None
            for event in held:
                self._send(event)

    def answer(self, request: Request, body: Json | None) -> None:
        self._respond(request, success=True, **({} if body is None else {"body": body}))

    def refuse(self, request: Request, cause: str) -> None:
        cause, is_grave = printable(cause), request.command in _STARTING
        error = {"id": 1, "format": cause, "showUser": is_grave}
        self._respond(request, success=False, message=cause, body={"error": error})

    def tell(self, event: str, **body: Any) -> None:
        message = {"type": "event", "event": event, "body": body}
        if self._held is None:
            self._send(message)
        else:
            self._held.append(message)

    def print(self, text: str, category: str = "console") -> None:
        if text:
            self.tell("output", category=category, output=printable(text))

    def invalidate(self, *areas: str) -> None:
        if self.takes_invalidation:
            self.tell("invalidated", areas=areas)

    def _respond(self, request: Request, **fields: Any) -> None:
        heading = {"type": "response", "request_seq": request.seq, "command": request.command}
        self._send(heading | fields)

    def _send(self, message: Json) -> None:
        data = memoryview(encode({"seq": next(self._numbers), **message}))
        try:
            while data:
                data = data[os.write(self._descriptor, data) :]
        except OSError:
            self.is_gone = True
