"""The shader array. It runs one dispatch of each VMID at a time, so no two waves share an id."""

import threading

from wavedbg.jit import host
from wavedbg.program.dispatch import Dispatch
from wavedbg.virtualcard.chip import debugging, launches
from wavedbg.virtualcard.chip.behaviour import Behaviour
from wavedbg.virtualcard.chip.cores import Core, kind_of
from wavedbg.virtualcard.chip.design import VMIDS, Design
from wavedbg.virtualcard.chip.jobs import POLL_SECONDS, Job, JobError
from wavedbg.virtualcard.chip.mmu import Client, Mmu
from wavedbg.virtualcard.chip.registers import Bank, RegisterFile
from wavedbg.virtualcard.chip.runs import Run
from wavedbg.virtualcard.chip.sequencer import Context

_MOST_CORES = 128  # that a VMID keeps
_PREFETCH_GRANULE = 128


class _Tenant:
    """What one VMID has on the array."""

    def __init__(self) -> None:
        self.turn = threading.Lock()
        self.cores: dict[object, Core] = {}  # the latest used is last
        self.run: Run | None = None

    def core_for(self, dispatch: Dispatch, behaviour: Behaviour) -> Core:
        kind = kind_of(dispatch)
        core = self.cores.pop(kind) if kind in self.cores else Core(dispatch, behaviour)
        self.cores[kind] = core
        if len(self.cores) > _MOST_CORES:
            self.cores.pop(next(iter(self.cores))).code.close()
        return core


class ShaderArray:
    def __init__(
        self, design: Design, behaviour: Behaviour, registers: RegisterFile, mmu: Mmu
    ) -> None:
        host.require_supported()
        self._design, self._behaviour = design, behaviour
        self._registers, self._mmu = registers, mmu
        self._tenants = [_Tenant() for _ in range(VMIDS)]

    def run(self, dispatch: Dispatch, queue: RegisterFile, job: Job) -> None:
        design, behaviour, tenant = self._design, self._behaviour, self._tenants[job.vmid]
        capacity = launches.resident_groups(design, queue, dispatch)
        if behaviour.resident_waves is not None:
            capacity = min(capacity, max(behaviour.resident_waves // dispatch.waves_per_group, 1))
        self._check_scratch(queue, job)
        self._check_prefetch(dispatch.entry, queue, job)
        while not tenant.turn.acquire(timeout=POLL_SECONDS):
            job.heed_cancel()
        try:
            start = debugging.start(behaviour, self._registers, queue, dispatch, job.vmid)
            core, context = tenant.core_for(dispatch, behaviour), Context(behaviour, self._mmu, job)
            tenant.run = Run(design, self._registers, core, context, dispatch, start, capacity)
            tenant.run.finish()
        finally:
            if tenant.run:
                tenant.run.abandon()
            tenant.run = None
            tenant.turn.release()

    def invalidate_code(self, vmid: int) -> None:
        for core in list(self._tenants[vmid].cores.values()):
            core.is_stale = True

    def reconfigure(self, vmid: int | None = None) -> None:
        """Registers or page tables have changed."""
        for run in self._runs(vmid):
            run.reconfigure()

    def command(self, value: int, bank: Bank) -> None:
        command = debugging.command(self._design.arch, value, bank)
        for run in self._runs(command.vmid):
            run.command(command)

    def close(self) -> None:
        for tenant in self._tenants:
            while tenant.cores:
                tenant.cores.popitem()[1].code.close()

    def _runs(self, vmid: int | None) -> list[Run]:
        tenants = self._tenants if vmid is None else [self._tenants[vmid]]
        return [run for tenant in tenants if (run := tenant.run)]

    def _check_scratch(self, queue: RegisterFile, job: Job) -> None:
        """Scratch is kept beside each wave, but a card would need the ring."""
        address, size = launches.scratch_ring(self._design, queue)
        refused = self._mmu.refused(job, address, size, Client.VECTOR, write=True)
        if refused is not None:
            raise JobError(f"cannot write the scratch ring at {refused:#x}")

    def _check_prefetch(self, entry: int, queue: RegisterFile, job: Job) -> None:
        """A card fetches the start of a program before its first wave runs."""
        size = queue.get("PGM_RSRC3", "INST_PREF_SIZE") * _PREFETCH_GRANULE
        refused = self._mmu.refused(job, entry, size, Client.INSTRUCTION)
        if refused is not None:
            raise JobError(f"cannot prefetch code at {refused:#x}, as INST_PREF_SIZE asks")
