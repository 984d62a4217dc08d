"""A region that expects lanes to lie in a pattern, and then meets waves whose lanes do not."""

import numpy as np
import pytest

from tests.support.engine import Started
from wavedbg.target import Access, Finished, MemoryFault, Space, Watch, WatchHit

# The salt keeps each case's code, and so its profile, apart from the others'.
SOURCE = """
kernel void k(global const int *from, global const uint *x, global const int *to, global uint *out)
{{
    local uint tile[256];
    int i = get_global_id(0), source = from[i], destination = to[i];
    for (int n = get_local_id(0); n < 256; n += 64) tile[n] = n * {salt};
    barrier(CLK_LOCAL_MEM_FENCE);
    if (source != -1) out[destination] = x[source] * {salt} + tile[source & 255];
}}
"""
GROUPS, REGULAR = 1200, 1000
COUNT, HOT = 64 * GROUPS, 20_000
IDS = np.arange(COUNT, dtype=np.int32)
PATTERNS = {
    "consecutive": IDS,
    "uniform": IDS // 64 * 3,
    "rows": IDS ^ 16,
    "uniform rows": IDS // 16 * 5,
}
BUILDS = [{"wave_size": 32}, pytest.param({"wave_size": 64}, marks=pytest.mark.long)]


def started(name, sources, destinations, build):
    salt = 2 * list(PATTERNS).index(name) + 1001
    x, out = IDS.astype("u4") ^ 0x5555, np.zeros(COUNT, "u4")
    arguments = sources, x, destinations, out
    run = Started(SOURCE.format(salt=salt), *arguments, groups=GROUPS, hot=HOT, build=build)
    return run, x, out, salt


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("name", PATTERNS)
def test_strays_and_idle_lanes_get_their_own_values(name, build):
    sources, random = PATTERNS[name].copy(), np.random.default_rng(1)
    destinations = (IDS ^ 16 if "rows" in name else IDS).copy()
    strays = random.choice(IDS[64 * REGULAR :], 400, replace=False)
    sources[strays[:150]] = random.integers(0, COUNT, 150)
    sources[strays[150:300]] = -1
    destinations[strays[300:]] = destinations[strays[300:][::-1]]
    run, x, out, salt = started(name, sources, destinations, build)
    assert run.execution.resume() == Finished()

    expected, active = np.zeros_like(out), sources != -1
    expected[destinations[active]] = ((x[sources] + (sources & 255).astype("u4")) * salt)[active]
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(("first", "lanes"), [(COUNT - 31, [31]), (-33, list(range(32)))])
def test_a_row_that_leaves_its_buffer_faults(first, lanes):
    sources = IDS.copy()
    sources[-32:] = range(first, first + 32)
    run, *_ = started("consecutive", sources, IDS, {"wave_size": 32})
    event = run.execution.resume()
    assert isinstance(event, MemoryFault)
    assert list(event.addresses) == lanes


def test_a_watch_in_the_middle_of_a_row_is_hit():
    run, *_ = started("consecutive", IDS, IDS, {"wave_size": 32})
    address = run.address_of("out") + 4 * (COUNT - 10)
    run.execution.set_watches([Watch(Space.GLOBAL, address, 4, frozenset({Access.WRITE}))])
    event = run.execution.resume()
    assert isinstance(event, WatchHit)
    assert [touch.lane for touch in event.touches] == [22]
