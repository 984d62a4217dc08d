"""The observer behind `race`: a stamp of each dword's last plain write, and two of other uses.

Work is put off until it is shown to be needed, by asking for another run. Reads of a buffer are not
stamped unless it is also written, nor those of LDS unless a write shares their phase, and hand-offs
are followed only once two accesses conflict.
"""

from collections.abc import Iterator
from ctypes import Structure, c_uint8, c_uint32, sizeof
from enum import IntEnum

from wavedbg.checks.log import SITE_BITS, Log, is_known, key_of, sight, site_of, words
from wavedbg.checks.races import handoffs
from wavedbg.checks.races.handoffs import Graph, Order
from wavedbg.checks.races.stamps import (
    BYTES,
    INDEX_SHIFT,
    MARKED,
    SITE_SHIFT,
    WRITES,
    Layout,
    Standpoint,
    bumped,
)
from wavedbg.jit import (
    U32,
    U64,
    UNIFORM,
    Bool,
    Variable,
    View,
    counting,
    each_bit,
    first_of,
    forever,
    give,
    give_if,
    when,
)
from wavedbg.jit.memory import load, spilled, store
from wavedbg.target import Access
from wavedbg.target.observers import LDS_AREA, SCRATCH_AREA, Accessed, Observed, Observer, apart

PLANES = 4  # the write, two other uses, and the node of the latest release
_CHUNK = 16
_FENCES = 0  # a cell


class Tracking(IntEnum):
    UNTOUCHED = 0
    READ = 1  # and not stamped
    TRACKED = 2


class Area(Structure):
    _fields_ = words("tracking", "planes", "plane_size")


class Facts(Structure):
    _fields_ = tuple(
        (name, c_uint8) for name in ("marked", "marked_in_lds", "returns", "releases", "fences")
    )


class _Own(Structure):
    _fields_ = (
        *words("now", "passed", "settled", "fences", "is_dirty"),
        *((name, c_uint32) for name in ("known", "shared", "acquired")),  # nodes
    )


class _Group(Structure):
    _fields_ = (*words("read", "written"), ("known", c_uint32))  # the latest stamps in LDS


class Launch(Structure):
    _fields_ = (
        ("log", Log),
        ("stamps", Layout),
        ("graph", Graph),
        ("lds", Area),
        *words("areas", "follows_handoffs", "has_acquired", "has_conflict", "is_outdated"),
    )


