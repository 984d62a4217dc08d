"""Following values backwards through compiled kernels. Lines are found by their comments."""

import itertools
import math
import re
import signal

import numpy as np
import pytest

import wavedbg
from tests.support.cli import EXAMPLES
from tests.support.programs import write
from wavedbg import InputError
from wavedbg.api import Request, expand
from wavedbg.debugger.origin.past import Past

pytestmark = pytest.mark.history

SOURCE = """\
#include <hip/hip_runtime.h>
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

__global__ void chain(const float *x, float *out, int n) {
    __shared__ float tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;  // index
    float scaled = x[i] * 3.0f;  // scale
    if (threadIdx.x < n)
        tile[threadIdx.x] = scaled;  // share
    __syncthreads();
    float other = tile[127 - threadIdx.x];
    float ratio = expf(other) / n;  // divide
    out[i] = ratio - 1.5f;  // store
}
__global__ void masked(const float *mask, float *out, int n) {
    float top = -INFINITY;  // start
    for (int i = 0; i < n; i++)
        top = fmaxf(top, mask[i + 32]);
    float shifted = mask[threadIdx.x] - top;  // subtract
    out[threadIdx.x] = expf(shifted) * 2;
}
__global__ void accumulate(const __half *x, __half *out, int n) {
    __half sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i * 4 + threadIdx.x % 4];  // add
    out[threadIdx.x] = sum;
}
__global__ void gather(const float *x, float *out, int stride) {
    int row = blockIdx.x + 32768;
    out[threadIdx.x] = x[row * stride];  // wrap
}
__global__ void total(const float *x, float *out, int n) {
    float term = logf(x[blockIdx.x * blockDim.x + threadIdx.x]);  // logarithm
    atomicAdd(out, term);
}
__global__ void doubles(const double *x, double *out, int n) {
    double a = x[threadIdx.x];
    out[threadIdx.x] = a > 3 ? sqrt(a - n) : a / n;  // root
}
__global__ void narrow(const __hip_bfloat16 *x, __hip_bfloat16 *out, int n) {
    out[threadIdx.x] = __hip_bfloat16(float(x[threadIdx.x + 1]) * n);
}
__global__ void table(const int *x, int *out, int n) {
    int copies[8];
    for (int i = 0; i < 8; i++)
        copies[i] = x[i + 8];
    out[threadIdx.x] = __shfl(copies[(n + threadIdx.x) % 8], 5);
}
"""
BUILDS = [
    {"opt": 0},
    {"opt": 2},
    {"opt": 0, "arch": "gfx1201", "wave_size": 64},
    {"opt": 2, "arch": "gfx1201"},
    {"opt": 2, "wave_size": 64},
]


def line_of(comment):
    return next(
        n for n, text in enumerate(SOURCE.splitlines(), 1) if text.endswith(f"// {comment}")
    )


def floats(count, dtype=np.float32):
    return (np.arange(count) / 64).astype(dtype)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write(tmp_path_factory.mktemp("origin"), "k.hip", SOURCE)


@pytest.fixture(scope="module", params=BUILDS, ids=lambda build: "-".join(map(str, build.values())))
def program(request, source):
    return wavedbg.load(source, **request.param)


@pytest.fixture
def session(source):
    """At the store of the first wave."""
    launch = wavedbg.load(source, opt=0)["chain"].launch
    with launch(floats(256), floats(256), 128, groups=2, group_size=128).debug() as session:
        session.add_breakpoint(line_of("store"))
        session.resume()
        yield session


def origin_after(kernel, x, n, expression, groups=1, group_size=32, **options):
    launch = kernel.launch(x, np.zeros(256, x.dtype), n, groups=groups, group_size=group_size)
    with launch.debug() as session:
        session.resume()
        return session.origin(expression, **options)


def test_through_lds_and_another_wave_to_an_input(program):
    x = floats(256)
    found = origin_after(program["chain"], x, 128, "out[130]", groups=2, group_size=128)
    lines = [line_of(name) for name in ("store", "divide", "share", "scale")]
    size = program["chain"].wave_size
    assert [step.line for step in found.steps] == lines
    assert [(step.wave, step.lane) for step in found.steps[1:3]] == [
        divmod(130, size),
        divmod(253, size),
    ]
    assert (found.end.kind, found.end.name, found.end.value) == ("input", "x[253]", x[253])
    assert found.steps[1].expression.endswith(f"= expf({3 * x[253]}) / float(128)")
    assert [each.name for each in found.steps[1].operands if each.kind == "argument"] == ["n"]
    assert found.steps[2].name == "tile[125]"
    assert f"k.hip:{lines[1]}:  float ratio = expf(other) / n;" in str(found)


