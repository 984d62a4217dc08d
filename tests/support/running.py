"""Running a kernel on the software GPU, beneath the public API."""

from contextlib import closing

from wavedbg import program
from wavedbg.softgpu import SoftGpu
from wavedbg.target.events import Finished


def run(kernel, *values, groups=1, group_size=1, lds=0):
    """Run to the end on the software GPU, leaving the results in the arrays."""
    launch = program.prepare(kernel, dict(enumerate(values)), groups, group_size, lds)
    with started(launch) as execution:
        event = execution.resume()
    assert event == Finished(), event


def started(launch):
    return closing(SoftGpu().start(launch.dispatch, launch.mappings, deterministic=True))
