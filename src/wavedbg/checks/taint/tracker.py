"""The observer that follows undefined bits through registers.

Where an instruction reads only defined lanes, that costs a few scalar operations. Elsewhere it is
rehearsed with other values in the undefined bits, and the bits of its result that change are
undefined. So no instruction needs a rule of its own, and masking a value away is exact.
"""

from collections.abc import Iterator

from wavedbg.checks.log import sight
from wavedbg.checks.taint import state
from wavedbg.checks.taint.memory import Memory
from wavedbg.checks.taint.state import (
    ALL,
    MOST_READS,
    MOST_WRITES,
    RELATIVE,
    Crossing,
    Registers,
    Source,
    Use,
    origin,
    origin_site,
)
from wavedbg.isa import Scalar
from wavedbg.jit import (
    U32,
    U64,
    Bool,
    Variable,
    counting,
    first_of,
    lanes_of,
    only_if,
    times,
    when,
)
from wavedbg.jit.memory import load, reserved, store
from wavedbg.target.observers import FIRST_VGPR, REGISTERS, SCC, Accessed, Observed, Observer, apart

# Zero, a NaN, large floats of both signs, one, and the stand-ins below.
_TRIALS = (0, 0xFFFF_FFFF, 0x7A7A_7A7A, 0xF5F5_F5F5, 1)
_OTHER_OPERAND, _SCRAMBLED = len(_TRIALS), len(_TRIALS) + 1


