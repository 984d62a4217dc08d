"""Run the same SPIR-V on wavedbg and on lavapipe: python -m benchmarks.shaders

A time is the CPU time of all threads for the quickest of several warm dispatches.
"""

import importlib
import os
import struct
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.timing import Timed, keep_to_one_core

# The tests know where the drivers are, and have no type annotations.
lavapipe = importlib.import_module("tests.support.lavapipe")
load = importlib.import_module("tests.support.shaders").load

REPEATS = 7
SIDE = 512

HEADING = """#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Push { uint n; };
"""
MANDELBROT = """
void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    vec2 point = vec2(at) * (3.0 / float(n)) - vec2(2.0, 1.5), z = vec2(0);
    uint steps = 0;
    for (; steps < 1000 && dot(z, z) <= 4.0; steps++)
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + point;
    c[at.y * n + at.x] = float(steps);
}
"""
TILED_PRODUCT = """
shared float left[16][16], right[16][16];
void main() {
    uvec2 at = gl_GlobalInvocationID.xy, own = gl_LocalInvocationID.xy;
    float sum = 0.0;
    for (uint start = 0; start < n; start += 16) {
        left[own.y][own.x] = a[at.y * n + start + own.x];
        right[own.y][own.x] = b[(start + own.y) * n + at.x];
        barrier();
        for (uint k = 0; k < 16; k++)
            sum += left[own.y][k] * right[k][own.x];
        barrier();
    }
    c[at.y * n + at.x] = sum;
}
"""


class Workload(NamedTuple):
    name: str
    body: str
    agreeing: float  # the share of results that must match, since fused operations round otherwise


WORKLOADS = (Workload("Mandelbrot", MANDELBROT, 0.99), Workload("tiled sgemm", TILED_PRODUCT, 1))


def quickest(timed: Timed) -> float:
    cores = keep_to_one_core()
    timed.warmed()
    os.sched_setaffinity(0, cores)
    return min(timed.milliseconds() for _ in range(REPEATS)) / 1e3


def compare(workload: Workload, path: Path) -> None:
    path.write_text(HEADING + workload.body)
    arrays: NDArray[Any] = np.random.default_rng(0).random((3, SIDE * SIDE), np.float32)
    groups, spirv = (SIDE // 16, SIDE // 16), load(path).compiled.shader.spirv
    buffers = {(0, binding, 0): array for binding, array in enumerate(arrays)}
    results, peer = lavapipe.run(
        spirv, buffers, groups, push=struct.pack("I", SIDE), repeats=REPEATS
    )
    expected = np.frombuffer(results[0, 2, 0], np.float32)
    print(f"{workload.name}, {SIDE} x {SIDE}: lavapipe {peer * 1e3:.0f} ms")
    for arch, wave_size, opt in (
        *(("gfx1100", 64, 2), ("gfx1100", 32, 2), ("gfx1201", 64, 2), ("gfx1201", 32, 2)),
        ("gfx1100", 64, 0),
    ):
        kernel = load(path, arch, opt=opt, wave_size=wave_size)
        ours = quickest(Timed(kernel.launch(*arrays, n=SIDE, groups=groups).run, arrays[2]))
        assert np.isclose(arrays[2], expected, rtol=1e-4).mean() >= workload.agreeing
        print(f"  {arch}, wave{wave_size}, -O{opt}: {ours * 1e3:5.0f} ms, {ours / peer:.2f} times")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for workload in WORKLOADS:
            compare(workload, Path(folder, "workload.comp"))


if __name__ == "__main__":
    main()
