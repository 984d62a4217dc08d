import resource
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.support.cli import COMMAND, EXAMPLES, each, wavedbg
from tests.support.programs import assembly, clang_opencl, write

SAXPY = EXAMPLES / "saxpy.toml"
GRID = ["--groups", "1", "--group-size", "8"]
BARE = [EXAMPLES / "saxpy.cl", *GRID]
ARGUMENTS = each("--arg", "arange:f32:8", "zeros:f32:8", "2", "8")


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(*arguments, name="y"):
    result = wavedbg("run", *arguments, "--save", f"{name}=out.npy")
    assert result.status == 0, result.err
    return np.load("out.npy")


def test_the_first_command_of_the_readme():
    result = wavedbg("debug", SAXPY, "-ex", "break 7", "-ex", "continue", "--batch")
    assert (result.status, result.err) == (0, "")
    assert "at -O0 by clang" in result.out
    assert result.out.splitlines()[-2:] == [
        "Breakpoint 1, saxpy at saxpy.cl:7, workgroup (0,0,0), wave 0, EXEC 0xffffffff",
        "7               y[i] = scaled + y[i];",
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        ["arange:f32:8", "zeros:f32:8", "2", "8"],
        ["n=8", "a=f32:2", "y=zeros:f32:8", "x=arange:f32:8"],
        ["3=8", "y=zeros:f32:8", "arange:f32:8", "2.0"],
    ],
)
@pytest.mark.parametrize("name", ["y", "1"])
def test_arguments_by_order_name_and_position(arguments, name):
    result = saved(*BARE, *each("--arg", *arguments), name=name)
    assert_array_equal(result, np.arange(0, 16, 2, dtype=np.float32), strict=True)


def test_a_pointer_into_another_argument():
    result = saved(*BARE, *each("--arg", "y+16", "arange:f32:8", "10", "4"))
    assert result.tolist() == [40, 51, 62, 73, 4, 5, 6, 7]


def test_struct_fields_enumerators_macros_and_dynamic_lds(tmp_path):
    source = """
    enum Mode { OFF, ON };
    struct Job { int *out; Mode mode; };
    template <int N> __global__ void k(Job job) {
        extern __shared__ volatile int lds[];
        lds[3] = N + M;
        *job.out = lds[3] * job.mode;
    }"""
    arguments = each("--arg", "job.out=zeros:i32:1", "0.mode=ON")
    options = ["--kernel", "k<40>", "-DM=2", "--lds", "16", "-O1", "--arch", "gfx1201"]
    path = write(tmp_path, "k.hip", source)
    assert saved(path, *GRID, *options, *arguments, name="job.out").tolist() == [42]


def test_run_as_json():
    record = wavedbg("run", SAXPY, "--json", "--wave-size", "64").json
    assert (record["status"], record["fault"], record["wave_size"]) == ("finished", None, 64)


def test_a_fault_exits_with_1_and_saves_nothing(tmp_path):
    old = write(tmp_path, "out.npy", b"old")
    result = wavedbg("run", EXAMPLES / "overrun.toml", "--save", "steps=out.npy", "--json")
    fault = result.json["fault"]
    assert (result.status, result.json["saved"], old.read_bytes()) == (1, [], b"old")
    assert (fault["line"], fault["lanes"], fault["argument"]) == (6, [7], "samples")


def test_a_save_that_fails_part_way_leaves_the_old_file(tmp_path):
    arguments = [*COMMAND, "run", SAXPY, "--arg", "y=zeros:f32:4000000", "--save", "y=out.npy"]
    old = write(tmp_path, "out.npy", b"old")
    done = subprocess.run(
        arguments,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8_000_000, 8_000_000)),
    )
    assert (done.returncode, old.read_bytes(), list(tmp_path.iterdir())) == (2, b"old", [old])
    assert done.stderr.startswith("wavedbg: cannot write out.npy")


def test_batch_goes_on_after_a_bad_command_and_says_so_in_its_status():
    result = wavedbg("debug", SAXPY, *each("-ex", "bogus", "p n", "quit", "p a"), "--batch")
    assert (result.status, result.out.splitlines()[-1]) == (2, "$1 = 1000")
    assert "'bogus' is not a command" in result.err


def test_debug_as_json():
    commands = each("-ex", "continue", "p n")
    result = wavedbg("debug", EXAMPLES / "overrun.toml", *commands, "--batch", "--json")
    assert (result.status, result.json["stop"]["reason"]) == (1, "fault")
    assert result.json["commands"][1] == {"command": "p n", "output": "$1 = 1000", "error": None}


