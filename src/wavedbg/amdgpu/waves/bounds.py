"""The exact limits of a dispatch's memory, which the card itself knows only to the page."""

from collections.abc import Iterable, Sequence

from wavedbg.amdgpu.atlas import Atlas, is_writable
from wavedbg.amdgpu.waves.accesses import Use
from wavedbg.errors import InputError
from wavedbg.program.abi.layout import align
from wavedbg.program.dispatch import UPPER_HALF, Dispatch, Mapping, folded
from wavedbg.target import Access, MemoryFault, Space

_WIDEST_LDS_LOAD = 16  # to which a compiler may widen an aligned one


class Bounds:
    def __init__(self, dispatch: Dispatch, mappings: Sequence[Mapping]) -> None:
        self.atlas = Atlas(mappings)
        self._reaches_upper_half = any(each.end > UPPER_HALF for each in self.atlas.mappings)
        self._sizes = {Space.LDS: dispatch.lds_size, Space.SCRATCH: dispatch.scratch_size}

    def fold(self, address: int) -> int:
        """A global address as the mappings give it, if any are where signs are extended."""
        return folded(address) if self._reaches_upper_half else address

    def require(self, space: Space, address: int, size: int) -> None:
        """For the host, which may go from one mapping to the next."""
        if space is Space.GLOBAL:
            self.atlas.pieces(address, size)
        elif not 0 <= address <= (limit := self._sizes[space]) - size:
            raise InputError(f"cannot access {space} at {address:#x}: there are {limit} bytes")

    def fault(self, wave: int, uses: Iterable[Use]) -> MemoryFault | None:
        for use in uses:
            low, high = min(use.addresses.values()), max(use.addresses.values())
            if use.access is not Access.ATOMIC and self._allows(use, low, high + use.size):
                continue
            alignment = use.size if use.access is Access.ATOMIC else 1
            wrong = {
                lane: address
                for lane, address in use.addresses.items()
                if address % alignment or not self._allows(use, address, address + use.size)
            }
            if wrong:
                misaligned = next(iter(wrong.values())) % alignment != 0
                return MemoryFault(wave, use.space, use.access, use.size, wrong, misaligned)
        return None

    def _allows(self, use: Use, start: int, end: int) -> bool:
        if use.space is not Space.GLOBAL:
            is_widened = (use.space, use.access) == (Space.LDS, Access.READ)
            return end <= align(self._sizes[use.space], _WIDEST_LDS_LOAD if is_widened else 1)
        if (mapping := self.atlas.at(start)) is None or end > mapping.end:
            return False
        return use.access is Access.READ or is_writable(mapping)
