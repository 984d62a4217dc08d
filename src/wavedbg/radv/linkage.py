"""Learning where a shader looks for its arguments, from where the driver put the tracers."""

import struct
from collections.abc import Sequence

from wavedbg.errors import InputError
from wavedbg.program import Dispatch, Mapping
from wavedbg.program.shaders.driver import Linkage, Pipeline, Slot, Source
from wavedbg.radv import tracers

_TABLES = 0x8000 << 32  # the upper half that the code gives to an address of 32 bits
_DESCRIPTOR = struct.Struct("<8xII")  # its size and its last word
_RINGS = 2  # the first user SGPRs, which a compute shader does not read on these GPUs


def read_memory(mappings: Sequence[Mapping], address: int, size: int) -> bytes:
    """As much as one mapping has."""
    for mapping in mappings:
        if mapping.address <= address < mapping.end:
            return mapping.data[address - mapping.address :][:size].tobytes()
    return b""


def find_linkage(pipeline: Pipeline, dispatch: Dispatch, mappings: Sequence[Mapping]) -> Linkage:
    search = _Search(pipeline, mappings)
    sources = [
        (Source.CONSTANT, 0) if index < _RINGS else search.source(index, word)
        for index, word in enumerate(dispatch.user_sgprs)
    ]
    return Linkage(sources, search.descriptors())


class _Search:
    def __init__(self, pipeline: Pipeline, mappings: Sequence[Mapping]) -> None:
        self._pipeline, self._mappings = pipeline, mappings
        self._slots = {tracers.buffer_size(i): slot for i, slot in enumerate(pipeline.buffers)}
        self._found: dict[Slot, tuple[int, int]] = {}

    def source(self, index: int, word: int) -> tuple[Source, int]:
        if 0 <= word - tracers.FIRST_PUSHED < self._pipeline.push_size // 4:
            return Source.PUSH, word - tracers.FIRST_PUSHED
        if word in tracers.GROUPS:
            return Source.GROUPS, tracers.GROUPS.index(word)
        if (number := self._set_at(word)) is not None:
            return Source.SET, number
        pushed = tracers.push_constants(self._pipeline.push_size)
        if pushed and self._read(word, len(pushed)) == pushed:
            return Source.PUSH_TABLE, 0
        numbers = sorted({slot[0] for slot in self._pipeline.buffers})
        pointers = (int.from_bytes(self._read(word + 4 * each, 4), "little") for each in numbers)
        if numbers and list(map(self._set_at, pointers)) == numbers:
            return Source.SET_TABLE, 0
        if word:
            raise InputError(f"this driver passes something unknown in s{index}: {word:#x}")
        return Source.CONSTANT, 0

    def descriptors(self) -> list[tuple[Slot, int, int]]:
        """A set that the optimiser has no use for is never seen, and may lie anyhow."""
        end = max((offset for offset, _ in self._found.values()), default=0) + _DESCRIPTOR.size
        return [(slot, *self._found.get(slot, (end, 0))) for slot in self._pipeline.buffers]

    def _set_at(self, pointer: int) -> int | None:
        """The number of the set whose descriptors begin there."""
        first = self._descriptor(pointer)
        if first is None:
            return None
        number = first[0][0]
        wanted = {slot for slot in self._pipeline.buffers if slot[0] == number}
        for offset in range(0, len(wanted) * _DESCRIPTOR.size, _DESCRIPTOR.size):
            if found := self._descriptor(pointer + offset):
                self._found[found[0]] = offset, found[1]
        if not wanted <= self._found.keys():
            raise InputError(f"this driver lays out descriptor set {number} in an unknown way")
        return number

    def _descriptor(self, pointer: int) -> tuple[Slot, int] | None:
        data = self._read(pointer, _DESCRIPTOR.size).ljust(_DESCRIPTOR.size, b"\0")
        size, last_word = _DESCRIPTOR.unpack(data)
        return (self._slots[size], last_word) if size in self._slots else None

    def _read(self, pointer: int, size: int) -> bytes:
        return read_memory(self._mappings, _TABLES + pointer, size)
