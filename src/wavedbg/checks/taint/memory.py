"""Undefined bits in LDS, scratch and `empty:` buffers.

A shadow has a bit for each bit, set where that is defined. LDS and scratch are followed by an
origin for each dword, which is zero until something undefined is stored there.
"""

from ctypes import sizeof

from wavedbg.checks.log import sight
from wavedbg.checks.taint.state import ALL, Area, Registers, Source, Use, origin, origin_site
from wavedbg.jit import (
    U8,
    U32,
    U64,
    UNIFORM,
    UNSIGNED,
    Bool,
    Integer,
    Variable,
    View,
    counting,
    each_bit,
    first_of,
    forever,
    lanes_of,
    when,
)
from wavedbg.jit.memory import clear, gather, load, reserved, spilled, store
from wavedbg.target import Access
from wavedbg.target.observers import LDS_AREA, SCRATCH_AREA, Accessed, Observed

WITH_ORIGINS = 3  # times the size of the shadow alone
_LINE = 64


class Memory:
    def __init__(self, wave: Observed) -> None:
        self._wave, self._launch = wave, wave.launch

    def start_group(self) -> None:
        size = self._launch.lds_size * WITH_ORIGINS
        self._wave.group.lds = self._launch.lds + self._wave.slot * size
        clear(self._wave.group.lds, size)

    def start_wave(self, place: U64) -> None:
        """Only what some wave has used needs clearing, and a stack is mostly unused."""
        launch = self._launch
        shadow = launch.scratch + place * launch.scratch_size * WITH_ORIGINS
        self._wave.own.scratch = shadow
        clear(shadow, launch.scratch_used)
        clear(shadow + launch.scratch_size, launch.scratch_used * 2)

    def extend_defined(self) -> None:
        """LDS is usually filled from its start, and loads below that mark need no look."""
        group = self._wave.group
        with forever() as scan:
            scan.leave_if(group.defined >= self._launch.lds_size)
            scan.leave_if((load(U32, group.lds + group.defined, _LINE // 4) != U32.highest()).any())
            group.defined += _LINE

    def access(self, accessed: Accessed) -> None:
        wave, launch = self._wave, self._launch
        is_local = accessed.area >= LDS_AREA
        area = View(Area, launch.areas + U64(accessed.area).where(~is_local, 0) * sizeof(Area))
        local = wave.group.lds.where(accessed.area == LDS_AREA, wave.own.scratch)
        each = _Access(wave, accessed, local.where(is_local, area.shadow), area)
        if accessed.kind is not Access.WRITE:
            with when(each.shadow != 0):
                each.load()
        if accessed.kind is not Access.READ:
            each.store()


class _Access:
    def __init__(self, wave: Observed, accessed: Accessed, shadow: U64, area: View) -> None:
        self.wave, self.accessed, self.shadow, self.area = wave, accessed, shadow, area
        self.registers = Registers(wave)
        self.size, self.dwords = accessed.size, -(-accessed.size // 4)
        self.unit = UNSIGNED[8 * min(accessed.size, 4)]
        self.in_scratch, self.in_lds = accessed.area == SCRATCH_AREA, accessed.area == LDS_AREA
        self.is_followed: Bool = wave.facts.size == accessed.size
        self.lane_count = accessed.offsets.lanes

    def load(self) -> None:
        accessed, wave = self.accessed, self.wave
        with when(~self._is_filled() & self.is_followed):
            undefined = Variable(~self._is_aligned())
            with counting(self.dwords) as dword:
                places, defined = self._places(dword * 4), Variable(self._filling())
                with first_of() as case:
                    with case(self._is_dense(places)):
                        defined.value = load(self.unit, self._at(places), self.lane_count)
                    with case((places == places.lane(0)).all()):
                        defined.value = load(self.unit, self._at(places))
                    defined.value = gather(self.unit, self.shadow + accessed.start, places)
                lanes = (defined.value != self.unit.highest()).mask(wave.size) & accessed.lanes
                undefined.value |= lanes != 0
            with when(undefined.value, likely=False), counting(self.dwords) as dword:
                self._load_bit_by_bit(dword)

    def _load_bit_by_bit(self, dword: U32) -> None:
        wave, accessed, facts = self.wave, self.accessed, self.wave.facts
        bits, origins = self._rows()
        with each_bit(accessed.lanes) as lane, counting(min(self.size, 4)) as byte:
            offset, place = self._locate(lane, dword * 4 + byte)
            undefined = ~load(U8, self.shadow + place)
            store(bits + U64(lane * 4 + byte), undefined)
            with when((undefined != 0) & (load(U64, origins + U64(lane) * 8) == 0)):
                store(origins + U64(lane) * 8, self._origin_at(offset, place))
        found = load(U32, bits, self.lane_count).spread(wave.size)
        blamed = load(U64, origins, self.lane_count).spread(wave.size)
        if accessed.kind is Access.ATOMIC:
            with when((accessed.area < LDS_AREA) & (facts.overwrites == 0)):
                self._report(found, blamed)
        index = accessed.part * self.dwords + dword
        with when(index < U32(facts.write_count)):
            register = U32(facts.writes[index])
            kept = self.registers.bits(register) & ~(U32(0xFFFF) << facts.shift)
            merged = found << facts.shift | kept.where(facts.merges != 0, 0)
            blamed = blamed.where(found != 0, self.registers.origins(register))
            self.registers.describe(register, accessed.lanes, merged, blamed)

    def store(self) -> None:
        wave, accessed, facts = self.wave, self.accessed, self.wave.facts
        first = U32(facts.data[accessed.part & 1])
        undefined = Variable(U64(0))
        with when(self.is_followed), counting(self.dwords) as dword:
            undefined.value |= self.registers.undefined_lanes(first + dword) & accessed.lanes
        is_local = accessed.area >= LDS_AREA
        # An atomic that combines leaves undefined bits so, and in global memory has reported them.
        defines = (facts.overwrites != 0) | ~is_local | (accessed.kind is Access.WRITE)
        with when((self.shadow != 0) & defines & ~self._is_filled()):
            self._define()
        with when(undefined.value != 0, likely=False), counting(self.dwords) as dword:
            bits = self.registers.bits(first + dword) >> facts.shift & self.unit.highest()
            bits = bits.where(lanes_of(accessed.lanes, wave.size), 0)
            origins = self.registers.origins(first + dword)
            with first_of() as case:
                with case(is_local):
                    self._store_bit_by_bit(dword, bits, origins)
                self._report(bits, origins, dword)

    def _define(self) -> None:
        accessed, launch = self.accessed, self.wave.launch
        with when(self.in_scratch), each_bit(self._distinct_lanes()) as lane:
            rows = U64(accessed.offsets.lane(lane) + self.size + 3 >> 2)
            launch.scratch_used = launch.scratch_used.max(rows * (4 * self.wave.size))
        with first_of() as case:
            with (
                case(~self._is_aligned()),
                each_bit(accessed.lanes) as lane,
                counting(self.size) as byte,
            ):
                store(self.shadow + self._locate(lane, byte)[1], U8(0xFF))
            with counting(self.dwords) as dword, first_of() as inner:
                places = self._places(dword * 4)
                with inner(self._is_dense(places)):
                    old = load(self.unit, self._at(places), self.lane_count)
                    active = lanes_of(accessed.lanes, self.wave.size)
                    store(self._at(places), self._filling().where(active, old))
                listed = spilled(places)
                with each_bit(accessed.lanes) as lane:
                    place = accessed.start + U64(load(U32, listed + U64(lane) * 4))
                    store(self.shadow + place, self.unit(self.unit.highest()))

    def _store_bit_by_bit(self, dword: U32, bits: U32, origins: U64) -> None:
        group, all_bits, all_origins = self.wave.group, spilled(bits), spilled(origins)
        with (
            each_bit((bits != 0).mask(self.wave.size)) as lane,
            counting(min(self.size, 4)) as byte,
        ):
            offset, place = self._locate(lane, dword * 4 + byte)
            store(self.shadow + place, ~load(U8, all_bits + U64(lane * 4 + byte)))
            store(self._origin_place(place), load(U64, all_origins + U64(lane) * 8))
            group.defined = group.defined.min((offset & -_LINE).where(self.in_lds, ALL))

    def _report(self, bits: U32, origins: U64, dword: U32 | int = 0) -> None:
        accessed, lanes = self.accessed, (bits != 0).mask(self.wave.size)
        with when(lanes != 0):
            lane = U32(lanes.trailing_zeros())
            offset, blamed = self._locate(lane, U32(dword) * 4)[0], origins.lane(lane)
            place = accessed.area, offset, bits.lane(lane)
            # Each dword is told apart, since some may be padding.
            cause = U32(dword) << 4 | Use.OUTPUT
            sight(self.wave, cause, lanes, blamed, *place, other=origin_site(blamed))

    def _origin_at(self, offset: U64, place: U64) -> U64:
        stored = Variable(U64(0))
        with when(self.accessed.area >= LDS_AREA):
            stored.value = load(U64, self._origin_place(place))
        local = U32(Source.LDS).where(self.in_lds, Source.SCRATCH)
        source = local.where(self.accessed.area >= LDS_AREA, Source.BUFFER)
        detail = offset + self.area.position.where(self.accessed.area < LDS_AREA, 0)
        return stored.value.where(stored.value != 0, origin(self.wave, source, detail))

    def _origin_place(self, place: U64) -> U64:
        launch = self.wave.launch
        size: U64 = launch.lds_size.where(self.in_lds, launch.scratch_size)
        return self.shadow + size + (place >> 2) * 8

    def _places(self, distance: U32) -> U32:
        """In the shadow, from `start`. That of scratch has the lanes' dwords interleaved."""
        offsets = self.accessed.offsets + distance
        if self.lane_count == UNIFORM:
            return offsets
        lanes = U32.each(range(self.lane_count))
        return self._interleaved(offsets, lanes).where(self.in_scratch, offsets)

    def _locate(self, lane: U32, byte: U32) -> tuple[U64, U64]:
        """A byte's offset in its area, and its place in the shadow."""
        offset = self.accessed.offsets.lane(lane) + byte
        place = self._interleaved(offset, lane).where(self.in_scratch, offset)
        return self.accessed.start + U64(offset), self.accessed.start + U64(place)

    def _interleaved(self, offset: U32, lane: U32) -> U32:
        return ((offset >> 2) * self.wave.size + lane) * 4 + (offset & 3)

    def _distinct_lanes(self) -> U64:
        offsets = self.accessed.offsets
        return U64(1).where((offsets == offsets.lane(0)).all(), self.accessed.lanes)

    def _is_filled(self) -> Bool:
        ends = self.accessed.offsets + self.size
        return self.in_lds & (ends <= U32(self.wave.group.defined)).all()

    def _is_aligned(self) -> Bool:
        """Enough for each dword of scratch to lie in one row."""
        return ~self.in_scratch | (self.accessed.offsets & min(self.size, 4) - 1 == 0).all()

    def _is_dense(self, places: U32) -> Bool:
        step = self.unit.width // 8
        steps = U32.each(range(0, self.lane_count * step, step)) if self.lane_count > 1 else U32(0)
        return (places == steps + places.lane(0)).all()

    def _at(self, places: U32) -> U64:
        return self.shadow + self.accessed.start + U64(places.lane(0))

    def _filling(self) -> Integer:
        return self.unit(self.unit.highest()).spread(self.lane_count)

    def _rows(self) -> tuple[U64, U64]:
        """Zeroed room for a dword and an origin in each lane."""
        bits, origins = reserved(4 * self.wave.size), reserved(8 * self.wave.size)
        clear(bits, 4 * self.wave.size)
        clear(origins, 8 * self.wave.size)
        return bits, origins
