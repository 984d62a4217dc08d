import numpy as np
import pytest

from tests.support.cli import each, wavedbg
from tests.support.programs import write

SOURCE = """\
#include "bias.h"
typedef struct { int scale, shift; } Line;
kernel void k(global const int *x, global int *y, Line line)
{
    int i = get_global_id(0);
    y[i] = x[i] * line.scale + line.shift + BIAS + EXTRA;
}
"""
LAUNCH = """\
version = 1
file = "src/k.cl"
groups = 1
group_size = [2]
includes = ["inc"]
defines = ["EXTRA=100"]

[args]
x = "x.npy"
y = "zeros:i32:3"
line = { scale = 2, shift = 0 }
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """From a folder other than that of the launch file."""
    folder = tmp_path / "project"
    write(folder, "src/k.cl", SOURCE)
    write(folder, "inc/bias.h", "#define BIAS 1000\n")
    np.save(folder / "x.npy", np.array([1, 2, 3], np.int32))
    np.save(tmp_path / "x.npy", np.array([7, 8, 9], np.int32))
    monkeypatch.chdir(tmp_path)

    def run(text, *options):
        write(folder, "launch.toml", text)
        result = wavedbg("run", "project/launch.toml", *options, "--save", "y=y.npy")
        return np.load("y.npy").tolist() if result.status == 0 else (result.status, result.err)

    return run


@pytest.mark.parametrize("text", [LAUNCH, "\ufeff" + LAUNCH.replace("\n", "\r\n")], ids=["", "dos"])
def test_paths_are_relative_to_the_file(run, text):
    assert run(text) == [1102, 1104, 0]


def test_arguments_as_a_list(run):
    listed = 'args = ["x.npy", "y=zeros:i32:3", { scale = 3, shift = 1 }]'
    assert run(LAUNCH.partition("[args]")[0] + listed) == [1104, 1107, 0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--group-size", "3"], [1102, 1104, 1106]),
        (["-DEXTRA=200"], [1202, 1204, 0]),
        (each("--arg", "line.shift=10"), [1112, 1114, 0]),
        (each("--arg", "line=1,5"), [1106, 1107, 0]),
        (each("--arg", "0=x.npy"), [1114, 1116, 0]),
    ],
)
def test_the_command_line_overrides(run, options, expected):
    assert run(LAUNCH, *options) == expected


def test_an_overridden_file_is_not_read(run):
    assert run(LAUNCH.replace("x.npy", "absent.npy"), "--arg", "x=x.npy") == [1114, 1116, 0]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("version = 1", "version = 2\nnew = 1", "version 1, not 2; a newer wavedbg can open it"),
        ("version = 1", "version = true", "version must be an integer"),
        ("group_size", "group-size", "unknown key 'group-size'; did you mean 'group_size'?"),
        ("groups = 1", "groups = true", "groups must be an integer or a list"),
        ("groups = 1", "groups = []", "one to three"),
        ("groups = 1", "groups = ", "not valid TOML"),
        ('["inc"]', '"inc"', "includes must be a list of strings"),
        ('file = "src/k.cl"', "", "'file' is missing"),
        ("src/k.cl", r"a\u0000.cl", "cannot read"),
        ('"x.npy"', r'"\u0000.npy"', "argument x"),
        ('"x.npy"', "2020-01-01", "needs a buffer"),
        ("shift = 0", "shove = 0", "no field 'shove'"),
    ],
)
def test_a_bad_launch_file_is_refused(run, old, new, reason):
    status, message = run(LAUNCH.replace(old, new))
    assert status == 2
    assert reason in message
