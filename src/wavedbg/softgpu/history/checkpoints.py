"""Copies of a dispatch's whole state, thinned to stay within a budget."""

import bisect
import ctypes
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from wavedbg.softgpu.driver.workers import Driver
from wavedbg.softgpu.history.pages import Page, Pages, Snapshot
from wavedbg.softgpu.runtime.state import Group, WaveHeader
from wavedbg.target import Watch

BUDGET = 512 * 2**20  # bytes, beside the first contents of the pages that get written
MOST = 128

_MACHINE_FIELDS = ("started", "slots_taken", "first", "last")
_WORKER_FIELDS = ("clock", "group", "wave", "finished")
_BYTES_PER_PIECE = 8192  # what Python's handling of one piece costs, as bytes copied


@dataclass
class _Checkpoint:
    clock: int
    counters: tuple[int, ...]
    groups: list[bytes]  # each resident workgroup's own header
    contents: list[tuple[bytes, ...]]  # its LDS, then its waves
    memory: Snapshot
    since: int  # the clock from which no page but those `written` has been
    written: frozenset[Page]
    size: int = 0  # the bytes that the one before it does not have

    def pieces(self) -> Iterator[bytes]:
        return itertools.chain(self.memory.values(), *self.contents)


class Checkpoints:
    def __init__(self, driver: Driver, budget: int = BUDGET) -> None:
        self._driver = driver
        self._machine = driver.residents.machine
        self._budget = budget
        self._all: list[_Checkpoint] = []
        self._base: list[tuple[bytes, ...]] = []  # what the arena holds, but for changed groups
        self._closed = 0  # the clock at which the pages were last closed
        self.pages = Pages(driver.memory)
        self.last_cost = 0  # in bytes copied
        self.take()

    @property
    def size(self) -> int:
        return sum(checkpoint.size for checkpoint in self._all)

    def latest(self, clock: int) -> int:
        """The clock of the last checkpoint that is not after a clock."""
        return self._all[self._index(clock)].clock

    def may_write(self, start: int, end: int, watches: Iterable[Watch]) -> bool:
        """Whether any watched global memory may be written between two clocks."""
        index = self._index(end - 1) + 1
        if index == len(self._all) or self._all[index].since > start:
            return True
        pages = (
            page for watch in watches for page in self.pages.holding(watch.address, watch.size)
        )
        return not self._all[index].written.isdisjoint(pages)

    def take(self) -> None:
        clock = self._driver.worker.clock
        index = self._index(clock) + 1
        if index and self._all[index - 1].clock == clock:
            return
        self.last_cost = self.pages.open_bytes
        groups = list(self._groups())
        self._base = [self._contents(slot, group) for slot, group in enumerate(groups)]
        counters = tuple(getattr(owner, name) for owner, name in self._counters())
        headers = [bytes(group) for group in groups]
        written, memory = self.pages.open, self.pages.snapshot()
        self._all.insert(
            index, _Checkpoint(clock, counters, headers, self._base, memory, self._closed, written)
        )
        self._closed = clock
        self._driver.forget_sites()
        self._measure(index)
        self._thin(spared=clock)

    def restore(self, clock: int) -> None:
        """Go back or forward to the latest checkpoint that is not after a clock."""
        checkpoint = self._all[self._index(clock)]
        for (owner, name), value in zip(self._counters(), checkpoint.counters, strict=True):
            setattr(owner, name, value)
        for slot, group in enumerate(self._groups()):
            contents = checkpoint.contents[slot]
            intact = slot < len(self._base) and contents is self._base[slot] and not group.changed
            ctypes.memmove(ctypes.addressof(group), checkpoint.groups[slot], ctypes.sizeof(Group))
            if contents and not intact:
                self._refill(group, contents)
        self._base = checkpoint.contents
        self.pages.restore(checkpoint.memory)
        self._closed = checkpoint.clock
        self._driver.forget_sites()

    def drop_after(self, clock: int) -> None:
        del self._all[self._index(clock) + 1 :]

    def _contents(self, slot: int, group: Group) -> tuple[bytes, ...]:
        unchanged, group.changed = not group.changed, False
        self.last_cost += _BYTES_PER_PIECE
        if unchanged and slot < len(self._base):
            return self._base[slot]
        if not group.live:
            return ()
        lds = ctypes.string_at(group.lds, group.waves - group.lds)
        contents = (lds, *(ctypes.string_at(*extent) for extent in self._wave_extents(group)))
        self.last_cost += sum(len(piece) + _BYTES_PER_PIECE for piece in contents)
        return contents

    def _refill(self, group: Group, contents: tuple[bytes, ...]) -> None:
        lds, *waves = contents
        ctypes.memmove(group.lds, lds, len(lds))
        for (address, used), wave in zip(self._wave_extents(group), waves, strict=True):
            ctypes.memset(address, 0, used)
            ctypes.memmove(address, wave, len(wave))

    def _wave_extents(self, group: Group) -> Iterator[tuple[int, int]]:
        """The address of each wave, and its size up to the end of the scratch that it has used."""
        machine = self._machine
        for index in range(machine.waves_per_group):
            address = group.waves + index * machine.wave_stride
            rows = -(-WaveHeader.from_address(address).scratch_used // 4)
            yield address, machine.scratch_offset + rows * 4 * machine.wave_size

    def _groups(self) -> Iterator[Group]:
        return self._driver.residents.slots()

    def _counters(self) -> Iterator[tuple[ctypes.Structure, str]]:
        yield from ((self._machine, name) for name in _MACHINE_FIELDS)
        yield from ((self._driver.worker, name) for name in _WORKER_FIELDS)

    def _index(self, clock: int) -> int:
        return bisect.bisect_right(self._all, clock, key=lambda checkpoint: checkpoint.clock) - 1

    def _measure(self, index: int) -> None:
        if 0 < index < len(self._all):
            shared = set(map(id, self._all[index - 1].pieces()))
            own = {id(piece): len(piece) for piece in self._all[index].pieces()}
            self._all[index].size = sum(own[key] for key in own.keys() - shared)

    def _thin(self, spared: int) -> None:
        """Drop those that leave the smallest gaps; the newest only if it is too big by itself."""
        checkpoints = self._all
        while len(checkpoints) > MOST or self.size > self._budget:
            inner = range(1, len(checkpoints) - 1)
            index = min(
                (index for index in inner if checkpoints[index].clock != spared),
                key=lambda index: checkpoints[index + 1].clock - checkpoints[index - 1].clock,
                default=len(checkpoints) - 1,
            )
            dropped = checkpoints.pop(index)
            for heir in checkpoints[index : index + 1]:
                if heir.since <= dropped.clock:
                    heir.since = min(heir.since, dropped.since)
                    heir.written |= dropped.written
            self._measure(index)
