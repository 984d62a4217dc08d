"""Every variable that llvm-dwarfdump lists, at every line or instruction."""

import contextlib

import numpy as np
import pytest

from tests.support.cli import EXAMPLES
from tests.support.sessions import kernel_of
from tests.support.variables import BUILDS, Dwarfdump
from wavedbg import InputError
from wavedbg.api import Request, expand

# What the source implies, on each line after the named variable's declaration.
TRUTHS = {
    "saxpy": {"i": "i == get_global_id(0)", "scaled": "scaled == 2 * i && a == 2 && n == 1000"},
    "sgemm": {"row": "row == get_global_id(1) && col == get_global_id(0)", "acc": "acc >= 0"},
    "sgemm_tiled": {"x": "x == $lane % 16", "start": "start % 16 == 0 && k == 50"},
    "reduction": {"id": "id == threadIdx.x", "stride": "stride && !(stride & stride - 1)"},
    "scan": {"i": "x[i] == i", "before": "before <= block[id]"},
    "histogram": {"size": "size == 96 && id == threadIdx.x && n == 10000"},
    "stencil": {"z": "z == get_global_id(2)", "i": "i == (z * 10 + y) * 20 + x && rate == 0.125f"},
    "mandelbrot": {
        "c_im": "c_re == x * step - 2 && c_im == y * step - 1.5f",
        "count": "count < 101",
    },
    "softmax": {
        "row": "row == blockIdx.x * 300 && id == threadIdx.x",
        "result": "result == *slots",
    },
    "rms_norm": {
        "row": "row == blockIdx.x * options.columns && BLOCK == 128",
        "scale": "fabs(scale * scale * total / 300 - 4) < 1e-4",
    },
}
COMPILED = sorted(
    path.stem for path in EXAMPLES.glob("*.toml") if not path.with_suffix(".s").exists()
)


def in_scope(session):
    return [*session.locals(), *session.arguments()]


@pytest.mark.parametrize("example", COMPILED)
def test_unoptimised_examples_print_every_variable_on_every_line(tmp_path, example):
    request = expand(Request(EXAMPLES / f"{example}.toml", opt=0))
    with request.launch(request.program().kernel(request.kernel)).debug() as session:
        dump, truths = Dwarfdump(session, tmp_path), TRUTHS.get(example, {})
        for line in range(1, len(request.file.read_text().splitlines()) + 1):
            with contextlib.suppress(InputError):  # the kernel has no code there
                session.add_breakpoint(line, temporary=True)
        stops, checked = 0, set()
        while session.resume().reason == "breakpoint":
            stops += 1
            for frame in session.backtrace():
                session.select_frame(frame.level)
                listed = dump.variables(frame.address, frame.depth)
                printed = {each.name for each in in_scope(session) if not each.missing}
                assert printed >= {each.name for each in listed}
                for name in truths.keys() & {v.name for v in listed if v.line < frame.site.line}:
                    assert session.evaluate(truths[name]).all(), (name, frame.site.line)
                    checked.add(name)
        assert stops >= 3
        assert checked == truths.keys()


OPTIMISED = """
struct Pair { int low; float high; };
__device__ __attribute__((noinline)) float inner(long wide, short small, bool negative, double real,
                                                 Pair pair, int *sink) {
    float tenth = 0.1f;
    *sink = wide >> 33;
    return wide + small + negative + real + pair.low * pair.high;
}
extern "C" __global__ void k(const int *in, int *sink, float *out, int n) {
    int i = threadIdx.x;
    int mine = in[i];
    int list[40];
    for (int j = 0; j < 40; j++) list[j] = mine + j;
    out += i;
    float got = inner((long)mine << 33, mine, mine < 0, 0.5 * mine, {mine, 1.5f}, sink + i);
    *out = got + list[n] + mine;
}
"""


def meanings(lanes):
    mine = lanes - 20
    return {
        "mine": mine,
        "small": mine,
        "negative": mine < 0,
        "real": 0.5 * mine,
        "wide": mine << 33,
        "n": 7,
        "tenth": np.float32(0.1),
    }


@pytest.fixture(params=BUILDS, ids=lambda build: build["arch"])
def optimised(request, tmp_path):
    size = request.param["wave_size"]
    kernel = kernel_of(tmp_path, "k.hip", OPTIMISED, opt=2, **request.param)
    arrays = np.arange(size, dtype=np.int32) - 20, f"zeros:i32:{size}", f"zeros:f32:{size}"
    with kernel.launch(*arrays, 7, groups=1, group_size=size).debug() as session:
        yield session


def test_optimised_code_prints_whatever_has_a_location_and_nothing_else(optimised, tmp_path):
    session, seen = optimised, set()
    dump = Dwarfdump(session, tmp_path)
    expected = meanings(np.arange(len(session.evaluate("0"))))
    while not session.finished:
        readings = {each.name: each for each in in_scope(session)}
        is_kernel = session.frame.function == "k"
        for name, location in dump.locations(session.frame.address, session.frame.depth):
            missing = readings[name].missing
            if is_kernel and name in ("in", "sink", "out", "n"):
                assert not missing
            elif not location:
                assert "optimised out" in missing
            elif missing:
                assert "yet to compute" in missing or "DW_OP_piece" in location, (name, location)
        for expression, meaning in expected.items():
            if expression in readings and not session.read(expression).missing:
                assert (session.evaluate(expression) == meaning).all(), (expression, session.pc)
                seen.add(expression)
        session.step_instruction()
    assert seen == expected.keys()


def test_a_missing_value_says_why_and_is_never_computed_with(optimised):
    session = optimised
    with pytest.raises(InputError, match="no variable 'j'"):
        session.add_breakpoint(16, "j == 0")
    with pytest.raises(InputError, match="'got' has no value: optimised out"):
        session.add_breakpoint(11, "got == 0")
    session.add_breakpoint("inner")
    session.resume()
    with pytest.raises(InputError, match="no place"):
        session.assign("tenth = 2")
    session.assign("small = 9")
    assert session.evaluate("small")[:2].tolist() == [9, -19]
    session.select_frame(1)
    assert session.read("mine").text == "<its register is not live in an outer frame>"
    assert session.read("list[3]").value == -17
    assert "as launched" in session.read("out").note
    assert not session.read("n").note
