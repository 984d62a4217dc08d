"""What is left of the data caches: memory is coherent here, but must not pass for a mailbox."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wavedbg.isa import Instruction
from wavedbg.program.dispatch import Mapping
from wavedbg.softgpu.runtime.addressing import Request, Use
from wavedbg.softgpu.runtime.state import Site, Spaces
from wavedbg.virtualcard.chip.behaviour import Behaviour
from wavedbg.virtualcard.chip.jobs import JobError
from wavedbg.virtualcard.chip.mmu import Translation

_LOADS = ("s_load", "s_buffer_load", "global_load", "buffer_load")
_SYSTEM_SCOPE = 3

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

    def check_poll(
        self, translation: Translation, loop: Sequence[Instruction], sites: Iterable[Site]
    ) -> None:
        """Given a loop that waits for the host and the sites that it used, fail if it is deaf."""
        uncached = translation.uncached if self._heeds_type else ()
        for site in sites:
            if site.room and site.space == Spaces.GLOBAL:
                address = translation.fold(site.start)
                reads = Request.unpack(site.request).use is Use.READ
                if reads and translation.holding(address) not in uncached:
                    raise _deaf(f"cached memory, which starts at {address:#x}")
        if not any(instruction.name.endswith("_inv") for instruction in loop):
            for load in (each for each in loop if each.name.startswith(_LOADS)):
                if not load.fields.get("glc") and load.fields.get("scope") != _SYSTEM_SCOPE:
                    raise _deaf(f"with {load.name}, which may hit in the nearest cache")

    def _fill(self, mapping: Mapping) -> Mapping:
        clean = mapping.data.copy()
        self._lines.append((mapping.data, clean, clean.copy()))
        return replace(mapping, data=self._lines[-1][2])


def _deaf(how: str) -> JobError:
    return JobError(f"the trap handler polls {how}, so it would never see what the host writes")
