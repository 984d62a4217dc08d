"""Finding the line table that RADV keeps with a pipeline. No call of Vulkan's gives it out.

The driver's structures are private, so no offset into them is assumed: we follow each pointer
for two steps, and look for rows of the right shape beside their count.
"""

import os
import struct
from collections.abc import Iterator

_ROW = struct.Struct("<I4xQI4xI4xI4x")  # kind, file, line, offset in the SPIR-V, and in the code
_PIPELINE_BYTES, _SHADER_BYTES = 512, 4096
_MOST_ROWS = 1 << 20
_USER_ADDRESSES = range(1 << 16, 1 << 47)


def find_line_table(pipeline: int, spirv_size: int) -> list[tuple[int, int, int]]:
    """For each row its offset in the code, its offset in the SPIR-V and its line."""
    memory = os.open("/proc/self/mem", os.O_RDONLY)  # through which a bad pointer is harmless
    try:
        candidates = (
            _rows(_read(memory, table, _ROW.size * count), count, spirv_size)
            for shader, _ in _pointers(_read(memory, pipeline, _PIPELINE_BYTES))
            for table, count in _pointers(_read(memory, shader, _SHADER_BYTES))
            if 1 < count < _MOST_ROWS and _rows(_read(memory, table, _ROW.size), 1, spirv_size)
        )
        return max(candidates, key=len, default=[])
    finally:
        os.close(memory)


def _pointers(data: bytes) -> Iterator[tuple[int, int]]:
    """Each with the number that follows it."""
    for offset in range(0, len(data) - 11, 8):
        pointer, following = struct.unpack_from("<QI", data, offset)
        if pointer in _USER_ADDRESSES and not pointer % 8:
            yield pointer, following


def _rows(data: bytes, count: int, spirv_size: int) -> list[tuple[int, int, int]]:
    if len(data) != count * _ROW.size:
        return []
    rows: list[tuple[int, int, int]] = []
    for kind, file, line, origin, offset in _ROW.iter_unpack(data):
        has_source = file in _USER_ADDRESSES or not line
        if kind or origin >= spirv_size or origin % 4 or offset % 4 or not has_source:
            return []
        rows.append((offset, origin, line))
    rows.sort(key=lambda row: row[0])  # the assembler may move the end of a loop above its start
    return rows if count == 1 or any(line for *_, line in rows) else []


def _read(memory: int, address: int, size: int) -> bytes:
    try:
        return os.pread(memory, size, address)
    except OSError:
        return b""
