"""Shaders on the command line: what is said, how arguments are named, and what is refused."""

import json
import random
import re
import subprocess

import numpy as np
import pytest

import wavedbg as library
from tests.support import mesa
from tests.support.cli import EXAMPLES, each, wavedbg
from tests.support.shaders import SOURCES, glslang, line_of, load, with_new_tools
from wavedbg.program.shaders import Shader
from wavedbg.program.shaders.glslang import compile_source
from wavedbg.program.toolchain import Options
from wavedbg.radv import trial

RACY = [SOURCES / "racy.comp", "--groups", 1, "--arg", "arange:f32:128"]
DRAWS = "layout(r32f, binding = 1) uniform image2D picture;\n"
DRAWS += "void main() { imageStore(picture, ivec2(0), vec4(0)); }"
SIZED = "layout(constant_id = 0) const int N = 1; void main() {{ int a[{}]; a[N] = 1; }}"
SCALE = """\
#version 450
layout(local_size_x_id = 3) in;
layout(constant_id = 4) const int ADDED = 0;
layout(set = 1, binding = 2) buffer Numbers { int v[]; } numbers;
layout(binding = 0) uniform Settings { int factor; };
layout(push_constant) uniform Push { uint count; } push;
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < push.count) numbers.v[i] = numbers.v[i] * factor + ADDED;
}
"""


@pytest.fixture(autouse=True)
def stock_driver(monkeypatch):
    monkeypatch.setenv("VK_ICD_FILENAMES", mesa.stock()["VK_ICD_FILENAMES"])


@pytest.fixture(scope="module")
def scale(tmp_path_factory):
    (path := tmp_path_factory.mktemp("scale") / "scale.comp").write_text(SCALE)
    return path


def refusal(*arguments):
    result = wavedbg(*arguments)
    assert result.status == 2, result
    return result.err


@pytest.mark.parametrize(
    "words",
    [
        "--group-size 4 --spec 4=-7 --arg numbers=@ --arg factor=3 --arg push.count=6",
        "--spec 3=4 --spec ADDED=-7 --arg Numbers=@ --arg Settings.factor=3 --arg count=6",
        "--spec 3=4 --arg ADDED=-7 --arg 1.2=@ --arg 0.0.factor=3 --arg Push.count=6",
        "--spec 3=4 --spec 4=-7 --arg v=@ --arg 0=3 --arg 6",
    ],
)
def test_every_way_of_naming_an_argument(scale, tmp_path, words):
    words = words.replace("@", "arange:i32:8").split()
    result = wavedbg("run", scale, "--groups", 2, *words, "--save", f"Numbers={tmp_path}/out.npy")
    assert result.status == 0, result.err
    assert np.load(tmp_path / "out.npy").tolist() == [3 * n - 7 for n in range(6)] + [6, 7]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--arg factor=3 --arg count=1", "missing argument numbers"),
        ("--arg v=3 --arg factor=3 --arg count=1", "needs a whole buffer"),
        ("--arg 1.3=zeros:i32:4", "no binding 3 in set 1"),
        ("--arg number=zeros:i32:4", "it has factor, numbers, push"),
        ("--spec 9=1", "there are 3 (local_size_x), 4 (ADDED)"),
        ("--spec ADDED=1.5", "needs an integer"),
        ("--spec ADDED", "ID=V"),
        ("--group-size 2048", "2048 is not from 1 to 1024"),
        ("--spec 3=4 --spec 4=-7 --group-size 8", "requires a group size of 4,1,1"),
        ("--arg v=zeros:i32:4 --arg factor=3 --arg count=1 --lds 16", "dynamic LDS"),
    ],
)
def test_wrong_arguments(scale, words, message):
    assert message in refusal("run", scale, "--groups", 1, *words.split())


def test_info_lists_what_the_shader_takes(scale):
    (kernel,) = wavedbg("info", scale, "--spec", "3=4", "--spec", "4=-7", "--json").json["kernels"]
    places = [(b["set"], b["binding"], b["kind"], *b["declarations"]) for b in kernel["bindings"]]
    assert places == [
        (0, 0, "uniform", "Settings { int factor; }"),
        (1, 2, "storage", "Numbers { int v[]; } numbers"),
    ]
    constants = [(c["id"], c["name"], c["value"]) for c in kernel["specialisation_constants"]]
    assert constants == [(3, "local_size_x", 4), (4, "ADDED", -7)]
    assert (kernel["group_size"], kernel["wave_size"], kernel["unsupported"]) == ([4, 1, 1], 64, [])
    assert re.search(r"push constants +Push { uint count; } push", wavedbg("info", scale).out)


def test_a_launch_file_specialises_for_every_command():
    (kernel,) = wavedbg("info", EXAMPLES / "matvec.toml", "--json").json["kernels"]
    assert kernel["group_size"] == [128, 1, 1]


