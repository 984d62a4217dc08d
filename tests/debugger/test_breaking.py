import numpy as np
import pytest

from tests.support import stepping
from tests.support.cli import EXAMPLES, each, wavedbg
from tests.support.sessions import kernel_of
from tests.support.stepping import branches, exchange, on_both_targets
from wavedbg import InputError

LINES = stepping.Lines(stepping.BRANCHES)


@pytest.fixture
def session(folder):
    with branches(folder).debug() as session:
        yield session


@pytest.mark.sampled
@on_both_targets
def test_a_condition_on_a_variable_focuses_its_first_lane(folder, target):
    with branches(folder, **target).debug() as session:
        breakpoint = session.add_breakpoint(LINES.add, "i >= 250 && k == 2")
        assert session.resume().breakpoints == (1,)
        assert (session.work_item(), breakpoint.hits) == ((250, 0, 0), 1)
        assert session.resume().reason == "finished"


def test_two_conditions_at_one_line_stop_on_their_own(session):
    session.execute(f"break {LINES.store} if i == 40")
    session.execute(f"break {LINES.store} if sum > 1700")
    first, second = session.resume(), session.resume()
    assert (first.breakpoints, first.position.wave) == ((1,), 1)
    assert (second.breakpoints, session.work_item()) == ((2,), (233, 0, 0))


def test_a_line_with_no_active_lane_is_not_hit_but_an_address_is(folder):
    source = "kernel void k(global int *p) {\n if (get_global_id(0) > 99)\n  p[0] = 1;\n}\n"
    launch = kernel_of(folder, "idle.cl", source).launch("zeros:i32:1", groups=1, group_size=32)
    with launch.debug() as session:
        (address,) = session.add_breakpoint(4).addresses
        session.add_breakpoint(f"*{address}")
        stop = session.resume()
        assert (stop.breakpoints, stop.position.exec) == ((2,), 0)


@pytest.mark.sampled
def test_ignore_counts_conditions_and_enabling(session):
    session.execute(f"break {LINES.store}")
    assert session.execute("ignore 1 2") == "Will ignore the next 2 hits of breakpoint 1."
    assert "ignore the next 2 hits" in session.execute("info breakpoints")
    assert session.resume().position.wave == 2
    assert "wave 4," in session.execute("continue 2")
    session.execute("condition 1 i == 200")
    with pytest.raises(InputError, match="nope"):
        session.execute("condition 1 nope")
    assert session.resume().position.wave == 6
    assert session.execute("cond 1") == "Breakpoint 1 is now unconditional."
    session.execute("disable")
    assert session.resume().reason == "finished"
    session.execute("enable 1")
    assert "wave 0," in session.execute("run")
    assert session.breakpoints[0].hits == 1


def test_delete_clear_and_temporary(session):
    for command in ("tbreak 3", "b 4", "b 4 if i", "b 9", "b 10", "b 11", "continue"):
        session.execute(command)
    assert session.execute("clear 4") == "Deleted breakpoints 2-3."
    session.execute("delete 4-5")
    assert [breakpoint.number for breakpoint in session.breakpoints] == [6]


def test_dprintf_prints_each_lane_where_its_condition_holds(session):
    session.execute(f'dprintf {LINES.store},"%d: %.1f\\n", i, sum')
    session.execute("condition 1 i % 100 == 1")
    assert session.execute("c") == "1: 1006.0\n101: 1306.0\n201: 1606.0\nbranches finished."
    if session.can_reverse:
        assert session.resume(reverse=True).output == ""


@pytest.mark.sampled
def test_commands_run_at_each_stop_and_may_go_on(session):
    session.execute(f"break {LINES.store} if i % 128 == 2")
    session.execute("commands\nsilent\nprint sum\ncontinue\nprint 99\nend")
    assert session.execute("continue") == "$1 = 9\n$2 = 393\nbranches finished."
    for line in ("commands 1", "print i", "", "end"):
        assert session.execute(line) == ""
    assert session.execute("run").endswith("holds in lane 2.\n$3 = 2")
    assert session.execute("info b").endswith("\n     print i")
    session.set_commands(1, ["print nope", "continue"])
    assert "holds in lane 2.\nThe breakpoint's commands failed:" in session.execute("continue")


def test_commands_from_the_command_line():
    lines = ["break 7 if i == 999", "commands", "silent", "print i", "continue", "end", "continue"]
    result = wavedbg("debug", EXAMPLES / "saxpy.toml", "--batch", *each("-ex", *lines))
    assert (result.status, result.out.splitlines()[-2:]) == (0, ["$1 = 999", "saxpy finished."])
    result = wavedbg("debug", EXAMPLES / "saxpy.toml", "--batch", *each("-ex", *lines[:3]))
    assert (result.status, "had its 'end'" in result.err) == (2, True)