class Tracker(Observer):
    Facts, Own, Group, Launch, CELLS = state.Facts, state.Own, state.Group, state.Launch, REGISTERS

    def __init__(self, wave: Observed) -> None:
        super().__init__(wave)
        self.registers = Registers(wave)

    def group_starts(self) -> None:
        Memory(self.wave).start_group()

    def wave_starts(self) -> None:
        wave, launch = self.wave, self.wave.launch
        place = wave.slot * launch.waves_per_group + divmod(wave.id, launch.waves_per_group)[1]
        wave.own.bits = launch.bits + place * (REGISTERS * wave.size * 4)
        wave.own.origins = launch.origins + place * (REGISTERS * wave.size * 8)
        with counting(FIRST_VGPR) as register:
            wave.cells[register] = launch.initial[register]
        wave.cells[FIRST_VGPR] = U64(ALL)
        Memory(wave).start_wave(place)

    def release(self) -> None:
        self._extend_defined()

    @apart
    def _extend_defined(self) -> None:
        Memory(self.wave).extend_defined()

    def access(self, accessed: Accessed) -> None:
        Memory(self.wave).access(accessed)

    def before(self) -> None:
        wave, facts = self.wave, self.wave.facts
        defined = Variable(U64(ALL))
        for index in times(facts.read_count):
            defined.value &= wave.cells[self._register(facts.reads[index])]
        is_unusual = Variable(~defined.value & self._lanes(facts.read_lanes) != 0)
        for _ in only_if(facts.crossing != 0):
            is_unusual.value |= self._misreads()[0] != 0
        for _ in wave.rarely(is_unusual.value):
            self._follow()
        self._define_results(~is_unusual.value)

    def _define_results(self, wanted: Bool) -> None:
        wave, facts = self.wave, self.wave.facts
        for index in times(facts.write_count):
            register = self._register(facts.writes[index])
            lanes = U64(ALL).where(register < FIRST_VGPR, self._lanes(facts.written_lanes))
            if facts.merges.known != 0:  # a load, which leaves the other half as it was
                lanes &= ~wave.own.described[register].where(facts.merges != 0, 0)
            wave.cells[register] |= lanes.where(wanted, 0)

    def _register(self, entry: U32) -> U32:
        number = U32(entry) & (RELATIVE - 1)
        if (is_relative := U32(entry) & RELATIVE != 0).known == 0:
            return number
        last = U32(FIRST_VGPR - 1).where(number < FIRST_VGPR, self.wave.launch.reach.halves[0])
        moved = number + self.wave.scalar(Scalar.M0).min(REGISTERS)
        return moved.where(is_relative & (moved <= last), number)

    def _lanes(self, given: U64) -> U64:
        return given if given.known else self.wave.exec.where(given == 0, given)

    def _misreads(self) -> tuple[U64, U32]:
        """The lanes that read one that is inactive or missing, and which each asks for."""
        wave, facts, size = self.wave, self.wave.facts, self.wave.size
        asked, selector = Variable(U32(0).spread(size)), U32(facts.selector)
        for _ in only_if(facts.crossing == Crossing.ADDRESS):
            asked.value = wave.vector(selector) + facts.offset >> 2
        for _ in only_if(facts.crossing == Crossing.SCALAR):
            asked.value = wave.scalar(selector).where(facts.offset == U32.highest(), facts.offset)
        for _ in only_if(facts.crossing == Crossing.PATTERN):
            asked.value = U32(facts.sources.in_lanes(size))
        lanes, exec_mask = asked.value, wave.exec
        half = U32(exec_mask >> 32).where(lanes >= 32, U32(exec_mask))
        is_inactive = ~half.bit(lanes) & (facts.spares_inactive == 0)
        readers = U64(ALL).where(facts.crossing == Crossing.SCALAR, exec_mask)
        return ((lanes >= size) | is_inactive).mask(size) & readers, lanes

    @apart
    def _follow(self) -> None:
        wave, facts = self.wave, self.wave.facts
        with when(facts.merges != 0):
            for index in times(facts.write_count):
                self.registers.define_unwritten(U32(facts.writes[index]), wave.exec)
        undefined, origins = self._inputs()
        with first_of() as case:
            with case(facts.use != 0):
                self._report(U32(facts.use), undefined, origins)
                self._define_results(Bool(True))
            with case(undefined == 0):
                self._define_results(Bool(True))
            self._rehearse(origins)
        with when(facts.crossing != 0):
            self._spoil_misreads()

    def _inputs(self) -> tuple[U64, U64]:
        """The lanes that read something undefined, and for every lane the origin to blame."""
        wave, facts = self.wave, self.wave.facts
        undefined, origins = Variable(U64(0)), Variable(U64(0).spread(wave.size))
        read = self._lanes(facts.read_lanes) & 2**wave.size - 1
        for index in times(facts.read_count):
            register = self._register(facts.reads[index])
            fresh = self.registers.undefined_lanes(register) & read & ~undefined.value
            with when(fresh != 0):
                theirs = self.registers.origins(register)
                origins.value = theirs.where(lanes_of(fresh, wave.size), origins.value)
                undefined.value |= fresh
        first = origins.value.lane(undefined.value.trailing_zeros())
        return undefined.value, origins.value.where(lanes_of(undefined.value, wave.size), first)

    def _report(self, use: U32, lanes: U64, origins: U64) -> None:
        with when(lanes != 0):
            blamed = origins.lane(lanes.trailing_zeros())
            sight(self.wave, use, lanes & self.wave.exec, blamed, other=origin_site(blamed))

    def _rehearse(self, origins: U64) -> None:
        wave, facts, row = self.wave, self.wave.facts, 4 * self.wave.size
        inputs, before = reserved(MOST_READS * row), reserved(MOST_WRITES * row)
        results, changes = reserved(MOST_WRITES * row), reserved(MOST_WRITES * row)
        undefined = reserved(MOST_READS * row)
        reads, writes = reserved(MOST_READS * 4), reserved(MOST_WRITES * 4)

        def each(listed: U64, count: U32) -> Iterator[tuple[U32, U64]]:
            for index in times(count):
                yield load(U32, listed + U64(index) * 4), U64(index) * row

        # M0 may itself be disturbed, so the registers are settled first.
        for listed, entries, count in (
            (reads, facts.reads, facts.read_count),
            (writes, facts.writes, facts.write_count),
        ):
            for index in times(count):
                store(listed + U64(index) * 4, self._register(entries[index]))
        other = Variable(U32(facts.constant).spread(wave.size))
        for register, at in each(reads, facts.read_count):
            store(inputs + at, value := self._get(register))
            store(undefined + at, bits := self.registers.bits(register))
            other.value |= value & ~bits
        for register, at in each(writes, facts.write_count):
            store(before + at, self._get(register))
            store(changes + at, U32(0).spread(wave.size))

        with counting(_SCRAMBLED + 2) as trial:  # the first is of the true values
            for register, at in each(reads, facts.read_count):
                value, bits = (load(U32, rows + at, wave.size) for rows in (inputs, undefined))
                disturbed = value & ~bits | _pattern(trial - 1, register, other.value) & bits
                self._set(register, disturbed.where(trial != 0, value))
            wave.rehearse()
            for register, at in each(writes, facts.write_count):
                with when(trial == 0):
                    store(results + at, self._get(register))
                change = self._get(register) ^ load(U32, results + at, wave.size)
                store(changes + at, load(U32, changes + at, wave.size) | change)
                self._set(register, load(U32, before + at, wave.size))
        for register, at in each(reads, facts.read_count):
            self._set(register, load(U32, inputs + at, wave.size))
        for register, at in each(writes, facts.write_count):
            self._settle(register, load(U32, changes + at, wave.size), origins)

    def _settle(self, register: U32, bits: U32, origins: U64) -> None:
        wave = self.wave
        # The bits of a lane mask are its lanes, and the first of them has the origin.
        first = bits.lane(0).trailing_zeros() + (register & 1) * (32 * (wave.size == 64))
        with first_of() as case:
            with case(register >= FIRST_VGPR):
                lanes = self._lanes(wave.facts.written_lanes)
                self.registers.describe(register, lanes, bits, origins)
            with case(register >= Scalar.EXEC_LO):
                lanes = U64(bits.lane(0)) << (register & 1) * 32
                self._report(U32(Use.BRANCH), lanes, origins)
            self.registers.describe(register, U64(ALL), bits, origins.lane(first).spread(wave.size))

    def _spoil_misreads(self) -> None:
        wave, facts = self.wave, self.wave.facts
        lanes, asked = self._misreads()
        source = U32(Source.MISSING_LANE).where(asked >= wave.size, Source.INACTIVE_LANE)
        origins = origin(wave, source, U64(asked) << 8 | U64(U32.each(range(wave.size))))
        with when(lanes != 0):
            for index in times(facts.write_count):
                register = U32(facts.writes[index])
                with when((register >= FIRST_VGPR) | (facts.crossing == Crossing.SCALAR)):
                    undefined = U32(U32.highest()).spread(wave.size)
                    self.registers.describe(register, lanes, undefined, origins)

    def _get(self, register: U32) -> U32:
        address, value = self.wave.address_of(register), Variable(U32(0).spread(self.wave.size))
        with first_of() as case:
            with case(register < FIRST_VGPR):
                value.value = load(U32, address)
            value.value = load(U32, address, self.wave.size)
        return value.value

    def _set(self, register: U32, value: U32) -> None:
        address = self.wave.address_of(register)
        with first_of() as case:
            with case(register < FIRST_VGPR):
                store(address, value.lane(0) & U32(1).where(register == SCC, U32.highest()))
            store(address, value)


def _pattern(trial: U32, register: U32, other_operand: U32) -> U32:
    """Undefined registers differ in one trial, lest they cancel in a difference."""
    fixed = U32.each([*_TRIALS, 0, 0, 0]).lane(trial)
    scrambled = (register + 1) * 0x9E37_79B9
    return other_operand.where(trial == _OTHER_OPERAND, scrambled.where(trial == _SCRAMBLED, fixed))
