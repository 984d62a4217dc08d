"""A stamp is one word that says who used a dword, when, and how.

From the top it has the workgroup plus one, the wave's phase, its tick within the phase, its index
in the workgroup, the instruction's site, two flags, and a bit for each byte. A phase counts the
barriers that the wave has signalled, and a tick its releases. Both saturate, which hides races
and invents none.
"""

from ctypes import Structure
from typing import NamedTuple, Self

from wavedbg.checks.log import SITE_BITS, words
from wavedbg.errors import InputError
from wavedbg.jit import U64, Bool, View
from wavedbg.program import Dispatch

BYTES = 0xF
WRITES = 1 << 4
MARKED = 1 << 5  # as atomic or volatile
SITE_SHIFT = 6
INDEX_SHIFT = SITE_SHIFT + SITE_BITS

_FEWEST_PHASE_BITS = 6
_MOST_TICK_BITS = 10


class Layout(Structure):
    _fields_ = words("waves_per_group", "tick_shift", "phase_shift", "group_shift", "owner")

    @classmethod
    def of(cls, dispatch: Dispatch, *, ticks: bool) -> Self:
        tick_shift = INDEX_SHIFT + (dispatch.waves_per_group - 1).bit_length()
        group_shift = 64 - dispatch.group_count.bit_length()
        if group_shift - tick_shift < _FEWEST_PHASE_BITS:
            raise InputError("the grid has too many waves for the race check; give --skip race")
        phase_shift = tick_shift + min((group_shift - tick_shift) // 2, _MOST_TICK_BITS) * ticks
        owner = 2**64 - 2**group_shift + 2**tick_shift - 2**INDEX_SHIFT
        return cls(dispatch.waves_per_group, tick_shift, phase_shift, group_shift, owner)

    def wave_of(self, stamp: int) -> int:
        index = stamp % 2**self.tick_shift >> INDEX_SHIFT
        return int(((stamp >> self.group_shift) - 1) * self.waves_per_group + index)


class Standpoint(NamedTuple):
    """A wave at some time, from which to judge the stamps of others."""

    layout: View
    now: U64  # its own stamp, without site, flags or bytes
    passed: U64  # in its workgroup, stamps below this are from before a barrier that it passed

    @property
    def group(self) -> U64:
        shift: U64 = self.layout.group_shift
        return self.now >> shift << shift

    def is_own(self, stamp: U64) -> Bool:
        own: Bool = (stamp ^ self.now) & self.layout.owner == 0
        return own

    def is_after(self, stamp: U64, floor: U64) -> Bool:
        """By program order or a barrier. In LDS the floor is 0, as earlier workgroups are gone."""
        return (stamp == 0) | self.is_own(stamp) | (stamp - floor < self.passed - floor)


def bumped(stamp: U64, shift: U64, end: U64) -> U64:
    """With one more in a field, unless that is full, and the ticks below it back at zero."""
    most = (U64(1) << (end - shift)) - 1
    return (stamp + (U64(1) << shift)).where(stamp >> shift & most != most, stamp)
