"""The VMIDs, which address spaces take turns on."""

from wavedbg.isa import Arch
from wavedbg.virtualcard.chip import Chip
from wavedbg.virtualcard.kernel.memory import PAGE
from wavedbg.virtualcard.kernel.page_tables import LEVELS
from wavedbg.virtualcard.kernel.spaces import SIZE, AddressSpace

# GCVM_CONTEXT0_CNTL and its PAGE_TABLE_BASE_ADDR_LO32, START_ADDR_LO32 and END_ADDR_LO32.
CONTEXT_REGISTERS = {
    Arch.GFX1100: (0x1688, 0x16F3, 0x1713, 0x1733),
    Arch.GFX1201: (0x1624, 0x168F, 0x16AF, 0x16CF),
}
_ENABLED = 1 | (LEVELS - 1) << 1

# The kernel has 0 and KFD has 8-15. A machine in use does not begin at 1, so nor does this one.
_ROTATION = (5, 6, 7, 1, 2, 3, 4)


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
            chip.write_register(control + vmid, _ENABLED)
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
        self._chip.write_register(first + 2 * vmid, value & 0xFFFFFFFF)
        self._chip.write_register(first + 2 * vmid + 1, value >> 32)
