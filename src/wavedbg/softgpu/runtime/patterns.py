"""Regular ways for lanes to lie in memory. Handlers note which an instruction follows, and a region
then tries that one in line, since calling `transfer` would cost more than the access.
"""

from collections.abc import Iterator
from typing import NamedTuple

from wavedbg.jit import U32, U64, Bool, View, give_if, routine
from wavedbg.softgpu.runtime.state import Profile

_SAMPLES = 128  # well short of what a count holds, since cores race to add to it
_ROW = 16  # a wave often spans rows of a 2D group


class Pattern(NamedTuple):
    is_uniform: bool  # or else each lane has the next dword
    by_rows: bool  # or else over the whole wave

    def run_length(self, wave_size: int) -> int:
        return _ROW if self.by_rows else wave_size

    def starts(self, low: U32) -> Iterator[U32]:
        """Where each run begins, going by its middle lane, since its ends are often inactive."""
        length = self.run_length(low.lanes)
        for middle in range(length // 2, low.lanes, length):
            yield low.lane(middle) - self.step * (length // 2)

    def fits(self, low: U32, lanes: U64) -> Bool:
        length = self.run_length(low.lanes)
        expected = joined([start.spread(length) for start in self.starts(low)])
        steps = U32.each(self.step * (lane % length) for lane in range(low.lanes))
        return (low != expected + steps).mask(low.lanes) & lanes == 0

    @property
    def step(self) -> int:
        return 0 if self.is_uniform else 4


PATTERNS = [Pattern(uniform, by_rows) for by_rows in (False, True) for uniform in (True, False)]


def joined(runs: list[U32]) -> U32:
    while len(runs) > 1:
        pairs = zip(runs[::2], runs[1::2], strict=True)
        runs = [first.shuffle(range(2 * first.lanes), second) for first, second in pairs]
    return runs[0]


@routine
def sample(profile_address: U64, low: U32, lanes: U64) -> None:
    """Only the first few, so that cores do not go on writing to what they share."""
    profile = View(Profile, profile_address)
    give_if((profile.samples >= _SAMPLES) | (lanes == 0))
    profile.samples += 1
    for number, pattern in enumerate(PATTERNS):
        profile.fits[number] += type(profile.samples)(pattern.fits(low, lanes))


def usual(profile: Profile) -> Pattern | None:
    """The simplest that about as many samples fit as fit any, if that is most of them."""
    best = max(profile.fits)
    is_usual = (4 * count >= 3 * best and 2 * count > profile.samples for count in profile.fits)
    return next((each for each, fits in zip(PATTERNS, is_usual, strict=True) if fits), None)
