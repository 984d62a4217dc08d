"""What someone who knows gdb types without thinking."""

import re
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest

from tests.support.cli import EXAMPLES, wavedbg
from tests.support.programs import write
from tests.support.sessions import kernel_of
from wavedbg import InputError, load
from wavedbg.debugger.commands.table import find

SOURCE = """\
typedef struct { int id; int near[2]; } Cell;
int twice(int v) {
    int t = v * 2;
    return t;
}
kernel void k(global int *out) {
    int i = get_global_id(0);
    Cell cell = {i, {1, 2}};
    int doubled = twice(i);
    out[i] = doubled + cell.near[0];
}
"""


@pytest.fixture
def session(folder):
    kernel = kernel_of(folder, "habits.cl", SOURCE, opt=0)
    with kernel.launch(np.arange(1000, dtype=np.int32), groups=1, group_size=64).debug() as session:
        yield session


@pytest.mark.parametrize(
    ("location", "line", "wave", "lane"),
    [
        ("habits.cl:twice", 3, 0, 0),
        ("+2", 10, 0, 0),
        ("-1", 7, 1, 0),
        ("9 thread 1", 9, 1, 0),
        ("9 lane 5", 9, 0, 5),
        ("9 wave 1 if i == 3 || i == 40", 9, 1, 8),
    ],
)
def test_locations(session, location, line, wave, lane):
    session.execute(f"advance 8\nb {location}\nc")
    assert (session.line, session.wave, session.lane) == (line, wave, lane)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("i threads", "info waves"),
        ("info thr", "info waves"),
        ("thr 1", "wave"),
        ("thread app all bt", "wave apply"),
        ("i s", "backtrace"),
        ("i so", "info source"),
        ("del disp", "undisplay"),
        ("del 1", "delete"),
    ],
)
def test_gdb_s_names_can_be_cut_down_too(typed, meant):
    assert find(typed)[0].name == meant


def test_frames_are_described_and_the_selection_stays(session):
    session.execute("b 4 if v == 7\nc\nup")
    full = session.execute("bt full")
    assert re.search(r"#0 .*twice.*\n +t = 14\n#1 .*\n +i = 7\n +cell = {id = 7, ", full)
    assert session.frame.level == 1
    caller = session.frame.pc
    assert f"returns to {caller:#x}" in session.execute("down\ninfo frame")
    assert f"{session.pc:#x}" in session.execute("info line")
    assert "habits.cl, with 11 lines" in session.execute("info source")
    assert re.fullmatch(r"0x\w+ +twice .*habits.cl:2", session.execute("info functions tw"))
    assert session.execute("up\ninfo symbol &out[2]").endswith("<out+8>")


def test_a_command_is_applied_to_waves_and_lanes(session):
    session.execute("b 9 thread 1 lane 4\nc")
    assert session.execute("thread apply all output i") == "Wave 1:\n36"
    assert session.execute("lane apply 1 3-4 output i").split("\n")[1::2] == ["33", "35", "36"]
    assert (session.wave, session.lane) == (1, 4)
    session.execute("lane apply all next")
    assert session.line == 10


@pytest.mark.history
def test_the_direction_can_be_set(session):
    session.execute("record\ntb 10\nc\nset exec-direction reverse\nnext")
    assert session.line == 9
    assert session.execute("show exec-direction") == "exec-direction: reverse"
    with pytest.raises(InputError, match="only goes forward"):
        session.execute("until")
    session.execute("set exec-dir forward\nnext")
    assert session.line == 10


def test_kill_goes_back_to_the_launch(session):
    assert session.execute("c\noutput out[5]").endswith("\n11")
    assert session.execute("kill\noutput out[5]").endswith("\n5")


