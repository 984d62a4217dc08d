import re
from pathlib import Path

import numpy as np
import pytest

import wavedbg
from tests.support.cli import EXAMPLES
from tests.support.sessions import SCALE_LINE, STORE_LINE, kernel_of, saxpy
from wavedbg import InputError
from wavedbg.debugger.commands.manual import manual
from wavedbg.debugger.commands.table import COMMANDS, find


@pytest.fixture
def session():
    with saxpy().debug() as session:
        yield session


@pytest.fixture
def squares():
    """Assembly, so that what each instruction does is known."""
    kernel = wavedbg.load(EXAMPLES / "squares.s").kernel()
    with kernel.launch(np.zeros(48, np.uint32), groups=1, group_size=48).debug() as session:
        yield session


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    ("arch", "wave_size", "expected"),
    [
        ("gfx1100", 32, [(0, "ffffffff"), (0, "ffffffff"), (1, "ffffffff"), (1, "0000000f")]),
        ("gfx1201", 64, [(0, "ffffffffffffffff"), (1, "0000000fffffffff")]),
    ],
)
def test_each_wave_stops_once_at_a_line(arch, wave_size, expected, opt):
    y = np.zeros(100, np.float32)
    with saxpy(y=y, arch=arch, wave_size=wave_size, opt=opt).debug() as session:
        session.execute(f"break saxpy.cl:{STORE_LINE}")
        for wave, (group, mask) in enumerate(expected):
            text = session.execute("continue")
            assert f"saxpy.cl:7, workgroup ({group},0,0), wave {wave}, EXEC 0x{mask}\n" in text
            assert text.endswith("y[i] = scaled + y[i];")
            assert session.line == STORE_LINE
        assert session.execute("continue") == "saxpy finished."
        assert (session.line, session.breakpoints[0].hits) == (None, len(expected))
        assert session.execute("print y[99]") == "$1 = 198"
        with pytest.raises(InputError, match="has finished"):
            session.execute("continue")
    assert y.tolist() == list(range(0, 200, 2))


def test_break_at_a_function_stops_after_its_prologue(session):
    session.execute("b saxpy")
    assert session.execute("c").startswith("Breakpoint 1, saxpy at")
    assert session.line == 4


def test_break_at_an_address_of_the_file_or_of_the_run(squares):
    entry = wavedbg.load(EXAMPLES / "squares.s").kernel().describe()["entry"]
    squares.execute(f"break *{entry + 8:#x}")
    squares.execute("break *$pc + 16")
    assert [(squares.resume().breakpoints, squares.line) for _ in range(2)] == [
        ((1,), 10),
        ((2,), 11),
    ]
    with pytest.raises(InputError, match="inside the instruction"):
        squares.execute("break *squares + 4")


def test_a_condition_focuses_the_first_lane_where_it_holds(session):
    session.execute(f"break {SCALE_LINE} if x[$_wave * 32 + $_lane] >= 70")
    assert session.execute("continue").endswith("The condition holds in lanes 6-31.")
    assert (session.wave, session.lane) == (2, 6)


def test_a_condition_that_cannot_be_evaluated_stops(session):
    session.execute(f"break {SCALE_LINE} if x[1000]")
    assert "The condition failed" in session.execute("continue")


def test_delete_and_info_breakpoints(session):
    for line in (SCALE_LINE, STORE_LINE):
        session.execute(f"b {line}")
    session.execute("d 1")
    assert session.execute("c").startswith("Breakpoint 2,")
    assert re.fullmatch(r"Num.*\n2 +break +yes +1 +0x\w+ +saxpy at \S*:7", session.execute("i b"))
    session.execute("delete")
    assert session.execute("info break") == "No breakpoints."
    assert session.execute("c") == "saxpy finished."


def test_stepi_runs_one_instruction_and_an_empty_line_repeats(squares):
    assert squares.execute("stepi").endswith("<squares+8>:  v_and_b32_e32 v0, 0x3ff, v0")
    squares.execute("")
    assert squares.line == 11
    squares.execute("si")
    assert squares.execute("p $v1") == f"$1 = {{{', '.join(str(i * i) for i in range(32))}}}"
    assert squares.execute("si 100").startswith("Wave 0 ended.\nIn squares at")
    assert squares.wave == 1


