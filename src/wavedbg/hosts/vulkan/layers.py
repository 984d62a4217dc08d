"""Our end of the layer, in each process that has it."""

import collections

from wavedbg.hosts.supervisor import Supervisor
from wavedbg.hosts.vulkan.objects import Objects
from wavedbg.hosts.vulkan.reports import Report
from wavedbg.virtualcard.shim import Call


class Layers:
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._processes: dict[int, Objects] = collections.defaultdict(Objects)
        self.driver_problem = f"RADV finds no {supervisor.settings.arch} card"

    def of(self, process: int) -> Objects:
        return self._processes[process]

    def answer(self, call: Call) -> int:
        if call.text in ("no driver", "no device"):
            self._supervisor.refuse(self.driver_problem)
            return 0
        instrument = self._supervisor.settings.opt == 0
        return Report(self.of(call.process), call, instrument).answer()