def test_a_value_shows_200_elements_in_all(session):
    def numbers(expression):
        return list(map(int, re.findall(r"[0-9]+", session.execute(f"output {expression}"))))

    square = "(*(global int (*)[30])out)@30"
    assert numbers("*out@1000") == numbers(square) == list(range(200))
    session.execute("set print elements 4")
    assert session.execute("output *out@5") == "{0, 1, 2, 3...}"
    assert session.execute("output *out@4") == "{0, 1, 2, 3}"
    session.execute("set print elements unlimited")
    assert numbers(square) == list(range(900))


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("3200001.0f", "3200001"),
        ("(half)2048", "2048"),
        ("0.1f", "0.1"),
        ("-0.0f", "-0"),
        ("1e10f", "1e+10"),
        ("1e10", "10000000000"),
        ("1.5e-5f", "1.5e-05"),
        ("-1.0f / 0", "-inf"),
    ],
)
def test_a_float_has_an_exponent_only_where_it_has_one_in_gdb(session, expression, text):
    assert session.execute(f"output {expression}") == text


def test_structs_can_be_printed_a_member_to_a_line(session):
    session.execute("set pagination off\nset confirm off\nset print pretty on\nb 9\nc")
    assert session.execute("output cell") == "{\n  id = 0,\n  near = {1, 2}\n}"


def test_a_script_runs_until_its_first_mistake(session, tmp_path):
    lines = (
        "b 9 if i % 40 == 3\ncommands\nsilent\noutput i\nc\nend\n\nc\n# a remark\nbogus\necho no"
    )
    script, shown = write(tmp_path, "a script", lines), []
    with pytest.raises(InputError, match="a script:10: 'bogus' is not a command"):
        shown += session.stream(f"source {script}")
    assert shown[1:] == ["3", "43", "k finished."]


def test_a_script_that_fails_among_a_breakpoints_commands_leaves_none_open(session, tmp_path):
    script = write(tmp_path, "script", "break 9\ncommands\nbogus\nend")
    with pytest.raises(InputError, match="bogus"):
        session.execute(f"source {script}")
    assert session.execute("output 1") == "1"


def test_ctrl_c_ends_a_script(folder, tmp_path):
    kernel = kernel_of(folder, "spin.cl", "kernel void k(volatile global int *p) { while (!*p); }")
    script = write(tmp_path, "script", "continue\nset var *p = 1")
    with kernel.launch(np.zeros(1, np.int32), groups=1, group_size=1).debug() as session:
        with ThreadPoolExecutor() as thread:
            running = thread.submit(session.execute, f"source {script}")
            while wait([running], 0.2).not_done:
                session.interrupt()
        with pytest.raises(InputError, match="script:1: interrupted"):
            running.result()


def test_a_script_that_runs_itself_is_refused(session, tmp_path):
    script = write(tmp_path, "again", f"source {tmp_path / 'again'}")
    with pytest.raises(InputError, match=r"^[^:]*again:1: commands are nested"):
        session.execute(f"source {script}")
    assert session.execute(r'echo "a"\tb\\\n') == "a\tb\\"


def test_scripts_and_commands_run_in_the_order_given(tmp_path):
    script = write(tmp_path, "script", "echo two\\n")
    options = ("-ex", "echo one", "-x", script, "-ex", "echo three", "--batch")
    result = wavedbg("debug", EXAMPLES / "saxpy.toml", *options)
    assert (result.status, result.out.split("\n")[-4:]) == (0, ["one", "two", "three", ""])


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("contnue", "did you mean 'continue'"),
        ("sta", "any of start, starti"),
        ("return", "'finish'"),
        ("watch out[0] > 3", "watch x if x > 3"),
        pytest.param("record stop", "always kept", marks=pytest.mark.history),
        ("set print elements many", "not a number of elements"),
        ("source /no/such/file", "cannot read"),
        ("wave apply 7 bt", "no such wave"),
        ("lane apply bt", "give 'all'"),
        ("break other.cl:twice", "other.cl"),
    ],
)
def test_refusals(session, command, reason):
    with pytest.raises(InputError, match=reason):
        session.execute(command)


