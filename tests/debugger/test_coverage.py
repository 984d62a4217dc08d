"""Which lines a launch runs. The kernel's comments hold the answers."""

import numpy as np
import pytest

import wavedbg
from tests.support.programs import write

SOURCE = """\
int helper(int x)
{
    return x * 3;               // when n > 40
}

kernel void branches(global int *out, int n)
{
    int i = get_global_id(0);   // always
    __builtin_debugtrap();
    if (i < n)                  // always
        out[i] = 1;             // when n > 0
    else
        out[i] = 2;             // when n < 64
    if (i == 40 && i < n)
        out[i] = helper(i);     // when n > 40
    for (int k = 64; k < n; k++)
        out[k] = 3;             // when n > 64
    out[i] += 4;                // when n <= 64
}

kernel void other(global int *out)
{
    out[0] = 5;                 // never
}
"""


def coverage(folder, n, **options):
    path = write(folder, "branches.cl", SOURCE)
    kernel = wavedbg.load(path, **options)["branches"]
    with kernel.launch(np.zeros(64, np.int32), n, groups=2, group_size=32).debug() as session:
        ((file, lines),) = session.coverage().items()
    assert file == str(path)
    return lines


@pytest.mark.precise_memory
@pytest.mark.parametrize("n", [0, 1, 64, 65])
@pytest.mark.parametrize(("arch", "wave_size"), [("gfx1100", 32), ("gfx1201", 64)])
def test_a_line_has_run_if_any_lane_ran_it_before_the_end_or_a_fault(tmp_path, n, arch, wave_size):
    found = coverage(tmp_path, n, opt=0, arch=arch, wave_size=wave_size)
    marks = {at: text.partition("// ")[2] for at, text in enumerate(SOURCE.split("\n"), 1)}
    facts = {"n": n, "always": True, "never": False}
    expected = {at: eval(mark.removeprefix("when "), facts) for at, mark in marks.items() if mark}
    if n == 65:  # the first wave faults, so the second never runs
        expected |= {3: False, 13: False, 15: False}
    assert {at: found[at] for at in expected} == expected
    assert not {5, 6, 20, 21} & found.keys()


def test_optimised_code(tmp_path):
    found = coverage(tmp_path, 0, opt=2)
    assert (found[8], found[17], found[18], found[23]) == (True, False, True, False)