def test_commands_from_a_pipe():
    commands = "# a comment\r\nbreak 7\r\nc\r\n\r\nc\r\np $_wave"
    done = subprocess.run([*COMMAND, "debug", SAXPY], input=commands.encode(), capture_output=True)
    assert (done.returncode, done.stderr, done.stdout.splitlines()[-1]) == (0, b"", b"$1 = 1")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["run", "absent.cl", *GRID], "cannot read absent.cl"),
        (["run", "shader.comp", *GRID], "cannot read shader.comp"),
        (["run", SAXPY, "--spec", "0=1"], "not a shader"),
        (["run", SAXPY, "--device", "cuda"], "soft, virtual or a render node"),
        (["run", SAXPY, "--kernel", "axpy"], "no kernel 'axpy'; it has saxpy"),
        (["run", SAXPY, "--arch", "gfx90a"], "gfx1100 or gfx1201, not 'gfx90a'"),
        (["run", SAXPY, "--wave-size", "48"], "32 or 64"),
        (["run", SAXPY, "-O", "9"], "optimisation level"),
        (["run", SAXPY, "--groups", "0"], "positive numbers"),
        (["run", SAXPY, "--groups", "1,1,1,1"], "one to three"),
        (["run", SAXPY, "--group-size", "2048"], "2048"),
        (["run", SAXPY, "--lds", "100000"], "LDS"),
        (["run", SAXPY, "--arg", "y=3"], "needs a buffer"),
        (["run", SAXPY, "--arg", "n=zeros:i32:1"], "needs a number"),
        (["run", SAXPY, "--arg", "z=3"], "no parameter 'z'"),
        (["run", SAXPY, "--arg", "n=1", "--arg", "3=2"], "argument n is given twice"),
        (["run", SAXPY, "--arg", "y=\x1b[2J"], r"'\x1b[2J' is not a value"),
        (["run", SAXPY, "--save", "y"], "NAME=OUT.npy"),
        (["run", SAXPY, "--save", "z=out.npy"], "no parameter 'z'"),
        (["run", SAXPY, "--save", "n=out.npy"], "argument n has no buffer"),
        (["run", SAXPY, "--save", "y=absent/out.npy"], "cannot write absent/out.npy"),
        (["run", SAXPY, "--save", "y=."], "not a regular file"),
        (["run", SAXPY, "--save", "y=a.npy", "--save", "x=./a.npy"], "twice"),
        (["run", *BARE], "missing arguments x"),
        (["run", *BARE, *ARGUMENTS, "--arg", "1"], "saxpy takes 4"),
        (["run", EXAMPLES / "saxpy.cl", *ARGUMENTS], "--groups"),
        (["debug", SAXPY, "--json"], "only with --batch"),
        (["run"], "FILE"),
        (["run", SAXPY, "--frobnicate"], "--frobnicate"),
        (["frobnicate"], "frobnicate"),
        (["decode-isa", "0x100000000"], "not a 32-bit word"),
        (["run-isa", "--words", ","], "no words"),
        (["run-isa", "--words", "0xbfb00000", "--subset", "tiny"], "tiny"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2_before_anything_runs(tmp_path, arguments, reason):
    result = wavedbg(*arguments)
    assert (result.status, len(result.err.splitlines())) == (2, 1)
    assert reason in result.err
    assert result.out == "" or reason in result.json["error"]
    assert list(tmp_path.iterdir()) == []


def test_a_flag_of_execs_program_is_not_ours():
    result = wavedbg("exec", "--arch", "gfx90a", "--", "true", "--json")
    assert (result.status, result.out) == (2, "")


def test_bad_files(tmp_path):
    whole = clang_opencl(tmp_path, "kernel void k() {}")
    cases = {
        write(tmp_path, "a.hsaco", whole.read_bytes()[:700]): "cut short",
        write(tmp_path, "bad.cl", "kernel void k() { oops; }"): "bad.cl:1:19: error",
        clang_opencl(tmp_path, "kernel void k() {}", processor="gfx90a", output="b.co"): "gfx90a",
    }
    for path, reason in cases.items():
        for command in (["run", *GRID], ["info"], ["disasm"]):
            result = wavedbg(*command, path)
            assert result.status == 2
            assert reason in result.err


def test_a_code_object_states_its_own_wave_size_and_needs_no_source(tmp_path):
    path = clang_opencl(tmp_path, "kernel void k(global int *p) { *p = 5; }", "-mwavefrontsize64")
    launch = [path, *GRID, "--arg", "zeros:i32:1"]
    result = wavedbg("debug", *launch, *each("-ex", "stepi", "c", "p *$arg0"), "--batch")
    assert "EXEC 0x00000000000000ff\n=> 0x" in result.out
    assert result.out.endswith("$1 = 5\n")
    assert "built for wave64, not wave32" in wavedbg("run", *launch, "--wave-size", "32").err


def test_info():
    (kernel,) = wavedbg("info", EXAMPLES / "sgemm_tiled.cl", "-DTILE=8", "--json").json["kernels"]
    assert (kernel["name"], kernel["unsupported"]) == ("sgemm_tiled", [])
    assert (kernel["lds"], kernel["group_size"]) == (2 * 8 * 8 * 4, [8, 8, 1])
    assert [argument["name"] for argument in kernel["arguments"]] == list("ABCmnk")
    text = wavedbg("info", EXAMPLES / "reduction.toml").out
    assert "reduction(float* x, float* sums, local float* partial, int n)" in text


def test_info_lists_what_cannot_run(tmp_path):
    body = "image_load v0, v0, s[0:7] dmask:1 dim:SQ_RSRC_IMG_1D\ns_endpgm"
    path = write(tmp_path, "k.s", assembly(body))
    assert wavedbg("info", path, "--json").json["kernels"][0]["unsupported"] == ["image_load"]
    assert "unsupported  image_load" in wavedbg("info", path).out


def test_disasm_agrees_with_objdump_and_shows_source(tmp_path):
    source = "kernel void k(global float *p, int n) {\n for (; n; n--)\n  p[n] *= 3;\n}"
    path = clang_opencl(tmp_path, source, "-g")
    dump = subprocess.check_output(["llvm-objdump-22", "-d", path], text=True)
    rows = (line.split("//") for line in dump.splitlines() if "//" in line)
    expected = {int(place.split(":")[0], 16): text.strip() for text, place in rows}
    listed = {
        i["address"]: i["text"] for i in wavedbg("disasm", path, "--json").json["instructions"]
    }
    assert listed.items() <= expected.items()
    assert {expected[address] for address in expected.keys() - listed} <= {"s_code_end", "s_nop 0"}
    assert "// kernel.cl:3  p[n] *= 3;\n" in wavedbg("disasm", path).out


def test_disasm_survives_a_closed_pipe(tmp_path):
    path = write(tmp_path, "k.s", assembly(".fill 50000, 4, 0xbe800081\ns_endpgm"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "disasm", path], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_decode_isa():
    result = wavedbg("decode-isa", "0x80020100", "BE8000FF,5")
    assert (result.status, result.err) == (0, "")
    assert [line.split(maxsplit=1)[0] for line in result.out.splitlines()] == ["0x0000:", "0x0004:"]
    assert "s_add_co_u32 s2, s0, s1\n" in result.out
    assert "s_add_u32 s2" in wavedbg("decode-isa", "--arch", "gfx1100", "0x80020100").out


def test_decode_isa_names_a_bad_word_and_its_address():
    result = wavedbg("decode-isa", "--json", "0xbfb00000", "0xffffffff")
    assert [i["text"] for i in result.json["instructions"]] == ["s_endpgm", ".long 0xffffffff"]
    assert result.status == 1
    assert "0xffffffff at address 0x4" in result.err


@pytest.mark.parametrize("wave_size", [32, 64])
def test_run_isa(wave_size):
    subset = "softgpu-gfx1201-salu-v1"
    words = ["--words", "0xbe800081,0xbe810082,0x80020100,0xbfb00000", "--wave-size", wave_size]
    state = wavedbg("run-isa", *words, "--subset", subset, "--json").json
    assert state["sgpr"] == [1, 2, 3] + [0] * 103
    assert (state["halted"], state["scc"], state["exec"]) == (True, 0, 2**wave_size - 1)
    assert (state["subset"], state["arch"], len(state["vgpr"][0])) == (subset, "gfx1201", wave_size)
    text = wavedbg("run-isa", *words).out
    assert "subset softgpu-gfx1201" in text
    assert "\ns2 = 3 " in text


def test_run_isa_stops_before_an_unknown_word():
    result = wavedbg("run-isa", "--words", "0xbe800081,0xffffffff,0xbe810082", "--json")
    state = result.json
    assert (result.status, state["sgpr"][:2], state["pc"], state["halted"]) == (1, [1, 0], 4, False)
    assert "0xffffffff at address 0x4" in result.err
