"""What is left of the data caches: memory is coherent here, but must not pass for a mailbox."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wavedbg.program.dispatch import Mapping
from wavedbg.softgpu.runtime.addressing import Request, Use
from wavedbg.softgpu.runtime.state import Site, Spaces
from wavedbg.virtualcard.chip.behaviour import Behaviour
from wavedbg.virtualcard.chip.mmu import Translation

_Bytes = NDArray[np.uint8]


class DataCache:
    """For one dispatch. A chip that is told to cache even uncached memory works on copies."""

    def __init__(self, behaviour: Behaviour) -> None:
        self._heeds_type = behaviour.uncached_memory
        self._lines: list[tuple[_Bytes, _Bytes, _Bytes]] = []  # memory, as it was, and our copy

    def over(self, translation: Translation) -> Sequence[Mapping]:
        """Memory as the waves see it."""
        if self._heeds_type:
            return translation.mappings
        self.write_back()
        return [self._fill(m) if m in translation.uncached else m for m in translation.mappings]

    def write_back(self) -> None:
        while self._lines:
            memory, clean, copy = self._lines.pop()
            np.copyto(memory, copy, where=copy != clean)

    def cached_reads(self, translation: Translation, sites: Iterable[Site]) -> set[int]:
        """Where the cached memory starts that some sites have read."""
        uncached = translation.uncached if self._heeds_type else ()
        used = (site for site in sites if site.room and site.space == Spaces.GLOBAL)
        read = (site for site in used if Request.unpack(site.request).use is Use.READ)
        starts = {translation.fold(site.start) for site in read}
        return {start for start in starts if translation.holding(start) not in uncached}

    def _fill(self, mapping: Mapping) -> Mapping:
        clean = mapping.data.copy()
        self._lines.append((mapping.data, clean, clean.copy()))
        return replace(mapping, data=self._lines[-1][2])
