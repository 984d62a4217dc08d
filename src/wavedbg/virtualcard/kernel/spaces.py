"""Each program's GPU address space, and the VMIDs that the spaces take turns on."""

import bisect
import dataclasses
import errno
from collections.abc import Callable

from wavedbg.isa import Arch
from wavedbg.virtualcard.chip import Bank, Chip, VmFault
from wavedbg.virtualcard.kernel.fences import Fences
from wavedbg.virtualcard.kernel.files import require
from wavedbg.virtualcard.kernel.memory import PAGE, Buffer, Heap
from wavedbg.virtualcard.kernel.page_tables import LEVELS, PageTables, Range

SIZE = 1 << 48
RESERVED_BOTTOM = 1 << 16
RESERVED_TOP = (4 << 20) + (1 << 16)
HOLE = range(1 << 47, (1 << 64) - (1 << 47))

# GCVM_CONTEXT0_CNTL and its PAGE_TABLE_BASE_ADDR_LO32, START_ADDR_LO32 and END_ADDR_LO32.
CONTEXT_REGISTERS = {
    Arch.GFX1100: (0x1688, 0x16F3, 0x1713, 0x1733),
    Arch.GFX1201: (0x1624, 0x168F, 0x16AF, 0x16CF),
}
_ENABLED = 1 | (LEVELS - 1) << 1

# The kernel has 0 and KFD has 8-15. A machine in use does not begin at 1, so nor does this one.
_ROTATION = (5, 6, 7, 1, 2, 3, 4)


class AddressSpace:
    def __init__(self, arch: Arch, vram: Heap, flush: Callable[["AddressSpace"], None]) -> None:
        self.tables = PageTables(arch, vram)
        self.last_fault: VmFault | None = None
        self.jobs: Fences = ()
        self._ranges: list[Range] = []  # in order
        self._flush = flush

    def map(self, mapped: Range) -> None:
        require(not self._overlapping(mapped.start, mapped.end))
        self._enter(mapped)
        self._flush(self)

    def unmap(self, buffer: Buffer | None, start: int) -> None:
        found = self._overlapping(start, start + 1)
        require(found and found[0].start == start and found[0].buffer is buffer, errno.ENOENT)
        self._remove(found[0])
        self._flush(self)

    def clear(self, start: int, end: int) -> None:
        for old in self._overlapping(start, end):
            self._remove(old)
            if old.start < start:
                self._enter(dataclasses.replace(old, end=start))
            if end < old.end:
                self._enter(
                    dataclasses.replace(old, start=end, offset=old.offset + end - old.start)
                )
        self._flush(self)

    def forget(self, buffer: Buffer) -> None:
        for mapped in [mapped for mapped in self._ranges if mapped.buffer is buffer]:
            self.unmap(buffer, mapped.start)

    def _overlapping(self, start: int, end: int) -> list[Range]:
        first = bisect.bisect_right(self._ranges, start, key=lambda mapped: mapped.end)
        last = bisect.bisect_left(self._ranges, end, key=lambda mapped: mapped.start)
        return self._ranges[first:last]

    def _enter(self, mapped: Range) -> None:
        self.tables.enter(mapped)
        bisect.insort(self._ranges, mapped, key=lambda mapped: mapped.start)

    def _remove(self, mapped: Range) -> None:
        self.tables.remove(mapped)
        del self._ranges[bisect.bisect_left(self._ranges, mapped.start, key=lambda m: m.start)]


class Vmids:
    def __init__(self, chip: Chip, arch: Arch, isolated: bool) -> None:
        self._chip = chip
        self._registers = [chip.design.segments[0] + at for at in CONTEXT_REGISTERS[arch]]
        self._rotation = list(_ROTATION)  # the one used longest ago is first
        self._owners: dict[int, AddressSpace] = {}
        self._jobs = dict.fromkeys(_ROTATION, 0)
        self._isolated = isolated
        self._reservers: set[AddressSpace] = set()
        self.reserved = self._rotation.pop(0) if isolated else None
        control, _, start, end = self._registers
        for vmid in _ROTATION:
            chip.write_register(control + vmid, _ENABLED, Bank())
            self._write_pair(start, vmid, 0)
            self._write_pair(end, vmid, SIZE // PAGE - 1)

    def reserve(self, space: AddressSpace) -> None:
        """Everyone who reserves shares one VMID."""
        self._reservers.add(space)
        if self.reserved is None:
            self.reserved = self._rotation.pop(0)

    def unreserve(self, space: AddressSpace) -> None:
        self._reservers.discard(space)
        if self.reserved is not None and not self._reservers and not self._isolated:
            self._rotation.insert(0, self.reserved)
            self.reserved = None

    def available(self, space: AddressSpace) -> int | None:
        """The VMID that a job in `space` would get now."""
        choices = self._rotation
        if self.reserved is not None and (self._isolated or space in self._reservers):
            choices = [self.reserved]
        own = [vmid for vmid in choices if self._owners.get(vmid) is space]
        return next(iter(own or (vmid for vmid in choices if not self._jobs[vmid])), None)

    def take(self, vmid: int, space: AddressSpace) -> None:
        self._jobs[vmid] += 1
        if vmid in self._rotation:
            self._rotation.remove(vmid)
            self._rotation.append(vmid)
        if self._owners.get(vmid) is not space:
            self._owners[vmid] = space
            self._write_pair(self._registers[1], vmid, space.tables.base)
            self._chip.flush_tlb(vmid)

    def give_back(self, vmid: int) -> None:
        self._jobs[vmid] -= 1

    def flush(self, space: AddressSpace) -> None:
        for vmid, owner in self._owners.items():
            if owner is space:
                self._chip.flush_tlb(vmid)

    def _write_pair(self, first: int, vmid: int, value: int) -> None:
        self._chip.write_register(first + 2 * vmid, value & 0xFFFFFFFF, Bank())
        self._chip.write_register(first + 2 * vmid + 1, value >> 32, Bank())
