"""The buffer that device printf fills, and its records as text.

The buffer starts with two words: the bytes of records, and the size of the whole buffer.
Clang lays records out in one way for OpenCL and in another for HIP, and lists their format
strings in the code object's metadata.
"""

import bisect
import re
import struct
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from wavedbg.program import cformat, limits
from wavedbg.program.dispatch import Mapping

_HEADER = struct.Struct("<II")
_OPENCL_FORMAT = re.compile(rb"([1-9]\d{0,8}):(\d{1,4}):(.*)", re.DOTALL)  # id, argument count
_HIP_FORMAT = re.compile(rb"0:0:([0-9a-f]{1,16}),(.*)", re.DOTALL)  # hash
_OPENCL_ESCAPES = {
    rb"\a": b"\a",
    rb"\b": b"\b",
    rb"\f": b"\f",
    rb"\n": b"\n",
    rb"\r": b"\r",
    rb"\v": b"\v",
    rb"\72": b":",
}
_HIP_FORMAT_IS_LISTED = 2  # a flag in a record's first word; the size starts at the next bit

_OVERFLOW = "[printf: the buffer is full, and any later output is lost]\n"
_DAMAGE = "[printf: a record is damaged, and later output is lost]\n"


class _Damaged(Exception):
    pass


class _Body:
    """A record after its first word, read from front to back."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def read(self, size: int) -> bytes | None:
        start, self._position = self._position, self._position + size
        return self._data[start : self._position] or None

    def read_string(self) -> bytes | None:
        """HIP pads a string and its terminator to a multiple of eight bytes."""
        length = max(self._data.find(0, self._position) - self._position, 0)
        return self.read(length // 8 * 8 + 8)


class PrintfBuffer:
    """Map `data` for the kernel, and call `drain` for what it has printed.

    A string that a record holds only the address of is looked up in `memory`.
    """

    def __init__(
        self, formats: Iterable[str], memory: Sequence[Mapping], size: int = limits.PRINTF
    ) -> None:
        self._memory = memory
        self.data = np.zeros(size, np.uint8)
        _HEADER.pack_into(self.data.data, 0, 0, size)
        self._position = _HEADER.size
        self._starts: list[int] = []  # of the records that have been drained
        self._largest = 0
        self._closed = False
        self._opencl: dict[int, tuple[list[int], bytes]] = {}
        self._hip: dict[int, bytes] = {}
        for entry in formats:
            self._learn(entry.encode())

    @property
    def drained(self) -> int:
        """The bytes of records that `drain` has passed."""
        return self._position - _HEADER.size

    def words(self) -> NDArray[np.uint32]:
        """The records that have been reserved so far."""
        used, _ = _HEADER.unpack_from(self.data.data)
        return self.data[_HEADER.size :].view(np.uint32)[: used // 4]

    def rewind(self, offset: int) -> None:
        """Drain again from the record that holds a byte."""
        index = max(bisect.bisect_right(self._starts, _HEADER.size + offset) - 1, 0)
        self._position = self._starts[index] if index else _HEADER.size
        del self._starts[index:]
        self._closed = False

    def drain(self, finished: bool = True, *, writing: bool = False) -> str:
        """The text printed since the last call. It may hold any control character.

        While waves can still run, pass `finished=False`: a record that has been reserved but
        not yet begun is then waited for, and not skipped. While one may be `writing` a record,
        so is a record that has a word of zero, which may be an argument that is still to come.
        """
        if self._closed:
            return ""
        used, size = _HEADER.unpack_from(self.data.data)
        records = self.data[: _HEADER.size + used].data
        output = bytearray()
        notice = ""
        try:
            while self._position < len(records):
                if any(records[self._position : self._position + 4]):
                    start = self._position
                    text = self._next_record(records[start:])
                    if writing and not self.data[start : self._position].view(np.uint32).all():
                        self._position = start
                        break
                    output += text
                    self._starts.append(start)
                elif finished:
                    self._position += 4
                else:
                    break
            else:
                # Our allocator clears the size when a record does not fit. ROCm's leaves no sign.
                full = size == 0 or (finished and size - self._position < self._largest)
                notice = _OVERFLOW if full else ""
        except _Damaged:
            notice = _DAMAGE
        self._closed = bool(notice)
        if notice and output and not output.endswith(b"\n"):
            output += b"\n"
        return output.decode(errors="replace") + notice

    def _learn(self, entry: bytes) -> None:
        if hip := _HIP_FORMAT.fullmatch(entry):
            self._hip[int(hip[1], 16)] = hip[2]
        elif opencl := _OPENCL_FORMAT.fullmatch(entry):
            *sizes, template = opencl[3].split(b":", int(opencl[2]))
            for escape, character in _OPENCL_ESCAPES.items():
                template = template.replace(escape, character)
            if all(size.isdigit() and len(size) < 10 for size in sizes):
                self._opencl[int(opencl[1])] = ([*map(int, sizes)], template)

    def _next_record(self, rest: memoryview) -> bytes:
        first = int.from_bytes(rest[:4], "little")
        if self._hip:
            return self._hip_text(first, self._take(rest, first >> 2))
        if first not in self._opencl:
            raise _Damaged
        sizes, template = self._opencl[first]
        body = self._take(rest, 4 + sum(sizes))
        lengths = iter(sizes)
        return self._render(template, lambda _: body.read(next(lengths, 0)))

    def _take(self, rest: memoryview, size: int) -> _Body:
        if not 4 <= size <= len(rest):
            raise _Damaged
        self._position += size
        self._largest = max(self._largest, size)
        return _Body(bytes(rest[4:size]))

    def _hip_text(self, first: int, body: _Body) -> bytes:
        if not first & _HIP_FORMAT_IS_LISTED:  # Clang could not tell which arguments are strings.
            written = (body.read_string() or b"").partition(b"\0")[0]
            return self._render(written, lambda _: body.read(8))
        listed = self._hip.get(int.from_bytes(body.read(8) or b"", "little"))
        if listed is None:
            raise _Damaged
        return cformat.render(listed, lambda string: body.read_string() if string else body.read(8))

    def _render(self, template: bytes, read: cformat.NextArgument) -> bytes:
        def follow(is_string: bool) -> bytes | None:
            argument = read(is_string)
            if is_string and argument and len(argument) == 8:
                return self._string_at(int.from_bytes(argument, "little")) or argument
            return argument

        return cformat.render(template, follow)

    def _string_at(self, address: int) -> bytes | None:
        for mapping in self._memory:
            if mapping.address <= address < mapping.end:
                return mapping.data[address - mapping.address :][: cformat.FIELD_LIMIT].tobytes()
        return None