@pytest.mark.sampled
def test_run_starts_again_from_the_first_contents(folder):
    launch = exchange(folder)
    with launch.debug() as session:
        session.execute("continue")
        assert session.execute("run") == "exchange finished."
    assert launch.buffer("total")[0] == 512


def test_a_seed_picks_one_schedule(folder):
    def order(seed):
        with exchange(folder).debug(seed=seed) as session:
            session.add_breakpoint(stepping.Lines(stepping.EXCHANGE).store)
            return [session.resume().position.wave for _ in range(16)]

    assert order(1) == order(1) != order(2)
    assert sorted(order(1)) == sorted(order(0)) == list(range(16))
    assert wavedbg("debug", EXAMPLES / "saxpy.toml", "--batch", "--seed", "7").status == 0
    assert "the seed must" in wavedbg("debug", EXAMPLES / "saxpy.toml", "--seed", "-1").err


def test_waves_are_folded_and_counted_in_a_large_grid(folder, device):
    kernel = kernel_of(folder, "empty.cl", "kernel void k() {}")
    with kernel.launch(groups=12_500, group_size=256).debug() as session:
        assert "Ran until wave 50003 started." in session.execute("wave 50003")
        _, others, focused, _ = session.execute("info waves group 6250").splitlines()
        assert others.split()[:3] == ["50000-50002,", "50004-50007", "(6250,0,0)"]
        assert focused.split()[:2] == ["*", "50003"]
        # A card starts as many workgroups as fit, and the software GPU one at a time.
        running = 8 if device == "soft" else len(session.waves())
        counts = f"{running} waves running, 50000 finished, {50000 - running} not yet started."
        assert session.execute("info waves").splitlines()[-1] == counts
        assert len(session.execute("info waves 50004-50005").splitlines()) == 3
        assert "No running wave matches." in session.execute("info waves barrier")
        for matching in ("group 6250", "line 1", "ready"):
            assert "50000-50002" in session.execute(f"info waves {matching}")


def test_focus_by_work_item_in_two_dimensions(folder):
    source = "kernel void k() {\n int x = get_global_id(0), y = get_global_id(1);\n}\n"
    launch = kernel_of(folder, "plane.cl", source, opt=0).launch(groups=(3, 2), group_size=(10, 5))
    with launch.debug() as session:
        assert session.execute("work-item 23,9").endswith("work-item (23,9,0)) has the focus.")
        session.execute("advance 3")
        assert [session.evaluate(name)[session.lane] for name in "xy"] == [23, 9]
        assert [row.split() for row in session.execute("info lanes").splitlines()[2:]] == [
            ["0-7", "active", "(22,8,0)-(29,8,0)"],
            ["8-10", "active", "(20,9,0)-(22,9,0)"],
            ["*", "11", "active", "(23,9,0)"],
            ["12-17", "active", "(24,9,0)-(29,9,0)"],
            ["18-31", "unused"],
        ]
        advice = "; 'work-item -r 11,1' goes back" if session.can_reverse else "$"
        with pytest.raises(InputError, match=f"wave 2 has ended{advice}"):
            session.execute("work-item 11,1")
        session.execute("work-item -r 11,1" if session.can_reverse else "starti\nwork-item 11,1")
        session.execute("advance 3")
        assert [session.evaluate(name)[session.lane] for name in "xy"] == [11, 1]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("continue 3", "needs a stop at a breakpoint"),
        ("next 0", "positive"),
        ("advance", "needs a location"),
        ("finish", "outermost"),
        ("up", "outermost"),
        ("down", "innermost"),
        ("frame 1", "no frame 1"),
        ("bt many", "not a number of frames"),
        ("ignore 1", "a count"),
        ("condition 3 i", "no breakpoint 3"),
        ("commands", "no breakpoints"),
        ("clear 4", "no breakpoint in"),
        ("enable 2-3", "no breakpoint 2-3"),
        ("dprintf 4", "takes LOCATION"),
        ('dprintf 4,"%d"', "takes 1 value"),
        ('dprintf 4,"%d",nope', "nope"),
        ("watch", "needs an expression"),
        ("watch 1 + 2", "no place"),
        ("watch out[256]", "0x"),
        ("watch out[0] if nope", "nope"),
        ("wave 8", "they are 0 to 7"),
        ("wave -r 7", "has not started"),
        ("work-item 256", "they are 0 to 255"),
        ("work-item 1,2,3,4", "one to three"),
        ("info waves all", "info waves takes"),
    ],
)
def test_a_bad_command_changes_nothing(session, command, reason):
    with pytest.raises(InputError, match=reason):
        session.execute(command)
    assert session.execute("continue") == "branches finished."
    assert session.evaluate("out[1]")[0] == np.int32(1006)
