"""`debug --tui` in tmux, typed at and read as a user would."""

import contextlib
import os
import re
import shlex
import signal
import time
from pathlib import Path

import pexpect
import pytest
from rich.console import Console
from rich.text import Text

from scripts.terminal import Terminal
from tests.support.cli import COMMAND, EXAMPLES, RUNAWAY, each, wavedbg
from tests.support.programs import write

SAXPY = EXAMPLES / "saxpy.toml"
STARTED = "wave 0 lane 0"

ODD_VALUES = """\
kernel void odd(global float *out)
{
    int lane = get_local_id(0);
    float value = lane == 1 ? NAN : lane == 2 ? INFINITY : lane * 0.5f;
    if (lane < 60)
        out[lane] = value;
}
"""
HOSTILE = """\
kernel void k(global int *out)
{
    // [bold]x[/] [/oops] \x1b]2;owned\x07 \x1b[2J \u6f22\u5b57
    printf("[red]y[/red] %c[31mz\\n", 27);
}
"""


def tui(*arguments, **options):
    return Terminal([*COMMAND, "debug", "--tui", *arguments], **options)


def style_at(terminal, pattern):
    """Of the first character of the pattern's group."""
    screen = Text.from_ansi(terminal.screen(styled=True))
    return screen.get_style_at_offset(Console(), re.search(pattern, screen.plain).start(1))


def grid(screen, rows):
    lines = screen.splitlines()
    top = next(at for at, line in enumerate(lines) if line.startswith("─ Lanes")) + 1
    return [
        c
        for line in lines[top : top + rows]
        for c in line[3:].split("│")[0].replace("▶", " ").split()
    ]


@pytest.fixture
def runaway(tmp_path):
    path = write(tmp_path, "spin.cl", RUNAWAY)
    return [path, "--groups", "40", "--group-size", "64", "--arg", "zeros:i32:1"]


@pytest.fixture
def odd_values(tmp_path):
    launch = ["--wave-size", "64", "--groups", "1", "--group-size", "64", "--arg", "zeros:f32:64"]
    commands = each("-ex", "break 6", "continue", "heat value")
    return [write(tmp_path, "odd.cl", ODD_VALUES), *launch, *commands]


def test_keys_step_both_ways_and_choose_in_the_panes():
    with tui(SAXPY) as terminal:
        terminal.wait_for(STARTED, "Source saxpy.cl", "Disassembly saxpy", "+0▶")
        terminal.enter("tbreak 6 if i == 35")
        terminal.press("F5", "F8")
        screen = terminal.wait_for("7▶", "*scaled", "wave 1 lane 3", "Lanes scaled")
        assert grid(screen, 4) == [str(2 * i) for i in range(32, 64)]
        terminal.press("S-F8")
        terminal.wait_for("6▶", "(wavedbg) reverse-next")

        terminal.press("F2", "F2", "PageUp", "Escape")
        terminal.wait_for("Esc prompt")
        terminal.press("Down", "b")
        terminal.wait_for("●7")
        terminal.press("b")
        terminal.wait_for("(wavedbg) delete 2")
        terminal.press("n", "Tab", "Tab", "Down", "Right")
        terminal.wait_for("7▶", "work-item 44", "lane 12: 88")
        terminal.press("e", "i", "+", "1", "Enter")
        terminal.wait_for("Lanes i+1", "lane 12: 45")

        terminal.press("Escape")
        terminal.wait_for("Esc prompt")
        terminal.press("?")
        terminal.wait_for("interrupt the kernel")
        terminal.press("Escape")
        terminal.wait_for("Esc prompt")
        terminal.press("r", "Tab", "Tab", "Home")
        terminal.wait_for("Registers", "0 ended")
        terminal.press("Enter")
        terminal.wait_for(STARTED)
        terminal.press("c")
        terminal.wait_for(" finished ", "No wave is running")
        terminal.press("I")
        terminal.wait_for("▶s_endpgm")
        terminal.press("C-q")
        terminal.wait_for("Exited with status 0")


def test_the_prompt_completes_recalls_and_takes_a_paste(tmp_path):
    history = write(tmp_path, "history", "\n# earlier\n+print 6 * 7\n")
    with tui(SAXPY, environment={"WAVEDBG_HISTORY": history}) as terminal:
        terminal.wait_for(STARTED)
        terminal.press("Up", "Enter")
        terminal.wait_for("$1 = 42")
        terminal.press("reverse-n", "Tab")
        terminal.wait_for("(wavedbg) reverse-next\n", "reverse-next  reverse-nexti")
        terminal.press("C-c", "print 1 + 12", "BSpace", "Enter", "print 3", "Enter", "6 *", "C-r")
        terminal.wait_for("$2 = 2", "$3 = 3", "(wavedbg) print 6 * 7\n")
        terminal.press("C-c", "\x1b[200~print 4\rprint 5\rprint\x1b[201~")
        terminal.wait_for("$5 = 5", "(wavedbg) print\n")
        terminal.press("C-c", "info registers", "Enter")
        terminal.wait_for("In lane 0:", "Esc back to the panes")
        terminal.enter("nonsense")
        terminal.wait_for("is not a command", "Disassembly")
        terminal.press("C-d")
        terminal.wait_for("Exited with status 0")
    assert "+print 1 + 1\n" in history.read_text()


