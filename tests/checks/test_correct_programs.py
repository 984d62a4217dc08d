"""Programs that are correct, and were not written to test any one check, raise no alarm."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import wavedbg
from tests.checks.cases import EVERY_BUILD, USUAL
from tests.conformance import pocl, random_programs
from tests.headers import test_cooperation
from tests.support.cli import EXAMPLES
from tests.support.device_libraries import ROCM
from wavedbg.api import Request, expand

LIBRARY = Path(__file__).parent / "libraries/kernels.hip"
GROUP = 128
FAULTY_EXAMPLES = {"overrun": ["out-of-bounds"], "attention": ["nan"]}


def builds(usual=USUAL):
    marks = {False: [pytest.mark.long], True: []}
    params = [pytest.param(each, marks=marks[each in usual]) for each in EVERY_BUILD]
    return pytest.mark.parametrize("build", params, ids=str)


def examples():
    """Few call enough of a library for it to matter which, and a shader's compiler is slow."""
    for path in sorted(EXAMPLES.glob("*.toml")):
        is_shader = path.with_suffix(".comp").exists()
        for name, libraries in {"builtin": "builtin", "ROCm": ROCM}.items():
            is_quick = not is_shader and (name == "builtin" or path.stem in ("softmax", "rms_norm"))
            marks = [] if is_quick else [pytest.mark.long]
            yield pytest.param(path, libraries, id=f"{path.stem}-{name}", marks=marks)


def assert_silent(launch, seed=0):
    assert [finding.report for finding in launch.check(seed=seed)] == []


def checked(build, name, *arguments, groups, seed=0):
    kernel = build.load(LIBRARY, libraries="builtin")[name]
    launch = kernel.launch(*arguments, groups=groups, group_size=GROUP)
    assert_silent(launch, seed)
    return launch.buffers


@builds()
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_scan_by_decoupled_look_back(build, seed):
    x = np.random.default_rng(seed).integers(-99, 99, 700, np.int32)
    state = "zeros:i32:1", "zeros:i32:6", "empty:i32:12"
    buffers = checked(build, "scan", "empty:i32:700", x, x.size, *state, groups=6, seed=seed)
    assert_array_equal(buffers["out"], x.cumsum())


@builds()
def test_radix_sort(build):
    keys = np.random.default_rng(0).integers(0, 256, (2, GROUP), np.uint8)
    expected = np.sort(keys)
    checked(build, "radix_sort", keys, groups=2)
    assert_array_equal(keys, expected)


@builds(USUAL[:1])
def test_flash_attention(build):
    q, k, v = np.random.default_rng(0).normal(0, 0.5, (3, 40, 32)).astype(np.float16)
    out = checked(build, "attention", "empty:f16:40x32", q, k, v, 40, groups=10)["out"]
    weights = np.tril(np.exp(q.astype(float) @ k.T))
    assert_allclose(out, weights @ v / weights.sum(axis=1, keepdims=True), atol=5e-3)


@builds()
def test_quantised_product(build):
    numbers = np.random.default_rng(0)
    rows = np.zeros((3, 20), [("scale", "f2"), ("nibbles", "u1", 16)])
    rows["scale"], rows["nibbles"] = numbers.random((3, 20)), numbers.integers(0, 256, (3, 20, 16))
    x = numbers.integers(-128, 128, 640, np.int8)
    out = checked(build, "quantised_product", "empty:f32:3", rows.view("u1"), x, 20, groups=3)[
        "out"
    ]
    levels = np.concatenate([rows["nibbles"] & 15, rows["nibbles"] >> 4], axis=2)
    weights = levels * rows["scale"][..., None].astype(float)
    assert_allclose(out, weights.reshape(3, -1) @ x, atol=0.05)


@builds(USUAL[:1])
@pytest.mark.parametrize(("path", "libraries"), list(examples()))
def test_examples(monkeypatch, path, libraries, build):
    monkeypatch.setenv("WAVEDBG_DEVICE_LIBS", str(libraries))
    request = expand(Request(path, **({} if path.stem == "squares" else build._asdict())))
    findings = request.launch(request.program().kernel(request.kernel)).check()
    assert [finding.kind for finding in findings] == FAULTY_EXAMPLES.get(path.stem, [])


@builds(USUAL[:1])
@pytest.mark.parametrize(
    "test",
    [test for name, test in vars(test_cooperation).items() if name.startswith("test_")],
    ids=lambda test: test.__name__,
)
def test_our_headers(monkeypatch, test, build):
    """Their own tests, with the checks in place of each run."""
    monkeypatch.setenv("WAVEDBG_DEVICE_LIBS", "builtin")
    monkeypatch.setattr(wavedbg.Launch, "run", assert_silent)
    test(test_cooperation.Build(build.arch, build.wave_size, build.opt))


@builds(USUAL[:1])
def test_a_random_program(monkeypatch, build):
    monkeypatch.setattr(wavedbg.Launch, "run", assert_silent)
    outputs = pocl.on_wavedbg(EVERY_BUILD.index(build), build)
    assert len(np.unique(outputs[:, -1])) > random_programs.GROUP_SIZE
