"""Memory that both the CPU and the card can reach."""

import ctypes
from contextlib import ExitStack
from ctypes import byref, c_uint32, c_uint64, c_void_p

import numpy as np
from numpy.typing import NDArray

from wavedbg.amdgpu import libdrm
from wavedbg.amdgpu.uapi import PAGE, Create, Domain, Page, VaOp

LARGE_PAGE = 2 << 20
ADDRESS_MASK = (1 << 48) - 1


def canonical(address: int) -> int:
    """The card sees 48 bits, and the kernel wants the top one repeated above them."""
    address &= ADDRESS_MASK
    return address | 0xFFFF << 48 if address >> 47 else address


class Buffer:
    """It starts as zeros. No view of `data` may be used once it is freed."""

    def __init__(
        self,
        drm: libdrm.Libdrm,
        device: c_void_p,
        address: int,
        size: int,
        domain: Domain,
        pages: Page,
    ) -> None:
        self.address, self.size = address, size
        self._drm = drm
        flags = Create.CPU_ACCESS_REQUIRED | Create.VRAM_CLEARED if domain is Domain.VRAM else 0
        alignment = LARGE_PAGE if size >= LARGE_PAGE else PAGE
        request = libdrm.AllocationRequest(size, alignment, domain, flags)
        with ExitStack() as undo:
            self.handle = drm.create(f"allocate {size:,} bytes", "bo_alloc", device, byref(request))
            undo.callback(drm.release, "bo_free", self.handle)
            # The raw form, since the other ignores its flags and maps everything cached.
            where = (device, self.handle, *map(c_uint64, (0, size, canonical(address))))
            purpose = f"map {size:,} bytes at {address:#x}"
            drm.call(purpose, "bo_va_op_raw", *where, c_uint64(pages), VaOp.MAP)
            undo.callback(drm.release, "bo_va_op_raw", *where, c_uint64(0), VaOp.UNMAP)
            pointer = drm.create(f"map {size:,} bytes for the CPU", "bo_cpu_map", self.handle)
            undo.callback(drm.release, "bo_cpu_unmap", self.handle)
            memory = (ctypes.c_uint8 * size).from_address(pointer.value or 0)
            self.data: NDArray[np.uint8] = np.ctypeslib.as_array(memory)
            self._undo = undo.pop_all()

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def freed(self) -> bool:
        return not self.data.size

    @property
    def kernel_handle(self) -> int:
        """Its name in ioctls."""
        name = c_uint32()
        self._drm.call(
            "name a buffer", "bo_export", self.handle, libdrm.HANDLE_TYPE_KMS, byref(name)
        )
        return name.value

    def write(self, offset: int, data: bytes | NDArray[np.uint8]) -> None:
        """The bytes have reached the card's memory when this returns."""
        target = self.data[offset : offset + len(data)]
        target[:] = np.frombuffer(data, np.uint8)
        target[-1:].tobytes()  # PCIe lets no read overtake a write

    def free(self) -> None:
        self.data = np.empty(0, np.uint8)
        self._undo.close()
