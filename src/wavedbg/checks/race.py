"""`race`: two waves use the same bytes, one of them writes, and nothing orders the two."""

import ctypes
from collections.abc import Collection, Hashable, Iterator
from typing import Any

from wavedbg.checks.check import ObservingCheck
from wavedbg.checks.log import Sighting
from wavedbg.checks.races import handoffs, marks
from wavedbg.checks.races.handoffs import Order
from wavedbg.checks.races.shadow import Area, Facts, Shadow, Tracking
from wavedbg.checks.races.stamping import OVERHANG, PLANES
from wavedbg.checks.races.stamps import MARKED, WRITES, Layout
from wavedbg.checks.scene import Scene
from wavedbg.debugger.findings import Finding, Severity
from wavedbg.isa.instruction import MEMORY, Instruction
from wavedbg.program.triton import ir
from wavedbg.target.observers import LDS_AREA

_LARGE = 2**21  # bytes, which is a large page


class Race(ObservingCheck):
    KINDS = ("race",)
    observer = Shadow

    def __init__(self, scene: Scene, kinds: Collection[str]) -> None:
        super().__init__(scene, kinds)
        self._tracked: set[int | None] = set()  # areas, with None for LDS
        self._has_conflict = self._follows_handoffs = False

    def facts(self, instruction: Instruction, address: int) -> ctypes.Structure:
        if instruction.encoding not in MEMORY:
            return Facts(fences=marks.is_fence(instruction))
        scene, is_flat = self.scene, instruction.encoding == "FLAT"
        in_lds = instruction.encoding == "DS"
        marked = marks.is_marked(scene, instruction, address, in_lds=in_lds)
        local = marks.is_marked(scene, instruction, address, in_lds=True) if is_flat else marked
        writes = marks.is_store(instruction) or marks.is_update(instruction)
        may_signal = marks.may_be_atomic_store(instruction, scene.dispatch.arch, in_lds=in_lds)
        returns = "dst" in instruction.operands
        return Facts(marked, local, returns, releases=writes and (marked or may_signal))

    def prepare(self, slots: int) -> None:
        scene, state = self.scene, self.state
        state.stamps = Layout.of(scene.dispatch, ticks=self._follows_handoffs)
        state.has_conflict, state.follows_handoffs = self._has_conflict, self._follows_handoffs
        state.spare_waves = self._spare_waves()
        self._areas = self.table(Area, len(scene.areas))
        state.areas = ctypes.addressof(self._areas)
        for number, mapping in enumerate(scene.areas):
            self._areas[number] = self._area(number, mapping.data.size * mapping.writable, 1)
        state.lds = self._area(None, scene.dispatch.lds_size, slots)
        if self._follows_handoffs:
            state.graph.nodes = self.shadow(handoffs.MOST_NODES * ctypes.sizeof(handoffs.Node))
            state.graph.stack = self.shadow(handoffs.MOST_NODES * 4)

    def poll(self, *, all_started: bool) -> bool:
        state = self.state
        if state.is_outdated:
            areas: dict[int | None, Any] = {None: state.lds, **dict(enumerate(self._areas))}
            self._tracked = {n for n, area in areas.items() if area.tracking == Tracking.TRACKED}
            self._has_conflict = bool(state.has_conflict)
            self._follows_handoffs |= bool(state.has_conflict and state.has_acquired)
            self.wants_another_run = True
        return self.wants_another_run

    def fold(self, sighting: Sighting) -> Hashable | None:
        other, mine, area, _ = sighting.details
        here, there = map(self.scene.address_of_site, (sighting.site, sighting.other))
        plain, marked = (there, here) if mine & MARKED else (here, there)
        if (mine | other) & MARKED and self._is_meant(plain, marked, in_lds=area == LDS_AREA):
            return None
        return frozenset(map(self.line_of, (sighting.site, sighting.other)))

    def findings(self) -> Iterator[Finding]:
        yield from super().findings()
        if self.state.graph.count == handoffs.MOST_NODES - 1:
            self.scene.visit_moment(0, 0)
            message = f"races went unchecked after the first {handoffs.MOST_NODES:,} hand-offs"
            nowhere = Sighting(0, 0, 0)
            yield self.scene.finding("race", message, nowhere, severity=Severity.WARNING)

    def explain(self, sighting: Sighting) -> Finding:
        scene = self.scene
        other, mine, area, offset = sighting.details
        wave, there = self.state.stamps.wave_of(other), scene.address_of_site(sighting.other)
        assert scene.position is not None
        here = scene.note(scene.position.site.address).at_site(scene.position.site).place
        per_group = scene.dispatch.waves_per_group
        if sighting.cause == Order.UNFENCED:
            gap = "with no fence between that write and the flag or atomic that follows it"
        elif wave // per_group == sighting.wave // per_group:
            gap = "with no barrier between"
        else:
            gap = "in different workgroups, with nothing to order them"
        name = scene.name(*scene.locate_area(area, offset))
        message = (
            f"race on {name}: wave {sighting.wave} {_verb(mine)} at {here},"
            f" wave {wave} {_verb(other)} at {scene.place(there)}, {gap}"
        )
        note = scene.note(there, f"wave {wave} {_verb(other)} {name} here")
        return scene.finding("race", message, sighting, [note] * (note.place != here))

    def _area(self, number: int | None, size: int, copies: int) -> Area:
        plane_size = 8 * (size // 4 + OVERHANG)
        tracking = Tracking.TRACKED if number in self._tracked else Tracking.UNTOUCHED
        planes = self.shadow(PLANES * plane_size * copies, is_swept=plane_size >= _LARGE)
        return Area(tracking, planes, plane_size)

    def _spare_waves(self) -> int:
        """Those of a Triton kernel that only repeat another's work, and pass nothing on in LDS."""
        text, dispatch = self.scene.image.code.triton_ir, self.scene.dispatch
        if not text or dispatch.lds_size or (storing := ir.storing_waves(text)) is None:
            return 0
        return sum(1 << index for index in range(dispatch.waves_per_group) if index not in storing)

    def _is_meant(self, plain: int, marked: int, *, in_lds: bool) -> bool:
        """Whether an access that looks plain is taken for an atomic one, by what it meets."""
        scene = self.scene
        access, partner = scene.instruction(plain), scene.instruction(marked)
        if not (access and partner):
            return False
        if marks.may_be_atomic_store(access, scene.dispatch.arch, in_lds=in_lds):
            return not marks.is_update(partner) or marks.may_unlock(scene, plain, marked)
        return marks.is_first_guess(scene, plain, marked)


def _verb(stamp: int) -> str:
    return "atomically " * bool(stamp & MARKED) + ("writes" if stamp & WRITES else "reads")
