"""Capture files: what they keep, and what becomes of those that are damaged."""

import io
import json
import random
import struct
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import wavedbg
from tests.support.cli import each
from tests.support.cli import wavedbg as command
from tests.support.programs import write
from tests.support.sessions import saxpy
from wavedbg.api.launch import launch_of, prepared_of

# These stand for users' files, so never write them anew. Each holds its own source.
STORED = Path(__file__).parent / "captures"
# Triton's `scale` halves columns 4 to 35 of arange(160).reshape(4, 40).
VERSION_1 = STORED / "version-1.wdbg"
HEADER = struct.Struct("<8sIIQQ")  # as docs/captures.md has it

SOURCE = """\
typedef struct Job { global int *data; int steps[2]; global struct Job *next; } Job;
kernel void stride(Job job, local int *spare) {
    local int shared[32];
    int i = get_local_id(0);
    shared[i] = spare[i] = job.data[i] * job.steps[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    job.data[i] = shared[31 - i] + get_global_offset(0);
    if (i == 0) printf("last %d\\n", spare[31]);
}
"""


def rewritten(folder, change):
    """The version 1 file with a changed manifest, and a checksum to match."""
    data = VERSION_1.read_bytes()
    magic, version, _, offset, _ = HEADER.unpack_from(data)
    change(manifest := json.loads(data[offset:]))
    text = json.dumps(manifest).encode()
    body = data[HEADER.size : offset] + text
    path = folder / "changed.wdbg"
    path.write_bytes(HEADER.pack(magic, version, zlib.crc32(body), offset, len(text)) + body)
    return path


def test_a_launch_comes_back_without_its_source_file(tmp_path, capsys):
    source = write(tmp_path, "stride.cl", SOURCE)
    job = {"data": np.arange(32, dtype=np.int32), "steps": [0, 3], "next": None}
    kernel = wavedbg.load(source, arch="gfx1201", opt=0, flags=["-cl-std=CL2.0"]).kernel()
    launch = kernel.launch(job, "local:128", groups=1, group_size=32, global_offset=100)
    launch.capture(tmp_path / "one")
    source.write_text("something else\n" * 20)

    again = wavedbg.load(tmp_path / "one").captured()
    with again.copy().debug() as session:
        assert "job.data[i] = shared[31 - i]" in session.execute("break 7\ncontinue")
        assert session.read("shared[2] + spare[3] + job.steps[1]").value == 6 + 9 + 3
    again.run()
    assert again.buffer("job.data").tolist() == [100 + 3 * i for i in reversed(range(32))]
    again.run()
    assert capsys.readouterr().out == "last 93\nlast 300\n"


def test_the_console_captures_the_start_whatever_has_run(tmp_path):
    with saxpy().debug() as session:
        session.execute(f"continue\ncapture {tmp_path}/start")
        assert session.finished
        assert session.read("y[3]").value == 6.5
    assert wavedbg.load(tmp_path / "start").captured().buffer("y").tolist() == [0.5] * 100


def test_version_1_still_opens(tmp_path):
    wanted = np.arange(160, dtype=np.float32).reshape(4, 40)[:, 4:36] / 2
    assert command("run", VERSION_1, "--save", f"rows={tmp_path}/rows.npy").status == 0
    assert np.array_equal(np.load(tmp_path / "rows.npy"), wanted)
    assert "scale(float* rows, int stride, float factor, constexpr int WIDTH)" in (
        command("info", VERSION_1).out
    )
    commands = each("-ex", "break 10 if blockIdx.x == 1", "continue", "print values", "i buffers")
    shown = command("debug", VERSION_1, "--batch", *commands).out
    for text in ("tl.store(places, values * factor)", "$1 = {44}", "float[4][32]", "(40, 1)"):
        assert text in shown
    assert command("check", VERSION_1, "--json").json["findings"] == []


def test_version_1_of_a_hip_kernel():
    program, printed = wavedbg.load(STORED / "version-1-hip.wdbg"), io.StringIO()
    assert (program.arch, program.kernel().wave_size, program.opt) == ("gfx1201", 64, None)
    (finding,) = (launch := program.captured()).check(output=printed)
    assert (finding.kind, finding.line, printed.getvalue()) == ("uninitialized", 15, "low is 5\n")
    y = -3 * (7 - np.arange(8)) + 9 * 2 + 100
    assert np.array_equal(launch.buffer("y"), y.reshape(2, 4))
    with program.captured().debug() as session:
        assert "unset[i] = unset[i + 8] * gain.z;" in session.execute("break 15\ncontinue")
        assert session.read("recipe").text == (
            "{mode = Subtract, twice = true, low = 5, high = 9, steps = {0, 3},"
            " first = {weight = 2, next = 0x0}}"
        )
        values = [session.read(name).value for name in ("tile[2]", "spare[7]", "bias", "gain.z")]
        assert values == [6, 18, 100, 3]


def test_version_1_of_an_opencl_kernel():
    """Two groups of 4 along y, with a global offset of (5, 7) and a `local` argument."""
    launch = wavedbg.load(STORED / "version-1-opencl.wdbg").captured()
    with launch.debug() as session:
        assert session.work_item(1) == (6, 7, 0)
        assert session.resume().reason == "finished"
    expected = [[10 * x + 1000 * y + 2 for x in range(5, 9)] for y in (7, 8)]
    assert launch.buffer("out").tolist() == expected