def test_stepi_stops_at_a_breakpoint_which_is_then_not_reported_again(squares):
    squares.execute("break 11")
    assert squares.execute("stepi 5").startswith("Breakpoint 1,")
    assert "wave 1, EXEC 0x0000ffff" in squares.execute("continue")


def test_waves_and_lanes(squares):
    rows = [line.split() for line in squares.execute("info waves").splitlines()]
    assert rows[1][:5] == ["*", "0", "(0,0,0)", "ready", "0xffffffff"]
    assert rows[2][:4] == ["1", "(0,0,0)", "ready", "0x0000ffff"]
    squares.execute("wave 1")
    assert squares.execute("lane 3").startswith("Lane 3 (active, work-item 35)")
    assert squares.execute("p $v0 + 0") == "$1 = 35"
    squares.execute("lane 20")
    assert squares.execute("p $_lane") == "$2 = 20  (lane 20 is inactive)"


def test_info_registers(squares):
    squares.execute("stepi 3")
    squares.execute("lane 5")
    everything = squares.execute("info registers")
    assert re.search(r"^exec +0xffffffff$", everything, re.MULTILINE)
    assert re.search(r"In lane 5:\nv0 +0x00000005 +v1 +0x00000019", everything)
    assert squares.execute("i r $v1").startswith("v1    {0x0, 0x1, 0x4, 0x9, 0x10,")


@pytest.mark.sampled
def test_waves_wait_at_a_barrier_and_lds_is_readable():
    kernel = wavedbg.load(EXAMPLES / "reduction.cl", opt=0).kernel()
    x = np.arange(64, dtype=np.float32)
    launch = kernel.launch(x, "zeros:f32:1", "local:256", 64, groups=1, group_size=64)
    with launch.debug() as session:
        session.execute("break 8 if $_wave == 1")
        session.execute("continue")
        assert "at barrier" in session.execute("info waves")
        assert session.execute("p partial") == "$1 = (local float *) local#0x0 <partial>"
        assert session.execute("p partial[40]") == "$2 = 40"
        assert session.execute("x/2fw local#8").split() == ["local#0x8", "<partial+8>:", "2", "3"]
        assert session.execute("p *(float *)(0x2000000000000000 + 12)") == "$3 = 3"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("print y[3]", "0.5"),
        ("print/x n", "0x64"),
        ("p/z n", "0x00000064"),
        ("p/t 10", "1010"),
        ("p/o 8", "010"),
        ("p/c 65", "65 'A'"),
        ("p/c 27", r"27 '\x1b'"),
        ("p/u -1", "4294967295"),
        ("p/d 0xffffffff", "-1"),
        ("p/x a", "0x40000000"),
        ("p/f 0x3fc00000u", "1.5"),
        ("p/f 3", "3"),
        ("p 0.1f", "0.1"),
        ("p *x@3", "{0, 1, 2}"),
        ("p *y@100", "{0.5 <repeats 100 times>}"),
        ("p &y[2]", "(float *) 0x11000000008 <y+8>"),
        ("p $exec", "0xffffffff"),
    ],
)
def test_print(session, command, expected):
    assert session.execute(command) == f"$1 = {expected}"


def test_printed_values_are_remembered(session):
    session.execute("p n")
    session.execute("p $ + 1")
    assert session.execute("p $1 + $2") == "$3 = 201"


def test_examine(session):
    assert session.execute("x/6f x").splitlines() == [
        "0x10000000000 <x>:     0  1  2  3",
        "0x10000000010 <x+16>:  4  5",
    ]
    assert session.execute("").split()[1:6] == ["<x+24>:", "6", "7", "8", "9"]
    assert session.execute("x/2xw x + 1").split()[2:] == ["0x3f800000", "0x40000000"]
    assert session.execute("x/4ub y").split()[2:] == ["0", "0", "0", "63"]
    assert session.execute("x/xg x").split()[2:] == ["0x3f80000000000000"]


