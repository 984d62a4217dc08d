"""The format of PM4 packets, under the kernel's names."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from wavedbg.virtualcard.chip.jobs import JobError

SH_REGISTERS = range(0x2C00, 0x3000)  # addresses in dwords
COMPUTE_REGISTERS = range(0x2E00, 0x3000)

_TYPE_3 = 3
_LONE_NOP = 0x3FFF  # the count of a NOP that has no body


class Opcode(IntEnum):
    NOP = 0x10
    SET_BASE = 0x11
    CLEAR_STATE = 0x12
    INDEX_BUFFER_SIZE = 0x13
    DISPATCH_DIRECT = 0x15
    DISPATCH_INDIRECT = 0x16
    SET_PREDICATION = 0x20
    COND_EXEC = 0x22
    DRAW_INDIRECT = 0x24
    DRAW_INDEX_INDIRECT = 0x25
    INDEX_BASE = 0x26
    DRAW_INDEX_2 = 0x27
    CONTEXT_CONTROL = 0x28
    INDEX_TYPE = 0x2A
    DRAW_INDIRECT_MULTI = 0x2C
    DRAW_INDEX_AUTO = 0x2D
    NUM_INSTANCES = 0x2F
    DRAW_INDEX_MULTI_AUTO = 0x30
    DRAW_INDEX_OFFSET_2 = 0x35
    WRITE_DATA = 0x37
    DRAW_INDEX_INDIRECT_MULTI = 0x38
    WAIT_REG_MEM = 0x3C
    INDIRECT_BUFFER = 0x3F
    COPY_DATA = 0x40
    PFP_SYNC_ME = 0x42
    EVENT_WRITE = 0x46
    RELEASE_MEM = 0x49
    DMA_DATA = 0x50
    CONTEXT_REG_RMW = 0x51
    ACQUIRE_MEM = 0x58
    LOAD_SH_REG_INDEX = 0x63
    SET_CONTEXT_REG = 0x69
    SET_SH_REG = 0x76
    SET_UCONFIG_REG = 0x79
    SET_UCONFIG_REG_INDEX = 0x7A
    SET_SH_REG_INDEX = 0x9B
    LOAD_CONTEXT_REG_INDEX = 0x9F
    # Mesa sends these, and the kernel does not know them.
    SET_CONTEXT_REG_PAIRS = 0xB8
    SET_CONTEXT_REG_PAIRS_PACKED = 0xB9
    SET_SH_REG_PAIRS = 0xBA
    SET_UCONFIG_REG_PAIRS = 0xBE


_OPCODES = {opcode.value: opcode for opcode in Opcode}


class Packet(NamedTuple):
    opcode: Opcode
    body: Sequence[int]
    offset: int  # in dwords, from the start of its buffer
    predicated: bool
    for_compute: bool


def packets(words: Sequence[int]) -> Iterator[Packet]:
    at = 0
    while at < len(words):
        header = words[at]
        count, number = header >> 16 & 0x3FFF, header >> 8 & 0xFF
        if header >> 30 != _TYPE_3:
            raise JobError(f"dword {at}, {header:#010x}, is not the header of a type 3 packet")
        if number not in _OPCODES:
            raise JobError(f"the virtual card has no packet {number:#04x}, as dword {at} asks for")
        opcode = _OPCODES[number]
        end = at + 1 + (0 if opcode is Opcode.NOP and count == _LONE_NOP else count + 1)
        if end > len(words):
            raise JobError(f"{opcode.name} at dword {at} runs past the end of its buffer")
        yield Packet(opcode, words[at + 1 : end], at, bool(header & 1), bool(header & 2))
        at = end


def bits(word: int, high: int, low: int) -> int:
    return word >> low & (2 << high - low) - 1


def exactly(count: int, body: Sequence[int]) -> Sequence[int]:
    if len(body) != count:
        raise JobError(f"its body has {len(body)} dwords, and needs {count}")
    return body
