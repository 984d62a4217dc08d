"""Walking a VMID's page tables from user mode, as the card's memory controller does."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from wavedbg.amdgpu import entries, registers
from wavedbg.amdgpu.buffers import ADDRESS_MASK, canonical
from wavedbg.amdgpu.lease import Lease
from wavedbg.amdgpu.registers import Register
from wavedbg.amdgpu.system import CardError
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.target.paging import Physical, TableEntry, Translation

VRAM, SYSTEM = "VRAM", "system"

_FILES = {VRAM: "amdgpu_vram", SYSTEM: "amdgpu_iomem"}
_PAGE_BITS, _LEVEL_BITS, _ENTRY = 12, 9, 8


@dataclass(frozen=True)
class Context:
    """What a VMID's registers say about its tables."""

    arch: Arch
    vmid: int
    base: int  # itself a directory entry
    addresses: range
    depth: int  # how many levels of directories there are
    block_size: int  # the last table spans 2 MiB shifted by this
    vram_start: int  # what entries hold for VRAM's first byte

    def walk(self, address: int, read: Callable[[Physical, int], bytes]) -> Translation:
        if address not in self.addresses:
            return Translation(address, self.vmid, ())
        form = entries.FORMATS[self.arch]
        offset = address - self.addresses.start
        found = [self._entry("base", None, None, self.base, is_page=False)]
        level = self.depth  # 0 is the page table, and -1 the one that it may point further to
        while table := found[-1].target:
            if level > 0:
                shift = _PAGE_BITS + self.block_size + _LEVEL_BITS * level
            else:
                shift = _PAGE_BITS + form.block_fragment_size.of(found[-1].value)
            index, offset = divmod(offset, 1 << shift)
            location = table.plus(_ENTRY * index)
            value = int.from_bytes(read(location, _ENTRY), "little")
            is_page = level < 0 or form.is_page(value, last_level=level == 0)
            name = f"PDE{level - 1}" if level > 0 else "PTE"
            found.append(self._entry(name, index, location, value, is_page=is_page))
            if is_page and (page := found[-1].target):
                return Translation(address, self.vmid, tuple(found), page.plus(offset), 1 << shift)
            level -= 1
        return Translation(address, self.vmid, tuple(found))

    def _entry(
        self, level: str, index: int | None, location: Physical | None, value: int, *, is_page: bool
    ) -> TableEntry:
        form = entries.FORMATS[self.arch]
        if not entries.VALID.of(value):
            return TableEntry(level, index, location, value, None, form.invalid_flags(value))
        address = value & (entries.PAGE_ADDRESS if is_page else entries.TABLE_ADDRESS).mask
        target = Physical(VRAM, address - self.vram_start)
        if entries.SYSTEM.of(value):
            target = Physical(SYSTEM, address)
        flags = form.page_flags(value) if is_page else form.table_flags(value)
        return TableEntry(level, index, location, value, target, flags)


class PageWalker:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease

    def walk(self, address: int) -> Translation:
        if address not in (address & ADDRESS_MASK, canonical(address)):
            raise InputError(f"{address:#x} is outside the card's 48-bit address space")
        return self._context().walk(address & ADDRESS_MASK, self._read_physical)

    def read(self, address: int, size: int) -> bytes:
        data = b""
        while len(data) < size:
            at = address + len(data)
            found = self.walk(at)
            if found.physical is None:
                raise InputError(f"cannot access memory at {at:#x}")
            count = min(size - len(data), found.page_size - at % found.page_size)
            data += self._read_physical(found.physical, count)
        return data

    def _context(self) -> Context:
        lease, arch = self._lease, self._lease.device.arch
        if not lease.is_running:  # the kernel may then move the tables, or lend the VMID
            raise InputError("the page tables can be walked only while the kernel is on the card")

        def pair(low: Register) -> int:
            return lease.read(low, 2 * lease.vmid) | lease.read(low, 2 * lease.vmid + 1) << 32

        control = lease.read(Register.GCVM_CONTEXT0_CNTL, lease.vmid)
        if not registers.GCVM_CONTEXT0_CNTL__ENABLE_CONTEXT.of(control):
            raise CardError(f"translation is turned off for VMID {lease.vmid}")
        first = pair(Register.GCVM_CONTEXT0_PAGE_TABLE_START_ADDR_LO32)
        last = pair(Register.GCVM_CONTEXT0_PAGE_TABLE_END_ADDR_LO32)
        frame_buffer = lease.read(Register.GCMC_VM_FB_OFFSET)
        return Context(
            arch=arch,
            vmid=lease.vmid,
            base=pair(Register.GCVM_CONTEXT0_PAGE_TABLE_BASE_ADDR_LO32),
            addresses=range(first << _PAGE_BITS, last + 1 << _PAGE_BITS),
            depth=registers.GCVM_CONTEXT0_CNTL__PAGE_TABLE_DEPTH.of(control),
            block_size=registers.GCVM_CONTEXT0_CNTL__PAGE_TABLE_BLOCK_SIZE[arch].of(control),
            vram_start=registers.GCMC_VM_FB_OFFSET__FB_OFFSET.of(frame_buffer) << 24,
        )

    def _read_physical(self, where: Physical, size: int) -> bytes:
        device, skip = self._lease.device, where.address % 4  # VRAM is read in whole dwords
        path = f"{device.debugfs}/{_FILES[where.memory]}"
        try:
            with device.system.opened(path, os.O_RDONLY) as file:
                data = device.system.read(file, skip + size + 3 & ~3, where.address - skip)
        except OSError as error:
            raise CardError(f"cannot read {where} from {path}: {error.strerror}") from None
        if len(data) < skip + size:
            raise CardError(f"{where} is at the end of {path}")
        return data[skip : skip + size]
