import numpy as np
import pytest

import wavedbg
from tests.support import stepping
from tests.support.cli import EXAMPLES
from tests.support.sessions import kernel_of
from tests.support.stepping import branches, calls, exchange, on_both_targets

CALLS, BRANCHES, EXCHANGE = map(
    stepping.Lines, (stepping.CALLS, stepping.BRANCHES, stepping.EXCHANGE)
)


def changes(session, **direction):
    """Up to the first stop that is for anything else."""
    found = []
    while (stop := session.resume(**direction)).changes:
        found += stop.changes
    return found


@on_both_targets
@pytest.mark.parametrize("opt", [0, 2])
def test_an_element_is_watched_in_every_wave_and_both_ways(folder, target, opt):
    with branches(folder, opt=opt, **target).debug() as session:
        session.execute("watch out[201]")
        text = session.execute("continue")
        wave, lane = divmod(201, target["wave_size"])
        assert text.startswith("Watchpoint 1: out[201]\nOld value = 0\nNew value = 1606\n")
        assert f"Written by lane {lane} (work-item 201) of wave {wave} in branches at" in text
        assert "out[i] = sum;" in text
        assert (session.wave, session.lane) == (wave, lane)
        assert session.resume().reason == "finished"
        if session.can_reverse:
            (change,) = session.resume(reverse=True).changes
            assert (change.old, change.new, change.site.line) == (0, 1606, BRANCHES.store)
            assert (session.line, session.evaluate("out[201]")[lane]) == (BRANCHES.store, 0)


def test_a_store_of_the_same_value_is_an_access_but_no_change(folder):
    launch = branches(folder)
    launch.buffer("out")[2] = 9
    with launch.debug() as session:
        for command in ("watch out[2]", "rwatch out[2]", "awatch out[2]"):
            session.execute(command)
        assert [(change.watchpoint, change.new) for change in changes(session)] == [(3, 9)]


@pytest.mark.sampled
def test_many_watches_arrays_bytes_and_conditions(folder):
    with branches(folder).debug() as session:
        for index in range(0, 256, 8):
            session.add_watchpoint(f"out[{index}]")
        assert [change.new for change in changes(session)] == list(range(3, 768, 24))
        session.execute("delete\nstarti\nwatch ((char *)out)[4 * 7 + 1]\nwatch ((char *)out)[1]")
        assert [(change.lane, change.new) for change in changes(session)] == [(7, 1024 >> 8)]
        session.execute("delete\nstart\nwatch *out@256 if out[i] == 603")
        for reverse in (False, True) if session.can_reverse else [False]:
            (change,) = changes(session, reverse=reverse)
            assert (change.expression, change.new, change.lanes) == ("out[200]", 603, (8,))


@pytest.mark.sampled
@on_both_targets
def test_lds_is_watched_in_its_workgroup_and_atomics_are_seen(folder, target):
    with exchange(folder, **target).debug() as session:
        session.execute("work-item 256\nawatch tile[200]")
        found = [(c.access, c.new, c.site.line, c.wave, c.lane) for c in changes(session)]
        assert found == [
            ("write", 457, EXCHANGE.put, *divmod(256 + 200, target["wave_size"])),
            ("read", 457, EXCHANGE.take, *divmod(256 + 55, target["wave_size"])),
        ]
        session.execute("delete\nstarti\nwatch *total if *total == 512")
        (change,) = changes(session)
        assert (change.access, change.old) == ("atomic", 512 - target["wave_size"])


def test_the_lane_whose_store_stays_is_responsible(folder):
    source = "kernel void k(global int *p) { if (get_global_id(0) < 9) *p = get_global_id(0); }"
    launch = kernel_of(folder, "race.cl", source).launch("zeros:i32:1", groups=1, group_size=32)
    with launch.debug() as session:
        session.add_watchpoint("*p")
        (change,) = changes(session)
        assert (change.lane, change.lanes) == (change.new, tuple(range(9)))


