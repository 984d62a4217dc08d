"""Stepping through Triton, and the values that are inferred for its names."""

import sys
from collections import defaultdict

import numpy as np
import pytest

import wavedbg
from tests.support.hosts import SCRIPTS, line_of, run

KERNELS = SCRIPTS / "kernels.py"
# Those that each case must show at some line.
SHOWN = {
    "add": {"pid", "offsets", "x", "y", "total"},
    "softmax": {"row", "columns", "inside", "logits", "weights", "total"},
    "layer_norm": {"sums", "squares", "gain", "bias"},
    "dropout": {"x"},
    "atomics": {"x"},
    "matmul_f16": {"b", "acc"},
    "attention_f16": {"q", "scores", "higher", "weights", "total", "acc"},
}


def launch_of(gpu, case):
    with gpu.record() as launches:
        case()
    return launches[0]


def is_among(values, others):
    values, others = (np.unique(np.asarray(each, float)) for each in (values, others))
    return np.isclose(values[:, None], others, rtol=2e-3, atol=1e-5).any(axis=1).all()


def test_every_value_shown_is_one_that_the_interpreter_has(gpu, torch, kernels, tmp_path):
    command = [sys.executable, SCRIPTS / "interpreted.py", tmp_path / "values.npz", *SHOWN]
    assert run(command, TRITON_INTERPRET="1").status == 0
    interpreted = defaultdict(list)
    for key, value in np.load(tmp_path / "values.npz").items():
        interpreted[key.rpartition(".")[0]].append(value)
    for row, (case, wanted) in enumerate(SHOWN.items()):
        gpu.enable(("gfx1100", "gfx1201")[row % 2])
        torch.manual_seed(0)
        shown = set()
        with launch_of(gpu, kernels.CASES[case]).debug() as session:
            while session.next().reason == "step":
                for name in (each.name for each in session.locals() if not each.missing):
                    values = session.evaluate(name).compressed()
                    taken = interpreted[f"{session.frame.function}.{name}"]
                    assert any(is_among(values, each) for each in taken), (case, name, session.line)
                    shown.add(name)
        assert wanted <= shown, case


def test_next_goes_through_the_lines_in_order(gpu, torch, kernels):
    gpu.enable("gfx1201")
    first = line_of(KERNELS, "def softmax_kernel")
    with launch_of(gpu, kernels.softmax).debug() as session:
        lines = [session.line]
        while session.next().reason == "step":
            lines.append(session.line)
    assert [line - first for line in lines] == [0, 2, 3, 4, 5, 6, 7]  # the program id needs no code


def test_helpers_have_their_names_and_triton_s_library_is_hidden(gpu, torch, kernels):
    gpu.enable("gfx1201")
    launch = launch_of(gpu, kernels.softmax)
    logits = launch.buffer("in_ptr")
    with launch.debug() as session:
        session.execute("break below_peak\ncontinue")
        assert [(frame.function, frame.line) for frame in session.backtrace()] == [
            ("below_peak", line_of(KERNELS, "peak = tl.max(values")),
            ("softmax_kernel", line_of(KERNELS, "tl.exp(below_peak")),
        ]
        session.execute("next")
        assert session.read("peak").value == logits[0].max()
        assert np.array_equal(session.array("in_ptr"), logits)


def test_tensor_looks_back_and_origin_names_the_element(gpu, torch, kernels):
    launch = launch_of(gpu, kernels.add)
    x, y = launch.buffer("x_ptr").copy(), launch.buffer("y_ptr").copy()
    line = line_of(KERNELS, "total = x + y")
    with launch.debug() as session:
        with pytest.raises(wavedbg.InputError, match=f"has not computed line {line} yet"):
            session.tensor("total")
        session.execute(f"break {line + 1} if pid == 1\ncontinue")
        moment, offsets = session.moment, session.tensor("offsets")
        assert "overwritten" in session.execute("print offsets")
        total = session.tensor(line)
        assert (total.name, total.type, total.doubt) == ("total", "f32[1024]", None)
        assert sorted(total.values.flat) == sorted((x + y)[offsets.values].flat)
        assert session.moment == moment
        assert "total: f32[1024], from " in session.execute("tensor total")
        origin = session.execute("origin total[0]")
        assert "x_ptr[1024]" in origin
        assert "y_ptr[1024]" in origin
        for subject, cause in (("nothing", "its names are pid"), ("1", "no statement")):
            with pytest.raises(wavedbg.InputError, match=cause):
                session.tensor(subject)


def test_registers_that_may_not_be_the_tensor_are_not_given_its_name(gpu, torch, kernels):
    with launch_of(gpu, kernels.layer_norm).debug() as session:
        session.execute(f"break {line_of(KERNELS, 'squares += part')}\ncontinue")
        assert "folded into other lines" in session.read("part").missing
        assert "may not be the tensor" in session.execute("tensor part")
