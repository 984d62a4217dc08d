"""What the full-screen view reads from a session, and how it fits that on the screen."""

import itertools
import threading
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textual.geometry import Region

import wavedbg
from tests.support.cli import EXAMPLES
from tests.support.sessions import SCALE_LINE, STORE_LINE, saxpy
from wavedbg.ui.tui import layout
from wavedbg.ui.tui.model.snapshot import Camera
from wavedbg.ui.tui.model.worker import Worker
from wavedbg.ui.tui.panes.lanes import fit


@pytest.fixture
def session():
    with saxpy().debug() as session:
        session.execute(f"tbreak {SCALE_LINE} if i == 97\ncontinue")
        yield session


def changed_by(camera, session, command):
    session.execute(command)
    return [each.name for each in camera.snapshot(range(0)).variables.rows if each.changed]


def heat_of(session, expression, format=""):
    camera = Camera(session)
    camera.lanes.choose(expression, format)
    return camera.snapshot(range(0)).lanes


def test_a_change_is_marked_until_the_next_stop(session):
    camera = Camera(session)
    assert changed_by(camera, session, "frame") == []
    assert changed_by(camera, session, "next") == ["scaled"]
    assert camera.snapshot(range(0)).lanes.values == {0: 192, 1: 194, 2: 196, 3: 198}
    assert changed_by(camera, session, "set var n = 7") == ["scaled", "n"]
    assert changed_by(camera, session, "stepi") == []
    assert changed_by(camera, session, "lane 2") == [], "another lane's values are no change"


def test_an_array_of_one_is_shown_as_a_number(session):
    assert heat_of(session, "x[i]@1").values == {0: 96, 1: 97, 2: 98, 3: 99}
    assert "not one number" in heat_of(session, "x[0]@2").problem


def test_code_without_variables_shows_registers():
    kernel = wavedbg.load(EXAMPLES / "squares.s").kernel()
    with kernel.launch("zeros:u32:32", groups=1, group_size=32).debug() as session:
        camera = Camera(session)
        assert camera.snapshot(range(0)).variables.are_registers
        assert changed_by(camera, session, "set lanes $v1 = $lane * 5") == ["$v1"]
        assert list(camera.snapshot(range(0)).lanes.values.values()) == list(range(0, 160, 5))


def test_lanes_that_fail_do_not_hide_the_others(session):
    lanes = heat_of(session, "x[i + 2]")
    assert lanes.values == {0: 98, 1: 99}
    assert lanes.problem
    assert session.lane == 1


@pytest.mark.parametrize(
    ("expression", "cause"), [("n = 3", "assignment"), ("*x@4", "not one number"), ("zz", "zz")]
)
def test_an_expression_that_cannot_be_shown_says_why(session, expression, cause):
    lanes = heat_of(session, expression)
    assert not lanes.values
    assert cause in lanes.problem
    assert session.read("n").value == 100


def test_formats_reinterpret_bits(session):
    assert heat_of(session, "0x3fc00000u", "f").values[0] == 1.5
    assert heat_of(session, "1.5f", "x").values[0] == 0x3FC00000
    assert heat_of(session, "0xffffffffu", "d").values[0] == -1


def test_of_100000_waves_only_those_on_screen_are_fetched():
    kernel = wavedbg.load(EXAMPLES / "saxpy.cl", opt=0).kernel()
    launch = kernel.launch("zeros:f32:64", "zeros:f32:64", 2.0, 64, groups=50_000, group_size=64)
    with launch.debug() as session:
        session.execute("wave 99995")
        with (
            mock.patch.object(session, "waves", side_effect=AssertionError),
            mock.patch.object(session, "find_wave", wraps=session.find_wave) as find,
        ):
            waves = Camera(session).snapshot(range(99_993, 100_003)).waves
    assert (waves.count, find.call_count) == (100_000, 7)
    states = [row.state for row in waves.rows.values()]
    assert states == ["ended", "ready", "ready", *["not started"] * 4]


def test_a_breakpoint_is_marked_in_both_listings(session):
    added = session.add_breakpoint(STORE_LINE)
    session.enable_breakpoints(added.number, enabled=False)
    snapshot = Camera(session).snapshot(range(0))
    assert snapshot.source.breakpoints == {STORE_LINE: False}
    assert snapshot.disassembly.breakpoints == dict.fromkeys(added.addresses, False)
    assert snapshot.disassembly.addresses[snapshot.disassembly.current] == session.pc


@pytest.mark.parametrize("pc", ["0", "(ulong)$pc + 12", "(ulong)x", "(ulong)$pc + 0x100000"])
def test_a_wild_pc_can_be_shown(session, pc):
    session.execute(f"set var $pc = {pc}")
    assert Camera(session).snapshot(range(4)).position.site.address == session.pc


def test_a_fault_of_ours_reaches_the_screen(session):
    done = threading.Semaphore(0)
    worker = Worker(session, done.release)
    with mock.patch.object(session, "stream", side_effect=ZeroDivisionError):
        worker.start()
        worker.execute("next")
        assert done.acquire(timeout=120) and done.acquire(timeout=120)
    worker.close()
    assert isinstance(list(worker.events())[-1], ZeroDivisionError)


@settings(derandomize=True, deadline=None)
@given(st.floats(width=32, allow_nan=False, allow_infinity=False), st.integers(1, 14))
def test_a_number_in_a_cell_is_rounded_and_never_cut(value, width):
    text = fit(np.float32(value), width)
    assert len(text) <= width
    assert text or width < len("-1.2e-38")
    assert not text or float(text) == pytest.approx(value, rel=0.05, abs=1e-45)


@pytest.mark.parametrize("wave_size", [32, 64])
def test_the_panes_tile_the_screen(wave_size):
    for width, height in itertools.product(range(60, 250, 19), range(15, 70, 3)):
        area = Region(0, 0, width, height)
        places = layout.arrange(area, wave_size)
        assert min(place.height for place in places.values()) >= 3
        for tiles in places, layout.overlay(places, area, "Console", height * 2 // 3):
            assert sum(place.area for place in tiles.values()) == area.area
            assert not any(a.overlaps(b) for a, b in itertools.combinations(tiles.values(), 2))
