"""`wavedbg exec` without a terminal."""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import COMMAND, each, wavedbg
from tests.support.hosts import COUNTING, counting, execute, line_of, triton_settings
from tests.support.programs import write
from wavedbg.debugger.code.listing import place_name

PLACE = place_name(str(COUNTING), 1).removesuffix(":1")
BUMP, SQUARE = line_of(COUNTING, "# BUMP"), line_of(COUNTING, "# SQUARE")


def debug(commands, *actions, options=()):
    return execute([*options, "--batch", *each("-ex", *commands)], counting(*actions))


def assert_in_order(text, *pieces):
    position = 0
    for piece in pieces:
        assert piece in text[position:], f"no {piece!r} after {text[:position]!r} in {text!r}"
        position = text.index(piece, position) + len(piece)


def test_streams_status_and_processes_pass_through():
    result = execute([], counting("bumps=3", "fork", "square", "show", "echo", "exit=7"), "hello\n")
    assert result == (7, "child {109}\nnumbers {81}\nread hello\n", "")


def test_a_signal_becomes_the_status_that_a_shell_gives():
    assert execute([], ["sh", "-c", "kill -USR1 $$"]) == (128 + signal.SIGUSR1, "", "")


def test_the_channel_is_private_and_goes_away(tmp_path):
    deep = tmp_path / ("long" * 30)
    deep.mkdir()
    result = execute([], ["sh", "-c", 'stat -c "%a %F" "$WAVEDBG_TRITON"'], TMPDIR=str(deep))
    assert result == (0, "700 directory\n", "")
    assert not list(deep.iterdir())


def test_python_keeps_its_own_start_up(tmp_path):
    write(tmp_path, "sitecustomize.py", "mark = 'mine'")
    code = "import sys, sitecustomize; print(sitecustomize.mark, 'wavedbg' in sys.modules)"
    result = execute([], [sys.executable, "-c", code], PYTHONPATH=str(tmp_path))
    assert result == (0, "mine False\n", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--", "/no/such/program"], "cannot run /no/such/program: No such file"),
        ([], "Missing argument"),
        (["--arch", "gfx900", "--", "true"], "not 'gfx900'"),
        (["--dispatch", "0", "--", "true"], "count from 1"),
        (["--capture", "/no/such/folder/x", "--", "true"], "cannot write /no/such/folder/x"),
        (["--skip", "race", "--", "true"], "--skip goes with --check"),
        (["--check", "--skip", "rice", "--", "true"], "no check 'rice'"),
        (["--check", "--device", "virtual", "--", "true"], "checks need the software GPU"),
        (["--check", "--", "true"], "made no dispatch"),
    ],
)
def test_bad_input(arguments, cause):
    result = wavedbg("exec", *arguments)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


def test_debug_needs_a_terminal_or_commands():
    result = execute(["--debug"], ["echo", "started"])
    assert (result.status, result.out) == (2, "")
    assert "needs a terminal" in result.err


def test_a_hip_host_program_is_sent_to_debug(tmp_path):
    text = '__attribute__((used, section(".hip_fatbin"))) char bundle[8] = "x"; int main() {}'
    subprocess.run(["clang-22", write(tmp_path, "a.c", text), "-o", tmp_path / "app"], check=True)
    result = wavedbg("exec", "--", tmp_path / "app")
    assert result.status == 2
    assert "is a HIP host program" in result.err
    assert f"'wavedbg debug {tmp_path}/app --kernel K'" in result.err


def test_one_console_serves_hundreds_of_dispatches():
    commands = [
        *(f"break {BUMP} if amount % 100 == 0 && $wave == 4", "tbreak doubled", "break nowhere"),
        *(f"break {SQUARE - 1}", "delete 4", "display amount", "print $first = amount"),
        *("continue", "print data[200]", "watch data[0]", "disable 5", "continue", "print $first"),
        *("info dispatches", "next-dispatch 2", "continue", "backtrace", "info buffers"),
        *("finish-dispatch", "print data[0]", "continue", "info breakpoints", "step"),
    ]
    result = debug(commands, "bumps=210", "square", "show")
    total = sum(range(2, 212))
    assert_in_order(
        result.out,
        *("[In dispatch 1 (bump)]", "Temporary breakpoint 2 (doubled) is pending"),
        f"Breakpoint 4 ({SQUARE - 1}) is pending",
        *("[In dispatch 99 (bump)]", f"Breakpoint 1, bump at {PLACE}:{BUMP}", "amount = 100"),
        *(f"$2 = {sum(range(2, 100))}", "Deleted watchpoint 5, with dispatch 99"),
        *("[In dispatch 199 (bump)]", "amount = 200", "$3 = 2"),
        *("   198  bump    (2,1,1)  (128,1,1)  finished  BLOCK=128", "*  199", "the 179 before"),
        *("[In dispatch 201 (bump)]\nStopped at the start", "[In dispatch 211 (square)]"),
        *(f"Temporary breakpoint 2, doubled at {PLACE}:{SQUARE}", "#1  square (data="),
        *("data  int[256]  0x", "square finished.", f"$4 = {total**2}", f"numbers {{{total**2}}}"),
        *("The program exited with status 0.", "1    break  yes      2     <pending>"),
    )
    assert result.err == (
        "wavedbg: the program has ended\nBreakpoint 3 (nowhere) was in no kernel.\n"
    )
    assert result.status == 2


