"""`wavedbg exec` prompts on the terminal, whatever becomes of the program's streams."""

import os
import shlex
import signal

import pexpect
import pytest

from scripts.terminal import EXITED, Terminal
from tests.support.cli import COMMAND
from tests.support.hosts import counting, triton_settings

READY = r"\x1b\[\?2004h"  # prompt_toolkit turns bracketed paste on as it starts to read a line


@pytest.fixture
def spawn(tmp_path):
    children = []
    settings = {"TERM": "xterm", "NO_COLOR": "1", "WAVEDBG_HISTORY": str(tmp_path / "history")}

    def spawn(*actions, redirections=""):
        words = [*COMMAND, "exec", "--debug", "--", *counting(*actions)]
        # Descriptor 9 keeps the terminal open, as a user's shell would.
        child = pexpect.spawn(
            "sh",
            ["-c", f"exec {shlex.join(words)} 9<&0 {redirections}"],
            env=os.environ | triton_settings() | settings,
            cwd=tmp_path,
            encoding="utf-8",
            timeout=120,
        )
        children.append(child)
        return child

    yield spawn
    for child in children:
        child.close(force=True)


def enter(child, keys, expected):
    child.expect(READY)
    child.send(keys + "\r")
    child.expect_exact(expected)


def status_of(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_the_program_keeps_its_streams(spawn, tmp_path):
    (tmp_path / "in").write_text("for the program\n")
    child = spawn("bumps=2", "echo", "show", "exit=3", redirections="<in >out 2>err")
    enter(child, "next-dispatch", "[In dispatch 2 (bump)]")
    enter(child, "print amount", "$1 = 3")
    enter(child, "continue", "The program exited with status 3.")
    assert status_of(child) == 3
    assert (tmp_path / "out").read_text() == "read for the program\nnumbers {5}\n"
    assert (tmp_path / "err").read_text() == ""


def interrupt(child, expected):
    """Again and again, since one that comes as the prompt closes is taken for typing ahead."""
    while child.sendintr() or child.expect([expected, pexpect.TIMEOUT], timeout=2):
        assert child.isalive()


def test_ctrl_c_stops_the_kernel_and_spares_the_program(spawn):
    child = spawn("spin", "show", "pause")
    child.expect(READY)
    while "Interrupted in spin" not in child.before:  # one that comes early cancels the command
        child.send("continue\r")
        child.expect_exact("\n")
        interrupt(child, READY)
    child.send("set var flag[0] = -1\r")
    child.send("continue\r")
    child.expect_exact("numbers {0, -1}")
    interrupt(child, "interrupted")
    enter(child, "print 1", "the program is between dispatches")
    child.expect(READY)
    child.sendeof()
    assert status_of(child) == 0


def test_the_prompt_ends_with_the_program(spawn):
    child = spawn("pid", "bumps=1")
    child.expect(r"pid (\d+)\s")
    program = int(child.match[1])
    child.expect(READY)
    os.kill(program, signal.SIGKILL)
    child.expect_exact("The program was ended by signal 9")
    assert status_of(child) == 137


def on_screen(*actions):
    settings = {"WAVEDBG_CACHE": os.environ["WAVEDBG_CACHE"], **triton_settings()}
    return Terminal([*COMMAND, "exec", "--tui", "--", *counting(*actions)], (100, 30), settings)


def test_the_full_screen_view_follows_the_program():
    with on_screen("bumps=1", "show", "square", "show", "pause") as terminal:
        terminal.wait_for("[In dispatch 1 (bump)]", "Disassembly bump")
        terminal.enter("heat $lane * 3")
        terminal.enter("next-dispatch")
        terminal.wait_for("numbers {2}", "Disassembly square", "$lane * 3")
        terminal.enter("continue")
        terminal.wait_for("numbers {4}")
        terminal.press("C-c")
        terminal.wait_for("between dispatches")
        terminal.enter("continue")
        terminal.wait_for("the program, ")
        terminal.press("C-q")
        assert terminal.wait_for(f"{EXITED} 0").startswith("numbers {2}\nnumbers {4}\n")


@pytest.mark.long
def test_the_full_screen_view_sees_the_program_fail():
    with on_screen("overrun") as terminal:
        terminal.wait_for("[In dispatch 1 (bump)]")
        terminal.enter("continue")
        terminal.wait_for("fault: out-of-bounds")
        terminal.enter("continue")
        terminal.wait_for(" ended ", "The program exited with status 1.")
        terminal.enter("quit")
        assert "RuntimeError" in terminal.wait_for(f"{EXITED} 1")
