"""`wavedbg diff`, and the function behind it."""

import json

import numpy as np
import pytest

import wavedbg as api
from tests.support.cli import EXAMPLES, each, wavedbg
from tests.support.programs import clang_opencl, write

SOURCE = """\
#ifdef __OPTIMIZE__
#define NUDGE 0.001f
#else
#define NUDGE 0.0f
#endif
kernel void nudged(global const float *x, global float *y)
{
    int i = get_global_id(0);
    y[i] = i < 3 ? NAN : x[i] + (i % 10 == 9) * NUDGE;
}
kernel void racy(global uint *counter, global uint *tickets)
{
    tickets[get_global_id(0)] = atomic_inc(counter);
}
kernel void overrun(global const float *x, global float *y)
{
    int i = get_global_id(0);
    y[i] = x[i + (NUDGE > 0)];
}
kernel void aliased(global int *x, global int *y)
{
    x[1] += 5;
    y[1] = y[0] * 2;
}
"""


@pytest.fixture
def file(tmp_path):
    return write(tmp_path, "k.cl", SOURCE)


def diff(file, kernel, *options, kind="f32"):
    buffers = each("--arg", f"arange:{kind}:128", f"zeros:{kind}:128")
    return wavedbg(
        "diff", file, "--kernel", kernel, "--groups", 1, "--group-size", 128, *buffers, *options
    )


@pytest.mark.parametrize(
    "options, heading",
    [
        ((), "-O0 against -O2"),
        (("--arch", "gfx1201"), "-O0 against -O2"),
        (("-O1", "-O3"), "-O1 against -O3"),
        (
            ("--wave-size", "32,64", "--arch", "gfx1100,gfx1201"),
            "gfx1100 wave32 against gfx1201 wave64",
        ),
        (("--seed", "0,1", "-O0"), "seed 0 against seed 1"),
    ],
)
def test_a_sound_kernel_agrees_with_itself(options, heading):
    result = wavedbg("diff", EXAMPLES / "scan.toml", *options)
    assert result == (0, f"scan: {heading}\nNo difference in 2 buffers.\n", "")


def test_the_first_difference_is_shown_with_both_origins(file):
    result = diff(file, "nudged")
    assert result.status == 1
    assert f"y differs in {len(range(9, 128, 10))} of 128 elements, first at index 9." in result.out
    assert result.out.endswith("y[9] is 9 with -O0, and 9.001 with -O2.\n")
    for origin in result.out.split("\nWith ")[1:]:
        assert "k.cl:9:  y[i] = i < 3" in origin
        assert "x[9] = 9, an input" in origin


@pytest.mark.parametrize(
    "options, first", [(("--atol", 0.002), None), (("--atol", 0.0005), 9), (("--rtol", 2e-4), None)]
)
def test_a_tolerance(file, options, first):
    result = diff(file, "nudged", "--json", *options)
    assert (result.status, result.json["equal"]) == (first is not None, first is None)
    assert [mismatch["index"] for mismatch in result.json["mismatches"]] == [first] * bool(first)


def test_seeds_show_a_race(file):
    results = [
        diff(file, "racy", "--seed", f"0,{seed}", "--json", kind="u32") for seed in range(1, 5)
    ]
    differing = [result.json for result in results if result.status == 1]
    assert differing
    for record in differing:
        (mismatch,) = record["mismatches"]
        assert mismatch["name"] == "tickets"
        assert [run["origin"]["value"] for run in record["runs"]] == mismatch["values"]


def test_a_fault_in_one_build(file):
    result = diff(file, "overrun")
    assert result.status == 1
    assert "With -O0:\n  It ran to the end.\n\nWith -O2:\n  Fault (out-of-bounds)" in result.out
    sound, faulty = diff(file, "overrun", "--json").json["runs"]
    assert (sound["fault"], faulty["fault"]["line"], faulty["origin"]["steps"][0]["line"]) == (
        None,
        18,
        18,
    )


def test_json_has_no_bare_nan(tmp_path):
    file = write(tmp_path, "k.cl", SOURCE.replace("NUDGE 0.001f", "NUDGE NAN"))
    record = json.loads(diff(file, "nudged", "--json").out, parse_constant=pytest.fail)
    assert record["mismatches"][0]["values"] == [3, "nan"]


@pytest.mark.parametrize(
    "options, reason",
    [
        (("-O", "0,1,2"), "one value or two"),
        (("-O1",), "nothing is to differ"),
        (("--wave-size", "32,"), "not a valid integer"),
        (("--wave-size", "32,48"), "48"),
        (("--arch", "gfx1100,gfx9"), "gfx9"),
        (("--seed", "0,-1"), "seed must be"),
        (("--rtol", "nan"), "rtol must be"),
    ],
)
def test_bad_input(options, reason):
    result = wavedbg("diff", EXAMPLES / "scan.toml", *options)
    assert result.status == 2
    assert reason in result.err


def test_a_code_object_cannot_be_optimised_again(tmp_path):
    file = clang_opencl(tmp_path, "kernel void k(global int *x, global int *y) { *y = *x; }")
    assert "-O changes nothing" in diff(file, "k").err
    assert diff(file, "k", "--seed", "1,2").status == 0


def test_the_callers_arrays_are_left_alone(file):
    x, y = np.arange(16, dtype=np.float32), np.zeros(16, np.float32)
    one, other = (
        api.load(file, opt=opt)["nudged"].launch(x, y, groups=1, group_size=16) for opt in (0, 2)
    )
    comparison = api.diff(one, other)
    assert comparison.mismatches == (api.Mismatch("y", 9, (9, np.float32(9.001)), 1, 16),)
    assert [origin.subject for origin in comparison.origins] == ["y[9]"] * 2
    assert not y.any()
    with pytest.raises(api.InputError, match="different contents in y"):
        api.diff(one, api.load(file)["nudged"].launch(x, y + 1, groups=1, group_size=16))


def test_copies_overlap_as_the_arrays_do(file):
    x = np.zeros(4, np.int32)
    twin = api.load(file)["aliased"].launch(x, x[1:], groups=1, group_size=1).copy()
    twin.run()
    assert (twin.buffer("x").tolist(), x.any()) == ([0, 5, 10, 0], False)
