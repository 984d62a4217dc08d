"""The console and the progress bar in a real terminal."""

import io
import os
import re
import time

import pexpect
import pytest

from tests.support.cli import COMMAND, EXAMPLES, RUNAWAY
from tests.support.programs import write

UP = "\x1b[A"
# prompt_toolkit turns bracketed paste on as it starts to read a line.
READY = r"\x1b\[\?2004h"


@pytest.fixture
def spawn(tmp_path):
    children = []
    settings = {"TERM": "xterm", "NO_COLOR": "1", "WAVEDBG_HISTORY": str(tmp_path / "a/history")}

    def spawn(*arguments):
        command, *rest = map(str, [*COMMAND, *arguments])
        child = pexpect.spawn(
            command, rest, env=os.environ | settings, encoding="utf-8", timeout=60
        )
        children.append(child)
        return child

    yield spawn
    for child in children:
        child.close(force=True)


@pytest.fixture
def runaway(tmp_path):
    path = write(tmp_path, "spin.cl", RUNAWAY)
    return [path, "--groups", "40", "--group-size", "64", "--arg", "zeros:i32:1"]


def enter(child, keys, expected):
    child.expect(READY)
    child.send(keys + "\r")
    child.expect_exact(expected)


def exit_status(child):
    child.expect(pexpect.EOF)
    assert "Traceback" not in child.before
    return child.wait()


def test_completion_repetition_and_history_that_outlives_the_session(spawn):
    child = spawn("debug", EXAMPLES / "saxpy.toml")
    child.expect(READY)
    child.send("brea\t")
    child.expect_exact("break")
    child.send(" 7\r")
    child.expect_exact("Breakpoint 1 at")
    enter(child, "c", "wave 0, EXEC 0xffffffff")
    enter(child, "", "wave 1, EXEC 0xffffffff")
    enter(child, "bogus", "is not a command")
    enter(child, "p n + 1", "$1 = 1001")
    child.expect(READY)
    child.sendeof()
    assert exit_status(child) == 0

    child = spawn("debug", EXAMPLES / "saxpy.toml")
    child.expect(READY)
    child.expect_exact("(wavedbg)")
    child.send(UP)
    child.expect_exact("p n + 1")
    child.send("\r")
    child.expect_exact("$1 = 1001")
    enter(child, "quit", "quit")
    assert exit_status(child) == 0


def test_ctrl_c_stops_the_kernel_and_the_session_goes_on(spawn, runaway):
    child = spawn("debug", *runaway)
    enter(child, "continue", "Ctrl-C interrupts")
    child.sendintr()
    child.expect(r"Interrupted in spin at \S*spin.cl:3, workgroup \(\d+,0,0\), wave \d+, EXEC 0x")
    child.expect(READY)
    child.send("half a line\x03")
    enter(child, "stepi 1000000000", "Ctrl-C interrupts")
    child.sendintr()
    child.expect_exact("Interrupted in spin")
    enter(child, "p *flag", "$1 = 0")
    enter(child, "quit", "quit")
    assert exit_status(child) == 0


def test_ctrl_c_just_after_enter_does_not_break_the_prompt(spawn, runaway):
    child = spawn("debug", *runaway)
    child.delaybeforesend, child.logfile_read = None, io.StringIO()
    child.expect(READY)
    for attempt in range(40):
        child.send("continue\r")
        child.expect_exact("\n")
        time.sleep(attempt * 5e-5)
        child.sendintr()
        while child.expect([READY, pexpect.TIMEOUT], timeout=2):  # it was taken for typing ahead
            child.sendintr()
        time.sleep(0.02)
    assert (
        re.findall("(?s)(?:Traceback|Exception|Warning).{,2000}", child.logfile_read.getvalue())
        == []
    )


def test_a_long_run_shows_progress_and_ends_cleanly_on_ctrl_c(spawn, runaway):
    child = spawn("run", *runaway)
    child.expect(r"0/40.*workgroups")
    child.sendintr()
    child.expect(r"Interrupted in spin at \S*spin.cl:3")
    assert exit_status(child) == 130


def test_breakpoint_commands_watching_and_going_back(spawn):
    child = spawn("debug", EXAMPLES / "saxpy.toml")
    enter(child, "break 7 if i == 70", "Breakpoint 1 at")
    enter(child, "commands", "commands")
    child.expect(READY)
    child.expect_exact(">")
    child.send("print i\r")
    enter(child, "end", "end")
    enter(child, "c", "$1 = 70")
    enter(child, "rn", "saxpy.cl:6, workgroup (1,0,0), wave 2")
    enter(child, "", "saxpy.cl:5, workgroup (1,0,0), wave 2")
    enter(child, "delete", "delete")
    enter(child, "watch y[201]", "Watchpoint 2: y[201]")
    enter(child, "c", "Written by lane 9 (work-item 201) of wave 6")
    enter(child, "quit", "quit")
    assert exit_status(child) == 0


def test_ctrl_c_ends_steps_reverse_runs_and_commands_that_go_on(spawn, runaway):
    child = spawn("debug", *runaway)
    enter(child, "next 5", "Ctrl-C interrupts")
    child.sendintr()
    child.expect_exact("Interrupted in spin")
    enter(child, "rwatch *flag", "Watchpoint 1")
    enter(child, "ignore 1 1000000000", "Will ignore")
    enter(child, "rc", "Ctrl-C interrupts")
    child.sendintr()
    child.expect_exact("Interrupted in spin")
    for line in ("ignore 1 0", "commands", "continue", "end"):
        enter(child, line, line)
    enter(child, "continue", "Value = 0")
    child.expect_exact("Value = 0")
    child.sendintr()
    enter(child, "print 6 * 7", "$1 = 42")
    enter(child, "quit", "quit")
    assert exit_status(child) == 0
