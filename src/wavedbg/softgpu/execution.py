"""A dispatch on the software GPU, behind the target protocol."""

import copy
import ctypes
import os
from collections.abc import Callable, Collection, Sequence

from wavedbg import target
from wavedbg.errors import InputError
from wavedbg.isa import Arch, Instruction
from wavedbg.jit import host
from wavedbg.program.dispatch import Dispatch, Mapping
from wavedbg.softgpu.driver.address_space import AddressSpace
from wavedbg.softgpu.driver.code import HOT, Code
from wavedbg.softgpu.driver.crew import Crew
from wavedbg.softgpu.driver.residents import Resident, Residents, allocate
from wavedbg.softgpu.driver.workers import Driver
from wavedbg.softgpu.history import checkpoints
from wavedbg.softgpu.history.control import Control
from wavedbg.softgpu.runtime.state import NO_LIMIT, NOBODY, Machine
from wavedbg.softgpu.tiers import fetch
from wavedbg.target import Event, Places, Registers, Space, Watch


class SoftGpu:
    def start(
        self, dispatch: Dispatch, mappings: Sequence[Mapping], *, deterministic: bool, seed: int = 0
    ) -> "SoftExecution":
        return SoftExecution(dispatch, mappings, deterministic=deterministic, seed=seed)

    def refusal(self, instruction: Instruction, arch: Arch, wave_size: int) -> str | None:
        return fetch.refusal(instruction, arch, wave_size)


class SoftExecution:
    """Either deterministic, on the calling thread and recorded, or on every core."""

    page_tables = None

    def __init__(
        self,
        dispatch: Dispatch,
        mappings: Sequence[Mapping],
        *,
        deterministic: bool = True,
        seed: int = 0,
        subset: str | None = None,
        hot: int = HOT,
        budget: int = checkpoints.BUDGET,
    ) -> None:
        host.require_supported()
        self._memory = AddressSpace(dispatch, mappings)
        self._machine = machine = allocate(Machine)
        machine.spans = ctypes.addressof(self._memory.spans)
        machine.span_count, machine.hot, machine.seed = len(self._memory.spans), hot, seed
        machine.group_limit, machine.followed, machine.epoch = NO_LIMIT, NOBODY, 1
        self.residents = Residents(dispatch, machine, is_shared=not deterministic)
        rules = fetch.Rules(dispatch.arch, dispatch.wave_size, dispatch.vgpr_count, subset)
        self.code = Code(machine, self._memory, rules)
        count = 1 if deterministic else min(cores(), machine.capacity)
        self.drivers = [Driver(self.residents, self._memory, self.code) for _ in range(count)]
        self.history = Control(self.drivers[0], budget) if deterministic else None
        self._runner = self.history or Crew(self.drivers)

    def resume(self) -> Event:
        return self._runner.resume()

    def step(self, wave: int) -> Event:
        return self._control.advance(wave, None)

    def advance(self, wave: int, stops: Places) -> Event:
        return self._control.advance(wave, stops)

    def restart(self) -> None:
        self._control.timeline.restart()

    def interrupt(self) -> None:
        self._runner.interrupt()

    def progress(self) -> target.Progress:
        started = min(self._machine.started, self._machine.group_count)
        return target.Progress(started, sum(driver.worker.finished for driver in self.drivers))

    def set_breakpoints(self, breakpoints: Places) -> None:
        self._control.monitor.set_breakpoints(breakpoints)

    def set_watches(self, watches: Collection[Watch]) -> None:
        self._control.monitor.set_watches(watches)

    def waves(self) -> list[target.Wave]:
        return sorted((resident.summary() for resident in self.residents), key=lambda w: w.id)

    def wave_ids(self) -> list[int]:
        return self.residents.wave_ids()

    def wave(self, wave: int) -> target.Wave:
        return self.residents.find(wave).summary()

    def registers(self, wave: int) -> Registers:
        return self.residents.find(wave).registers()

    def set_registers(self, wave: int, registers: Registers) -> None:
        kept = copy.deepcopy(registers)
        record = target.RegisterEdit(self._control.now, wave, self.registers(wave), kept)
        self._edit_wave(lambda resident: resident.set_registers(kept), record)

    def read(self, space: Space, address: int, size: int, wave: int = 0, lane: int = 0) -> bytes:
        if space is Space.GLOBAL:
            return self._memory.read(address, size)
        return self.residents.find(wave).read(space, address, size, lane)

    def write(self, space: Space, address: int, data: bytes, wave: int = 0, lane: int = 0) -> None:
        timeline = self._control.timeline
        record = target.MemoryEdit(
            timeline.now, space, range(address, address + len(data)), wave, lane
        )

        def write_global() -> None:
            timeline.checkpoints.pages.open_for_host(address, len(data))
            self._memory.write(address, data)
            self.drivers[0].code.drop_if_changed()

        if space is Space.GLOBAL:
            timeline.edit(write_global, record)
        else:
            self._edit_wave(lambda resident: resident.write(space, address, data, lane), record)

    def close(self) -> None:
        self.code.close()
        if self.history:  # they refer back to us, which would keep every checkpoint alive
            self.history.timeline.forget_edits()

    @property
    def _control(self) -> Control:
        if self.history is None:
            raise InputError("this launch was started to run, not to be debugged")
        return self.history

    def _edit_wave(self, change: Callable[[Resident], None], record: target.Edit) -> None:
        def edit() -> None:
            resident = self.residents.find(record.wave)
            resident.group.changed = True
            change(resident)

        self._control.timeline.edit(edit, record)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
