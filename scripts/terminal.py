"""A program in a real terminal: a tmux server of its own, to type at and to read."""

import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

EXITED = "Exited with status"
_PATIENCE, _GLANCE = 120, 0.1  # seconds
_SETTINGS = """\
set -g default-shell /bin/sh
set -g status off
set -g escape-time 0
set -g default-terminal tmux-256color
"""


class Terminal:
    def __init__(
        self,
        command: Sequence[object],
        size: tuple[int, int] = (80, 24),
        environment: Mapping[str, str] | None = None,
        folder: Path | None = None,
    ) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="wavedbg-tmux-")
        home = Path(self._home.name)
        (home / "settings").write_text(_SETTINGS)
        self._tmux = ["tmux", "-u", "-S", str(home / "socket"), "-f", str(home / "settings")]
        variables = {"COLORTERM": "truecolor", "WAVEDBG_HISTORY": home / "history"}
        settings = (
            f"{name}={value}" for name, value in {**variables, **(environment or {})}.items()
        )
        line = shlex.join(["env", "-u", "NO_COLOR", *settings, *map(str, command)])
        line += f'; echo "{EXITED} $?"; read _'
        self._run("new-session", "-d", "-x", size[0], "-y", size[1], "-c", folder or home, line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        subprocess.run([*self._tmux, "kill-server"], capture_output=True, check=False)
        self._home.cleanup()

    def press(self, *keys: str) -> None:
        """By tmux's names, such as `F8`, `S-F8` or `C-c`."""
        self._run("send-keys", *keys)

    def enter(self, line: str) -> None:
        self._run("send-keys", "-l", line)
        self.press("Enter")

    def resize(self, columns: int, rows: int) -> None:
        self._run("resize-window", "-x", columns, "-y", rows)

    def screen(self, *, styled: bool = False) -> str:
        return self._run("capture-pane", "-p", *(["-e", "-N"] if styled else []))

    def wait_for(self, *texts: str) -> str:
        """The screen, once it shows them all."""
        deadline, screen = time.monotonic() + _PATIENCE, self.screen()
        while not all(text in screen for text in texts):
            if time.monotonic() > deadline or EXITED in screen:
                raise AssertionError(f"{texts} did not appear on:\n{screen}")
            time.sleep(_GLANCE)
            screen = self.screen()
        return screen

    def _run(self, *arguments: object) -> str:
        return subprocess.check_output([*self._tmux, *map(str, arguments)], encoding="utf-8")