def test_each_command_says_which_code_is_in_force():
    for command in (["run", *RACY], ["info", RACY[0]], ["disasm", RACY[0]]):
        assert "This is the code that ships" in wavedbg(*command).out
    assert "is instrumented" in wavedbg("debug", *RACY, "--batch").out
    assert wavedbg("run", *RACY, "-O", 0, "--json").json["instrumented"]


def test_shipped_code_without_lines_still_has_names_and_says_what_it_lacks():
    commands = "break 9", "print i", "continue", "print data[127]"
    result = wavedbg("debug", *RACY, "-O", 2, "-D", "FIXED", "--batch", *each("-ex", *commands[1:]))
    assert re.search(r"\$1 = <.*use -O 0>(.|\n)*\$2 = 0\n", result.out)
    result = wavedbg("debug", *RACY, "-O", 2, "--batch", "-ex", commands[0])
    assert "no line information; use -O 0" in result.err


def test_check_finds_a_missing_barrier_and_its_line():
    result = wavedbg("check", *RACY, "--only", "race", "--json")
    (race,) = result.json["findings"]
    lines = line_of("racy.comp", "tile[i] ="), line_of("racy.comp", "= tile[")
    assert (result.status, race["kind"], race["line"] in lines) == (1, "race", True)
    assert "tile[" in race["message"]
    assert "-O 0" in race["command"]
    assert wavedbg("check", *RACY, "-D", "FIXED").status == 0


def test_a_launch_s_findings_have_lines_and_its_results_are_the_shipped_code_s():
    def checked(**options):
        data = np.arange(128, dtype="f4")
        launch = load(SOURCES / "racy.comp").launch(data, groups=1)
        return launch.check(only="race", **options), data

    ((race,), data), (shipped, expected) = checked(), checked(twin=False)
    assert race.line in (line_of("racy.comp", "tile[i] ="), line_of("racy.comp", "= tile["))
    assert race.in_twin
    assert [(each.line, each.in_twin) for each in shipped] == [(None, False)]
    assert data.tobytes() == expected.tobytes() != np.arange(128, dtype="f4").tobytes()


def test_headers_that_include_each_other_need_a_guard(tmp_path):
    (main := tmp_path / "main.comp").write_text('#version 450\n#include "a.glsl"\nvoid main() {}\n')
    (tmp_path / "a.glsl").write_text('#include "b.glsl"\n/*\n#include "a.glsl"\n*/\n')
    (tmp_path / "b.glsl").write_text('#pragma once\n#include "a.glsl"\n')
    assert "a.glsl includes b.glsl includes a.glsl, without end" in refusal("info", main)
    (tmp_path / "b.glsl").write_text('#ifndef B\n#define B\n#include "a.glsl"\n#endif\n')
    assert compile_source(main, Options()).image


def test_run_sums_up_records_briefly_and_still_shows_numbers(scale, tmp_path):
    np.save(records := tmp_path / "blocks.npy", np.zeros(8, "f2, 34i1"))
    launch = "--groups", 1, *each("--arg", "factor=1", "count=0")
    assert re.search(
        r"struct\[8\] +288 bytes", wavedbg("run", scale, *launch, "--arg", f"v={records}").out
    )
    assert "{0, 1, 2, 3}" in wavedbg("run", scale, *launch, "--arg", "v=arange:bf16:4").out


def test_a_second_load_needs_no_driver_until_something_changes(tmp_path, monkeypatch):
    (header := tmp_path / "value.glsl").write_text("#define VALUE 1\n")
    source = '#version 450\n#include "value.glsl"\nlayout(binding = 0) buffer B { int b; };\n'
    (path := tmp_path / "put.comp").write_text(source + "void main() { b = VALUE; }\n")
    trials, run_trial = [], trial.run_trial
    monkeypatch.setattr(trial, "run_trial", lambda *given: trials.append(1) or run_trial(*given))

    def result(driver):
        load(path, driver=driver).launch(b := np.zeros(1, "i4"), groups=1).run()
        return b[0], len(trials)

    assert [result(mesa.stock()), result(mesa.stock())] == [(1, 1), (1, 1)]
    assert result(mesa.backports()) == (1, 2)
    header.write_text("#define VALUE 2\n")
    assert result(mesa.stock()) == (2, 3)


