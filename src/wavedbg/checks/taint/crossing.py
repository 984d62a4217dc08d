"""Which lanes of a shuffle read one that they cannot have meant to."""

from typing import NamedTuple

from wavedbg.checks.taint.state import ALL, NO_REGISTER, Crossing
from wavedbg.jit import U32, U64, Bool, Variable, only_if
from wavedbg.target.observers import Observed


class Misreads(NamedTuple):
    lanes: U64
    asked: U32  # by each lane
    is_missing: Bool  # that lane is out of reach, rather than inactive


def misreads(wave: Observed) -> Misreads:
    facts, size = wave.facts, wave.size
    asked, own = _asked(wave), U32.each(range(size))
    is_wrapped = ((asked ^ own) & 32 != 0) & (facts.keeps_to_half != 0) & (asked < size)
    asked = (asked ^ 32).where(is_wrapped & (facts.means_to != 0), asked)
    is_missing = (asked >= size) | (is_wrapped & (facts.means_to == 0))
    half = U32(wave.exec >> 32).where(asked >= 32, U32(wave.exec))
    is_inactive = ~half.bit(asked) & (facts.spares_inactive == 0)
    readers = U64(ALL).where(facts.crossing == Crossing.SCALAR, wave.exec)
    return Misreads((is_missing | is_inactive).mask(size) & readers, asked, is_missing)


def _asked(wave: Observed) -> U32:
    facts, size = wave.facts, wave.size
    asked, selector = Variable(U32(0).spread(size)), U32(facts.selector)
    for _ in only_if(facts.crossing == Crossing.ADDRESS):
        asked.value = wave.vector(selector) + facts.offset >> 2
    for _ in only_if(facts.crossing == Crossing.SCALAR):
        asked.value = wave.scalar(selector).where(facts.offset == U32.highest(), facts.offset)
    for _ in only_if(facts.crossing >= Crossing.PATTERN):
        asked.value = U32(facts.sources.in_lanes(size))
    for _ in only_if(facts.crossing == Crossing.ROW):
        asked.value |= wave.vector(selector) & 15
    for _ in only_if(facts.crossing == Crossing.ROW_TABLE):
        own = U32.each(range(size))
        asked.value |= _table(wave, 1).where(own.bit(3), _table(wave, 0)) >> (own & 7) * 4 & 15
    return asked.value


def _table(wave: Observed, index: int) -> U32:
    table, register = Variable(U32(wave.facts.tables[index])), wave.facts.table_registers[index]
    for _ in only_if(register != NO_REGISTER):
        table.value = wave.scalar(U32(register))
    return table.value
