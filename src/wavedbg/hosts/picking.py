"""Which of a program's dispatches `--kernel` and `--dispatch` pick."""

import fnmatch
from collections.abc import Iterable, Sequence

from wavedbg.hosts.settings import Settings

_MOST_NAMES = 12


class Picker:
    """A dispatch is given as the names that its kernel goes by."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._names: dict[str, None] = {}  # in the order in which they came
        self._fitting = self._picked = 0

    def fits(self, names: Iterable[str]) -> bool:
        """Whether `--kernel` lets it through."""
        glob = self._settings.kernel
        return glob is None or any(n == glob or fnmatch.fnmatchcase(n, glob) for n in names)

    def would_pick(self, names: Iterable[str]) -> bool:
        """If it came next."""
        return self._settings.dispatch in (None, self._fitting + 1) and self.fits(names)

    def count(self, names: Sequence[str]) -> bool:
        """It has come. Whether it is picked."""
        is_picked = self.would_pick(names)
        self._names |= dict.fromkeys(names)
        self._fitting += self.fits(names)
        self._picked += is_picked
        return is_picked

    def unmet_wish(self) -> str | None:
        """At the end, why nothing was checked, debugged or captured although that was asked."""
        asked = self._settings
        is_asked = asked.check or asked.debug or asked.capture or asked.kernel or asked.dispatch
        if self._picked or not is_asked:
            return None
        if not self._names:
            return "the program made no dispatch through Vulkan or Triton"
        if not self._fitting:
            names = [*self._names][:_MOST_NAMES] + ["..."] * (len(self._names) > _MOST_NAMES)
            return f"no kernel fits '{asked.kernel}'; the program ran {', '.join(names)}"
        of = "" if asked.kernel is None else f" of '{asked.kernel}'"
        return f"there is no dispatch {asked.dispatch}{of}; the program made {self._fitting}"
