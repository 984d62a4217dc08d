"""Vulkan's structures, laid out from `struct` formats. The child process starts fast with these."""

import ctypes
import struct
from enum import IntEnum


class Kind(IntEnum):
    """VkStructureType."""

    APPLICATION = 0
    INSTANCE = 1
    DEVICE_QUEUE = 2
    DEVICE = 3
    SUBMIT = 4
    MEMORY = 5
    BUFFER = 12
    SHADER_MODULE = 16
    SHADER_STAGE = 18
    COMPUTE_PIPELINE = 29
    PIPELINE_LAYOUT = 30
    SET_LAYOUT = 32
    DESCRIPTOR_POOL = 33
    DESCRIPTOR_SETS = 34
    WRITE_DESCRIPTOR = 35
    COMMAND_POOL = 39
    COMMAND_BUFFERS = 40
    BEGIN = 42
    FEATURES_1_1 = 49
    FEATURES_1_2 = 51
    FEATURES_1_3 = 53
    FEATURES = 1000059000
    PROPERTIES = 1000059001
    DRIVER_PROPERTIES = 1000196000
    SUBGROUP_SIZE = 1000225001


class Record:
    """Bytes with an address. It keeps alive the records that it points to."""

    def __init__(self, data: bytes, parts: tuple[object, ...] = ()) -> None:
        self._as_parameter_ = self.memory = ctypes.create_string_buffer(data)
        self.size, self._parts = len(data), parts

    def __index__(self) -> int:
        return ctypes.addressof(self.memory)

    def read(self, layout: str, offset: int = 0) -> tuple[int, ...]:
        return struct.unpack_from(layout, self.memory, offset)

    def text(self, offset: int) -> str:
        return ctypes.string_at(self.__index__() + offset).decode(errors="replace")


def record(layout: str, *values: object) -> Record:
    """A pointer is `Q`, and takes a record."""
    return Record(struct.pack(layout, *values), values)


def info(kind: int, layout: str, *values: object, chain: Record | int = 0) -> Record:
    """One that begins with its type, and with a pointer to the next."""
    return record(f"IQ{layout}0Q", kind, chain, *values)


def array(records: list[Record]) -> Record:
    return Record(b"".join(each.memory.raw[: each.size] for each in records), tuple(records))