def test_version_1_of_a_shader():
    program = wavedbg.load(STORED / "version-1-shader.wdbg")
    described = program.kernel().describe()
    assert [(each["set"], each["binding"]) for each in described["bindings"]] == [(0, 0), (1, 2)]
    with (launch := program.captured()).debug() as session:
        session.execute("break 14 if i == 2\ncontinue")
        names = ("scaled", "tile[7]", "STEP", "shift", "settings.gain")
        assert [session.read(name).value for name in names] == [6, 21, 20, 100, 3]
        session.resume()
    assert launch.buffer("data").tolist() == [3 * (7 - i) + 100 + 20 for i in range(8)]


def test_an_empty_buffer_stays_unwritten(tmp_path):
    saxpy(x="empty:f32:100").capture(tmp_path / "empty")
    findings = wavedbg.load(tmp_path / "empty").captured().check()
    assert [finding.kind for finding in findings] == ["uninitialized"]


def test_the_whole_dispatch_is_kept(tmp_path):
    launch = prepared_of(saxpy())
    launch = replace(launch, dispatch=replace(launch.dispatch, first_group=(1, 0, 0)))
    launch_of(launch).capture(tmp_path / "based")
    assert prepared_of(wavedbg.load(tmp_path / "based").captured()).dispatch == launch.dispatch


def test_a_view_keeps_its_gaps(tmp_path):
    def shifted(manifest):
        manifest["extents"][0]["address"] -= 16

    findings = wavedbg.load(rewritten(tmp_path, shifted)).captured().check()
    assert {finding.kind for finding in findings} == {"out-of-bounds"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--groups", "2"], "has its own grid and arguments"),
        (["--lds", "0"], "has its own grid and arguments"),
        (["--arg", "stride=3"], "has its own grid and arguments"),
        (["--arch", "gfx1201"], "captured on gfx1100, not gfx1201"),
    ],
)
def test_a_capture_is_its_own_launch(options, cause):
    result = command("run", VERSION_1, *options)
    assert result.status == 2
    assert cause in result.err


def test_a_file_that_is_cut_short_or_changed_is_refused(tmp_path):
    data, path = VERSION_1.read_bytes(), tmp_path / "bad.wdbg"
    for size in (8, 31, 32, 500, len(data) - 1):
        path.write_bytes(data[:size])
        with pytest.raises(wavedbg.InputError, match=r"bad\.wdbg: the capture is cut short"):
            wavedbg.load(path)
    for place in (*range(12, 32), *random.Random(0).sample(range(32, len(data)), 50)):
        path.write_bytes(data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :])
        with pytest.raises(wavedbg.InputError, match="capture"):
            wavedbg.load(path)
    path.write_bytes(data[:8] + b"\2" + data[9:])
    with pytest.raises(wavedbg.InputError, match="version 1, not 2; a newer wavedbg can open it"):
        wavedbg.load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m["memory"][0]["data"].update(size=2**50), "the limit is 64 GiB"),
        (lambda m: m["code"].update(size=2**33), "the limit is 4 GiB"),
        (lambda m: m["memory"][0]["data"].update(size=1), "does not expand to its 1 bytes"),
        (lambda m: m["memory"][0]["data"].update(offset=1), "is not valid zstd"),
        (lambda m: m["memory"].append(m["memory"][0]), "two ranges of its memory overlap"),
        (lambda m: m["dispatch"].update(group_size=[64, 64, 1]), "dispatch.group_size"),
        (lambda m: m["dispatch"].update(entry=0), "no code where the dispatch begins"),
        (lambda m: m["extents"][0]["view"].update(element="O8"), r"extents\[0\].view.element"),
        (lambda m: m["extents"][0]["view"].update(strides=[999, 4]), "does not fit its memory"),
    ],
)
def test_a_manifest_is_not_trusted(tmp_path, change, cause):
    with pytest.raises(wavedbg.InputError, match=cause):
        wavedbg.load(rewritten(tmp_path, change)).captured()


def test_no_value_in_a_manifest_leads_to_a_traceback(tmp_path):
    chance = random.Random(1)

    def places(value):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield value, key
            yield from places(inner) if isinstance(inner, dict | list) else ()

    def change(manifest):
        holder, key = chance.choice(list(places(manifest)))
        holder[key] = chance.choice([None, -1, 0, 1, 3, 2**64, 0.5, "", "x", [], {}, True])

    commands = each("-ex", "info buffers", "info args", "next 2", "info locals")
    statuses = {
        command("debug", rewritten(tmp_path, change), "--batch", *commands).status
        for _ in range(200)
    }
    assert {0, 2} <= statuses


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    path = write(tmp_path, "kept.wdbg", "precious")
    monkeypatch.setattr("wavedbg.program.limits.CAPTURE", 4096)
    with pytest.raises(wavedbg.InputError, match="the capture, decompressed, is"):
        saxpy().capture(path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [
        (path.name, "precious")
    ]
