"""The launch as a check sees it from Python: its code, its memory, and any moment of its run."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from wavedbg import cache, isa
from wavedbg.checks.log import SITE_BITS, Sighting
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.findings import Finding, Note, Severity
from wavedbg.debugger.names.places import name_of
from wavedbg.debugger.origin.flow import Cell, InMemory
from wavedbg.debugger.origin.numbers import kind_of
from wavedbg.debugger.origin.results import Options, Origin
from wavedbg.debugger.origin.subjects import Subject
from wavedbg.debugger.scope import Scope
from wavedbg.debugger.workitems import lanes_in
from wavedbg.program import PreparedLaunch
from wavedbg.program.datatypes import Number
from wavedbg.target import Access, Execution, Interrupted, Space, Watch, WatchHit
from wavedbg.target.observers import LDS_AREA, SCRATCH_AREA

_ADDRESS_DEPTH = 20  # source lines
_LOCAL_AREAS = {LDS_AREA: Space.LDS, SCRATCH_AREA: Space.SCRATCH}


class Scene(Debugger):
    """A debugger of its own, so that the user's focus and history of values are left alone."""

    def __init__(self, launch: PreparedLaunch, execution: Execution) -> None:
        super().__init__(replace(launch, printf=None), execution)  # printing is the user's
        self.launch, self.dispatch = launch, launch.dispatch
        present = (mapping for mapping in launch.mappings if mapping.data.size)
        self.areas = sorted(present, key=lambda mapping: mapping.address)

    @functools.cached_property
    def identity(self) -> str:
        """Of the code, with its debug information."""
        return cache.digest(self.image.code.image, str(self.dispatch.entry))

    def scope(self) -> Scope:
        return self._scope()

    # Code

    def function(self, address: int) -> dict[int, isa.Instruction]:
        """The instructions of the function at an address, by the addresses of the file."""
        function = self.image.function_at(address)
        return self.image.decoded(function) if function else {}

    def following(self, address: int) -> Iterator[tuple[int, isa.Instruction]]:
        """From an address to the end of its function, in the order of memory."""
        instructions = self.function(address)
        while instruction := instructions.get(address - self.image.base):
            yield address, instruction
            address += instruction.size

    def instruction(self, address: int) -> isa.Instruction | None:
        return self.function(address).get(address - self.image.base)

    def address_of_site(self, site: int) -> int:
        """Of the addresses that have a site's bits, the nearest to the kernel's entry."""
        entry, period = self.dispatch.entry, 4 << SITE_BITS
        return entry + (4 * site - entry + period // 2) % period - period // 2

    def note(self, address: int, text: str = "") -> Note:
        listed = self.image.instruction(address)
        return Note(text, self.image.site(address), self._label(address), listed and listed.text)

    def place(self, address: int) -> str:
        return self.note(address).place

    # Memory

    def locate_area(self, area: int, offset: int) -> tuple[Space, int]:
        if area in _LOCAL_AREAS:
            return _LOCAL_AREAS[area], offset
        return Space.GLOBAL, self.areas[area].address + offset

    def name(self, space: Space, address: int, size: int = 1) -> str:
        """Such as `tile[3]`. Scratch is named from the focused frame."""
        scope = self.scope() if space is Space.SCRATCH else None
        return name_of(self.image, space, address, size, scope) or self.image.label(space, address)

    # Findings

    def visit_moment(self, moment: int, wave: int | None = None, lanes: int = 0) -> None:
        if isinstance(self._history.go_to(moment), Interrupted):
            raise KeyboardInterrupt
        if wave is None:
            self._focus.clear()
        else:
            self._focus.move(wave, next(iter(lanes_in(lanes)), None))

    def visit_store(self, address: int, size: int) -> bool:
        """Go back to the latest store to global memory, if there was one."""
        watch = Watch(Space.GLOBAL, address, size, frozenset({Access.WRITE}))
        if not isinstance(event := self._history.search(None, {}, [watch]), WatchHit):
            return False
        self._focus.move(event.wave, event.touches[-1].lane)
        return True

    def origin_at(self, name: str, address: int, number: Number, depth: int) -> Origin:
        """Of a number in global memory."""
        kind, cell = kind_of(number) or "", min(number.size, 4)
        starts = range(address, address + number.size, cell)
        cells: list[Cell] = [InMemory(Space.GLOBAL, at, 0, 0, 0, 8 * cell) for at in starts]
        return self._inquirer.of_subject(Subject(name, kind, cells), Options(depth))

    def overflows_behind_address(self) -> list[Note]:
        """Arithmetic that wrapped on the way to what the focused lane is about to access."""
        origin = self._inquirer.of_address(self._focused().id, self.lane, Options(_ADDRESS_DEPTH))
        wraps = (
            re.fullmatch(r"At .* \(#(\d+)\), (.*\bwrap.*)\.", line) for line in origin.findings
        )
        return [self.note(origin.steps[int(m[1]) - 1].pc, m[2]) for m in wraps if m]

    def finding(
        self,
        kind: str,
        message: str,
        sighting: Sighting,
        notes: Sequence[Note] = (),
        severity: Severity = Severity.ERROR,
    ) -> Finding:
        """At the focused wave."""
        position = self.position
        assert position is not None
        label = self._label(position.site.address)
        at = Note(message, position.site, label, position.instruction)
        lanes = tuple(lanes_in(sighting.lanes))
        return Finding(
            kind, severity, at, position, lanes, sighting.moment, sighting.times, tuple(notes)
        )

    def _label(self, address: int) -> str:
        function = self.image.function_at(address)
        offset = address - self.image.base - function.address if function else address
        return f"{function.name}+{offset:#x}" if function else f"{address:#x}"