def test_a_wave_of_64_is_a_heat_map_with_its_nan_marked(odd_values):
    with tui(*odd_values) as terminal:
        screen = terminal.wait_for("Lanes value", "EXEC 0x0fffffffffffffff", "1 NaN")
        halves = [f"{lane / 2:g}" for lane in range(3, 60)]
        assert grid(screen, 8) == ["0", "NaN", "inf", *halves, *"····"]
        assert style_at(terminal, r"(NaN) +inf").bgcolor.triplet == (255, 0, 255)
        assert style_at(terminal, r"29 +(29\.5)").bgcolor.triplet == (250, 232, 84)
        own = style_at(terminal, r"(get_local_id)")
        assert all(each is None or each.is_default for each in (own.color, own.bgcolor))

        row = next(at for at, line in enumerate(screen.splitlines(), 1) if "29.5" in line)
        column = screen.splitlines()[row - 1].index("29.5") + 1
        terminal.press(f"\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m")  # a click
        terminal.wait_for("lane 59: 29.5")


def test_no_color_keeps_the_marks(odd_values):
    with tui(*odd_values, environment={"NO_COLOR": "1"}) as terminal:
        terminal.wait_for("Lanes value", "●6▶", "▁▂▃▄▅▆▇█")
        assert style_at(terminal, r"(NaN) +inf").reverse
        assert not re.search(r"\x1b\[(\d+;)*[349][0-8][;m]", terminal.screen(styled=True))


def test_text_stays_text_at_any_size(tmp_path):
    path = write(tmp_path, "[b]k.cl", HOSTILE)
    launch = ["--groups", "1", "--group-size", "1", "--arg", "zeros:i32:1"]
    with tui(path, *launch, size=(160, 50), environment={"COLUMNS": "80"}) as terminal:
        terminal.wait_for("Source [b]k.cl", r"[bold]x[/] [/oops] \x1b]2;owned\x07 \x1b[2J 漢字")
        terminal.enter("heat [/oops]")
        terminal.wait_for("Lanes [/oops]")
        for size in (1, 1), (3, 40), (200, 3), (59, 17), (60, 18), (300, 100), (30, 8):
            terminal.resize(*size)
            terminal.press("F1", "F6")
        terminal.wait_for(" step ")
        terminal.resize(100, 30)
        terminal.press("F5")
        terminal.wait_for(r"[red]y[/red] \x1b[31mz", " finished ", "Waves 1")


def test_a_running_kernel_leaves_the_screen_alive_and_ctrl_c_stops_it(runaway):
    with tui(*runaway, "-ex", "continue") as terminal:
        terminal.wait_for(" running ", "0 of 40 workgroups", "(wavedbg) continue")
        terminal.enter("print 99")
        terminal.press("typed meanwhile")
        terminal.wait_for("typed meanwhile", " running ")
        terminal.press("C-c")
        terminal.wait_for(" interrupt  wave", "3▶")
        terminal.press("C-c", "print 7", "Enter")
        terminal.wait_for("$1 = 7")  # so the command that was waiting has been dropped
        terminal.press("F5")
        terminal.wait_for(" running ")
        terminal.press("C-q")
        terminal.wait_for("Exited with status 0")


def test_a_fault_outlasts_a_suspension_and_sets_the_status():
    command = shlex.join([*COMMAND, "debug", "--tui", str(EXAMPLES / "overrun.toml"), "-ex", "c"])
    with Terminal(["sh", "-mc", f"{command}; echo suspended; read _; fg"]) as terminal:
        terminal.wait_for("fault: out-of-bounds", "Lanes i ")
        terminal.press("C-z")
        terminal.wait_for("suspended")
        terminal.press("Enter")
        terminal.wait_for("fault: out-of-bounds", "Disassembly")
        terminal.enter("quit")
        terminal.wait_for("Exited with status 1")


def processes_in(session):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, owner = path.read_text().rpartition(")")[2].split()[:4]
            found += [path] * (int(owner) == session and state != "Z")
    return found


@pytest.mark.parametrize(
    "ending",
    ["hang-up", *(pytest.param(e, marks=pytest.mark.long) for e in ("no signal", "terminate"))],
)
def test_an_ending_from_outside_leaves_nothing_behind(runaway, tmp_path, ending):
    errors = tmp_path / "errors"
    # Without a controlling terminal, there is no SIGHUP.
    script = (
        f'exec {"setsid -w" * (ending == "no signal")} sh -c \'echo $$ >pid; exec "$@"\' - "$@"'
    )
    command = [*COMMAND, "debug", "--tui", *runaway, "-ex", "continue"]
    child = pexpect.spawn(
        "sh",
        ["-c", f"{script} 2>{errors}", "-", *map(str, command)],
        env=os.environ | {"TERM": "xterm", "WAVEDBG_HISTORY": str(tmp_path / "history")},
        cwd=tmp_path,
        timeout=120,
    )
    child.expect_exact(" running ")
    pid = int((tmp_path / "pid").read_text())
    os.kill(pid, signal.SIGCONT)  # as a hang-up also does, at a moment of its own choosing
    child.send(b"\xff\xfe")  # which is not UTF-8
    child.expect(r"workgroups, [1-9]\d* s")
    assert b"\x1b[?1049h" not in child.before, "the terminal was taken a second time"
    if ending == "terminate":
        os.kill(pid, signal.SIGTERM)
        child.expect_exact("\x1b[?1049l")  # back to the ordinary screen
    else:
        child.ptyproc.fileobj.close()
    deadline = time.monotonic() + 60
    while (left := processes_in(pid)) and time.monotonic() < deadline:
        time.sleep(0.1)
    if left:
        os.killpg(pid, signal.SIGKILL)
    child.close(force=True)
    assert (left, errors.read_text()) == ([], "")


@pytest.mark.parametrize(("extra", "cause"), [([], "needs a terminal"), (["--batch"], "not both")])
def test_without_a_terminal_there_is_a_message(extra, cause):
    result = wavedbg("debug", "--tui", SAXPY, *extra)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err
