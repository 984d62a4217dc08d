"""Run a dispatch on every core, in no fixed order."""

import concurrent.futures
from collections.abc import Sequence

from wavedbg import target
from wavedbg.softgpu.driver.workers import POLL_SECONDS, Driver
from wavedbg.softgpu.runtime.state import NO_LIMIT, Machine, Status
from wavedbg.target.interruption import ctrl_c_calls

_WORTH_THREADS = 20_000  # instructions, which take about as long as starting them
_WAVES_IN_A_BATCH = 512


class Crew:
    def __init__(self, drivers: Sequence[Driver]) -> None:
        self._drivers = drivers
        self._machine = machine = drivers[0].residents.machine
        self._is_shared = False
        machine.extra = _batch_size(machine, len(drivers)) - 1
        machine.held_back = (machine.extra + 1) * len(drivers) if machine.extra else 0
        drivers[0].run(deadline=0)  # starts the first workgroup

    def resume(self) -> target.Event:
        self._machine.interrupted, self._machine.group_limit = False, NO_LIMIT
        with ctrl_c_calls(self.interrupt):
            # Whatever else stops the first driver here stops it again on its thread.
            if not self._is_shared and self._drivers[0].run(pause=_WORTH_THREADS) is Status.IDLE:
                return target.Finished()
            self._is_shared = True  # so the first driver may be idle while another has work left
            return self._run_on_threads()

    def interrupt(self) -> None:
        self._machine.interrupted, self._machine.group_limit = True, 0

    def _run_on_threads(self) -> target.Event:
        with concurrent.futures.ThreadPoolExecutor(len(self._drivers), "wavedbg-worker") as threads:
            try:
                runs = [threads.submit(self._drive, driver) for driver in self._drivers]
                while concurrent.futures.wait(runs, POLL_SECONDS).not_done:
                    pass  # signal handlers run between waits
            finally:
                self.interrupt()
        events = [event for run in runs if (event := run.result())]
        return min(
            events,
            key=lambda event: (isinstance(event, target.Interrupted), event.wave),
            default=target.Finished(),
        )

    def _drive(self, driver: Driver) -> target.WaveEvent | None:
        try:
            event = self._run_past_debugtraps(driver)
        except BaseException:
            self.interrupt()
            raise
        if event is None:
            return None
        # Earlier workgroups run on, so that the fault reported is the first in the grid.
        self._machine.group_limit = min(self._machine.group_limit, driver.wave.group.id)
        return event

    def _run_past_debugtraps(self, driver: Driver) -> target.WaveEvent | None:
        """As a card does when no debugger is attached."""
        while (status := driver.run()) is not Status.IDLE:
            event = driver.event(status)
            if not (isinstance(event, target.Trapped) and event.is_debugtrap):
                return event
            if self._machine.interrupted:
                return target.Interrupted(event.wave)
            driver.wave.header.pc += event.SIZE
        return None


def _batch_size(machine: Machine, workers: int) -> int:
    """Workers that claim short workgroups one by one fight over the counter and the data.

    Batches end with the first workgroup that may be waiting for another. The places held back for
    what is claimed by then leave as many as the smaller card has.
    """
    if machine.group_count <= machine.capacity:
        return 1
    balanced, placed = machine.group_count // (64 * workers), machine.capacity // (3 * workers)
    return int(max(1, min(_WAVES_IN_A_BATCH // machine.waves_per_group, balanced, placed)))
