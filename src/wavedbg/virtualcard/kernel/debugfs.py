"""The files through which root reaches registers and physical memory."""

import ctypes
import errno
import struct

import numpy as np
from numpy.typing import NDArray

from wavedbg.virtualcard.chip import Bank, RegisterError
from wavedbg.virtualcard.kernel.driver import Driver
from wavedbg.virtualcard.kernel.files import File, require
from wavedbg.virtualcard.kernel.memory import PAGE
from wavedbg.virtualcard.kernel.uapi import OtherIoctl
from wavedbg.virtualcard.shim import Call, Refusal
from wavedbg.virtualcard.structures import U32, laid_out_as

_BROADCAST = 0xFFFFFFFF
_UNPOWERED = b"\xff" * 4


@laid_out_as("amdgpu_debugfs_regs2_iocdata_v2")
class Selection(ctypes.Structure):
    use_srbm: U32
    use_grbm: U32
    pg_lock: U32
    se: U32
    sh: U32
    instance: U32
    me: U32
    pipe: U32
    queue: U32
    vmid: U32
    xcc_id: U32


class DebugFile(File):
    def __init__(self, driver: Driver) -> None:
        self._driver = driver


class Registers(DebugFile):
    """A register that the chip lacks gives EIO, where a card would do something unknown."""

    def __init__(self, driver: Driver) -> None:
        super().__init__(driver)
        self._selection = Selection()

    def ioctl(self, call: Call, request: int, address: int) -> None:
        if request == OtherIoctl.AMDGPU_DEBUGFS_REGS2_IOC_SET_STATE_V2:
            size = ctypes.sizeof(Selection)
        else:
            require(request == OtherIoctl.AMDGPU_DEBUGFS_REGS2_IOC_SET_STATE)
            size = Selection.vmid.offset  # type: ignore[attr-defined]  # 6.12 forgets the VMID
        ctypes.memmove(ctypes.byref(self._selection), call.fetch(address, size), size)

    def read(self, offset: int, size: int) -> bytes:
        bank, addresses = self._select(offset, size)
        if not self._driver.is_powered:
            self._driver.log.append(f"register {offset:#x} was read during GFXOFF")
            return _UNPOWERED * len(addresses)
        try:
            values = [self._driver.chip.read_register(address, bank) for address in addresses]
        except RegisterError as error:
            raise self._refusal(error) from None
        return struct.pack(f"{len(values)}I", *values)

    def write(self, offset: int, data: bytes) -> int:
        bank, addresses = self._select(offset, len(data))
        if not self._driver.is_powered:
            self._driver.log.append(f"a write to register {offset:#x} was lost to GFXOFF")
            return len(data)
        for address, value in zip(addresses, memoryview(data).cast("I"), strict=True):
            self._driver.register_writes.append((4 * address, bank.vmid, value))
            try:
                self._driver.chip.write_register(address, value, bank)
            except RegisterError as error:
                raise self._refusal(error) from None
        return len(data)

    def advance(self, count: int) -> None:
        """The position stays where it is."""

    def _select(self, offset: int, size: int) -> tuple[Bank, range]:
        require(not (offset | size) % 4 and size <= PAGE)
        chosen, design = self._selection, self._driver.chip.design
        engine, array, instance = (
            index if chosen.use_grbm and index != _BROADCAST else None
            for index in (chosen.se, chosen.sh, chosen.instance)
        )
        require((engine or 0) < design.engines and (array or 0) < design.arrays_per_engine)
        bank = Bank(chosen.vmid % 16 if chosen.use_srbm else 0, engine, array, instance)
        first = offset % 2**32 // 4
        return bank, range(first, first + size // 4)

    def _refusal(self, error: RegisterError) -> Refusal:
        self._driver.log.append(str(error))
        return Refusal(errno.EIO)


class GfxOff(DebugFile):
    """Each 0 written holds the power on, until a 1 undoes it. Closing the file does not."""

    def read(self, offset: int, size: int) -> bytes:
        require(not (offset | size) % 4)
        return struct.pack("I", not self._driver.gfxoff_holds) * (size // 4)

    def write(self, offset: int, data: bytes) -> int:
        require(not (offset | len(data)) % 4)
        with self._driver.monitor:
            for allow in memoryview(data).cast("I"):
                if allow and not self._driver.gfxoff_holds:
                    self._driver.log.append("GFXOFF was allowed more often than it was held off")
                else:
                    self._driver.gfxoff_holds += -1 if allow else 1
                    if not self._driver.is_powered:
                        self._driver.chip.power_down()
        return len(data)


class Memory(DebugFile):
    def read(self, offset: int, size: int) -> bytes:
        return self._window(offset, size).tobytes()

    def write(self, offset: int, data: bytes) -> int:
        window = self._window(offset, len(data))
        window[:] = np.frombuffer(data, np.uint8, window.size)
        return window.size

    def _window(self, offset: int, size: int) -> NDArray[np.uint8]:
        raise NotImplementedError


class Vram(Memory):
    def __init__(self, driver: Driver) -> None:
        super().__init__(driver)
        self.size = driver.vram.bank.size

    def _window(self, offset: int, size: int) -> NDArray[np.uint8]:
        require(not (offset | size) % 4)
        require(offset < self.size, errno.ENXIO)
        return self._driver.vram.bank.data[offset : offset + size]


class SystemMemory(Memory):
    """By bus address, and only the pages that the driver owns."""

    def _window(self, offset: int, size: int) -> NDArray[np.uint8]:
        heap = self._driver.gtt
        start = offset - heap.bank.base
        with self._driver.monitor:
            pages = range(start - start % PAGE, start + size, PAGE)
            require(all(map(heap.holds, pages)), errno.EPERM)
        return heap.bank.data[start : start + size]


FILES: dict[str, type[DebugFile]] = {
    "amdgpu_regs2": Registers,
    "amdgpu_gfxoff": GfxOff,
    "amdgpu_vram": Vram,
    "amdgpu_iomem": SystemMemory,
}