def test_a_module_may_have_several_entry_points_and_any_suffix(tmp_path):
    source = "#version 450\nlayout(binding = 0) buffer B { int b; };\nvoid main() { b = N; }\n"
    (path := tmp_path / "put.comp").write_text(source)
    parts = [
        glslang(path, tmp_path / name, f"-DN={n}", "-e", name, "--source-entrypoint", "main")
        for n, name in enumerate(("first", "second"), 1)
    ]
    path.write_text(f"#version 450\n{DRAWS}")
    parts.append(glslang(path, tmp_path / "third", "-e", "third", "--source-entrypoint", "main"))
    subprocess.run(["spirv-link", *parts, "-o", tmp_path / "both.bin"], check=True)
    program = library.load(tmp_path / "both.bin", opt=0)
    program["second"].launch(b := np.zeros(1, "i4"), groups=1).run()
    assert ([kernel.name for kernel in program], b[0]) == (["first", "second"], 2)
    assert "glslang -g" in program["first"].caveat
    with pytest.raises(library.InputError, match="third uses picture"):
        program["third"]


def test_spirv_without_names_takes_arguments_by_place(scale, tmp_path):
    module = glslang(scale, tmp_path / "bare.spv", "-g0")
    words = ["--spec", "3=4", "--arg", "1.2=arange:i32:4", "--arg", "0.0=5", "--arg", "push=3"]
    result = wavedbg("run", module, "--groups", 1, *words)
    assert "{0, 5, 10, 3}" in result.out, result.err


@pytest.mark.parametrize(
    ("name", "body", "message"),
    [
        ("a.comp", "void main() {\n  nothing();\n}", "a.comp:3: 'nothing'"),
        ("a.comp", '#include "b.glsl"\nvoid main() {}', "a.comp:2: '#include'"),
        ("a.frag", "void main() {}", "is a fragment shader"),
        ("a.wgsl", "", "convert it with naga"),
        ("a.comp", "shared int s[20000]; void main() { s[0] = 1; }", "80,000 bytes"),
        ("a.comp", SIZED.format("N - 1"), "(int[0]) has an array of length 0"),
        ("a.comp", SIZED.format("N << 28"), "limit is 256 KiB"),
        ("a.comp", DRAWS, "uses picture: images"),
    ],
)
def test_source_that_cannot_be_run(tmp_path, name, body, message):
    (tmp_path / name).write_text(f"#version 450\n{body}\n")
    assert message in refusal("info", tmp_path / name)


def test_spirv_that_cannot_be_run(tmp_path, scale):
    (vertex := tmp_path / "a.vert").write_text("#version 450\nvoid main() {}\n")
    assert "main is a vertex shader" in refusal("info", glslang(vertex, tmp_path / "a.spv"))
    whole = glslang(scale, tmp_path / "a.spv").read_bytes()
    multiply = whole.rindex((5 << 16 | 132).to_bytes(4, "little"))
    as_floats = whole[:multiply] + b"\x85" + whole[multiply + 1 :]
    for data, message in [
        (b"", "not SPIR-V"),
        (whole[:-2], "cut short"),
        (whole[: multiply + 8], "runs past the end"),
        (as_floats, "invalid SPIR-V: Expected floating scalar"),
    ]:
        (tmp_path / "a.spv").write_bytes(data)
        assert message in refusal("info", tmp_path / "a.spv")


def test_damaged_spirv_is_refused_or_instrumented_but_never_breaks_us(tmp_path):
    words = np.fromfile(glslang(SOURCES / "flow.comp", tmp_path / "a.spv", "-g"), "u4")
    rng, refused = random.Random(0), 0
    for _ in range(60):
        damaged = words.copy()
        damaged[rng.randrange(5, len(words))] = rng.choice([0, 1, 7, 40, 2**16 + 5, 2**32 - 1])
        try:
            Shader(damaged.tobytes()).instrumented()
        except library.InputError:
            refused += 1
    assert 20 < refused < 60


def test_a_driver_that_is_missing_old_or_short_of_a_feature(scale, monkeypatch):
    assert "too old for gfx1201" in refusal("info", scale, "--arch", "gfx1201")
    monkeypatch.setenv("PATH", with_new_tools()["PATH"])
    assert "VK_KHR_cooperative_matrix, which Mesa 22" in refusal("info", SOURCES / "coopmat.comp")
    monkeypatch.setenv("VK_ICD_FILENAMES", mesa.lavapipe()["VK_ICD_FILENAMES"])
    assert "needs RADV" in refusal("info", scale)
    monkeypatch.setenv("PATH", "")
    assert "glslang-tools" in refusal("info", scale)


def test_a_driver_that_crashes_takes_only_its_own_process(scale, tmp_path, monkeypatch):
    (source := tmp_path / "crash.c").write_text(
        "__attribute__((constructor)) static void crash(void) { __builtin_trap(); }"
    )
    broken = tmp_path / "libvulkan_radeon.so"
    subprocess.run(["clang-22", "-shared", "-o", broken, source], check=True)
    driver = {"library_path": str(broken), "api_version": "1.3.230"}
    (tmp_path / "icd.json").write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    monkeypatch.setenv("VK_ICD_FILENAMES", str(tmp_path / "icd.json"))
    assert "the driver crashed" in refusal("info", scale)
