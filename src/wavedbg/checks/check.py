"""What all checks have in common."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterator
from typing import Any, ClassVar

from numpy.typing import NDArray

from wavedbg.checks.log import Sighting, sightings
from wavedbg.checks.scene import Scene
from wavedbg.debugger.findings import Finding
from wavedbg.isa import Instruction
from wavedbg.jit.host import zeroed
from wavedbg.target.observers import Observer

MOST_FINDINGS = 100  # of each check, since explaining one replays part of the run


class Check(ABC):
    KINDS: ClassVar[tuple[str, ...]]

    def __init__(self, scene: Scene, kinds: Collection[str]) -> None:
        """`kinds` are all those that the user has asked for."""
        self.scene, self.kinds = scene, kinds

    @abstractmethod
    def findings(self) -> Iterator[Finding]:
        """The scene is where the run ended, and may be left anywhere."""


class ObservingCheck(Check):
    """A `Subscriber`, whose observer writes to the `log` of its `Launch`."""

    observer: ClassVar[type[Observer]]
    wants_another_run = False

    @property
    def identity(self) -> str:
        return self.scene.identity

    def facts(self, instruction: Instruction, address: int) -> ctypes.Structure:
        return self.observer.Facts()

    def begin(self, slots: int) -> ctypes.Structure:
        self.wants_another_run = False
        self._held: list[object] = []
        layout = self.observer.Launch
        self.state: Any = layout.from_buffer(zeroed(ctypes.sizeof(layout)).data)
        self.prepare(slots)
        return self.state

    def prepare(self, slots: int) -> None:
        """Fill in `state`."""

    def poll(self, *, all_started: bool) -> bool:
        return False

    @abstractmethod
    def explain(self, sighting: Sighting) -> Finding | None:
        """The scene is at the sighting, with its wave and first lane in focus."""

    def fold(self, sighting: Sighting) -> Hashable | None:
        """Sightings with equal keys are one finding, and those with None are none."""
        return sighting.cause, self.line_of(sighting.site), self.line_of(sighting.other)

    def findings(self) -> Iterator[Finding]:
        folded: dict[Hashable, Sighting] = {}
        for sighting in sightings(self.state.log):
            if (key := self.fold(sighting)) is not None:
                first = folded.get(key, sighting._replace(times=0))
                folded[key] = first._replace(times=first.times + sighting.times)
        for sighting in list(folded.values())[:MOST_FINDINGS]:
            self.scene.visit_moment(sighting.moment, sighting.wave, sighting.lanes)
            if finding := self.explain(sighting):
                yield finding

    def line_of(self, site: int) -> Hashable:
        found = self.scene.image.site(self.scene.address_of_site(site))
        return (found.file, found.line) if found.line else site

    def shadow(self, size: int, *, is_swept: bool = False) -> int:
        """The address of zeroed memory that lasts as long as `state`."""
        return self.keep(zeroed(size, is_swept=is_swept))

    def keep(self, array: NDArray[Any]) -> int:
        """Likewise, of an array's contents."""
        self._held.append(array)
        return int(array.ctypes.data)

    def table(self, layout: type[ctypes.Structure], count: int) -> Any:
        """Likewise, an array of structures."""
        return (layout * count).from_address(self.shadow(count * ctypes.sizeof(layout)))
