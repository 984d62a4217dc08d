"""A debugger that meets its end after a given number of steps. Run it with a card's environment.

For each line `STEPS HOW` it forks, and answers once the child and its guardian have both gone.
"""

import os
import signal
import sys
from contextlib import ExitStack

from wavedbg.amdgpu import System
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.lease import HardwareWatch
from wavedbg.amdgpu.selftest.bench import Bench, Probes
from wavedbg.isa import Arch

# A step ends with each call to the C library, to libdrm or to the guardian.
STEPS = {"System._call", "Libdrm.call", "Popen.__init__", "Guardian._say", "Guardian._hear"}
SURVIVED = 3


def fail():
    raise RuntimeError("a bug")


ENDS = {
    "kill": lambda: os.killpg(0, signal.SIGKILL),
    "ctrl-c": lambda: os.killpg(0, signal.SIGINT),
    "exception": fail,
}


def debug(node, probes, steps, end):
    def count(frame, event, _):
        nonlocal steps
        if event == "return" and frame.f_code.co_qualname in STEPS and (steps := steps - 1) == 0:
            end()

    with ExitStack() as stack:
        bench = Bench(lambda: Device(System(), node), probes, None, 120, stack)
        assert bench.code and bench.page and bench.buffer
        sys.setprofile(count)
        bench.install_handler()
        bench.lease.set_watches([HardwareWatch(bench.buffer.address, 128)])
        bench.start(bench.dispatch("spin"), traps=True)
        bench.beats()
        bench.lease.halt()
    return SURVIVED


def main(node, arch):
    probes = Probes(Arch(arch))
    for line in sys.stdin:
        steps, how = line.split()
        complaints, writer = os.pipe()
        if (child := os.fork()) == 0:
            status = 1
            try:
                os.setpgid(0, 0)
                os.dup2(writer, 2)  # which the guardian inherits
                status = debug(node, probes, int(steps), ENDS[how])
            finally:
                os._exit(status)
        os.close(writer)
        with os.fdopen(complaints) as errors:
            said = errors.read()
        survived = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == SURVIVED
        print("survived" if survived else "ended", *said.split(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