@pytest.mark.parametrize("arch", ["gfx1100", "gfx1201"])
@pytest.mark.parametrize("declaration", ["extern __shared__ int ring[]", "__shared__ int ring[32]"])
def test_the_lookup_of_shared_memory_does_not_begin_a_later_line(folder, arch, declaration):
    source = """\
__device__ __noinline__ int rotate(int v) {
    RING;
    int t = threadIdx.x;
    ring[t] = v;
    __syncthreads();
    int r = ring[(t + 1) % 32];
    return r;
}
__global__ void k() { rotate(threadIdx.x * 10); }
"""
    kernel = kernel_of(folder, "ring.hip", source.replace("RING", declaration), opt=0, arch=arch)
    with kernel.launch(groups=1, group_size=32, lds=128).debug() as session:
        session.execute("tbreak 6\nc")
        assert session.evaluate("ring[t]").tolist() == list(range(0, 320, 10))
        session.execute("tbreak 3\nrun")
        assert [session.next().position.site.line for _ in range(4)] == [4, 5, 6, 7]
        if session.can_reverse:
            assert [session.next(reverse=True).position.site.line for _ in range(4)] == [6, 5, 4, 3]


@pytest.mark.parametrize("arch", ["gfx1100", "gfx1201"])
@pytest.mark.parametrize("between", ["", "if (t > 99) return;"])
def test_nor_does_it_when_it_comes_among_spills(folder, arch, between):
    source = f"""\
__device__ __noinline__ int same(int v) {{ return v; }}
__global__ void k(int *out) {{
    __shared__ int ring[32], other[32];
    int t = threadIdx.x;
    {between} other[t] = 1;
    ring[t] = 10 * t;
    t = same(t);
    out[t] = other[t] + ring[31 - t];
}}
"""
    kernel = kernel_of(folder, "spills.hip", source, opt=0, arch=arch)
    with kernel.launch("zeros:i32:32", groups=1, group_size=32).debug() as session:
        session.execute("break 8\nc")
        assert session.evaluate("ring[t]").tolist() == list(range(0, 320, 10))


@pytest.mark.parametrize("command", ["break 9\nc", "advance 9", "until 9"])
def test_a_line_that_begins_with_an_inlined_call_stops_before_it(folder, command):
    source = """\
__shared__ int count;
__device__ __forceinline__ int take() {
    count += 10;
    return count;
}
__global__ void k(int *out) {
    count = 1;
    int first = take();
    int second = take();
    *out = first + second;
}
"""
    kernel = kernel_of(folder, "take.hip", source, opt=0)
    with kernel.launch("zeros:i32:1", groups=1, group_size=1).debug() as session:
        session.execute(command)
        assert (session.line, session.evaluate("count")[0]) == (9, 11)
        assert session.step().position.site.line == 3


def test_lines_come_in_order_though_a_lookup_spills_a_vector_register():
    kernel = load(Path(__file__).with_name("kernels") / "spilling.hip", opt=0)["k"]
    with kernel.launch("arange:f32:64", "zeros:f32:64", 2, groups=1, group_size=32).debug() as s:
        s.execute("break 17\nc")
        assert [s.next().position.site.line for _ in range(4)] == [18, 19, 20, 21]


def test_a_condition_applies_where_its_names_are_in_scope(folder):
    source = """\
__global__ void k(int *out) {
    auto square = [&](int q) { return q * q + *out; };
    *out = square(2) + square(3);
}
"""
    kernel = kernel_of(folder, "lambda.hip", source, opt=0)
    with kernel.launch(np.zeros(1, np.int32), groups=1, group_size=1).debug() as session:
        session.execute("break 2 if q == 3\nc")
        assert session.evaluate("q")[0] == 3
        assert session.execute("c") == "k finished."


@pytest.mark.sampled
def test_a_run_passes_over_debug_traps(folder):
    source = "kernel void k(global int *p) {\n __builtin_debugtrap();\n atomic_inc(p);\n}\n"
    count = np.zeros(1, np.int32)
    kernel_of(folder, "trap.cl", source).launch(count, groups=50, group_size=64).run()
    assert count[0] == 50 * 64