@pytest.mark.sampled
@on_both_targets
def test_a_local_is_watched_in_its_lane_until_its_wave_ends(folder, target):
    with branches(folder, **target).debug() as session:
        session.execute(f"tbreak {BRANCHES.loop} if i == 71\ncontinue\nwatch sum")
        assert [change.new for change in changes(session)] == [71, 143, 216, 1216]
        assert "is about to end" in session.stop.report
        assert (session.watchpoints, session.resume().reason) == ([], "finished")


@pytest.mark.parametrize("reverse", [False, pytest.param(True, marks=pytest.mark.history)])
def test_a_local_is_watched_until_its_own_call_is_left(folder, reverse):
    with calls(folder, n=5).debug() as session:
        session.execute(f"tbreak {CALLS.second} if n == 4\ncontinue")
        session.add_watchpoint("a" if reverse else "b")
        assert [change.new for change in changes(session, reverse=reverse)] == [1 + reverse]
        assert "has left the function" in session.stop.report
        assert (session.line, session.evaluate("n")[0]) == (CALLS.first, 5)


@pytest.mark.sampled
def test_registers_are_watched_in_their_wave():
    kernel = wavedbg.load(EXAMPLES / "squares.s").kernel()
    with kernel.launch(np.zeros(64, np.uint32), groups=1, group_size=64).debug() as session:
        session.execute("wave 1\nwatch $v1 if $v1 > 1600\nrwatch $v1\nwatch $s3")
        first, written, read = changes(session)
        assert (first.watchpoint, first.lane, first.site.line) == (3, None, 9)
        assert (written.wave, written.lane, written.new, written.site.line) == (1, 9, 41 * 41, 11)
        assert (read.watchpoint, read.access, read.site.line) == (2, "read", 14)
        if session.can_reverse:
            session.execute("rsi\nwatch $v1")
            (undone,) = changes(session, reverse=True)
            assert (undone.old, undone.site.line) == (0, 11)


@on_both_targets
def test_a_variable_is_followed_through_registers(folder, target):
    source = """\
kernel void k(global const int *x, global int *out, int n)
{
    int acc = x[get_global_id(0)];
    #pragma nounroll
    for (int j = 0; j < n; j++)
        acc = acc * x[j] + 1;
    out[get_global_id(0)] = acc;
}
"""
    x = np.arange(2, 10, dtype=np.int32)
    kernel = kernel_of(folder, "horner.cl", source, opt=2, **target)
    with kernel.launch(x, x.copy(), 3, groups=1, group_size=8).debug() as session:
        session.execute("advance 6\nlane 3")
        assert session.add_watchpoint("acc").place == "registers of wave 0, lane 3"
        assert [(c.new, c.lane) for c in changes(session)][-3:] == [(11, 3), (34, 3), (137, 3)]


def test_a_watch_ends_a_step_and_a_breakpoint_just_after_it_is_reported_once(folder):
    with branches(folder).debug() as session:
        session.execute("watch out[0]")
        session.resume()
        after = session.pc
        if session.can_reverse:
            assert session.step_instruction(reverse=True).changes[0].new == 3
        session.execute(f"break *{after}\nstarti")
        assert session.next(100).reason == "watchpoint"
        assert [session.resume().position.wave for _ in range(2)] == [0, 1]


def test_a_bit_field_is_watched_apart_from_its_neighbours(folder):
    source = """\
struct Flags { unsigned low : 3, high : 4; };
__global__ void k(Flags *p) { p->low = 5; p->high = 9; p->low = 1; }
"""
    kernel = kernel_of(folder, "bits.hip", source, opt=0)
    with kernel.launch("zeros:u32:1", groups=1, group_size=1).debug() as session:
        session.execute("watch p->low")
        assert [(change.old, change.new) for change in changes(session)] == [(0, 5), (5, 1)]


@on_both_targets
def test_exec_is_watched_even_as_it_empties(folder, target):
    with branches(folder, **target).debug() as session:
        session.execute(f"advance {BRANCHES.never}\nwatch $exec")
        digits = target["wave_size"] // 4
        expected = f"Old value = 0x{'f' * digits}\nNew value = 0x{'0' * digits}\nWritten by wave 0"
        assert expected in session.execute("continue")
