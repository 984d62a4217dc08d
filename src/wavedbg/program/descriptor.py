"""The 64-byte kernel descriptor, which tells the command processor how to start a kernel."""

import struct
from enum import IntFlag
from typing import NamedTuple, Self

_LAYOUT = struct.Struct("<III4xq20xIIIHH4x")
DESCRIPTOR_SIZE = _LAYOUT.size
DESCRIPTOR_SUFFIX = ".kd"  # after the kernel's symbol


class Property(IntFlag):
    """The first seven ask for user SGPRs, which are given in this order."""

    PRIVATE_SEGMENT_BUFFER = 1 << 0
    DISPATCH_PTR = 1 << 1
    QUEUE_PTR = 1 << 2
    KERNARG_SEGMENT_PTR = 1 << 3
    DISPATCH_ID = 1 << 4
    FLAT_SCRATCH_INIT = 1 << 5
    PRIVATE_SEGMENT_SIZE = 1 << 6
    WAVEFRONT_SIZE32 = 1 << 10
    USES_DYNAMIC_STACK = 1 << 11


class Descriptor(NamedTuple):
    lds_size: int
    scratch_size: int
    kernarg_size: int
    entry_offset: int
    rsrc3: int
    rsrc1: int
    rsrc2: int
    properties: int
    kernarg_preload: int

    @classmethod
    def parse(cls, data: bytes) -> Self:
        return cls(*_LAYOUT.unpack(data))

    def pack(self) -> bytes:
        return _LAYOUT.pack(*self)

    def has(self, wanted: Property) -> bool:
        return bool(self.properties & wanted.value)

    @property
    def user_sgpr_count(self) -> int:
        return self.rsrc2 >> 1 & 0x1F
