"""What other front ends write, and what other tools make of what we write."""

import os
import subprocess

import numpy as np
import pytest

import wavedbg
from tests.support import mesa, vulkan
from tests.support.cli import COMMAND
from tests.support.shaders import SOURCES, glslang, line_of, load
from wavedbg.program.shaders import Shader


@pytest.mark.parametrize("environment", ["vulkan1.0", "vulkan1.3"])
@pytest.mark.parametrize("name", ["flow.comp", "layouts.comp", "addresses.comp"])
@pytest.mark.parametrize("optimised", [False, True])
def test_instrumented_spirv_is_valid(tmp_path, name, environment, optimised):
    module = glslang(SOURCES / name, tmp_path / "a.spv", "-g", "--target-env", environment)
    if optimised:
        subprocess.run(["spirv-opt", "-O", module, "-o", module], check=True)
    instrumented = Shader(module.read_bytes()).instrumented()
    subprocess.run(["spirv-val", "--target-env", "vulkan1.3", "-"], input=instrumented, check=True)


def test_llvm_reads_the_code_object(tmp_path):
    kernel = load("flow.comp", opt=0, wave_size=64).compiled
    (path := tmp_path / "flow.co").write_bytes(kernel.code.image)
    subprocess.run(["llvm-dwarfdump-22", "--verify", path], check=True, capture_output=True)
    addresses = kernel.code.debug.line_addresses(kernel.entry, line_of("flow.comp", "calls++"))
    command = ["llvm-symbolizer-22", "--obj", path, hex(addresses.addresses[0])]
    frames = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    lines = [line_of("flow.comp", text) for text in ("calls++", "advance(n)", "walk(data")]
    assert frames[::2] == ["advance", "walk", "main"]
    assert frames[1::2] == [f"{SOURCES}/flow.comp:{line}:0" for line in lines]

    data = np.full(16, 1, "i4")  # and so do we, with no driver: 1 takes no steps
    wavedbg.load(path).kernel().launch(data, "zeros:f32:32", groups=1).run()
    assert data[2] == 10000 * (1 + 20 + 22) - 2


def test_wgsl_as_naga_compiles_it(tmp_path):
    """wgpu is the way to naga, so the module is taken from a capture of its dispatch."""
    capture = tmp_path / "prefix.capture"
    command = [*COMMAND, "exec", "--kernel", "summing", "--capture", capture, "--", *vulkan.WGPU]
    subprocess.run(command, env=os.environ | mesa.stock(), check=True, capture_output=True)
    (module := tmp_path / "prefix.spv").write_bytes(
        wavedbg.load(capture).kernel().compiled.shader.spirv
    )

    values, sums = np.arange(64, dtype="u4") ** 2, np.zeros(64, "u4")
    launch = load(module, opt=0).launch(values=values, sums=sums, groups=1)
    with launch.debug() as session:
        session.execute("break 12 if other == 3")
        assert session.resume().position.site.source.strip() == "sum += staged[other];"
        assert session.evaluate("sum").compressed().tolist() == [0 + 1 + 4] * 61
        assert session.evaluate("staged[own] + id.x")[5] == 25 + 5
        assert session.read("values[7]").text == "49"
        session.execute("delete")
        session.resume()
    assert sums.tolist() == values.cumsum().tolist()
