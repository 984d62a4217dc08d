"""Run random OpenCL programs on the software GPU and on PoCL, and compare every bit.

python -m tests.conformance.pocl [--first SEED] [--count N] [--show]
"""

import argparse
import functools
import itertools
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pyopencl as cl

import wavedbg
from tests.conformance import random_programs
from tests.conformance.configuration import ARCHS, Configuration
from tests.conformance.random_programs import FLAGS, GROUP_SIZE, GROUPS

CONFIGURATIONS = list(itertools.starmap(Configuration, itertools.product(ARCHS, (0, 2), (32, 64))))


@functools.cache
def _queue():
    (platform,) = (p for p in cl.get_platforms() if p.name == "Portable Computing Language")
    return cl.CommandQueue(cl.Context(platform.get_devices(cl.device_type.CPU)[:1]))


@functools.cache
def on_pocl(seed):
    queue, outputs = _queue(), random_programs.blank_outputs()
    with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
        program = cl.Program(queue.context, random_programs.source(seed)).build([*FLAGS, "-w"])
    buffers = [
        cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
        for array in (random_programs.inputs(seed), outputs)
    ]
    cl.Kernel(program, "k")(queue, (GROUPS * GROUP_SIZE,), (GROUP_SIZE,), *buffers)
    cl.enqueue_copy(queue, outputs, buffers[1])
    return outputs


def on_wavedbg(seed, configuration):
    outputs = random_programs.blank_outputs()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"seed{seed}.cl")
        path.write_text(random_programs.source(seed))
        kernel = configuration.load(path, FLAGS)["k"]
        kernel.launch(
            random_programs.inputs(seed), outputs, groups=GROUPS, group_size=GROUP_SIZE
        ).run()
    return outputs


def difference(seed, configuration):
    """Where the two first part ways, or None."""
    try:
        unequal = on_wavedbg(seed, configuration) != on_pocl(seed)
    except wavedbg.Error as error:
        return str(error)
    if not unequal.any():
        return None
    statement, work_item = np.argwhere(unequal.T)[0]
    return f"work-item {work_item} differs after statement {statement}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--show", action="store_true", help="only print the first seed's program")
    options = parser.parse_args()
    if options.show:
        print(random_programs.source(options.first))
        return False

    runs = list(
        itertools.product(range(options.first, options.first + options.count), CONFIGURATIONS)
    )
    wrong = 0
    for seed, configuration in runs:
        if found := difference(seed, configuration):
            wrong += 1
            print(f"seed {seed}, {configuration}: {found}", flush=True)
    print(f"{options.count} programs, {len(runs)} runs: {len(runs) - wrong} agree, {wrong} differ")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
