"""Building the Vulkan programs that the tests and benchmarks run."""

import subprocess
import sys
from pathlib import Path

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