def test_commands_and_messages_follow_from_one_dispatch_to_the_next():
    commands = [
        f'dprintf {BUMP},"adding %d\\n",amount',
        "condition 1 $wave == 0 && $lane == 0",
        *("break square", "commands", "set var data[5] = 3", "delete 2", "continue", "end", "run"),
    ]
    result = debug(commands, "bumps=2", "show", "square", "show", "exit=5")
    assert_in_order(result.out, "adding 2\nadding 3\nnumbers {5}", "Breakpoint 2", "{25, 9}")
    assert (result.status, result.err) == (5, "")


def test_a_line_does_not_slide_into_another_kernel():
    result = debug(
        [f"break {BUMP}", "continue", "print amount", "quit"], "square", "bumps=1", "show"
    )
    assert_in_order(
        result.out, f"line {BUMP} is in bump, which", "[In dispatch 2 (bump)]", "$1 = 2"
    )
    assert (result.status, result.err) == (0, "")
    assert "numbers" not in result.out


def test_kernel_and_dispatch_pick_one_launch(tmp_path):
    file = tmp_path / "one.wdbg"
    options = ["--kernel", "b*p", "--dispatch", "3", "--capture", file]
    commands = ["print amount", "continue", "print data[255]", f"capture {tmp_path}/again.wdbg"]
    result = debug(commands, "square", "bumps=5", "show", options=options)
    assert_in_order(result.out, "[In dispatch 4 (bump)]", "$1 = 4", "$2 = 9", "numbers {20}")
    assert (result.status, result.err) == (0, f"Captured dispatch 4 (bump) to {file}.\n")
    for capture in (file, tmp_path / "again.wdbg"):
        assert "data  i32[256]  {9, 9, 9, 9, ...}" in wavedbg("run", capture).out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--kernel", "cube"], "no kernel fits 'cube'; the program ran bump, square"),
        pytest.param(
            ["--kernel", "bump", "--dispatch", "3"],
            "no dispatch 3 of 'bump'; the program made 2",
            marks=pytest.mark.long,
        ),
    ],
)
def test_picking_nothing_is_an_error(options, cause):
    result = execute([*options, "--check"], counting("bumps=2", "square", "show"))
    assert (result.status, result.out) == (2, "numbers {25}\n")
    assert cause in result.err


def test_a_fault_is_reported_and_raised_in_the_program():
    result = execute([], counting("bumps=1", "overrun", "show"))
    assert (result.status, result.out) == (1, "")
    assert_in_order(
        result.err,
        f"[In dispatch 2 (bump)]\nFault (out-of-bounds) in bump at {PLACE}:{BUMP - 1}",
        "past the end of argument data (1024 bytes)",
        "RuntimeError: wavedbg: dispatch 2 (bump) faulted",
    )


def test_going_on_from_a_fault_loses_the_device():
    result = debug(["continue", "print pid", "continue"], "bumps=1", "overrun", "show")
    assert result.out.count("Fault (out-of-bounds)") == 1
    assert_in_order(result.out, "Fault", "$1 = 2", "The program exited with status 1.")
    assert result.status == 1


@pytest.fixture
def started(tmp_path):
    """Gives `wavedbg exec`, and a descriptor that is readable once its program has ended."""
    processes = []

    def start(*actions, options=()):
        process = subprocess.Popen(
            [*COMMAND, "exec", *options, "--", *counting("pid", *actions)],
            env=os.environ | triton_settings() | {"TMPDIR": str(tmp_path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        processes.append(process)
        return process, os.pidfd_open(int(process.stdout.readline().split()[1]))

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def await_line(process, text):
    assert any(text in line for line in process.stdout)


def test_if_the_program_dies_its_kernel_stops(started):
    process, program = started("spin", options=["-ex", "echo going", "-ex", "continue"])
    await_line(process, "going")
    signal.pidfd_send_signal(program, signal.SIGKILL)
    assert "was ended by signal 9" in process.communicate()[0]
    assert process.returncode == 137


def test_if_wavedbg_dies_the_program_finds_its_device_lost(started):
    process, program = started("spin", options=["-ex", "echo going", "-ex", "continue"])
    await_line(process, "going")
    process.kill()
    assert select.select([program], [], [], 300)[0]
    error = process.stderr.read()
    assert not error or "wavedbg has ended, so the device is lost" in error


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_an_idle_program_does_not_outlive_wavedbg(started, tmp_path, number):
    process, program = started("bumps=1", "show", "echo")
    await_line(process, "numbers")
    process.send_signal(number)
    assert select.select([program], [], [], 300)[0]
    assert process.wait() == (-number if number == signal.SIGKILL else 128 + number)
    assert not list(Path(tmp_path).glob("wavedbg-*"))
