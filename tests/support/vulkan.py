"""Building and running the Vulkan programs of the tests and benchmarks."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import mesa
from tests.support.cli import COMMAND

EVERYTHING = ["chain", "transfers", "descriptors", "timeline", "queries", "threads"]
LOST = 3  # compute.c's status when Vulkan fails
PROGRAMS = Path(__file__).parents[1] / "hosts/vulkan/programs"
WGPU = [sys.executable, str(PROGRAMS / "prefix_sums.py")]


def build(folder, name="compute"):
    """The command that runs a C program. To compute.c's, add the names of scenarios."""
    for shader in PROGRAMS.glob("*.comp"):
        output = folder / f"{shader.stem}.spv"
        command = ["glslangValidator", "--quiet", "-g", "--target-env", "vulkan1.2", "-o", output]
        subprocess.run([*command, shader.name], cwd=PROGRAMS, check=True)
    (folder / "invalid.spv").write_bytes((folder / "poke.spv").read_bytes()[:-4])
    program = folder / name
    compiler = ["clang-22", "-std=gnu23", PROGRAMS / f"{name}.c", "-lvulkan", "-o", program]
    subprocess.run(compiler, check=True)
    return [str(program), str(folder)]


def on_lavapipe(program, driver=mesa.lavapipe):
    environment = os.environ | driver() | {"MESA_SHADER_CACHE_DISABLE": "true"}
    return subprocess.run(
        program, env=environment, capture_output=True, text=True, check=True
    ).stdout


def under_exec(program, *options, arch="gfx1100", environment=None):
    command = [*COMMAND, "exec", "--arch", arch, *map(str, options), "--", *program]
    environment = os.environ | (mesa.radv(arch) if environment is None else environment)
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def values(text):
    return re.findall(r"^\$\d+ = (.*)", text, re.MULTILINE)
