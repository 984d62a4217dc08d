"""Finding one wave among many, and listing a few, without fetching the rest."""

from unittest import mock

import pytest

import wavedbg
from tests.support.programs import write
from wavedbg.softgpu.driver.residents import Resident
from wavedbg.ui.dap.stacks import threads_around_focus

# Of each workgroup's two waves the first ends. So does the second, unless the group's id is odd.
SOME_WAIT = """\
kernel void some_wait(volatile global int *flag)
{
    if (get_group_id(0) % 2 && get_local_id(0) >= 32)
        while (flag[0] == 0) {}
}
"""


@pytest.fixture
def debugging(tmp_path):
    def start(groups):
        kernel = wavedbg.load(write(tmp_path, "wait.cl", SOME_WAIT)).kernel()
        return kernel.launch("zeros:i32:1", groups=groups, group_size=64).debug()

    return start


@pytest.mark.sampled
def test_ids_are_those_of_the_running_waves(debugging):
    with debugging(6) as session:
        session.execute("break 4 if $wave == 11\ncontinue")
        ids = list(session.wave_ids())
        assert {3, 7, 11} <= set(ids)
        assert ids == [wave.id for wave in session.waves()]
        assert ids == [number for number in range(12) if session.find_wave(number)]


@pytest.mark.history
def test_an_editor_fetches_only_the_waves_that_it_lists(debugging):
    with debugging(4000) as session:  # more than fit at once, so places are used again
        session.execute("break 4 if $wave == 5999\ncontinue")
        assert set(range(3, 6000, 4)) <= set(session.wave_ids())
        assert not {0, 1, 2} & set(session.wave_ids())
        with mock.patch.object(
            Resident, "__init__", autospec=True, side_effect=Resident.__init__
        ) as fetch:
            threads = threads_around_focus(session)
    assert 6000 in [thread["id"] for thread in threads]
    assert fetch.call_count == len(threads) <= 32
