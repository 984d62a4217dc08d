"""The observer behind `race`: a stamp of each dword's last plain write, and two of other uses.

Work is put off until it is shown to be needed, by asking for another run. Reads of a buffer are not
stamped unless it is also written, nor those of LDS unless a write shares their phase, and hand-offs
are followed only once two accesses conflict.
"""

from ctypes import Structure, c_uint8, c_uint32, sizeof
from enum import IntEnum

from wavedbg.checks.log import SITE_BITS, Log, is_known, key_of, sight, site_of, words
from wavedbg.checks.races import handoffs
from wavedbg.checks.races.handoffs import Graph, Order
from wavedbg.checks.races.stamping import Stamping, is_marked
from wavedbg.checks.races.stamps import (
    BYTES,
    INDEX_SHIFT,
    MARKED,
    SITE_SHIFT,
    WRITES,
    Layout,
    bumped,
)
from wavedbg.jit import (
    U32,
    U64,
    Bool,
    Variable,
    View,
    each_bit,
    first_of,
    give_if,
    when,
)
from wavedbg.target import Access
from wavedbg.target.observers import LDS_AREA, SCRATCH_AREA, Accessed, Observer, apart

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
        *words("now", "passed", "settled", "fences", "is_dirty", "is_spare"),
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
        *words("spare_waves"),  # by index, those that change nothing, so that no read can harm
    )


class Shadow(Observer):
    Facts, Own, Group, Launch, CELLS = Facts, _Own, _Group, Launch, 1

    def wave_starts(self) -> None:
        own, layout = self.wave.own, self.wave.launch.stamps
        group, index = divmod(self.wave.id, layout.waves_per_group)
        own.passed = (group + 1) << layout.group_shift
        own.now = own.passed | index << INDEX_SHIFT
        own.is_spare = self.wave.launch.spare_waves.bit(index)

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
            with case((accessed.area == SCRATCH_AREA) | (self.wave.own.is_spare != 0) & is_read):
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
        acquires = is_marked(self.wave, number) & (self.wave.facts.returns != 0)
        with when(acquires & (launch.has_acquired == 0), likely=False):
            launch.has_acquired = True
            self._outdate_if((launch.has_conflict != 0) & (launch.follows_handoffs == 0))
        with when(launch.follows_handoffs != 0, likely=False):
            self._heed_fences()
        Stamping(self, View(Area, area), number, kind, size).run(start, offsets, lanes, changed)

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
