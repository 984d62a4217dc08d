"""The launch that an editor has asked for, and the places in it that requests speak of."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import click

from wavedbg.api import Session
from wavedbg.errors import InputError
from wavedbg.ui.dap.wire import Fields
from wavedbg.ui.job import Job
from wavedbg.ui.options import check_options, launch_options, make_request, take_selection

_T = TypeVar("_T")


class Place(NamedTuple):
    wave: int
    level: int = 0  # of a frame
    lane: int | None = None  # by default the focused one, or in another wave the first active


class Handles(Generic[_T]):
    """Numbers for things that last until the kernel runs. None is used twice."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._numbers = itertools.count(1)
        self._items: dict[int, _T] = {}

    def __getitem__(self, number: int) -> _T:
        if number not in self._items:
            raise InputError(f"there is no {self._noun} {number} at this stop")
        return self._items[number]

    def add(self, item: _T) -> int:
        self._items[number := next(self._numbers)] = item
        return number

    def clear(self) -> None:
        self._items.clear()


@click.command(add_help_option=False)
@launch_options
@check_options
def _launch_parser(**_: object) -> None:
    """FILE, LAUNCH and the choice of checks, as on the command line."""


class Plan:
    """A `launch` request, compiled and checked."""

    def __init__(self, arguments: Fields, home: Path) -> None:
        """A relative `cwd` counts from `home`."""
        self.arguments = arguments
        self.stops_on_entry = arguments.get("stopOnEntry", False)
        self.only_runs = arguments.get("noDebug", False)
        self._checks = arguments.get("check", False)
        self.seed = arguments.get("seed", 0)
        words = [*arguments.strings("args"), "--", arguments.need("program", str)]
        folder = arguments.get("cwd", "")
        if "\0" in "".join([folder, *words]):
            raise InputError("'program', 'args' and 'cwd' cannot hold a NUL character")
        try:
            os.chdir(home / folder)
            options = _launch_parser.make_context("launch", words).params
        except OSError as error:
            raise InputError(f"cannot work in {home / folder}: {error.strerror}") from None
        except click.UsageError as error:
            raise InputError(f"in 'args': {error.format_message()}") from None
        self.selection = take_selection(options)
        self.job = Job.to_debug(make_request(**options))

    def is_checked(self, wants_findings: bool) -> bool:
        return not self.only_runs and (self._checks or wants_findings)


class Debuggee:
    def __init__(self) -> None:
        self.is_running = False  # on another thread, which then has the session to itself
        self.is_checked = False
        self._handles: list[Handles[Any]] = []
        self.frames: Handles[Place] = self.handles("frame")
        self._session: Session | None = None

    @property
    def exists(self) -> bool:
        return self._session is not None

    @property
    def session(self) -> Session:
        if self._session is None:
            raise InputError("no kernel has been launched")
        if self.is_running:
            raise InputError("the kernel is running; pause it first")
        return self._session

    def open(self, plan: Plan, *, check: bool) -> None:
        self.close()  # first, since a card serves one session at a time
        selection = plan.selection if check else {}
        self._session = plan.job.launch.debug(seed=plan.seed, check=check, **selection)
        self.is_checked = check

    def close(self) -> None:
        self.forget_stop()
        session, self._session = self._session, None
        if session:
            session.close()

    def handles(self, noun: str) -> Handles[Any]:
        self._handles.append(handles := Handles[Any](noun))
        return handles

    def forget_stop(self) -> None:
        for handles in self._handles:
            handles.clear()

    def place_of(self, arguments: Fields) -> Place | None:
        """None, which is the focus, for a request that names no frame."""
        return self.frames[number] if (number := arguments.get("frameId", 0)) > 0 else None

    def focus(self, place: Place | None) -> Session:
        session = self.session
        if place is not None:
            if place.wave != session.wave:  # a wave keeps its lane, and its unentered frames
                session.focus(place.wave)
            if place.lane is not None:
                session.focus(lane=place.lane)
            session.select_frame(place.level)
        return session

    @contextlib.contextmanager
    def looking_at(self, place: Place | None) -> Iterator[Session]:
        with self.session.keeping_focus():
            yield self.focus(place)


def thread_of(wave: int) -> int:
    """Editors take thread 0 for none."""
    return wave + 1


def wave_of(arguments: Fields) -> int:
    return arguments.need("threadId", int) - 1
