"""`wavedbg check`, the choice of checks, and findings in the debugger."""

import json
import shlex
import signal
import threading

import fastjsonschema
import numpy as np
import pytest

import wavedbg as package
from tests.support.cli import EXAMPLES, wavedbg
from tests.support.downloads import file_from_npm
from tests.support.programs import clang_opencl, write

# A race on line 5 against line 6, and a NaN from line 7.
TWO_BUGS = """\
kernel void k(global float* out, float zero) {
    local float tile[64];
    const int t = get_local_id(0);
    if (t == 0) printf("hello\\n");
    tile[t] = t;
    float value = tile[63 - t] * 0 + t;
    out[t] = (value - t) / zero;
}
"""
LAUNCH = ("--groups", 3, "--group-size", 64, "--arg", "zeros:f32:64", "--arg", "zero=0")
ONE_GROUP = ("--groups", 1, *LAUNCH[2:])


@pytest.fixture
def source(tmp_path):
    return write(tmp_path, "two bugs.cl", TWO_BUGS.replace("tile[t] = t;", "tile[t] = t + zero;"))


def kinds(*arguments):
    result = wavedbg("check", *arguments, "--json")
    assert result.status == bool(result.json["findings"])
    return sorted({finding["kind"] for finding in result.json["findings"]})


def test_a_correct_kernel_has_no_findings():
    result = wavedbg("check", EXAMPLES / "reduction.toml")
    assert (result.status, result.err) == (0, "")
    assert "No findings" in result.out


def test_a_report_has_the_source_the_names_and_who(source):
    result = wavedbg("check", source, *ONE_GROUP, "--only", "race")
    assert result.status == 1
    assert result.out.count("hello") == 1  # however often the launch was replayed
    assert "two bugs.cl:5: error: race on tile[32]: wave 1 writes at" in result.out
    assert "     5 |     tile[t] = t + zero;" in result.out
    assert "two bugs.cl:6: note: wave 0 reads tile[32] here" in result.out
    assert "in k, workgroup (0,0,0), wave 1, lanes 0-31" in result.out


def test_repeats_are_folded_with_a_count(source):
    def count(*launch):
        findings = wavedbg("check", source, *launch, "--only", "race", "--json").json["findings"]
        (in_lds,) = (each for each in findings if "tile" in each["message"])
        return in_lds["count"]

    assert count(*LAUNCH) == 3 * count(*ONE_GROUP)


@pytest.mark.parametrize("seed", [(), ("--seed", 5)])
def test_its_command_opens_the_debugger_at_that_moment(source, seed):
    for finding in wavedbg("check", source, *LAUNCH, *seed, "--json").json["findings"]:
        stop = wavedbg(*shlex.split(finding["command"])[1:], "--batch", "--json").json["stop"]
        assert [stop[key] for key in ("pc", "wave")] == [finding[key] for key in ("pc", "wave")]


def test_checks_can_be_chosen_and_findings_suppressed(source):
    launch = source, *ONE_GROUP
    assert kinds(*launch) == ["nan", "race", "uninitialized"]
    assert kinds(*launch, "--only", "nan,lane") == ["nan"]
    assert kinds(*launch, "--skip", "nan", "--skip", "uninitialized") == ["race"]
    for pattern in ("race", "race:k", "race:*.cl", "race:two bugs.cl:5", "race:two bugs.cl:6"):
        assert kinds(*launch, "--only", "race", "--suppress", pattern) == []
    for pattern in ("nan", "race:other", "race:two bugs.cl:7"):
        assert kinds(*launch, "--only", "race", "--suppress", pattern) == ["race"]
    assert kinds(*launch, "--suppress", "*:k") == []


def test_a_comment_hides_the_findings_that_it_names(tmp_path):
    def found(comment):
        text = TWO_BUGS.replace("tile[t] = t;", f"tile[t] = t + zero;  // {comment}")
        return kinds(write(tmp_path, "k.cl", text), *ONE_GROUP, "--only", "race")

    assert found("wavedbg: ignore nan, race") == found("wavedbg: ignore") == []
    assert found("wavedbg: ignore nan") == ["race"]


def test_a_fault_cannot_be_hidden():
    arguments = EXAMPLES / "overrun.toml", "--only", "nan", "--suppress", "*"
    assert kinds(*arguments) == ["out-of-bounds"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--only", "races"), "there is no check 'races'"),
        (("--suppress", "k.cl:5"), "there is no check 'k.cl'"),
        (("--only", "nan", "--skip", "nan"), "no check is left"),
        (("--sarif", "-", "--json"), "not both"),
        (("--sarif", "/nowhere/x.sarif"), "cannot write"),
        (("--device", "virtual"), "checks need the software GPU"),
    ],
)
def test_bad_choices_are_refused(options, cause):
    result = wavedbg("check", EXAMPLES / "saxpy.toml", *options)
    assert result.status == 2
    assert cause in result.err


