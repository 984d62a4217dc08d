"""Building small programs, with wavedbg's toolchain and with LLVM's own tools."""

import os
import subprocess

from wavedbg import program

# Enough of HIP for a compiler that has no HIP headers.
BARE_HIP = """\
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"""


def run_tool(*command, env=None):
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def load_source(folder, name, text, **options):
    return program.load(write(folder, name, text), program.Options(**options))


def clang_opencl(folder, text, *flags, processor="gfx1100", output="kernel.hsaco"):
    source = write(folder, "kernel.cl", text)
    target = ("--target=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-nogpulib")
    run_tool("clang-22", *target, "-O2", *flags, source, "-o", folder / output)
    return folder / output


def clang_hip(folder, text, *flags, processors=("gfx1100",), output="kernel.o"):
    source = write(folder, f"{output}.hip", BARE_HIP + text)
    targets = [f"--offload-arch={processor}" for processor in processors]
    bare = ("-x", "hip", "-nogpuinc", "-nogpulib")
    run_tool("clang-22", *bare, *targets, "-O2", "-c", *flags, source, "-o", folder / output)
    return folder / output


def assembly(body="s_endpgm", directives="", before="", after=""):
    """A kernel named `k` that has no metadata. The body starts on line 6 plus `before`."""
    return f"""\
{before}
.text
.globl k
.p2align 8
k:
{body}
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 24
  {directives}
.end_amdhsa_kernel
{after}
"""


def line_of(text, marker):
    """The number of the one line that holds `marker`."""
    (number,) = (index for index, line in enumerate(text.split("\n"), 1) if marker in line)
    return number
