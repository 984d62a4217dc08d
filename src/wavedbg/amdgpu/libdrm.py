"""The system's libdrm_amdgpu: its records, and calls that raise when they fail."""

import ctypes
import os
from ctypes import POINTER, Structure, byref, c_uint32, c_uint64, c_void_p

from wavedbg.amdgpu.system import LIBDRM, CardError, System

MISSING = (
    f"{LIBDRM} is not installed; install the package libdrm-amdgpu1 on Debian and Ubuntu,"
    " or libdrm elsewhere"
)
HANDLE_TYPE_KMS = 1


class AllocationRequest(Structure):
    _fields_ = (
        ("alloc_size", c_uint64),
        ("phys_alignment", c_uint64),
        ("preferred_heap", c_uint32),
        ("flags", c_uint64),
    )


class CommandBuffer(Structure):
    _fields_ = (("flags", c_uint64), ("ib_mc_address", c_uint64), ("size", c_uint32))


class Fence(Structure):
    _fields_ = (
        ("context", c_void_p),
        ("ip_type", c_uint32),
        ("ip_instance", c_uint32),
        ("ring", c_uint32),
        ("fence", c_uint64),
    )


class Submission(Structure):
    _fields_ = (
        ("flags", c_uint64),
        ("ip_type", c_uint32),
        ("ip_instance", c_uint32),
        ("ring", c_uint32),
        ("resources", c_void_p),
        ("number_of_dependencies", c_uint32),
        ("dependencies", c_void_p),
        ("number_of_ibs", c_uint32),
        ("ibs", POINTER(CommandBuffer)),
        ("seq_no", c_uint64),
        ("fence_info", c_uint64 * 2),
    )


class DriverError(CardError):
    def __init__(self, purpose: str, code: int) -> None:
        super().__init__(f"the amdgpu driver could not {purpose}: {os.strerror(code)}")
        self.code = code


class Libdrm:
    """A plain int is passed as a C int, so wider arguments are wrapped by the caller."""

    def __init__(self, system: System) -> None:
        try:
            self._library = system.load(LIBDRM)
        except OSError:
            raise CardError(MISSING) from None

    def call(self, purpose: str, function: str, *arguments: object) -> None:
        """`purpose` completes the sentence 'the driver could not ...'."""
        if (result := getattr(self._library, f"amdgpu_{function}")(*arguments)) < 0:
            raise DriverError(purpose, -result)

    def create(self, purpose: str, function: str, *arguments: object) -> c_void_p:
        """Call a function whose last argument receives a handle or a pointer."""
        handle = c_void_p()
        self.call(purpose, function, *arguments, byref(handle))
        return handle

    def release(self, function: str, *arguments: object) -> None:
        """A failure is passed over: the kernel frees everything with the device's file."""
        getattr(self._library, f"amdgpu_{function}")(*arguments)

    def initialize(self, descriptor: int) -> tuple[c_void_p, tuple[int, int]]:
        """The device, and the version of the driver's interface."""
        major, minor = c_uint32(), c_uint32()
        # Left to itself, libdrm hands out the address space of whoever opened the card first.
        if hasattr(self._library, "amdgpu_device_initialize2"):
            call = ("device_initialize2", descriptor, ctypes.c_bool(False))
            handle = self.create("open the card", *call, byref(major), byref(minor))
        else:
            handle = self.create(
                "open the card", "device_initialize", descriptor, byref(major), byref(minor)
            )
        return handle, (major.value, minor.value)

    def descriptor(self, device: c_void_p) -> int:
        """The open file that holds the device's address space."""
        return int(self._library.amdgpu_device_get_fd(device))

    def render_node(self, descriptor: int) -> str | None:
        """The render node of the card that a file is open on, if it is a card."""
        function = self._library.drmGetRenderDeviceNameFromFd
        function.restype = c_void_p
        if not (name := function(descriptor)):
            return None
        try:
            return os.fsdecode(ctypes.string_at(name))
        finally:
            self._library.drmFree(c_void_p(name))
