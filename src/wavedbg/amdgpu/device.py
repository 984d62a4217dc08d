"""An open card: what it is, its address space, and its compute queue."""

import os
import re
import struct
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from ctypes import Structure, byref, c_uint32, c_uint64, c_void_p, pointer, sizeof
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

from wavedbg.amdgpu import libdrm, registers, uapi
from wavedbg.amdgpu.buffers import ADDRESS_MASK, LARGE_PAGE, Buffer
from wavedbg.amdgpu.system import CardError, System
from wavedbg.amdgpu.uapi import PAGE, Domain, Info, Page
from wavedbg.isa import Arch
from wavedbg.program.abi import layout
from wavedbg.target import Access

Record = TypeVar("Record", bound=Structure)

CHIPS = {(11, 0, 0): Arch.GFX1100, (12, 0, 1): Arch.GFX1201}  # by the graphics core's version
_WAVES_PER_COMPUTE_UNIT = 32


@dataclass(frozen=True)
class VmFault:
    page: int  # the card reports no finer an address
    access: Access


class Device:
    """Closing it undoes all that was done with it, latest first."""

    def __init__(self, system: System, node: str | int, beneath: ExitStack | None = None) -> None:
        """`node` is a path, or a descriptor whose address space we then share with its owner.

        What is `beneath` is closed after the device, even if that fails to open.
        """
        self.system = system
        self._buffers: list[Buffer] = []
        self._next_address = layout.TARGET.start
        with beneath or ExitStack() as undo:
            self._drm = drm = libdrm.Libdrm(system)
            opened = _open(system, node)
            undo.callback(system.close, opened)
            self.node = drm.render_node(opened) or ""
            if not (match := re.search(r"renderD(\d+)$", self.node)):
                raise CardError(f"{_name(node)} is not a GPU's render node")
            self.minor = int(match[1])
            try:
                self._handle, self.interface = drm.initialize(opened)
            except libdrm.DriverError:
                raise CardError(f"{self.node} is not a working card of the amdgpu driver") from None
            undo.callback(drm.release, "device_deinitialize", self._handle)
            undo.callback(self._free_buffers)
            self.descriptor = drm.descriptor(self._handle)
            self.info = self._query(Info.DEV_INFO, uapi.DeviceInfo)
            self.core_version = self._core_version()
            self._undo = undo.pop_all()
        self._owner: int | None = os.getpid()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.is_open:
            self._owner = None
            self._undo.close()

    @property
    def is_open(self) -> bool:
        """Not for a forked child, whose exit would end its parent's waves."""
        return self._owner == os.getpid()

    def on_close(self, callback: Callable[[], object]) -> None:
        """Have something done while the buffers are still there."""
        self._undo.callback(callback)

    @property
    def arch(self) -> Arch:
        if self.core_version not in CHIPS:
            raise CardError(f"{self.node} has the unsupported graphics core {self.core_name}")
        return CHIPS[self.core_version]

    @property
    def core_name(self) -> str:
        return ".".join(map(str, self.core_version))

    @property
    def shader_engines(self) -> int:
        return int(self.info.num_shader_engines)

    @property
    def wave_capacity(self) -> int:
        """The most waves that can be resident."""
        return int(self.info.cu_active_number) * _WAVES_PER_COMPUTE_UNIT

    @property
    def sysfs(self) -> str:
        return f"/sys/dev/char/226:{self.minor}/device"

    @property
    def debugfs(self) -> str:
        return f"/sys/kernel/debug/dri/{self.minor}"

    def allocate(
        self,
        size: int,
        address: int | None = None,
        *,
        vram: bool = False,
        cached: bool = True,
        writable: bool = True,
        executable: bool = False,
    ) -> Buffer:
        """Whole pages, by default in system memory and at an address that no launch uses.

        The CPU and a running job see each other's writes only where memory is not `cached`.
        A job can use only the buffers that were there when it was submitted.
        """
        size = layout.align(max(size, 1), PAGE)
        if address is None:
            address = self._next_address
            self._next_address += layout.align(size, LARGE_PAGE) + LARGE_PAGE
        pages = Page.READABLE
        pages |= Page.WRITEABLE if writable else 0
        pages |= Page.EXECUTABLE if executable else 0
        pages |= 0 if cached else Page.UNCACHED
        domain = Domain.VRAM if vram else Domain.GTT
        buffer = Buffer(self._drm, self._handle, address, size, domain, pages)
        self._buffers.append(buffer)
        return buffer

    def put(self, words: Sequence[int]) -> Buffer:
        """Commands, or code."""
        buffer = self.allocate(4 * len(words), writable=False, executable=True)
        buffer.write(0, struct.pack(f"<{len(words)}I", *words))
        return buffer

    @cached_property
    def witness(self) -> Buffer:
        """A buffer that every job lists, so that the kernel can be asked whether any is running."""
        return self.allocate(PAGE)

    def submit(self, commands: Buffer, dwords: int) -> libdrm.Fence:
        self._buffers = [buffer for buffer in self._buffers if not buffer.freed]
        resources = self._list({self.witness, *self._buffers})
        try:
            request = libdrm.Submission(
                ip_type=uapi.HW_IP_COMPUTE,
                resources=resources,
                number_of_ibs=1,
                ibs=pointer(libdrm.CommandBuffer(0, commands.address, dwords)),
            )
            context = self._context
            self._drm.call("submit a job", "cs_submit", context, c_uint64(0), byref(request), 1)
        finally:
            self._drm.release("bo_list_destroy", resources)
        return libdrm.Fence(context, uapi.HW_IP_COMPUTE, 0, 0, request.seq_no)

    def wait(self, fence: libdrm.Fence, seconds: float) -> bool:
        signalled = c_uint32()
        arguments = (byref(fence), c_uint64(int(seconds * 1e9)), c_uint64(0), byref(signalled))
        self._drm.call("finish the job", "cs_query_fence_status", *arguments)
        return bool(signalled.value)

    def reserve_vmid(self) -> None:
        """Have all later jobs run on one VMID, which is taken out of the kernel's rotation."""
        self._drm.call("reserve a VMID", "vm_reserve_vmid", self._handle, 0)

    def last_fault(self) -> VmFault | None:
        """The latest in this address space. The kernel never forgets it."""
        fault = self._query(Info.GPUVM_FAULT, uapi.FaultInfo)
        if not fault.status:
            return None
        access = Access.READ
        if registers.GCVM_L2_PROTECTION_FAULT_STATUS__ATOMIC.of(fault.status):
            access = Access.ATOMIC
        elif registers.GCVM_L2_PROTECTION_FAULT_STATUS__RW.of(fault.status):
            access = Access.WRITE
        return VmFault(fault.addr & ADDRESS_MASK, access)

    @cached_property
    def _context(self) -> c_void_p:
        context = self._drm.create("create a context", "cs_ctx_create", self._handle)
        self._undo.callback(self._drm.release, "cs_ctx_free", context)
        return context

    def _list(self, buffers: set[Buffer]) -> c_void_p:
        handles = (c_void_p * len(buffers))(*(buffer.handle for buffer in buffers))
        arguments = (self._handle, len(buffers), handles, None)
        return self._drm.create("list a job's buffers", "bo_list_create", *arguments)

    def _query(self, what: Info, kind: type[Record]) -> Record:
        record = kind()
        arguments = (self._handle, what, sizeof(record), byref(record))
        self._drm.call(f"answer the query {what.name}", "query_info", *arguments)
        return record

    def _core_version(self) -> tuple[int, int, int]:
        engine = uapi.EngineInfo()
        arguments = (self._handle, uapi.HW_IP_COMPUTE, 0, byref(engine))
        self._drm.call("describe the compute engine", "query_hw_ip_info", *arguments)
        if version := engine.ip_discovery_version:
            return version >> 16 & 0xFF, version >> 8 & 0xFF, version & 0xFF
        return engine.hw_ip_version_major, engine.hw_ip_version_minor, 0

    def _free_buffers(self) -> None:
        while self._buffers:
            self._buffers.pop().free()


def segment_bases(device: Device) -> list[int]:
    """Where the graphics core's register segments start, in dwords."""
    path = f"{device.sysfs}/ip_discovery/die/0/11/0/base_addr"
    try:
        first, second, *_ = (int(line, 16) for line in (device.system.text(path) or "").split())
    except (OSError, ValueError):
        raise CardError(f"{path} does not say where the card's registers are") from None
    return [first, second]


def _name(node: str | int) -> str:
    return node if isinstance(node, str) else f"descriptor {node}"


def _open(system: System, node: str | int) -> int:
    try:
        return system.open(node) if isinstance(node, str) else system.duplicate(node)
    except FileNotFoundError:
        raise CardError(f"there is no {node}; `ls /dev/dri` lists this machine's cards") from None
    except PermissionError:
        raise CardError(f"no permission to open {node}; a card is debugged as root") from None
    except OSError as error:
        raise CardError(f"cannot open {_name(node)}: {os.strerror(error.errno or 0)}") from None