def test_to_lds_that_nothing_wrote(program):
    found = origin_after(program["chain"], floats(256), 100, "out[7]", group_size=128)
    assert (found.end.kind, found.end.name) == ("unwritten", "tile[120]")


def test_a_nan_leads_to_the_infinities_that_made_it(program):
    found = origin_after(program["masked"], np.full(256, -np.inf, np.float32), 200, "out[3]")
    assert (found.nan.line, found.nan.lane) == (line_of("subtract"), 3)
    assert "(-inf) - (-inf); from mask[3] and " in found.findings[0]
    assert found.steps[-1] == found.nan


def test_the_constant_behind_a_nan_is_named(source):
    kernel = wavedbg.load(source, opt=0)["masked"]
    found = origin_after(kernel, np.full(32, -np.inf, np.float32), 0, "out[3]")
    assert found.findings[0].endswith(f"from mask[3] and the constant at k.hip:{line_of('start')}.")


def test_a_maximum_leads_to_the_element_that_won(program):
    x = np.random.default_rng(1).random(5032, np.float32)
    with program["masked"].launch(x, floats(32), 5000, groups=1, group_size=32).debug() as session:
        session.resume()
        assert session.origin("out[0]").end.name == f"mask[{32 + x[32:].argmax()}]"


def test_an_overflow_is_found_without_walking_the_loop(program, monkeypatch):
    x = np.full((6001, 4), 160, np.float16)
    with np.errstate(over="ignore"):
        sums = np.array(list(itertools.accumulate(x[:, 3])))
    first = int(np.isinf(sums).argmax())
    searches, search = [], Past._search
    monkeypatch.setattr(Past, "_search", lambda *args: searches.append(1) or search(*args))
    found = origin_after(program["accumulate"], x, len(x), "out[3]")
    assert (found.infinity.line, found.infinity.iteration) == (line_of("add"), first)
    assert {each.value for each in found.infinity.operands} == {float(sums[first - 1]), 160}
    assert f"x[{4 * first + 3}]" in {each.name for each in found.infinity.operands}
    assert "exceeds the f16 range" in found.findings[0]
    assert len(searches) < 400


def test_a_nan_in_an_input_is_named(program):
    x = np.ones((3000, 4), np.float16)
    x[1234, 2] = x[2000, 2] = np.nan
    found = origin_after(program["accumulate"], x, len(x), "out[2]")
    assert found.nan is None
    assert found.findings == (f"The NaN came from x[{4 * 1234 + 2}] = nan, an input.",)


def test_a_long_sum_is_folded_unless_all_of_it_is_wanted(program):
    kernel, x = program["accumulate"], np.ones((40, 4), np.float16)
    folded = origin_after(kernel, x, 40, "out[0]")
    assert len(folded.steps) <= 6
    assert "earlier iterations are folded" in str(folded)
    whole = origin_after(kernel, x, 40, "out[0]", every_iteration=True)
    added = [step for step in whole.steps if step.line == line_of("add")]
    assert [(step.iteration, step.value) for step in added] == [(n, n + 1) for n in range(40)][::-1]
    cut = origin_after(kernel, x, 40, "out[0]", every_iteration=True, depth=10)
    assert (len(cut.steps), cut.findings) == (
        10,
        ("The chain is cut at a depth of 10; origin/40 goes deeper.",),
    )


def test_at_a_fault_the_address_is_followed(program):
    found = origin_after(program["gather"], floats(32), 65537, None)
    assert found.steps[0].line == line_of("wrap")
    assert found.findings[0].count("32768") == found.findings[0].count("65537") == 1
    assert "wrapped" in found.findings[0]
    assert found.end.name == "stride"


