"""The numbers that programs and the kernel agree on, under the kernel's names less their prefix."""

import enum


class Ioctl(enum.IntEnum):
    """The low byte of a request on a render node."""

    VERSION = 0x00
    GET_CLIENT = 0x05
    GEM_CLOSE = 0x09
    GET_CAP = 0x0C
    PRIME_HANDLE_TO_FD = 0x2D
    PRIME_FD_TO_HANDLE = 0x2E
    AMDGPU_GEM_CREATE = 0x40
    AMDGPU_GEM_MMAP = 0x41
    AMDGPU_CTX = 0x42
    AMDGPU_BO_LIST = 0x43
    AMDGPU_CS = 0x44
    AMDGPU_INFO = 0x45
    AMDGPU_GEM_METADATA = 0x46
    AMDGPU_GEM_WAIT_IDLE = 0x47
    AMDGPU_GEM_VA = 0x48
    AMDGPU_WAIT_CS = 0x49
    AMDGPU_GEM_OP = 0x50
    AMDGPU_WAIT_FENCES = 0x52
    AMDGPU_VM = 0x53
    SYNCOBJ_CREATE = 0xBF
    SYNCOBJ_DESTROY = 0xC0
    SYNCOBJ_HANDLE_TO_FD = 0xC1
    SYNCOBJ_FD_TO_HANDLE = 0xC2
    SYNCOBJ_WAIT = 0xC3
    SYNCOBJ_RESET = 0xC4
    SYNCOBJ_SIGNAL = 0xC5
    SYNCOBJ_TIMELINE_WAIT = 0xCA
    SYNCOBJ_QUERY = 0xCB
    SYNCOBJ_TRANSFER = 0xCC
    SYNCOBJ_TIMELINE_SIGNAL = 0xCD


class OtherIoctl(enum.IntEnum):
    """Whole requests, on other files."""

    SYNC_IOC_MERGE = 0xC0303E03
    AMDGPU_DEBUGFS_REGS2_IOC_SET_STATE = 0xC0282000
    AMDGPU_DEBUGFS_REGS2_IOC_SET_STATE_V2 = 0xC02C2001


class Capability(enum.IntEnum):
    PRIME = 0x05
    TIMESTAMP_MONOTONIC = 0x06
    SYNCOBJ = 0x13
    SYNCOBJ_TIMELINE = 0x14


class Query(enum.IntEnum):
    ACCEL_WORKING = 0x00
    HW_IP_INFO = 0x02
    HW_IP_COUNT = 0x03
    TIMESTAMP = 0x05
    FW_VERSION = 0x0E
    VRAM_USAGE = 0x10
    GTT_USAGE = 0x11
    VRAM_GTT = 0x14
    READ_MMR_REG = 0x15
    DEV_INFO = 0x16
    VIS_VRAM_USAGE = 0x17
    MEMORY = 0x19
    VRAM_LOST_COUNTER = 0x1F
    MAX_IBS = 0x22
    GPUVM_FAULT = 0x23


class Engine(enum.IntEnum):
    GFX = 0
    COMPUTE = 1
    NUM = 10


class Domain(enum.IntEnum):
    CPU = 0x01
    GTT = 0x02
    VRAM = 0x04


class Creation(enum.IntEnum):
    """The flags that a program may create a buffer with."""

    CPU_ACCESS_REQUIRED = 1 << 0
    NO_CPU_ACCESS = 1 << 1
    CPU_GTT_USWC = 1 << 2
    VRAM_CLEARED = 1 << 3
    VM_ALWAYS_VALID = 1 << 6
    EXPLICIT_SYNC = 1 << 7
    DISCARDABLE = 1 << 12
    GFX12_DCC = 1 << 16


class MetadataOperation(enum.IntEnum):
    SET_METADATA = 1
    GET_METADATA = 2


class BufferOperation(enum.IntEnum):
    GET_GEM_CREATE_INFO = 0


class ListOperation(enum.IntEnum):
    CREATE = 0
    DESTROY = 1
    UPDATE = 2


class MapOperation(enum.IntEnum):
    MAP = 1
    UNMAP = 2
    CLEAR = 3
    REPLACE = 4


class MapFlag(enum.IntEnum):
    DELAY_UPDATE = 1 << 0
    PAGE_READABLE = 1 << 1
    PAGE_WRITEABLE = 1 << 2
    PAGE_EXECUTABLE = 1 << 3
    PAGE_PRT = 1 << 4
    MTYPE_MASK = 0xF << 5
    PAGE_NOALLOC = 1 << 9


class MemoryType(enum.IntEnum):
    WC = 2 << 5
    CC = 3 << 5
    UC = 4 << 5


class VmOperation(enum.IntEnum):
    RESERVE_VMID = 1
    UNRESERVE_VMID = 2


class ContextOperation(enum.IntEnum):
    ALLOC_CTX = 1
    FREE_CTX = 2
    QUERY_STATE = 3
    QUERY_STATE2 = 4
    GET_STABLE_PSTATE = 5
    SET_STABLE_PSTATE = 6


class ContextState(enum.IntEnum):
    UNKNOWN_RESET = 3
    QUERY2_FLAGS_RESET = 1 << 0
    QUERY2_FLAGS_GUILTY = 1 << 2
    STABLE_PSTATE_PEAK = 4


class Priority(enum.IntEnum):
    HIGH = 512
    VERY_HIGH = 1023


class Chunk(enum.IntEnum):
    IB = 1
    FENCE = 2
    DEPENDENCIES = 3
    SYNCOBJ_IN = 4
    SYNCOBJ_OUT = 5
    BO_HANDLES = 6
    SCHEDULED_DEPENDENCIES = 7
    SYNCOBJ_TIMELINE_WAIT = 8
    SYNCOBJ_TIMELINE_SIGNAL = 9


class SyncFlag(enum.IntEnum):
    CREATE_SIGNALED = 1
    HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE = 1
    FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE = 1
    QUERY_FLAGS_LAST_SUBMITTED = 1
    WAIT_FLAGS_WAIT_ALL = 1
    WAIT_FLAGS_WAIT_FOR_SUBMIT = 2
    WAIT_FLAGS_WAIT_AVAILABLE = 4
    WAIT_FLAGS_WAIT_DEADLINE = 8
