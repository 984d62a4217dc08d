"""`continue` under the checks, in runs that are too long to check first."""

import numpy as np
import pytest

import wavedbg
from tests.support.programs import write

LONG = """\
kernel void k(volatile global int* x, global int* y, global float* out, float zero, int turns) {
    const int t = get_local_id(0);
    out[t] = zero / zero;
    for (int turn = 0; turn != turns; ++turn) {
        x[t] += 1;
        if (turn == 100) *y = t;
    }
}
"""


@pytest.fixture
def session_of(tmp_path, monkeypatch):
    monkeypatch.setattr("wavedbg.debugger.running.marks._FIRST_HORIZON", 1000)
    kernel = wavedbg.load(write(tmp_path, "k.cl", LONG), opt=0).kernel()

    def start(turns, only=None):
        arrays = np.zeros(64, np.int32), np.zeros(1, np.int32), np.zeros(64, np.float32)
        launch = kernel.launch(*arrays, 0.0, turns, groups=1, group_size=64)
        return launch.debug(check=True, only=only)

    return start


def test_an_endless_kernel_stops_at_breakpoints_and_findings(session_of):
    with session_of(-1) as session:
        session.execute("tbreak 5 if turn == 50 && t == 0")
        assert session.resume().reason == "breakpoint"
        assert session.read("x[0]").text == "50"
        race = session.resume().finding
        assert (race.kind, race.line) == ("race", 6)
        session.execute("tbreak 5 if turn == 1500 && t == 0")
        while (stop := session.resume()).reason == "finding":
            assert stop.finding.kind == "race"
        assert session.read("x[0]").text == "1500"
        assert session.resume(reverse=True).finding.kind == "race"


def test_no_hit_is_lost_or_doubled_where_a_stretch_ends(session_of):
    with session_of(90, only="race") as session:
        session.execute("break 5\nignore 1 100000")
        assert session.resume().reason == "finished"
        assert session.breakpoints[0].hits == 2 * 90


def test_a_finding_that_shows_only_at_the_end_is_gone_back_to(session_of):
    with session_of(90) as session:
        session.execute("tbreak 5 if turn == 1")
        assert session.resume().reason == "breakpoint"
        stop = session.resume()
        assert (stop.finding.kind, session.line) == ("nan", 3)
        assert "gone back" in stop.report
        assert session.resume().reason == "finished"