def test_through_the_atomics_of_many_workgroups(program):
    x = np.full(64 * 200, 2, np.float32)
    x[5000] = -1
    found = origin_after(program["total"], x, 0, "out[0]", groups=200, group_size=64)
    assert (found.nan.line, found.nan.workgroup) == (line_of("logarithm"), (5000 // 64, 0, 0))
    assert "logf(-1)" in found.findings[0]
    assert found.end.name == "x[5000]"


def test_doubles_and_the_side_of_a_choice_that_was_taken(program):
    x = np.arange(32.0)
    assert origin_after(program["doubles"], x, 10, "out[5]").findings[0].endswith(": sqrt(-5).")
    found = origin_after(program["doubles"], x, 10, "out[2]")
    assert (found.value, found.end.name) == (0.2, "x[2]")
    assert "2 / double(10)" in str(found)
    assert "sqrt(-" not in str(found)


def test_a_nan_survives_the_integer_tricks_of_bfloat16(program):
    x = (floats(64).view(np.uint32) >> 16).astype(np.uint16)
    x[4] = 0x7FC0
    found = origin_after(program["narrow"], x, 3, "out[3]")
    assert found.findings == ("The NaN came from x[4] = nan, an input.",)


def test_through_a_private_array_and_a_shuffle(program):
    found = origin_after(program["table"], np.arange(32, dtype=np.int32), 6, "out[20]")
    assert found.end.name == f"x[{8 + (6 + 5) % 8}]"


@pytest.mark.parametrize(
    "name",
    [
        "sgemm_tiled",
        "reduction",
        "scan",
        "stencil",
        "softmax",
        "rms_norm",
        "histogram",
        "mandelbrot",
        "squares",
    ],
)
@pytest.mark.parametrize("opt", [0, 2])
def test_the_examples_lose_no_trail_and_their_sums_add_up(name, opt):
    request = expand(Request(EXAMPLES / f"{name}.toml", opt=opt))
    launch = request.launch(request.program().kernel(request.kernel))
    with launch.debug() as session:
        session.resume()
        output, array = list(launch.buffers.items())[-1]
        found = session.origin(f"{output}[{(index := array.size * 5 // 11)}]")
    assert found.value == array.ravel()[index]
    assert found.end.kind in ("input", "argument", "constant", "built-in")
    for step in found.steps:
        assert not {"unknown", "limit"} & {each.kind for each in step.operands}
        formula = step.expression.partition(" = ")[2]
        if formula and set(formula) <= set("0123456789.+-*() "):
            assert math.isclose(eval(formula), step.value, rel_tol=1e-4, abs_tol=1e-5)


@pytest.mark.parametrize("opt", [0, 2])
def test_library_calls_and_bytes_read_like_the_source(tmp_path, opt):
    text = """kernel void k(global float *x, global float *f, global uchar4 *in, global uchar *b) {
        int i = get_global_id(0);
        f[i] = fmod(x[i], 7.0f);
        uchar4 q = in[i];
        b[i] = q.x + q.z;
    }"""
    kernel = wavedbg.load(write(tmp_path, "k.cl", text), opt=opt).kernel()
    arrays = 640 * floats(32), floats(32), np.arange(128, dtype=np.uint8), np.zeros(32, np.uint8)
    with kernel.launch(*arrays, groups=1, group_size=32).debug() as session:
        session.resume()
        assert "1 = fmod(50, 7.0f)" in str(session.origin("f[5]"))
        assert re.search(r"42 = (20 \+ 22|22 \+ 20)", str(session.origin("b[5]")))


@pytest.mark.parametrize("opt", [0, 2])
def test_doubles_stay_whole_through_library_calls_and_sign_changes(tmp_path, opt):
    text = """__global__ void k(const double *x, double *out) {
        double four = x[threadIdx.x];
        out[0] = exp(x[threadIdx.x + 1]);
        out[1] = pow(four, 3.0);
        out[2] = sqrt(four);
        out[3] = tanh(x[threadIdx.x + 2]);
        out[4] = fabs(x[threadIdx.x + 3]);
        out[5] = -four;
    }"""
    kernel = wavedbg.load(write(tmp_path, "k.hip", text), opt=opt).kernel()
    expected = ["inf = exp(900)", "64 = pow(4, 3.0)", "2 = sqrt(4)", "1 = tanh(50)", "4 = fabs(-4)"]
    with kernel.launch(
        np.array([4.0, 900, 50, -4]), np.zeros(6), groups=1, group_size=1
    ).debug() as run:
        run.resume()
        for index, step in enumerate(expected):
            assert step in [each.expression for each in run.origin(f"out[{index}]").steps]
        assert [each.value for each in run.origin("out[5]").steps[0].operands] == [4]


@pytest.mark.parametrize("opt", [0, 2])
def test_wide_integers_are_whole_and_their_division_is_bounded(tmp_path, opt):
    text = """kernel void k(global const long *x, global long *out) {
        int i = get_global_id(0);
        out[i] = x[i] - x[i + 1];
        out[32 + i] = x[i] / x[i + 1];
    }"""
    kernel = wavedbg.load(write(tmp_path, "k.cl", text), opt=opt).kernel()
    x = np.arange(33, 0, -1) * 10**9
    with kernel.launch(x, np.zeros(64, np.int64), groups=1, group_size=32).debug() as session:
        session.resume()
        assert session.origin("out[5]").steps[0].expression == f"{10**9} = {x[5]} - {x[6]}"
        assert session.origin("out[37]").end.kind == "input"


def test_variables_arguments_and_built_ins_at_a_stop(session):
    session.focus(lane=9)
    index = session.wave * 32 + 9
    found = session.origin("i")
    assert (found.value, [step.line for step in found.steps]) == (index, [line_of("index")])
    assert {each.name for each in found.steps[0].operands} == {
        "blockIdx.x",
        "blockDim.x",
        "threadIdx.x",
    }
    assert (session.origin("n").end.kind, session.origin("n").end.name) == ("argument", "n")
    assert session.origin("other").end.name == f"x[{127 - index}]"
    assert "has not written out[200]" in session.execute("origin out[200]")


def test_a_side_operand_can_be_followed(session):
    found = session.origin("ratio")
    letter = "abc"[[each.name for each in found.steps[0].operands].index("n")]
    assert session.origin(f"#1{letter}").end.kind == "argument"


def test_every_instruction_can_be_shown(session):
    steps = session.origin("ratio", instructions=True, every_iteration=True).steps
    assert steps[0].instruction.startswith("v_div_fixup_f32")
    assert [step.line for step in steps[:2]] == [line_of("divide")] * 2


@pytest.mark.parametrize(
    "edit, kept", [("ratio = 7", "other"), ("tile[3] = 7", "tile[4]"), ("x[3] = 7", "x[4]")]
)
def test_an_edit_is_an_origin(session, edit, kept):
    session.assign(edit)
    assert session.origin(edit.split()[0]).end.kind == "edit"
    assert session.origin(kept).end.kind == "input"


def test_an_edit_is_found_behind_later_arithmetic(session):
    index = session.wave * 32
    session.assign("ratio = 7")
    session.delete_breakpoints(1)
    session.resume()
    found = session.origin(f"out[{index}]")
    assert (found.value, found.end.kind, found.end.value) == (5.5, "edit", 7)


def state_of(session):
    registers = session.registers()
    contents = registers.vgprs, registers.scalars, session.array("out"), session.array("tile")
    return (
        session.stop,
        session.waves(),
        session.wave,
        session.lane,
        [a.tobytes() for a in contents],
    )


def test_the_session_stays_where_it_was(session):
    waves = [session.wave]
    while len(waves) < 8:
        before = state_of(session)
        session.origin("ratio")
        assert state_of(session) == before
        waves.append(session.resume().position.wave)
    assert sorted(waves) == list(range(8))
    assert session.resume().reason == "finished"


@pytest.mark.parametrize("hops", [0, 7, 30])
def test_ctrl_c_leaves_it_there_too(session, monkeypatch, hops):
    before, count, search = state_of(session), itertools.count(), Past._search

    def interrupted(*arguments):
        if next(count) == hops:
            signal.raise_signal(signal.SIGINT)
        return search(*arguments)

    monkeypatch.setattr(Past, "_search", interrupted)
    assert session.execute("origin ratio").startswith("Interrupted")
    assert state_of(session) == before
    assert session.origin("ratio").end.kind == "input"


def test_going_to_a_step_and_on_again(session):
    wave, found = session.wave, session.origin("ratio")
    step = next(step for step in found.steps if step.line == line_of("share"))
    session.execute(f"origin goto {step.number}")
    assert (session.line, session.wave, session.lane) == (step.line, step.wave, step.lane)
    assert session.evaluate("scaled")[step.lane] == step.value
    assert session.resume().position.wave == wave
    session.assign("ratio = 1")
    with pytest.raises(InputError, match="the run has changed"):
        session.go_to_origin(1)


def test_an_array_stands_for_its_first_nan(session):
    session.assign("tile[17] = 1e38f * 1e38f")
    assert session.origin("tile").subject == "tile[17]"


@pytest.mark.parametrize(
    "command, reason",
    [
        ("origin", "needs an expression"),
        ("origin nothing", "nothing"),
        ("origin i + 1", "has no place"),
        ("origin i = 1", "assignment is not allowed"),
        ("origin tile", "pick a part"),
        ("origin x[1000000]", "cannot access"),
        ("origin/0 i", "depth must be from 1"),
        ("origin/z i", "not /z"),
        ("origin #1a", "no origin has been asked for"),
        ("origin goto", "not a step's number"),
    ],
)
def test_bad_commands_get_a_reason(session, command, reason):
    with pytest.raises(InputError, match=reason):
        session.execute(command)
