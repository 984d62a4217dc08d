"""Checking one access against the stamps of its dwords, and leaving its own."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from wavedbg.checks.log import site_of
from wavedbg.checks.races import handoffs
from wavedbg.checks.races.stamps import (
    BYTES,
    INDEX_SHIFT,
    MARKED,
    SITE_SHIFT,
    WRITES,
    Standpoint,
)
from wavedbg.jit import (
    U32,
    U64,
    UNIFORM,
    Bool,
    Variable,
    View,
    counting,
    first_of,
    forever,
    give,
    lanes_of,
    when,
)
from wavedbg.jit.memory import load, prefetch, spilled, store
from wavedbg.target import Access
from wavedbg.target.observers import LDS_AREA, Observed

if TYPE_CHECKING:
    from wavedbg.checks.races.shadow import Shadow

PLANES = 4  # the write, two other uses, and the node of the latest release

_CHUNK = 16  # lanes
OVERHANG = 4 * _CHUNK  # dwords past the end of an area, where the idle lanes of a chunk would lie
_AHEAD, _PER_LINE = 128, 8  # stamps


def is_marked(wave: Observed, area: U32) -> Bool:
    marked: Bool = wave.facts.marked_in_lds.where(area == LDS_AREA, wave.facts.marked) != 0
    return marked


class Stamping:
    """One access, checked and stamped: whole vectors where lanes are contiguous, or else each."""

    def __init__(self, shadow: "Shadow", area: View, number: U32, kind: Access, size: int) -> None:
        self.shadow, self.wave, self.launch = shadow, shadow.wave, shadow.wave.launch
        self.number, self.kind, self.size = number, kind, size
        own, is_lds = self.wave.own, number == LDS_AREA
        self.plane_size = area.plane_size
        self.planes = area.planes + (self.wave.slot * area.plane_size * PLANES).where(is_lds, 0)
        self.view = Standpoint(self.launch.stamps, own.now, own.passed)
        self.floor = self.view.group.where(~is_lds, 0)
        self.is_marked = is_marked(self.wave, number)
        flags = U64(MARKED).where(self.is_marked, 0) | WRITES * (kind is not Access.READ)
        self.stamp = own.now | site_of(self.wave.pc) << SITE_SHIFT | flags
        self.is_plain_write = ~self.is_marked & (kind is Access.WRITE)

    def run(self, start: U64, offsets: U32, lanes: U64, changed: U64) -> None:
        left, launch = Variable(lanes), self.launch
        if offsets.lanes != UNIFORM:
            with when(launch.follows_handoffs == 0, likely=True):
                left.value = self._contiguous(start, offsets, lanes)
        self.wave.own.is_dirty = True
        released = Variable(U32(0))
        with forever() as each:
            each.leave_if(left.value == 0)
            offset = offsets.lane(left.value.trailing_zeros())
            these = left.value & (offsets == offset).mask(self.wave.size)
            left.value &= ~these
            address, changes = start + U64(offset), changed & these != 0
            self._one(address, these, changes)
            with when(launch.follows_handoffs != 0, likely=False):
                self._hand_off(self._slot(3, address >> 2), changes, released)

    def _contiguous(self, start: U64, offsets: U32, lanes: U64) -> U64:
        """Gives the lanes that are left."""
        left = Variable(lanes)
        origins = spilled(offsets - U32.each(n % _CHUNK * self.size for n in range(offsets.lanes)))
        with counting(offsets.lanes // _CHUNK) as number:
            chunk, shift = origins + U64(number) * (4 * _CHUNK), number * _CHUNK
            with when((used := lanes.field(shift, _CHUNK)) != 0):
                origin = load(U32, chunk + used.trailing_zeros() * 4)  # of its first lane
                first = start + U64(origin)
                fits = (load(U32, chunk, _CHUNK) != origin).mask(_CHUNK) & used == 0
                if self.size < 4:  # lanes share dwords
                    fits &= used == 2**_CHUNK - 1
                with when(fits & (origin < 2**31) & (first & 3 == 0)):
                    left.value &= ~(used << shift).where(self._run_of(first >> 2, used), 0)
        return left.value

    def _run_of(self, first: U64, lanes: U64) -> Bool:
        """Stamp a chunk from its first dword on, and say whether nothing conflicted."""
        width, is_clear = min(_CHUNK, _CHUNK * self.size // 4), Variable(Bool(True))
        with counting(_CHUNK * self.size // 4 // width) as part:
            dword, used = first + U64(part) * width, self._dwords_of(lanes, part, width)
            old = [load(U64, self._slot(plane, dword), width) for plane in range(3)]
            with when(self.number != LDS_AREA):  # the next waves go on from here
                for plane, step in itertools.product(range(3), range(0, width, _PER_LINE)):
                    prefetch(self._slot(plane, dword + (_AHEAD + step)))
            conflicts = list(self._conflicts(old, self.stamp | BYTES))
            with first_of() as case:
                with case(((conflicts[0] | conflicts[1] | conflicts[2]) & used).any()):
                    is_clear.value = Bool(False)
                self._replace(old, dword, self.stamp | BYTES, used)
        return is_clear.value

    def _dwords_of(self, lanes: U64, part: U32, width: int) -> Bool:
        if self.size < 4:
            return Bool(True).spread(width)
        if self.size == 4:
            return lanes_of(lanes, width)
        owners = divmod(U32.each(range(width)) + part * width, self.size // 4)[0]
        return U32(lanes).spread(width).bit(owners)

    def _one(self, address: U64, lanes: U64, changes: Bool) -> None:
        launch, end = self.launch, address + self.size
        with counting(U32((end + 3 >> 2) - (address >> 2))) as step:
            dword = (address >> 2) + U64(step)
            low, high = address.saturating_sub(dword << 2), (end - (dword << 2)).min(4)
            stamp = self.stamp | (U64(1) << high) - (U64(1) << low)
            old = [load(U64, self._slot(plane, dword)) for plane in range(3)]
            for plane, conflict in enumerate(self._conflicts(old, stamp)):
                with when(conflict, likely=False):
                    with when(launch.has_conflict == 0):
                        launch.has_conflict = launch.is_outdated = True
                        self.wave.end_survey()
                        give()
                    # Writing what another has just written changes nothing, in either order.
                    was_plain_write = old[plane] & (WRITES | MARKED) == WRITES
                    with when(~(self.is_plain_write & was_plain_write & ~changes)):
                        self.shadow.judge(old[plane], stamp, self.number, dword << 2, lanes)
            if self.kind is Access.WRITE and self.size < 4:
                self._keep_other_bytes(old, dword, stamp)
            self._replace(old, dword, stamp, Bool(True))

    def _keep_other_bytes(self, old: list[U64], dword: U64, stamp: U64) -> None:
        """Another wave's write to the rest of the dword moves among the other uses."""
        written, first, _ = old
        is_displaced = (written & ~stamp & BYTES != 0) & ~self.view.is_after(written, self.floor)
        with when(self.is_plain_write & is_displaced, likely=False):
            is_free = self.view.is_after(first, self.floor)
            place = self._slot(1, dword).where(is_free, self._slot(2, dword))
            store(place, written & ~(stamp & BYTES))

    def _conflicts(self, old: list[U64], stamp: U64) -> Iterator[Bool]:
        for other in old:
            clashes = ((other | stamp) & WRITES != 0) & (other & stamp & MARKED == 0)
            yield clashes & (other & stamp & BYTES != 0) & ~self.view.is_after(other, self.floor)

    def _replace(self, old: list[U64], dword: U64, stamp: U64, used: Bool) -> None:
        """Of the other uses, keep those most likely to conflict with what is to come."""
        _, first, second = old

        def put(plane: int, chosen: Bool) -> None:
            before = old[plane]
            is_alike = (before ^ stamp) >> INDEX_SHIFT | (before ^ stamp) & (WRITES | MARKED) == 0
            merged = stamp | (before & BYTES).where(is_alike, 0)
            with when((chosen & (merged != before)).any()):
                store(self._slot(plane, dword), merged.where(chosen, before))

        with first_of() as case:
            if self.kind is Access.WRITE:
                with case(self.is_plain_write):
                    put(0, used)
            free = [self.view.is_after(each, self.floor) for each in (first, second)]
            is_like_first = (first == 0) | ((first ^ stamp) & (WRITES | MARKED) == 0)
            takes_first = free[0] & (is_like_first | ~free[1])
            shift = self.launch.stamps.group_shift
            adds_group = ((first ^ second) >> shift == 0) & ((first ^ stamp) >> shift != 0)
            put(1, used & takes_first)
            put(2, used & ~takes_first & (free[1] | adds_group))

    def _hand_off(self, place: U64, changes: Bool, released: Variable[U32]) -> None:
        own, facts, graph = self.wave.own, self.wave.facts, self.launch.graph.address
        latest = load(U32, place)
        if self.kind is not Access.WRITE:
            with when(self.is_marked & (facts.returns != 0) & (latest != own.acquired)):
                own.known, own.acquired = handoffs.join(graph, own.known, latest), latest
        if self.kind is Access.READ:
            return
        # A try at a lock that fails releases nothing.
        with when((facts.releases != 0) & (changes | (self.kind is Access.WRITE))):
            with when(released.value == 0):
                past = self.shadow.tick(), own.passed, own.settled
                released.value = handoffs.add(graph, *past, own.known, U32(0))
            earlier = latest if self.kind is Access.ATOMIC else U32(0)
            store(place, handoffs.join(graph, earlier, released.value))

    def _slot(self, plane: int, dword: U64) -> U64:
        address: U64 = self.planes + self.plane_size * plane + dword * 8
        return address
