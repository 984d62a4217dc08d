"""Ctrl-C at every moment of going from one dispatch to the next."""

import contextlib
import itertools
import signal
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.sessions import kernel_of
from wavedbg.debugger.methods import succession
from wavedbg.debugger.running import lookout, runner
from wavedbg.hosts import debugging, supervisor
from wavedbg.hosts.running import Running
from wavedbg.hosts.settings import Settings

SOURCE = "kernel void tally(global int *count) { ++*count; }"
FILES = {module.__file__ for module in (debugging, supervisor, succession, runner, lookout)}
PATIENCE = 60  # seconds


class Program(threading.Thread):
    """Counts on the GPU, a dispatch at a time, until it has made the `last`."""

    def __init__(self, kernel, folder):
        super().__init__(daemon=True)
        self.supervisor = supervisor.Supervisor(Settings(debug=True), print, folder)
        self.kernel, self.count = kernel, np.zeros(1, np.int32)
        self.made, self.last = 0, sys.maxsize

    def run(self):
        with contextlib.suppress(supervisor.DeviceLost):
            while self.made < self.last:
                self.made += 1
                self.supervisor.submit(self.kernel.launch(self.count, groups=1, group_size=1))
        self.supervisor.close()


@pytest.fixture
def program(tmp_path):
    program = Program(kernel_of(tmp_path, "tally.cl", SOURCE), tmp_path)
    program.start()
    watchdog = threading.Timer(PATIENCE, program.supervisor.ended.set)
    watchdog.start()
    yield program
    watchdog.cancel()
    program.supervisor.abandon()


@pytest.fixture
def console(program):
    running = Running(program.supervisor, SimpleNamespace(fate="has ended"), shares_ctrl_c=False)
    console = debugging.Debugging(running, program.supervisor.next_picked())
    yield console
    console.close()


@contextlib.contextmanager
def ctrl_c_after(lines):
    """So many lines of FILES."""
    counter = itertools.count()

    def trace(frame, event, _):
        if frame.f_code.co_filename not in FILES:
            return None
        if event == "line" and next(counter) == lines:
            signal.raise_signal(signal.SIGINT)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            yield
    finally:
        sys.settrace(before)


@pytest.mark.parametrize("command", ["continue", "next-dispatch 99"])
def test_it_is_never_lost_and_every_dispatch_runs_once(program, console, command):
    for lines in itertools.count():
        console.session.execute("next-dispatch")
        first = console.current.number
        program.last = first + 10
        with ctrl_c_after(lines):
            console.session.execute(command)
        assert not console.has_ended, f"it was lost after {lines} lines"
        if program.made > first + 2:  # so it has come at each line of a whole round
            break
    console.session.execute("detach")
    assert program.count[0] == program.made == program.last
