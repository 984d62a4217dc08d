"""Where native code notes what it has seen: the first time in full, and then only a count."""

from ctypes import Structure, c_uint64
from typing import NamedTuple

import numpy as np

from wavedbg.jit import (
    U32,
    U64,
    Bool,
    Integer,
    Variable,
    View,
    first_of,
    forever,
    give_if,
    routine,
    when,
)
from wavedbg.target.observers import Observed

SITE_BITS = 20  # instructions are told apart within 4 MiB of code

_ROOM = 4096
_DETAILS = 4
_GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15


def words(*names: str) -> tuple[tuple[str, type[c_uint64]], ...]:
    """Members for a structure."""
    return tuple((name, c_uint64) for name in names)


class _Entry(Structure):
    _fields_ = (
        *words("key", "count", "latest", "moment", "wave", "lanes"),
        ("details", c_uint64 * _DETAILS),
    )


class Log(Structure):
    _fields_ = (("used", c_uint64), ("entries", _Entry * _ROOM))


class Sighting(NamedTuple):
    moment: int
    wave: int
    lanes: int
    times: int = 1
    cause: int = 0
    site: int = 0
    other: int = 0  # another site that has a part in it
    details: tuple[int, ...] = ()


def site_of(pc: U64) -> U64:
    return (pc >> 2).field(0, SITE_BITS)


def key_of(cause: Integer | int, site: U64, other: U64 | int = 0) -> U64:
    return ((U64(cause) + 1) << SITE_BITS | site) << SITE_BITS | other


def sight(
    wave: Observed,
    cause: Integer | int,
    lanes: U64 | int,
    *details: Integer | int,
    other: U64 | int = 0,
) -> None:
    """Note something at the wave's instruction, in the `log` of the observer's `Launch`."""
    key = key_of(cause, site_of(wave.pc), other)
    sight_at(wave, key, wave.moment, wave.id, U64(lanes), *details)


def sight_at(
    wave: Observed, key: U64, moment: U64, wave_id: U64, lanes: U64, *details: Integer | int
) -> None:
    padded = map(U64, (*details, *[0] * (_DETAILS - len(details))))
    _note(wave.launch.log.address, key, wave.moment, moment, wave_id, lanes, *padded)


def is_known(wave: Observed, key: U64) -> Bool:
    known: Bool = View(_Entry, _entry(wave.launch.log.address, key)).key == key
    return known


def sightings(log: Log) -> list[Sighting]:
    if not log.used:
        return []
    rows = np.frombuffer(log.entries, np.uint64).reshape(_ROOM, -1)
    found = []
    for key, count, _, moment, wave, lanes, *details in rows[rows[:, 0] != 0].tolist():
        rest, other = divmod(key, 2**SITE_BITS)
        cause, site = divmod(rest, 2**SITE_BITS)
        found.append(Sighting(moment, wave, lanes, count, cause - 1, site, other, tuple(details)))
    return sorted(found)


@routine
def _entry(log: U64, key: U64) -> U64:
    """The one that has a key, or else the free one that would."""
    entries = View(Log, log).entries
    index = Variable(U32(key * _GOLDEN_RATIO >> 32))
    with forever() as search:
        entry = entries[index.value & (_ROOM - 1)]
        search.leave_if((entry.key == key) | (entry.key == 0))
        index.value += 1
    address: U64 = entries[index.value & (_ROOM - 1)].address
    return address


@routine
def _note(
    address: U64, key: U64, now: U64, moment: U64, wave: U64, lanes: U64, *details: U64
) -> None:
    """What is seen several times at one moment counts once."""
    log, entry = View(Log, address), View(_Entry, _entry(address, key))
    with first_of() as case:
        with case(entry.key != 0):
            entry.count += U64(entry.latest != now)
            with when(entry.moment == moment):
                entry.lanes |= lanes
        give_if(log.used >= _ROOM // 2)
        log.used += 1
        entry.key, entry.count = key, 1
        entry.moment, entry.wave, entry.lanes = moment, wave, lanes
        for number, detail in enumerate(details):
            entry.details[number] = detail
    entry.latest = now
