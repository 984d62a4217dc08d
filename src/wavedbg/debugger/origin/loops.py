"""Crossing the iterations of a loop in one native search instead of one at a time."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from wavedbg.debugger.origin.flow import Datum, InMemory, InRegister, Visit
from wavedbg.debugger.origin.numbers import FLOATS, Number, bit_field
from wavedbg.debugger.origin.past import Past, in_lane
from wavedbg.isa import Kind, Operand
from wavedbg.isa.signatures import stem
from wavedbg.target import Places, Probe, Space, Watch, probes
from wavedbg.target.probes import Type

_WORTH_SKIPPING = 4  # iterations
_FIRST_STRETCH = 2**16  # moments


class Sightings:
    """Notices that a trail has come round to where it has been, and finds where that began."""

    def __init__(self, past: Past) -> None:
        self._past = past
        self._latest: dict[object, Datum] = {}

    def shortcut(self, path: Sequence[Datum]) -> Datum | None:
        """Given the places of one value, the same place in the first iteration that matters.

        For a NaN, an infinity or a value that stays the same, that is the first to have it.
        """
        repeats = []
        for datum in path:
            if (key := _key(datum)) is not None:
                if (later := self._latest.get(key)) and later.moment > datum.moment:
                    repeats.append((datum, later))
                self._latest[key] = datum
        for datum, _ in repeats:
            if isinstance(datum.cell, InMemory):
                return self._first_bad_write(datum, datum.cell)
        if not repeats:
            return None
        datum, later = repeats[0]
        assert isinstance(datum.cell, InRegister) and datum.reader is not None
        return self._first_iteration(datum, datum.cell, datum.reader, later)

    def _first_iteration(
        self, datum: Datum, cell: InRegister, reader: Visit, later: Datum
    ) -> Datum | None:
        past, pc = self._past, reader.registers.pc
        since = self._entry(reader, later.moment) if datum.number.is_finite else 0
        if differs := _differs(datum, _bits_of(cell), later):
            last = past.latest(cell.wave, datum.moment, in_lane([pc], cell.lane, differs))
            since = since if last is None else max(since or 0, last + 1)
        if since is None:
            return None
        first = self._first_of_many(range(since, datum.moment), cell.wave, in_lane([pc], cell.lane))
        if first is None:
            return None
        visit = past.visit(first, cell.wave)
        if differs:
            return replace(
                datum, moment=visit.moment, bits=cell.read(visit.registers), reader=visit
            )
        return _reread(datum, cell, visit)

    def _entry(self, visit: Visit, later: int) -> int | None:
        """When the wave entered the innermost loop that has both a visit and a later moment."""
        for _, entries in self._past.code.loops_around(visit.registers.pc):
            entered = self._past.latest(visit.wave, later, dict.fromkeys(entries))
            if entered is not None and entered < visit.moment:
                return entered
        return None

    def _first_bad_write(self, datum: Datum, cell: InMemory) -> Datum | None:
        """For a sum in memory, to which any wave may add."""
        load = probes.Load(
            Type(f"u{cell.width}"), cell.space, probes.Constant(Type.U64, cell.address)
        )
        good = _differs(datum, probes.Convert(Type.U32, load), datum)
        last = self._past.memory_write(cell, datum.moment, good)
        moments = range(last.visit.moment + 1 if last else 0, datum.moment)
        watch = self._past.watch(cell)
        if (first := self._first_of_many(moments, None, {}, [watch])) is None:
            return None
        self._past.go(first + 1)
        execution = self._past.execution
        wave = next((each.id for each in execution.waves() if each.id in (watch.waves or ())), 0)
        data = execution.read(cell.space, cell.address, cell.width // 8, wave)
        return replace(datum, moment=first + 1, bits=int.from_bytes(data, "little"), reader=None)

    def _first_of_many(
        self, moments: range, wave: int | None, stops: Places, watches: Collection[Watch] = ()
    ) -> int | None:
        """The first hit, unless there are so few that it is better to go through them."""
        count, first, length = 0, None, _FIRST_STRETCH
        while moments and count < _WORTH_SKIPPING:
            tally = self._past.tally(moments[:length], wave, stops, watches)
            count, first = count + tally.count, tally.first if first is None else first
            moments, length = moments[length:], 4 * length
        return first if count >= _WORTH_SKIPPING else None


def iterations(
    past: Past, visits: Sequence[Visit], lane: int | None, name: str
) -> list[int] | None:
    """For visits to the copies of one operation, how often the lane had done it before each.

    None if that is in doubt, because some other instruction may be one more copy.
    """
    addresses = {visit.place.site.address for visit in visits}
    is_unrolled = len(addresses) > 1 and name != "select"
    if not is_unrolled and not past.code.loops_around(min(addresses)):
        return None
    called, wave = visits[0].place.called, visits[0].wave
    others: Iterable[int] = () if called else past.code.twins(min(addresses), name) - addresses
    latest = max(visit.moment for visit in visits)
    if past.latest(wave, latest, in_lane(others, lane)) is not None:
        return None
    counts, total, since = {}, -called, 0
    for moment in sorted({visit.moment for visit in visits}):
        total += past.tally(range(since, moment), wave, in_lane(addresses, lane)).count
        counts[moment], since = total, moment
    return [counts[visit.moment] for visit in visits]


def _key(datum: Datum) -> object:
    """What is the same each time round, for a place that a condition can see."""
    cell, reader = datum.cell, datum.reader
    if isinstance(cell, InMemory):
        is_shared = cell.space is not Space.SCRATCH and not datum.number.is_finite
        return (cell.space, cell.address) if is_shared and cell.width in (16, 32) else None
    if cell is None or reader is None or reader.place.called:
        return None
    is_visible = cell.lane is None or (
        reader.is_active(cell.lane) and "lane" not in stem(reader.instruction)
    )
    return (reader.registers.pc, cell) if is_visible else None


def _constant(value: int) -> Probe:
    return probes.Constant(Type.U32, value)


def _bits_of(cell: InRegister) -> Probe:
    kind, number = cell.register
    dword = probes.VectorRegister(number) if kind is Kind.VECTOR else probes.ScalarRegister(number)
    shifted = probes.Binary(">>", dword, _constant(cell.shift))
    return probes.Binary("&", shifted, _constant(bit_field(-1, 0, cell.width)))


def _differs(datum: Datum, bits: Probe, later: Datum) -> Probe | None:
    """A test that a place does not yet hold what the datum is notable for, if it is."""
    number = datum.number
    if number.is_finite:
        is_steady = later.number == number and later.bits == datum.bits
        return probes.Binary("!=", bits, _constant(datum.bits)) if is_steady else None
    size = min(number.width, 32)
    magnitude = probes.Binary("&", bits, _constant(bit_field(-1, 0, size - 1)))
    infinity = _constant(FLOATS[number.type] >> number.width - size)
    return probes.Binary("<=" if number.is_nan else "!=", magnitude, infinity)


def _reread(datum: Datum, cell: InRegister, visit: Visit) -> Datum:
    """What a datum's registers hold at another visit."""
    number = datum.number
    if number.width != 64:
        bits = cell.read(visit.registers)
        return replace(
            datum,
            moment=visit.moment,
            bits=bits,
            number=Number(number.type, bits % 2**number.width),
            reader=visit,
        )
    first = cell.register.number - number.is_float
    return visit.read(Operand(cell.register.kind, first, 2), number.type, cell.lane)
