"""The kernel driver's numbers and records, as amdgpu_drm.h and amdgpu_umr.h define them."""

from ctypes import Structure, c_char, c_uint32, c_uint64
from enum import IntEnum, IntFlag

PAGE = 4096
HW_IP_COMPUTE = 1
VM_OP_UNRESERVE_VMID = 2


class Ioctl(IntEnum):
    """Those that are sent without libdrm."""

    GEM_WAIT_IDLE = 0xC0106447
    VM = 0xC0086453
    # Not the first version, which ignores its VMID field and so addresses the kernel's own.
    REGS2_SET_STATE_V2 = 0xC02C2001


class Info(IntEnum):
    DEV_INFO = 0x16
    GPUVM_FAULT = 0x23


class Domain(IntEnum):
    GTT = 2
    VRAM = 4


class Create(IntFlag):
    CPU_ACCESS_REQUIRED = 1 << 0
    VRAM_CLEARED = 1 << 3


class VaOp(IntEnum):
    MAP = 1
    UNMAP = 2


class Page(IntFlag):
    READABLE = 1 << 1
    WRITEABLE = 1 << 2
    EXECUTABLE = 1 << 3
    UNCACHED = 4 << 5


class DeviceInfo(Structure):
    """The start of the record. The kernel fills in as much as it is asked for."""

    _fields_ = (
        ("device_id", c_uint32),
        ("chip_rev", c_uint32),
        ("external_rev", c_uint32),
        ("pci_rev", c_uint32),
        ("family", c_uint32),
        ("num_shader_engines", c_uint32),
        ("num_shader_arrays_per_engine", c_uint32),
        ("_clocks", c_char * 20),
        ("cu_active_number", c_uint32),
    )


class EngineInfo(Structure):
    _fields_ = (
        ("hw_ip_version_major", c_uint32),
        ("hw_ip_version_minor", c_uint32),
        ("capabilities_flags", c_uint64),
        ("ib_start_alignment", c_uint32),
        ("ib_size_alignment", c_uint32),
        ("available_rings", c_uint32),
        ("ip_discovery_version", c_uint32),
        ("_later_fields", c_char * 32),  # a newer libdrm asks the kernel for more
    )


class FaultInfo(Structure):
    _fields_ = (("addr", c_uint64), ("status", c_uint32), ("vmhub", c_uint32))
