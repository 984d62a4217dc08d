"""A dispatch on the software GPU, behind the target protocol."""

import concurrent.futures
import ctypes
import os
from collections.abc import Collection, Sequence

from wavedbg import target
from wavedbg.isa import Arch, Instruction
from wavedbg.program.dispatch import Dispatch, Mapping
from wavedbg.softgpu import fetch
from wavedbg.softgpu.address_space import AddressSpace
from wavedbg.softgpu.code import Code
from wavedbg.softgpu.residents import Resident, Residents, allocate
from wavedbg.softgpu.scheduler import NO_LIMIT
from wavedbg.softgpu.state import Machine, Status
from wavedbg.softgpu.workers import POLL_SECONDS, Driver
from wavedbg.target import Event, Registers, Space

# Handlers run this many instructions in a window before it is compiled. That is sooner than pays
# within one run, because the region is kept for the next.
HOT = 500_000


class SoftGpu:
    def start(
        self, dispatch: Dispatch, mappings: Sequence[Mapping], *, deterministic: bool
    ) -> "SoftExecution":
        return SoftExecution(dispatch, mappings, threads=1 if deterministic else _cores())

    def refusal(self, instruction: Instruction, arch: Arch, wave_size: int) -> str | None:
        return fetch.refusal(instruction, arch, wave_size)


class SoftExecution:
    def __init__(
        self,
        dispatch: Dispatch,
        mappings: Sequence[Mapping],
        *,
        threads: int = 1,
        subset: str | None = None,
        hot: int = HOT,
    ) -> None:
        self._memory = AddressSpace(dispatch, mappings)
        self._machine = machine = allocate(Machine)
        machine.spans = ctypes.addressof(self._memory.spans)
        machine.span_count, machine.hot = len(self._memory.spans), hot
        self.residents = Residents(dispatch, machine)
        rules = fetch.Rules(dispatch.arch, dispatch.wave_size, dispatch.vgpr_count, subset)
        self.code = Code(machine, self._memory, rules)
        count = min(threads, machine.capacity)
        self.drivers = [Driver(self.residents, self.code) for _ in range(count)]
        self._threads = concurrent.futures.ThreadPoolExecutor(count, "wavedbg-worker")
        self._advance_to_a_wave()

    def resume(self) -> Event:
        return self._run() or target.Finished()

    def step(self, wave: int) -> Event:
        driver, resident = self.drivers[0], self.residents.find(wave)
        header = resident.header
        horizon = header.reported = header.retired + 1
        while (status := driver.run(resident, horizon)) is Status.BLOCKED:
            if resident.is_waiting and (event := self._run(until_released=resident)):
                return event
        if status is Status.YIELDED:
            header.reported = horizon + 1
            return target.Stepped(wave)
        if status is Status.ENDED:
            self._advance_to_a_wave()
            return target.WaveEnded(wave) if any(self.residents) else target.Finished()
        return driver.event(status)

    def interrupt(self) -> None:
        self._machine.group_limit = 0

    def progress(self) -> target.Progress:
        started = min(self._machine.started, self._machine.group_count)
        return target.Progress(started, sum(driver.worker.finished for driver in self.drivers))

    def set_breakpoints(self, addresses: Collection[int]) -> None:
        self.code.set_breakpoints(addresses)

    def waves(self) -> list[target.Wave]:
        return sorted((resident.summary() for resident in self.residents), key=lambda w: w.id)

    def registers(self, wave: int) -> Registers:
        return self.residents.find(wave).registers()

    def set_registers(self, wave: int, registers: Registers) -> None:
        self.residents.find(wave).set_registers(registers)

    def read(self, space: Space, address: int, size: int, wave: int = 0, lane: int = 0) -> bytes:
        if space is Space.GLOBAL:
            return self._memory.read(address, size)
        return self.residents.find(wave).read(space, address, size, lane)

    def write(self, space: Space, address: int, data: bytes, wave: int = 0, lane: int = 0) -> None:
        if space is Space.GLOBAL:
            self._memory.write(address, data)
            self.code.drop_if_changed()
        else:
            self.residents.find(wave).write(space, address, data, lane)

    def close(self) -> None:
        self.interrupt()
        self._threads.shutdown()
        self.code.close()

    def _advance_to_a_wave(self) -> None:
        """Retire and start workgroups until a wave is about to run, but run no instruction."""
        self.interrupt()
        self.drivers[0].run()

    def _run(self, until_released: Resident | None = None) -> target.WaveEvent | None:
        machine = self._machine
        machine.group_limit = NO_LIMIT
        machine.awaited = until_released.address if until_released else 0
        statuses = self._run_all_drivers()
        machine.awaited = 0
        stops = [
            (status is Status.INTERRUPTED, driver.wave.id, driver, status)
            for driver, status in zip(self.drivers, statuses, strict=True)
            if status not in (Status.IDLE, Status.RELEASED)
        ]
        if not stops or (Status.RELEASED in statuses and all(stop[0] for stop in stops)):
            return None
        (*_, driver, status), *others = sorted(stops, key=lambda stop: stop[:2])
        for *_, other, other_status in others:
            if other_status is Status.BREAKPOINT:
                other.wave.header.reported = 0  # it will stop there again
        return driver.event(status)

    def _run_all_drivers(self) -> list[Status]:
        """The calling thread only waits, so that it is free to take Ctrl-C."""
        runs: list[concurrent.futures.Future[Status]] = []
        try:
            runs.extend(self._threads.submit(self._drive, driver) for driver in self.drivers)
            while concurrent.futures.wait(runs, POLL_SECONDS).not_done:
                pass
        except KeyboardInterrupt:
            if len(runs) < len(self.drivers):
                self.close()  # a thread may be running that we have no hold on
                raise
        finally:
            self.interrupt()
            _wait_through_interrupts(runs)
        return [run.result() for run in runs]

    def _drive(self, driver: Driver) -> Status:
        try:
            status = driver.run()
        except BaseException:
            self.interrupt()
            raise
        if status is not Status.IDLE:
            # Earlier workgroups run on, so that the fault reported is the first in the grid.
            limit = driver.wave.group.id if status is not Status.RELEASED else 0
            self._machine.group_limit = min(self._machine.group_limit, limit)
        return status


def _wait_through_interrupts(runs: Collection[concurrent.futures.Future[Status]]) -> None:
    while True:
        try:
            concurrent.futures.wait(runs)
        except KeyboardInterrupt:
            continue
        return


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
