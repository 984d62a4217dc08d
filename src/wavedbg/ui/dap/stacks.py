"""Waves as threads, with their frames and the source that those are in."""

import re
from pathlib import Path

from wavedbg.api import Session, StackFrame
from wavedbg.errors import InputError
from wavedbg.text import format_dimensions, printable
from wavedbg.ui.dap.debuggee import Debuggee, Place, thread_of, wave_of
from wavedbg.ui.dap.editor import Editor
from wavedbg.ui.dap.wire import Fields, Handlers, Json

MOST_THREADS = 32  # some editors fetch every thread's stack at every stop
_UNSURE = re.compile(r"[^!-~]+")  # what an encoding or line ends may change


class Stacks:
    def __init__(self, editor: Editor, debuggee: Debuggee) -> None:
        self._editor, self._debuggee = editor, debuggee
        # While the kernel runs, an editor still needs a thread to pause.
        self._listed: list[Json] = [{"id": thread_of(0), "name": "wave 0"}]
        self._absent: list[str] = []  # files that only the session has the text of
        self._compared: tuple[Session | None, dict[str, bool]] = None, {}
        self.handlers: Handlers = {
            "threads": self._threads,
            "stackTrace": self._stack_trace,
            "source": self._source,
        }

    def _threads(self, _: Fields) -> Json:
        if not self._debuggee.exists:
            return {"threads": []}
        if not self._debuggee.is_running:
            self._listed = threads_around_focus(self._debuggee.session)
        return {"threads": self._listed}

    def _stack_trace(self, arguments: Fields) -> Json:
        wave = wave_of(arguments)
        with self._debuggee.looking_at(Place(wave)) as session:
            frames = session.backtrace()
        wanted = frames[arguments.count("startFrame") :][: arguments.count("levels") or None]
        shown = [self._frame(wave, frame) for frame in wanted]
        return {"stackFrames": shown, "totalFrames": len(frames)}

    def _frame(self, wave: int, frame: StackFrame) -> Json:
        shown = {
            "id": self._debuggee.frames.add(Place(wave, frame.level)),
            "name": printable(frame.function or hex(frame.pc)),
            "instructionPointerReference": hex(frame.pc),
        }
        if frame.file is None or frame.line is None:
            return shown | {"line": 0, "column": 0}
        source = self._editor.source_out(frame.file)
        if not self._is_on_disk(frame.file):
            self._absent += [frame.file] * (frame.file not in self._absent)
            source["sourceReference"] = self._absent.index(frame.file) + 1
        line = self._editor.line_out(frame.line)
        return shown | {"source": source, "line": line, "column": self._editor.first_column}

    def _is_on_disk(self, file: str) -> bool:
        """A capture has its own text, and the file of that name may have been edited since."""
        if (session := self._debuggee.session) is not self._compared[0]:
            self._compared = session, {}
        if file not in (known := self._compared[1]):
            known[file] = Path(file).is_file() and _has_same_text(session, file)
        return known[file]

    def _source(self, arguments: Fields) -> Json:
        file = dict(enumerate(self._absent, 1)).get(arguments.get("sourceReference", 0))
        file = file or self._editor.path_in(arguments.object("source").need("path", str))
        return {"content": "".join(f"{line}\n" for line in self._debuggee.session.source(file))}


def _has_same_text(session: Session, file: str) -> bool:
    try:
        ours, theirs = "".join(session.source(file)), Path(file).read_text("latin-1")
    except (InputError, OSError):
        return True  # we have nothing better to show
    return _UNSURE.sub("", ours) == _UNSURE.sub("", theirs)


def threads_around_focus(session: Session) -> list[Json]:
    waves = session.wave_ids()
    focused = waves.index(session.wave) if session.wave in waves else 0
    first = focused - focused % MOST_THREADS
    threads = []
    for wave in filter(None, map(session.find_wave, waves[first : first + MOST_THREADS])):
        parts = [f"wave {wave.id}", f"workgroup {format_dimensions(wave.workgroup)}"]
        parts += [f"lane {session.lane}"] * (wave.id == session.wave)
        parts += [str(wave.state)] * (wave.state != "ready")
        threads.append({"id": thread_of(wave.id), "name": ", ".join(parts)})
    if len(threads) < len(waves):
        threads[-1]["name"] = f"{threads[-1]['name']} ({len(waves) - len(threads):,} more running)"
    return threads