class Shadow(Observer):
    Facts, Own, Group, Launch, CELLS = Facts, _Own, _Group, Launch, 1

    def wave_starts(self) -> None:
        own, layout = self.wave.own, self.wave.launch.stamps
        group, index = divmod(self.wave.id, layout.waves_per_group)
        own.passed = (group + 1) << layout.group_shift
        own.now = own.passed | index << INDEX_SHIFT

    def after(self) -> None:
        if self.wave.facts.fences.known != 0:
            self.wave.cells[_FENCES] += U64(self.wave.facts.fences)

    def signal(self) -> None:
        self._signal()

    def release(self) -> None:
        self._release_from_barrier()

    @apart
    def _signal(self) -> None:
        own, group, launch = self.wave.own, self.wave.group, self.wave.launch
        layout = launch.stamps
        ticks = (U64(1) << layout.phase_shift) - (U64(1) << layout.tick_shift)
        own.now = bumped(own.now & ~ticks, layout.phase_shift, layout.group_shift)
        with when(own.known != own.shared, likely=False):
            group.known = handoffs.join(launch.graph.address, group.known, own.known)
            own.shared = own.known

    @apart
    def _release_from_barrier(self) -> None:
        own, group, launch = self.wave.own, self.wave.group, self.wave.launch
        layout = launch.stamps
        start = own.now >> layout.phase_shift << layout.phase_shift
        is_saturated = bumped(start, layout.phase_shift, layout.group_shift) == start
        own.passed = (start | (U64(1) << layout.phase_shift) - 1).where(is_saturated, start)
        with when(group.known != 0, likely=False):
            unshared = own.known.where(own.known != own.shared, 0)
            own.known = handoffs.join(launch.graph.address, group.known, unshared)
            own.shared = group.known

    def access(self, accessed: Accessed) -> None:
        launch, is_read = self.wave.launch, accessed.kind is Access.READ
        with first_of() as case:
            with case(accessed.area == SCRATCH_AREA):
                pass
            with case(accessed.area == LDS_AREA), when(launch.stamps.waves_per_group > 1):
                self._screen_lds(is_read)
                if is_read:
                    with when(launch.lds.tracking == Tracking.TRACKED):
                        self._track(accessed, launch.lds)
                else:
                    self._track(accessed, launch.lds)
            area = View(Area, launch.areas + U64(accessed.area) * sizeof(Area))
            with when(area.tracking != Tracking.TRACKED):
                if not is_read:
                    self._outdate_if(area.tracking != Tracking.UNTOUCHED)
                area.tracking = Tracking.READ if is_read else Tracking.TRACKED
            with when(U64(area.tracking) == Tracking.TRACKED):
                self._track(accessed, area)

    def _screen_lds(self, is_read: bool) -> None:
        """Reads need stamps once one of them is not parted from every write by a barrier."""
        own, group, lds = self.wave.own, self.wave.group, self.wave.launch.lds
        with when(lds.tracking != Tracking.TRACKED):
            mine, other = ("read", "written") if is_read else ("written", "read")
            setattr(group, mine, getattr(group, mine).max(own.now))
            with when(getattr(group, other) >= own.passed, likely=False):
                lds.tracking = Tracking.TRACKED
                self._outdate_if(Bool(True))

    def _outdate_if(self, condition: Bool) -> None:
        with when(condition, likely=False):
            self.wave.launch.is_outdated = True
            self.wave.end_survey()

    def _track(self, accessed: Accessed, area: View) -> None:
        changed = Variable(U64(0))
        if accessed.kind is not Access.READ:
            # Only a conflict or a hand-off needs to know, and either is rare.
            with when(self.wave.launch.has_conflict != 0), each_bit(accessed.lanes) as lane:
                changed.value |= U64(accessed.changes(lane)) << lane
        place = area.address, accessed.area, accessed.start, accessed.offsets
        self._stamp(*place, accessed.lanes, changed.value, kind=accessed.kind, size=accessed.size)

    @apart
    def _stamp(
        self,
        area: U64,
        number: U32,
        start: U64,
        offsets: U32,
        lanes: U64,
        changed: U64,
        *,
        kind: Access,
        size: int,
    ) -> None:
        launch = self.wave.launch
        acquires = _is_marked(self.wave, number) & (self.wave.facts.returns != 0)
        with when(acquires & (launch.has_acquired == 0), likely=False):
            launch.has_acquired = True
            self._outdate_if((launch.has_conflict != 0) & (launch.follows_handoffs == 0))
        with when(launch.follows_handoffs != 0, likely=False):
            self._heed_fences()
        _Stamping(self, View(Area, area), number, kind, size).run(start, offsets, lanes, changed)

    def _heed_fences(self) -> None:
        own, fences = self.wave.own, self.wave.cells[_FENCES]
        with when(own.fences != fences):
            own.fences, own.settled = fences, self.tick()

    def tick(self) -> U64:
        """Part the wave's accesses so far from those to come, and give a stamp above the first."""
        own, layout = self.wave.own, self.wave.launch.stamps
        with when(own.is_dirty != 0):
            own.now, own.is_dirty = bumped(own.now, layout.tick_shift, layout.phase_shift), False
        is_saturated = bumped(own.now, layout.tick_shift, layout.phase_shift) == own.now
        later: U64 = own.now + U64(is_saturated)
        return later

    @apart
    def judge(self, other: U64, mine: U64, area: U32, offset: U64, lanes: U64) -> None:
        """Two accesses conflict, and no barrier parts them."""
        wave, launch = self.wave, self.wave.launch
        other_site = other.field(SITE_SHIFT, SITE_BITS)
        verdict = Variable(U32(Order.NONE))
        with when(launch.follows_handoffs != 0):
            must_land = (other & (WRITES | MARKED) == WRITES) & (area != LDS_AREA)
            context = launch.graph.address, launch.stamps.address, wave.own.known
            # Searching again for each lane of a known race could take the square of the time.
            with when(~is_known(wave, key_of(Order.NONE, site_of(wave.pc), other_site))):
                verdict.value = handoffs.order(*context, other, U32(must_land))
        give_if(verdict.value == Order.KNOWN)
        byte = (other & mine & BYTES).trailing_zeros()
        sight(wave, verdict.value, lanes, other, mine, area, offset + byte, other=other_site)


