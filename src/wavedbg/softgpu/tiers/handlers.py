"""The first tier: one native routine for each form of instruction."""

import ctypes
import functools
from collections.abc import Callable

from wavedbg.isa import Arch
from wavedbg.jit import U32, U64, Bool, V, View, give, native, when
from wavedbg.jit.control import parameter
from wavedbg.jit.function import Function
from wavedbg.softgpu.runtime.state import Record, Status
from wavedbg.softgpu.tiers.forms import Form
from wavedbg.softgpu.tiers.issue import issue
from wavedbg.softgpu.vocabulary.audience import Audience
from wavedbg.softgpu.vocabulary.float_mode import branch_for_exact
from wavedbg.softgpu.vocabulary.wave import Wave


@functools.cache
def handler(
    forms: tuple[Form, ...], arch: Arch, wave_size: int, audience: Audience | None = None
) -> int:
    """The address of a function of a worker, a wave and a record, which returns a Status."""
    key = f"handler {arch} {wave_size} {forms} {audience}"
    return native.obtain(key, lambda: _trace(forms, arch, wave_size, audience))


@functools.cache
def vet(forms: tuple[Form, ...], arch: Arch, wave_size: int) -> None:
    """Raise what `handler` would, without compiling anything."""
    _trace(forms, arch, wave_size)


def _trace(
    forms: tuple[Form, ...], arch: Arch, wave_size: int, audience: Audience | None = None
) -> Function:
    function = Function()
    with function.tracing():
        wave = _HandlerWave(arch, wave_size, worker=parameter(U64), header=parameter(U64))
        record = View(Record, parameter(U64))
        if audience:
            wave.audience, wave.facts = audience, record.address + ctypes.sizeof(Record)
        wave.run(forms, record)
    return function


class _HandlerWave(Wave):
    def run(self, forms: tuple[Form, ...], record: View) -> None:
        self.pc, self.profile = self.header.pc, record.profile.address
        self.next_pc = self.pc + record.size
        for number, form in enumerate(forms):
            issue(self, form, record.parameters[number])
        self._land_writes()
        self._registers.flush()
        target, taken = self.destination or (self.next_pc, Bool(False))
        self.header.pc = target.where(taken, self.next_pc)
        self.header.retired += 1
        give(U32(self.status))

    def stop_if(self, condition: Bool, status: Status, detail: U64 | None = None) -> None:
        with when(condition, likely=False):
            if detail is not None:
                self.worker.detail = detail
            give(U32(status))

    def effect(self) -> None:
        """The state is always precise in this tier."""

    def rarely(self, usual: V, condition: Bool, exact: Callable[[], V]) -> V:
        return branch_for_exact(usual, condition, exact)

    def unusually(self, condition: Bool, action: Callable[[], None]) -> None:
        with when((condition & self.active).any(), likely=False):
            action()
