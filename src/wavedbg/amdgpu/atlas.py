"""Finding the mappings that hold some addresses."""

import bisect
from collections.abc import Iterable

from wavedbg.errors import InputError
from wavedbg.program.dispatch import Mapping


class Atlas:
    def __init__(self, mappings: Iterable[Mapping]) -> None:
        self.mappings = sorted((m for m in mappings if m.data.size), key=lambda m: m.address)
        self._starts = [mapping.address for mapping in self.mappings]

    def at(self, address: int) -> Mapping | None:
        index = bisect.bisect_right(self._starts, address) - 1
        return self.mappings[index] if index >= 0 and address < self.mappings[index].end else None

    def has_code_at(self, address: int) -> bool:
        return (mapping := self.at(address)) is not None and mapping.executable

    def pieces(self, address: int, size: int) -> list[tuple[Mapping, int, int]]:
        """Each mapping that some bytes lie in, and the start and end of its share."""
        found, end = [], address + size
        while address < end:
            if (mapping := self.at(address)) is None:
                raise InputError(f"cannot access memory at {address:#x}")
            found.append((mapping, address, min(end, mapping.end)))
            address = mapping.end
        return found


def is_writable(mapping: Mapping) -> bool:
    return mapping.writable and mapping.data.flags.writeable