def test_sarif_follows_its_schema(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert wavedbg("check", source, *ONE_GROUP, "--sarif", "out.sarif").status == 1
    document = json.loads((tmp_path / "out.sarif").read_text())
    schema = file_from_npm("@microsoft/jest-sarif", "lib/schemas/sarif-2.1.0-rtm.5.json")
    fastjsonschema.validate(json.loads(schema.read_text()), document, use_default=False)
    (race,) = (each for each in document["runs"][0]["results"] if each["ruleId"] == "race")
    place = race["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("two%20bugs.cl", 5)
    assert r"tile\[32\]" in race["message"]["text"]
    assert wavedbg("check", source, *ONE_GROUP, "--sarif", "-").json == document


def test_without_debug_information_it_gives_the_kernel_offset_and_instruction(tmp_path):
    text = "kernel void bare(global int* x) { *x = __builtin_amdgcn_workitem_id_x(); }"
    launch = "--groups", 1, "--group-size", 64, "--arg", "zeros:i32:1"
    result = wavedbg("check", clang_opencl(tmp_path, text), *launch)
    assert result.status == 1
    assert "\nbare+0x" in result.out
    assert "=> | global_store_b32" in result.out


def test_text_from_files_cannot_drive_the_terminal(tmp_path):
    text = TWO_BUGS.replace("tile[t] = t;", "tile[t] = t + zero;  // \x1b[2J[bold]")
    result = wavedbg("check", write(tmp_path, "a\x1b[31m.cl", text), *ONE_GROUP)
    assert "\x1b" not in result.out + result.err
    assert r"// \x1b[2J[bold]" in result.out


def racy(source, out=None):
    kernel = package.load(source, opt=0).kernel()
    return kernel.launch("zeros:f32:64" if out is None else out, 0.0, groups=1, group_size=64)


def test_check_leaves_the_results_in_the_arrays(source):
    out = np.zeros(64, np.float32)
    assert racy(source, out).check()
    assert np.isnan(out[32:]).all()


def test_the_debugger_stops_at_each_finding_in_both_directions(source):
    with racy(source).debug(check=True, only="race,nan") as session:
        session.add_breakpoint("5", "t == 40")
        stops = [session.resume() for _ in range(len(session.findings) + 2)]
        assert [stop.finding for stop in stops if stop.finding] == session.findings
        assert [stop.reason for stop in stops].count("breakpoint") == 1
        assert stops[-1].reason == "finished"
        back = [session.resume(reverse=True) for _ in stops]
        assert [stop.finding for stop in back] == [stop.finding for stop in stops[-2::-1]] + [None]

        while (stop := session.resume()).finding is None or stop.finding.kind != "race":
            pass
        assert (session.line, session.wave, session.read("t").value) == (5, 1, 32)


def test_an_edit_has_the_new_future_checked(source):
    with racy(source).debug(check=True, only="nan") as session:
        assert session.findings
        session.assign("zero = 1")
        assert session.execute("info findings").startswith("No findings.")
        assert session.resume().reason == "finished"


def test_a_finding_under_debug_sets_the_exit_status(source):
    arguments = "debug", source, *ONE_GROUP, "--batch", "-ex", "continue"
    assert wavedbg(*arguments).status == 0
    stopped = wavedbg(*arguments, "--check", "--only", "race")
    assert stopped.status == 1
    assert "[race]" in stopped.out
    assert "--only goes with --check" in wavedbg(*arguments, "--only", "race").err


def test_a_debug_trap_is_passed_by_the_checks_and_by_goto(tmp_path):
    text = "kernel void k(global int* x) { __builtin_debugtrap(); *x = get_local_id(0); }"
    kernel = package.load(write(tmp_path, "k.cl", text)).kernel()
    launch = kernel.launch("zeros:i32:1", groups=1, group_size=64)
    (finding,) = launch.check()
    with launch.debug() as session:
        session.go_to(finding.moment)
        assert (session.moment, session.wave) == (finding.moment, 1)


def test_ctrl_c_keeps_what_was_found(tmp_path):
    text = "kernel void k(volatile global int* x, global int* y) {\n*y = get_local_id(0);\n"
    source = write(tmp_path, "k.cl", text + "for (;;) x[get_local_id(0)] += 1; }")
    x = np.zeros(64, np.int32)
    launch = package.load(source).kernel().launch(x, "zeros:i32:1", groups=1, group_size=64)

    def interrupt():
        while x[63] < 10**6:
            threading.Event().wait(0.01)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        launch.check()
    assert [finding.kind for finding in caught.value.findings] == ["race"]
