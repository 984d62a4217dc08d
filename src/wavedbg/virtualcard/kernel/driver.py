"""The driver's state for one card."""

import collections

from wavedbg.isa import Arch
from wavedbg.virtualcard.chip import Chip
from wavedbg.virtualcard.kernel.fences import Monitor
from wavedbg.virtualcard.kernel.jobs import Overseer
from wavedbg.virtualcard.kernel.memory import Heap
from wavedbg.virtualcard.kernel.scheduler import Scheduler
from wavedbg.virtualcard.kernel.vmids import Vmids
from wavedbg.virtualcard.machine import Machine

_REMEMBERED = 2**16

_VERSIONS = {Arch.GFX1100: (11, 0, 0), Arch.GFX1201: (12, 0, 1)}


class Driver:
    def __init__(self, arch: Arch, chip: Chip, machine: Machine, overseer: Overseer) -> None:
        self.arch = arch
        self.chip = chip
        self.machine = machine
        self.gc_version = machine.gc_version or _VERSIONS[arch]
        self.monitor = Monitor()
        self.log: collections.deque[str] = collections.deque(maxlen=_REMEMBERED)
        self.register_writes: collections.deque[tuple[int, int, int]] = collections.deque(
            maxlen=_REMEMBERED
        )
        self.gfxoff_holds = 0
        self.vram = Heap(chip.memory.vram, is_system=False)
        self.gtt = Heap(chip.memory.system, is_system=True)
        self.vmids = Vmids(chip, arch, machine.enforce_isolation)
        self.scheduler = Scheduler(
            chip, self.vmids, self.monitor, machine.lockup_timeout, overseer, self.log.append
        )

    @property
    def is_powered(self) -> bool:
        """GFXOFF takes the graphics core away whenever it is idle and nobody objects."""
        return bool(self.gfxoff_holds or self.scheduler.running)
