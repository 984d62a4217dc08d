"""The observer that follows undefined bits through registers.

Where an instruction reads only defined lanes, that costs a few scalar operations. Elsewhere it is
rehearsed with other values in the undefined bits, and the bits of its result that change are
undefined. So no instruction needs a rule of its own, and masking a value away is exact.
"""

from wavedbg.checks.log import sight
from wavedbg.checks.taint import state
from wavedbg.checks.taint.crossing import misreads
from wavedbg.checks.taint.memory import Memory
from wavedbg.checks.taint.rehearsal import Rehearsal
from wavedbg.checks.taint.state import (
    ALL,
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
    first_of,
    lanes_of,
    only_if,
    times,
    when,
)
from wavedbg.target.observers import FIRST_VGPR, REGISTERS, Accessed, Observed, Observer, apart

_FEW_READS = 8  # registers, up to which each is tried by itself to see whether it is to blame


class Tracker(Observer):
    Facts, Own, Group, Launch, CELLS = state.Facts, state.Own, state.Group, state.Launch, REGISTERS
    RESETS_ITSELF = True

    def __init__(self, wave: Observed) -> None:
        super().__init__(wave)
        self.registers = Registers(wave)

    def group_starts(self) -> None:
        Memory(self.wave).start_group()

    def wave_starts(self) -> None:
        wave, launch = self.wave, self.wave.launch
        place = wave.slot * launch.waves_per_group + divmod(wave.id, launch.waves_per_group)[1]
        self.registers.start(place)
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
            is_unusual.value |= misreads(wave).lanes != 0
        for _ in only_if((facts.merges != 0) & (facts.use != 0)):
            register = U32(facts.writes[0])
            spoilt = wave.own.described[register] & ~wave.cells[register]
            is_unusual.value |= spoilt & wave.exec != 0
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
                with when(facts.merges != 0):
                    self.registers.define_half(U32(facts.writes[0]), wave.exec, U32(facts.shift))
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
        wave, facts = self.wave, self.wave.facts
        rehearsal = Rehearsal(wave, self._register)
        rehearsal.run()
        blamed = Variable(origins)
        with when(facts.read_count <= _FEW_READS):
            blamed.value = rehearsal.blame(origins)
        for register, bits in rehearsal.changes():
            self._settle(register, bits, blamed.value)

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
        lanes, asked, is_missing = misreads(wave)
        source = U32(Source.MISSING_LANE).where(is_missing, Source.INACTIVE_LANE)
        origins = origin(wave, source, U64(asked) << 8 | U64(U32.each(range(wave.size))))
        with when(lanes != 0):
            for index in times(facts.write_count):
                register = U32(facts.writes[index])
                with when((register >= FIRST_VGPR) | (facts.crossing == Crossing.SCALAR)):
                    undefined = U32(U32.highest()).spread(wave.size)
                    self.registers.describe(register, lanes, undefined, origins)