def _is_marked(wave: Observed, area: U32) -> Bool:
    marked: Bool = wave.facts.marked_in_lds.where(area == LDS_AREA, wave.facts.marked) != 0
    return marked


class _Stamping:
    """One access, checked and stamped: whole vectors where lanes are contiguous, or else each."""

    def __init__(self, shadow: Shadow, area: View, number: U32, kind: Access, size: int) -> None:
        self.shadow, self.wave, self.launch = shadow, shadow.wave, shadow.wave.launch
        self.number, self.kind, self.size = number, kind, size
        own, is_lds = self.wave.own, number == LDS_AREA
        self.plane_size = area.plane_size
        self.planes = area.planes + (self.wave.slot * area.plane_size * PLANES).where(is_lds, 0)
        self.view = Standpoint(self.launch.stamps, own.now, own.passed)
        self.floor = self.view.group.where(~is_lds, 0)
        self.is_marked = _is_marked(self.wave, number)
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
        left, memory = Variable(lanes), spilled(offsets)
        width = min(_CHUNK, _CHUNK * self.size // 4)
        with counting(offsets.lanes // _CHUNK) as number:
            chunk = load(U32, memory + U64(number) * (4 * _CHUNK), _CHUNK)
            mine = U64(2**_CHUNK - 1) << number * _CHUNK
            first = start + U64(chunk.lane(0))
            steps = U32.each(range(0, _CHUNK * self.size, self.size))
            with when((chunk == steps + chunk.lane(0)).all() & (first & 3 == 0)):
                is_clear = Variable(Bool(True))
                with counting(_CHUNK * self.size // 4 // width) as part:
                    dword = (first >> 2) + U64(part) * width
                    old = [load(U64, self._slot(plane, dword), width) for plane in range(3)]
                    conflicts = list(self._conflicts(old, self.stamp | BYTES))
                    with first_of() as case:
                        with case((conflicts[0] | conflicts[1] | conflicts[2]).any()):
                            is_clear.value = Bool(False)
                        self._replace(old, dword, self.stamp | BYTES)
                left.value &= ~mine.where(is_clear.value, 0)
        return left.value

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
            self._replace(old, dword, stamp)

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

    def _replace(self, old: list[U64], dword: U64, stamp: U64) -> None:
        """Of the other uses, keep those most likely to conflict with what is to come."""
        written, first, second = old

        def put(plane: int, chosen: Bool) -> None:
            before = old[plane]
            is_alike = (before ^ stamp) >> INDEX_SHIFT | (before ^ stamp) & (WRITES | MARKED) == 0
            merged = stamp | (before & BYTES).where(is_alike, 0)
            with when((chosen & (merged != before)).any()):
                store(self._slot(plane, dword), merged.where(chosen, before))

        with first_of() as case:
            if self.kind is Access.WRITE:
                with case(self.is_plain_write):
                    put(0, Bool(True).spread(written.lanes))
            free = [self.view.is_after(each, self.floor) for each in (first, second)]
            is_like_first = (first == 0) | ((first ^ stamp) & (WRITES | MARKED) == 0)
            takes_first = free[0] & (is_like_first | ~free[1])
            shift = self.launch.stamps.group_shift
            adds_group = ((first ^ second) >> shift == 0) & ((first ^ stamp) >> shift != 0)
            put(1, takes_first)
            put(2, ~takes_first & (free[1] | adds_group))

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
