"""Compiled kernels on the software GPU, at the level of the target protocol."""

import functools
import tempfile
from pathlib import Path

from tests.support.programs import line_of, load_source
from wavedbg import program
from wavedbg.softgpu.execution import SoftExecution
from wavedbg.target import Space

AT_ONCE, NEVER = 1, 2**63  # values of `hot`


@functools.cache
def _kernel(source, **options):
    with tempfile.TemporaryDirectory() as folder:
        return load_source(Path(folder), "kernel.cl", source, **options).kernel(None)


class Started:
    """The kernel's arguments are positional; `build` holds the compiler's options."""

    def __init__(self, source, *values, groups=1, group_size=64, build=(), **settings):
        self.source = source
        self.kernel = _kernel(source, **dict(build))
        self.launch = program.prepare(self.kernel, dict(enumerate(values)), groups, group_size, 0)
        self.execution = SoftExecution(self.launch.dispatch, self.launch.mappings, **settings)
        self.history = self.execution.history

    def address_of(self, argument):
        return next(extent.address for extent in self.launch.extents if extent.name == argument)

    def places(self, marker, condition=None):
        """Breakpoints for the source line that holds a marker."""
        line = line_of(self.source, marker)
        found = self.kernel.code.debug.line_addresses(self.kernel.entry, line)
        return {self.launch.load_address + address: condition for address in found.addresses}

    def state(self):
        """Every register and byte."""
        execution, dispatch = self.execution, self.launch.dispatch
        state = [execution.progress(), *(m.data.tobytes() for m in self.launch.mappings)]
        for wave in execution.waves():
            registers = execution.registers(wave.id)
            state += [wave, registers.scc, registers.mode]
            state += [registers.scalars.tobytes(), registers.vgprs.tobytes()]
            state.append(execution.read(Space.LDS, 0, dispatch.lds_size, wave.id))
            scratch = min(dispatch.scratch_size, 256)
            state += [execution.read(Space.SCRATCH, 0, scratch, wave.id, lane) for lane in (0, 31)]
        return state
