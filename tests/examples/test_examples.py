"""Every example, run from its launch file and checked against NumPy."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.cli import EXAMPLES, wavedbg
from wavedbg.api import Request, expand


def saxpy(before, after):
    assert_array_equal(after["y"], np.float32(2) * before["x"] + before["y"])


def sgemm(before, after):
    assert_allclose(after["C"], before["A"].astype(float) @ before["B"], rtol=1e-5)


def reduction(before, after):
    blocks = np.pad(before["x"].astype(float), (0, 24)).reshape(4, 256)
    assert_allclose(after["sums"], blocks.sum(axis=1), rtol=1e-6)


def scan(before, after):
    assert_array_equal(after["sums"], before["x"].reshape(4, 128).cumsum(axis=1).ravel())


def histogram(before, after):
    assert_array_equal(after["bins"], np.bincount(before["data"], minlength=256))


def stencil(before, after):
    heat = before["before"].astype(float)
    around = sum(np.roll(heat, shift, axis) for shift in (1, -1) for axis in range(3))
    inside = (slice(1, -1),) * 3
    heat[inside] += 0.125 * (around - 6 * heat)[inside]
    assert_allclose(after["after"], heat, rtol=1e-5)


def softmax(before, after):
    powers = np.exp(before["x"].astype(float))
    assert_allclose(after["y"], powers / powers.sum(axis=1, keepdims=True), rtol=1e-5)


def mandelbrot(_, after):
    steps = np.arange(64, dtype=np.float32) * np.float32(3 / 64)
    c_re, c_im = np.meshgrid(steps - 2, steps - 1.5)
    re, im, counts = np.zeros_like(c_re), np.zeros_like(c_re), np.zeros((64, 64), int)
    for _ in range(100):
        bound = re * re + im * im <= 4
        re, im = np.where(bound, (re * re - im * im + c_re, 2 * re * im + c_im), (re, im))
        counts += bound
    assert_array_equal(after["counts"], counts)


def rms_norm(before, after):
    x = before["x"].astype(float)
    assert_allclose(after["y"], 2 * x / np.sqrt((x * x).mean(axis=1, keepdims=True)), rtol=1e-5)


def matvec(before, after):
    matrix = before["weights"] * before["scales"].astype(float).repeat(32, axis=1)
    assert_allclose(after["y"], matrix @ before["x"], rtol=1e-4, atol=1e-3)


def squares(_, after):
    assert_array_equal(after["out"], np.arange(48) ** 2)


OPENCL = {
    **{f.__name__: f for f in (saxpy, sgemm, reduction, scan, histogram, stencil, softmax)},
    "sgemm_tiled": sgemm,
    "mandelbrot": mandelbrot,
}
CHECKS = {**OPENCL, "rms_norm": rms_norm, "matvec": matvec, "squares": squares}


def check(name, **settings):
    request = expand(Request(EXAMPLES / f"{name}.toml", **settings))
    kernel = request.program().kernel(request.kernel)
    launch = request.launch(kernel)
    before = {name: array.copy() for name, array in launch.buffers.items()}
    launch.run()
    CHECKS[name](before, launch.buffers)
    return kernel


@pytest.mark.parametrize("name", OPENCL)
@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    ("arch", "wave_size"),
    [
        ("gfx1100", 32),
        ("gfx1201", 64),
        pytest.param("gfx1100", 64, marks=pytest.mark.long),
        pytest.param("gfx1201", 32, marks=pytest.mark.long),
    ],
)
def test_with_nothing_but_our_headers(monkeypatch, arch, wave_size, opt, name):
    monkeypatch.setenv("WAVEDBG_DEVICE_LIBS", "builtin")
    kernel = check(name, arch=arch, wave_size=wave_size, opt=opt)
    assert (kernel.arch, kernel.wave_size, kernel.unsupported) == (arch, wave_size, [])


def test_hip_with_every_default_changed():
    check("rms_norm", arch="gfx1201", wave_size=64, opt=0)


@pytest.mark.parametrize("name", CHECKS)
def test_with_the_library_that_is_installed(name):
    check(name)


def test_the_overrun_is_found():
    result = wavedbg("run", EXAMPLES / "overrun.toml")
    assert result.status == 1
    assert "overrun.cl:6, workgroup (15,0,0), wave 31, EXEC 0x000000ff" in result.err
    assert "4 bytes past the end of argument samples (4000 bytes), lane 7" in result.err


def test_the_nan_is_traced():
    commands = ("-ex", "continue", "-ex", "origin weights[24]")
    result = wavedbg("debug", EXAMPLES / "attention.toml", "--batch", *commands)
    assert re.search(
        r"NaN began at \S*attention.cl:18, iteration 0 .*\(-inf\) - \(-inf\)", result.out
    )


def test_the_wave_size_is_blamed():
    result = wavedbg("diff", EXAMPLES / "wave_sum.toml", "--wave-size", "32,64")
    assert result.status == 1
    assert f"is {2 * sum(range(32))} with wave32, and {sum(range(64))} with wave64" in result.out
    assert "the shuffle gives lane 0 its own value, in a wave of 32" in result.out


def test_no_example_goes_untested():
    bugs = ("overrun", "attention", "wave_sum")
    elsewhere = ("matvec", "tutorial")  # in tests/shaders, and beside this file
    assert {path.stem for path in EXAMPLES.iterdir()} == {*CHECKS, *bugs, *elsewhere}
