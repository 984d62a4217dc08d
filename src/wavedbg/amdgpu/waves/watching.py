"""Which memory instructions the host must see before they are made, and what they then touch."""

import os
from collections.abc import Callable, Collection, Iterable
from enum import IntEnum
from typing import NamedTuple

from wavedbg.amdgpu.lease import HardwareWatch, Lease
from wavedbg.amdgpu.waves.accesses import Reach, Use, reach_of
from wavedbg.amdgpu.waves.code import Code
from wavedbg.amdgpu.waves.pads import Pads
from wavedbg.target import Access, Space, Touch, Watch

PRECISE_MEMORY = "WAVEDBG_PRECISE_MEMORY"


class Vigilance(IntEnum):
    """How a bad access is found."""

    CARD = 0  # by the page tables, some instructions late
    SCOUTS = 1  # by the page tables, before it is made
    HOST = 2  # to the byte and in every space, before it is made


class Contact(NamedTuple):
    """One lane's use of watched bytes, which has yet to happen."""

    watch: Watch
    lane: int | None
    access: Access
    address: int
    size: int

    def read(self, reader: Callable[[Space, int, int, int], bytes]) -> bytes:
        return reader(self.watch.space, self.address, self.size, self.lane or 0)

    def touch(self, old: bytes, new: bytes) -> Touch:
        return Touch(self.watch, self.lane, self.access, self.address, old, new)


class Watching:
    """Scouts and the watch registers spare the host the accesses that are nowhere near a watch."""

    def __init__(self, lease: Lease, code: Code, pads: Pads) -> None:
        self._lease, self._code, self._pads = lease, code, pads
        is_precise = os.environ.get(PRECISE_MEMORY, "") not in ("", "0")
        self.vigilance = Vigilance.HOST if is_precise else Vigilance.CARD
        self.watches: tuple[Watch, ...] = ()
        self._blocks: list[HardwareWatch] = []
        self._sites: tuple[set[int], set[int]] | None = None

    def set_watches(self, watches: Collection[Watch]) -> None:
        self.watches = tuple(watches)
        self.reconsider()

    def look_closer(self) -> None:
        self.vigilance = Vigilance(min(self.vigilance + 1, Vigilance.HOST))
        self.reconsider()

    def reconsider(self) -> None:
        self._sites = None

    def arm(self) -> tuple[set[int], set[int]]:
        """The instructions at which waves must park, and those that must have scouts."""
        if self._sites is None:
            self._sites = self._choose_sites(self._arm_registers())
        return self._sites

    def contacts(self, wave: int, uses: Iterable[Use]) -> list[Contact]:
        found = []
        watches = [watch for watch in self.watches if watch.waves is None or wave in watch.waves]
        for use in uses:
            for watch in watches:
                if not _concerns(watch, [use.space], use.access):
                    continue
                for lane, address in use.addresses.items():
                    start = max(address, watch.address)
                    size = min(address + use.size, watch.address + watch.size) - start
                    if size > 0 and watch.lane in (None, lane):
                        found.append(Contact(watch, lane, use.access, start, size))
        return found

    def _arm_registers(self) -> Collection[Watch]:
        """The watches that they then cover."""
        covering = {
            watch: block
            for watch in self.watches
            if watch.space is Space.GLOBAL
            and (block := HardwareWatch.covering(watch.address, watch.size))
        }
        blocks = list(dict.fromkeys(covering.values()))
        if blocks and len(blocks) > len(self._lease.watch_slots):
            covering, blocks = {}, []
        if blocks != self._blocks:
            self._lease.set_watches(blocks)
            self._blocks = blocks
        return covering

    def _choose_sites(self, covered: Collection[Watch]) -> tuple[set[int], set[int]]:
        breaks: set[int] = set()
        detours: set[int] = set()
        if not self.watches and self.vigilance is Vigilance.CARD:
            return breaks, detours
        for address, instruction in self._code.instructions.items():
            if (reach := reach_of(instruction.name)) is None or not self._matters(reach):
                continue
            watches = [w for w in self.watches if _concerns(w, reach.spaces, reach.access)]
            trusts_card = self.vigilance is not Vigilance.HOST
            trusts_card &= all(watch in covered for watch in watches)
            if trusts_card and self._pads.can_scout(address, instruction):
                self._pads.lay_detour(address)
                detours.add(address)
            else:
                breaks.add(address)
        return breaks, detours

    def _matters(self, reach: Reach) -> bool:
        return (
            self.vigilance is Vigilance.HOST
            or (self.vigilance is Vigilance.SCOUTS and Space.GLOBAL in reach.spaces)
            or any(_concerns(watch, reach.spaces, reach.access) for watch in self.watches)
        )


def _concerns(watch: Watch, spaces: Collection[Space], access: Access) -> bool:
    return watch.space in spaces and (access is Access.ATOMIC or access in watch.accesses)
