"""Each VMID's view of memory, which holds until its TLB is flushed, and the report of faults."""

import threading
from collections.abc import Iterable
from enum import IntEnum

from wavedbg.program.dispatch import Mapping
from wavedbg.softgpu.driver.address_space import GlobalMemory
from wavedbg.virtualcard.chip import tables
from wavedbg.virtualcard.chip.behaviour import Behaviour
from wavedbg.virtualcard.chip.design import Design
from wavedbg.virtualcard.chip.jobs import Job, VmFault
from wavedbg.virtualcard.chip.memory import FB_OFFSET_SHIFT, PhysicalMemory
from wavedbg.virtualcard.chip.register_map import fault_status_name
from wavedbg.virtualcard.chip.registers import RegisterFile

ADDRESS_MASK = (1 << 48) - 1

# Bits of PERMISSION_FAULTS: what the entry lacked.
_NOT_VALID, _NOT_READABLE, _NOT_WRITABLE, _NOT_EXECUTABLE = 1, 2, 4, 8


class Client(IntEnum):
    """Who made an access, as a fault's status says."""

    COMMAND_PROCESSOR = 5
    VECTOR = 8
    INSTRUCTION = 9
    SCALAR = 10


class Translation(GlobalMemory):
    def __init__(self, runs: Iterable[tables.Run]) -> None:
        mapped = {_mapping(run): run for run in runs if run.flags & tables.READABLE}
        super().__init__(list(mapped))
        self.uncached = {mapping for mapping, run in mapped.items() if run.uncached}
        self.system = {mapping for mapping, run in mapped.items() if run.flags & tables.SYSTEM}

    def holding(self, address: int) -> Mapping | None:
        index = self._index(address)
        return self.mappings[index] if index >= 0 and address < self.mappings[index].end else None

    def first_refused(self, address: int, size: int, *, write: bool) -> int | None:
        end = address + size
        while address < end:
            mapping = self.holding(address)
            if mapping is None or (write and not mapping.writable):
                return address
            address = mapping.end
        return None


def _mapping(run: tables.Run) -> Mapping:
    writable, executable = run.flags & tables.WRITABLE, run.flags & tables.EXECUTABLE
    return Mapping(run.address, run.data, bool(writable), bool(executable))


class Mmu:
    def __init__(
        self, design: Design, behaviour: Behaviour, memory: PhysicalMemory, registers: RegisterFile
    ) -> None:
        self._arch, self._behaviour = design.arch, behaviour
        self._memory, self._registers = memory, registers
        self._lock = threading.Lock()
        self._cached: dict[int, Translation] = {}
        registers.set("GCMC_VM_FB_OFFSET", memory.vram.base >> FB_OFFSET_SHIFT)

    def translation(self, vmid: int) -> Translation:
        with self._lock:
            if vmid not in self._cached:
                runs = tables.runs(self._arch, self._memory, self._root(vmid))
                self._cached[vmid] = Translation(runs)
            return self._cached[vmid]

    def flush(self, vmid: int) -> None:
        with self._lock:
            self._cached.pop(vmid, None)

    def report(self, job: Job, address: int, client: Client, *, write: bool = False) -> None:
        """Note a refused access in the registers, and raise the driver's interrupt."""
        if not self._behaviour.fault_reports:
            return
        address &= ADDRESS_MASK
        lacked = _NOT_WRITABLE if write else _NOT_READABLE
        lacked = _NOT_EXECUTABLE if client is Client.INSTRUCTION else lacked
        absent = self.translation(job.vmid).holding(address) is None
        name, registers = fault_status_name(self._arch), self._registers
        status = registers.pack(
            name,
            PERMISSION_FAULTS=lacked | _NOT_VALID * absent,
            MAPPING_ERROR=absent,
            CID=client,
            RW=write,
            VMID=job.vmid,
        )
        page = address >> tables.PAGE_SHIFT
        registers.set(name, status)
        registers.set("GCVM_L2_PROTECTION_FAULT_ADDR_LO32", page & 0xFFFF_FFFF)
        registers.set("GCVM_L2_PROTECTION_FAULT_ADDR_HI32", page >> 32)
        job.listener.fault(VmFault(job.vmid, page << tables.PAGE_SHIFT, status))

    def refused(
        self, job: Job, address: int, size: int, client: Client, *, write: bool = False
    ) -> int | None:
        """The first of some addresses that the job cannot reach, which is then reported."""
        first = self.translation(job.vmid).first_refused(address, size, write=write)
        if first is not None:
            self.report(job, first, client, write=write)
        return first

    def _root(self, vmid: int) -> tables.Root:
        registers, control = self._registers, f"GCVM_CONTEXT{vmid}_CNTL"
        stems = (f"GCVM_CONTEXT{vmid}_PAGE_TABLE_{n}_ADDR" for n in ("BASE", "START", "END"))
        base, first, last = (registers.pair(f"{stem}_LO32", f"{stem}_HI32") for stem in stems)
        return tables.Root(
            base * registers.get(control, "ENABLE_CONTEXT"),
            registers.get(control, "PAGE_TABLE_DEPTH"),
            registers.get(control, "PAGE_TABLE_BLOCK_SIZE"),
            first,
            last,
        )