def test_examine_instructions_and_disassemble(squares):
    squares.execute("stepi")
    first, second = squares.execute("x/2i $pc").splitlines()
    assert re.fullmatch(r"=> 0x\w+ <squares\+8>: +v_and_b32_e32 v0, 0x3ff, v0", first)
    assert second.endswith("v_mul_u32_u24_e32 v1, v0, v0")
    whole = squares.execute("disassemble").splitlines()
    assert (len(whole), whole[1], whole[-1].split()[-1]) == (7, first, "s_endpgm")
    assert squares.execute("disas squares").splitlines() == whole
    assert squares.execute("disas $pc,+12").splitlines() == whole[1:3]
    assert squares.execute("disas $pc,$pc+12").splitlines() == whole[1:3]
    detailed = squares.execute("disas /sr")
    assert "squares.s:15  s_endpgm\n" in detailed
    assert "bfb00000" in detailed


def test_list(squares):
    def numbers(command):
        lines = squares.execute(command).splitlines()
        return int(lines[0].split()[0]), int(lines[-1].split()[0])

    assert re.search(r"^9 +=> +s_load_b64", squares.execute("list"), re.MULTILINE)
    commands = ("", "l", "l -", "", "list 20", "list squares.s:2,3", "list squares")
    expected = [(14, 23), (24, 33), (14, 23), (4, 13), (15, 24), (2, 3), (4, 13)]
    assert list(map(numbers, commands)) == expected


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("frobnicate", "'frobnicate' is not a command"),
        ("info", "info takes one of args, breakpoints"),
        ("finish 3", "takes no arguments"),
        ("stepi many", "not a number of steps"),
        ("stepi 0", "positive"),
        ("break 999", "no code at or after line 999"),
        ("break 0", "count from 1"),
        ("break other.cl:3", "other.cl"),
        ("break nowhere", "nowhere"),
        ("break *x", "no code at"),
        ("break 7 if", "needs a condition"),
        ("break 7 if nope", "'nope'"),
        ("delete 4", "no breakpoint 4"),
        ("wave 99", "there is no wave 99"),
        ("lane 32", "0 to 31"),
        ("print", "no value has been printed"),
        ("print/q 1", "not a format"),
        ("x", "needs an address"),
        ("x/4q x", "neither a format"),
        ("x/0x x", "the count"),
        ("x/4fb x", "a float has the size"),
        ("x/101f x", "0x"),
        ("x/i 0", "no memory at 0x0"),
        ("list 500", "only 9 lines"),
        ("list 5,2", "comes before"),
        ("info registers q", r"no register \$q"),
        ("disassemble $pc,", "incomplete"),
        ("help me", "'me' is not a command"),
    ],
)
def test_a_bad_command_says_why_and_the_session_goes_on(session, command, reason):
    with pytest.raises(InputError, match=reason):
        session.execute(command)
    assert session.execute("") == ""
    assert session.execute("continue") == "saxpy finished."


def test_control_codes_in_source_do_not_reach_the_terminal(tmp_path):
    kernel = kernel_of(tmp_path, "k.cl", "kernel void k() { /* \x1b[2J [bold] */ }", opt=0)
    with kernel.launch(groups=1, group_size=1).debug() as session:
        for text in (str(session.stop), session.execute("list"), session.execute("disas /s")):
            assert r"/* \x1b[2J [bold] */" in text


def test_what_a_kernel_prints_comes_before_the_stop(tmp_path):
    kernel = kernel_of(tmp_path, "k.cl", 'kernel void k(int n) { printf("n is %d\\n", n); }')
    with kernel.launch(7, groups=1, group_size=1).debug() as session:
        assert session.execute("continue") == "n is 7\nk finished."


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("disa", ["disable", "disassemble"]),
        ("info wa", ["watchpoints", "waves"]),
        ("help info r", ["registers"]),
        ("break sa", ["saxpy"]),
        ("print 1 + $ex", ["$exec"]),
        ("x/4f y", ["y"]),
        ("i r vc", ["vcc"]),
        ("nonsense ", []),
    ],
)
def test_completion(session, line, expected):
    assert session.complete(line)[1] == expected


def test_every_command_has_help_and_is_found_by_all_its_names(session):
    overview = session.execute("help")
    for command in COMMANDS:
        assert command.summary in overview
        assert session.execute(f"help {command.name}").startswith(command.synopsis)
        for name in (command.name, *command.short_forms):
            assert find(name) == (command, "")


def test_the_manual_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "commands.md"
    assert page.read_text() == manual(), f"regenerate it as its first line says: {page}"
