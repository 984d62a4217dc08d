"""The pytest plugin, in runs of pytest on a small kernel library."""

import os
import re
import subprocess
import sys
import tomllib

import pytest

from tests.support.cli import EXAMPLES
from tests.support.programs import write

PROJECT = tomllib.loads((EXAMPLES.parent / "pyproject.toml").read_text())["project"]
(PLUGIN,) = PROJECT["entry-points"]["pytest11"].values()

KERNELS = """\
kernel void fill(global int *out)
{
    if (__builtin_amdgcn_wavefrontsize() == 32)
        out[get_global_id(0)] = 32;
    else
        out[get_global_id(0)] = 64;
    if (out[get_global_id(0)] == 0)
        out[0] = 0;
}

kernel void racy(global int *out)
{
    out[0] = get_global_id(0);
}
"""
PREAMBLE = """\
import numpy as np
import pytest
import wavedbg

def run(program, name, size=128):
    out = np.zeros(size, np.int32)
    program[name].launch(out, groups=2, group_size=64).run()
    return out
"""
ON_EVERY_TARGET = """
@pytest.fixture(scope="module")
def program(wavedbg_target):
    return wavedbg_target.load("kernels.cl", opt=0)

def test_fill(program, wavedbg_target):
    assert program.arch == wavedbg_target.arch
    assert (run(program, "fill") == wavedbg_target.wave_size).all()
"""


@pytest.fixture
def run_pytest(tmp_path):
    write(tmp_path, "kernels.cl", KERNELS)

    def run(tests, *options):
        write(tmp_path, "test_library.py", tests)
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-p", PLUGIN, "--strict-markers", "-rA", *options],
            cwd=tmp_path,
            env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        outcomes = re.findall(r"^(PASSED|FAILED|ERROR) test_library.py::(\S+)", done.stdout, re.M)
        return {name: outcome for outcome, name in outcomes}, done.stdout

    return run


def test_other_runs_import_nothing_but_the_plugin(run_pytest):
    outcomes, text = run_pytest("import sys\ndef test_plain(): print('has', *sys.modules)")
    assert outcomes == {"test_plain": "PASSED"}
    modules = re.search(r"^has (.*)", text, re.M)[1].split()
    ours = {name for name in modules if name.startswith(("wavedbg", "numpy"))}
    assert ours == {"wavedbg", "wavedbg.errors", "wavedbg.hosts", "wavedbg.hosts.pytest", PLUGIN}
    assert "coverage" not in text.partition("short test summary")[2]


def test_options_and_markers_choose_the_targets(run_pytest):
    tests = """
import pytest
pytestmark = pytest.mark.wavedbg(wave_size=64)

def test_module(wavedbg_target): ...

@pytest.mark.wavedbg(wave_size=[32, 64])
def test_closest(wavedbg_target): ...

@pytest.mark.wavedbg(arch="gfx1100")
def test_none(wavedbg_target): ...
"""
    outcomes, text = run_pytest(tests, "--wavedbg-arch=gfx1201")
    assert set(outcomes) == {
        "test_module[gfx1201-wave64]",
        "test_closest[gfx1201-wave32]",
        "test_closest[gfx1201-wave64]",
    }
    assert "1 skipped" in text
    assert "not 'gfx900'" in run_pytest(tests.replace("gfx1100", "gfx900"))[1]
    assert "marker takes only arch=" in run_pytest(tests.replace("arch=", "gpu="))[1]


def test_coverage_adds_up_over_workers_and_lcov_reads_it(run_pytest, tmp_path):
    options = ["-p", "xdist", "-n2", "--wavedbg-cov=out/kernels.info"]
    outcomes, text = run_pytest(PREAMBLE + ON_EVERY_TARGET, *options)
    assert list(outcomes.values()) == ["PASSED"] * 4
    report = tmp_path / "out/kernels.info"
    counts = {int(at): int(n) for at, n in re.findall(r"DA:(\d+),(\d+)", report.read_text())}
    assert [counts[line] for line in (4, 6, 7, 8, 13)] == [2, 2, 4, 0, 0]
    assert re.search(r"kernels\.cl +\d+ +\d+% +lines 8, 13", text)

    hit = sum(map(bool, counts.values()))
    for command in (["lcov", "--summary"], ["genhtml", "-o", tmp_path / "html"]):
        done = subprocess.run([*command, report], capture_output=True, text=True, check=True)
        assert f"({hit} of {len(counts)} lines)" in done.stdout + done.stderr
        assert "WARNING" not in done.stderr
    (page,) = (tmp_path / "html").rglob("kernels.cl.gcov.html")
    assert re.search(r'"(lineNoCov|tlaUNC)">.*out\[0\] = 0;', page.read_text())


def test_a_report_that_cannot_be_written_is_refused_before_the_tests(run_pytest):
    outcomes, text = run_pytest("def test_plain(): ...", "--wavedbg-cov=kernels.cl/report")
    assert not outcomes
    assert "ERROR: cannot write" in text


CHECKED = """
PROGRAM = wavedbg.load("kernels.cl", opt=0)

def test_correct():
    assert (run(PROGRAM, "fill") == 32).all()

def test_race():
    try:
        run(PROGRAM, "racy")
    except Exception:
        pass

@pytest.mark.wavedbg(check=False)
def test_unchecked():
    run(PROGRAM, "racy")

@pytest.mark.wavedbg(suppress=["race:kernels.cl:13"])
def test_suppressed():
    run(PROGRAM, "racy")

def test_expected_fault():
    with pytest.raises(wavedbg.Fault):
        run(PROGRAM, "fill", size=100)

def test_expected_finding():
    assert PROGRAM["racy"].launch("zeros:i32:1", groups=2, group_size=64).check()

def test_the_kernel_runs_once_on_the_real_arrays(capsys):
    out = np.zeros(1, np.int32)
    wavedbg.load("once.cl").kernel().launch(out, groups=1, group_size=1).run()
    assert (out[0], capsys.readouterr().out) == (1, "once")
"""


def test_findings_fail_a_test_only_when_asked(run_pytest, tmp_path):
    write(tmp_path, "once.cl", 'kernel void once(global int *n) { ++*n; printf("once"); }')
    assert list(run_pytest(PREAMBLE + CHECKED)[0].values()) == ["PASSED"] * 7

    options = ["-p", "xdist", "-n2", "--wavedbg-check", "--wavedbg-cov=kernels.info"]
    outcomes, text = run_pytest(PREAMBLE + CHECKED, *options)
    assert outcomes.pop("test_race") == "FAILED"
    assert list(outcomes.values()) == ["PASSED"] * 6, text
    assert re.search(r"kernels\.cl:13: error: .*\[race\]", text)
    assert "DA:13,4\n" in (tmp_path / "kernels.info").read_text()


HANGING = """
def launch():
    return wavedbg.load("waits.cl", opt=0).kernel().launch("zeros:i32:1", groups=1, group_size=1)

def test_expected():
    assert [finding.kind for finding in launch().check()] == ["hang"]

def test_unexpected():
    launch().run()
"""


def test_a_kernel_that_hangs_does_not_hang_coverage(run_pytest, tmp_path):
    text = "kernel void k(volatile global int *flag) {\nwhile (!*flag);\n*flag = 0;\n}"
    write(tmp_path, "waits.cl", text)
    outcomes, text = run_pytest(PREAMBLE + HANGING, "--wavedbg-check", "--wavedbg-cov=k.info")
    assert outcomes == {"test_expected": "PASSED", "test_unexpected": "FAILED"}
    assert "[hang]" in text
