"""Doing an instruction again with other values in its undefined bits, to see what changes."""

from collections.abc import Callable, Iterator

from wavedbg.checks.taint.state import ALL, MOST_READS, MOST_WRITES, Registers
from wavedbg.jit import U32, U64, Bool, Variable, counting, first_of, times, when
from wavedbg.jit.memory import load, reserved, store
from wavedbg.target.observers import FIRST_VGPR, SCC, Observed

# Zero, a NaN, large floats of both signs, one, and the stand-ins below.
_TRIALS = (0, 0xFFFF_FFFF, 0x7A7A_7A7A, 0xF5F5_F5F5, 1)
_OTHER_OPERAND, _SCRAMBLED = len(_TRIALS), len(_TRIALS) + 1


class Rehearsal:
    """Each method leaves the wave's registers as it found them."""

    def __init__(self, wave: Observed, register_of: Callable[[U32], U32]) -> None:
        self._wave, self._registers, facts = wave, Registers(wave), wave.facts
        self._row = row = 4 * wave.size
        self._inputs, self._before = reserved(MOST_READS * row), reserved(MOST_WRITES * row)
        self._results, self._changes = reserved(MOST_WRITES * row), reserved(MOST_WRITES * row)
        self._read, self._written = reserved(MOST_READS * 4), reserved(MOST_WRITES * 4)
        # M0 may itself be disturbed, so the registers are settled first.
        for index in times(facts.read_count):
            store(self._read + U64(index) * 4, register_of(facts.reads[index]))
        for index in times(facts.write_count):
            store(self._written + U64(index) * 4, register_of(facts.writes[index]))
        for register, at in self._reads():
            store(self._inputs + at, self._get(register))
        for register, at in self._writes():
            store(self._before + at, self._get(register))
            store(self._changes + at, U32(0).spread(wave.size))

    def run(self) -> None:
        other = Variable(U32(self._wave.facts.constant).spread(self._wave.size))
        for register, at in self._reads():
            other.value |= self._load(self._inputs + at) & ~self._registers.bits(register)
        with when(self._wave.facts.written_lanes == ALL):  # the copies of a matrix must agree
            other.value = other.value.lane(0).spread(self._wave.size)
        with counting(_SCRAMBLED + 2) as trial:  # the first is of the true values
            for register, at in self._reads():
                value, bits = self._load(self._inputs + at), self._registers.bits(register)
                disturbed = value & ~bits | _pattern(trial - 1, register, other.value) & bits
                self._set(register, disturbed.where(trial != 0, value))
            self._wave.rehearse()
            for register, at in self._writes():
                with when(trial == 0):
                    store(self._results + at, self._get(register))
                change = self._get(register) ^ self._load(self._results + at)
                store(self._changes + at, self._load(self._changes + at) | change)
            self._restore()

    def blame(self, origins: U64) -> U64:
        """Where inputs have different origins, each lane takes that of one that has an effect."""
        blamed = Variable(origins)
        for register, at in self._reads():
            bits, theirs = self._registers.bits(register), self._registers.origins(register)
            with when(((bits != 0) & (theirs != blamed.value)).any()):
                self._set(register, self._load(self._inputs + at) ^ bits)
                self._wave.rehearse()
                has_effect = Variable(Bool(False).spread(self._wave.size))
                for result, place in self._writes():
                    has_effect.value |= self._get(result) != self._load(self._results + place)
                self._restore()
                blamed.value = theirs.where(has_effect.value & (bits != 0), blamed.value)
        return blamed.value

    def changes(self) -> Iterator[tuple[U32, U32]]:
        """Each register that is written, and the bits of it that some trial changed."""
        for register, at in self._writes():
            yield register, self._load(self._changes + at)

    def _restore(self) -> None:
        for register, at in self._writes():
            self._set(register, self._load(self._before + at))
        for register, at in self._reads():
            self._set(register, self._load(self._inputs + at))

    def _reads(self) -> Iterator[tuple[U32, U64]]:
        return self._each(self._read, self._wave.facts.read_count)

    def _writes(self) -> Iterator[tuple[U32, U64]]:
        return self._each(self._written, self._wave.facts.write_count)

    def _each(self, listed: U64, count: U32) -> Iterator[tuple[U32, U64]]:
        for index in times(count):
            yield load(U32, listed + U64(index) * 4), U64(index) * self._row

    def _load(self, address: U64) -> U32:
        return load(U32, address, self._wave.size)

    def _get(self, register: U32) -> U32:
        address, value = self._wave.address_of(register), Variable(U32(0).spread(self._wave.size))
        with first_of() as case:
            with case(register < FIRST_VGPR):
                value.value = load(U32, address)
            value.value = self._load(address)
        return value.value

    def _set(self, register: U32, value: U32) -> None:
        address = self._wave.address_of(register)
        with first_of() as case:
            with case(register < FIRST_VGPR):
                store(address, value.lane(0) & U32(1).where(register == SCC, U32.highest()))
            store(address, value)


def _pattern(trial: U32, register: U32, other_operand: U32) -> U32:
    """Undefined registers differ in one trial, lest they cancel in a difference."""
    fixed = U32.each([*_TRIALS, 0, 0, 0]).lane(trial)
    scrambled = (register + 1) * 0x9E37_79B9
    return other_operand.where(trial == _OTHER_OPERAND, scrambled.where(trial == _SCRAMBLED, fixed))
