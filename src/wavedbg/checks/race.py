"""`race`: two waves use the same bytes, one of them writes, and nothing orders the two."""

import ctypes
from collections.abc import Collection, Hashable, Iterator
from typing import Any

from wavedbg.checks.check import ObservingCheck
from wavedbg.checks.log import Sighting
from wavedbg.checks.races import handoffs, marks
from wavedbg.checks.races.handoffs import Order
from wavedbg.checks.races.shadow import PLANES, Area, Facts, Shadow, Tracking
from wavedbg.checks.races.stamps import MARKED, WRITES, Layout
from wavedbg.checks.scene import Scene
from wavedbg.debugger.findings import Finding, Severity
from wavedbg.isa.instruction import MEMORY, Instruction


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
        marked = marks.is_marked(self.scene, instruction, address)
        writes = marks.is_store(instruction) or marks.is_update(instruction)
        may_signal = marks.may_be_atomic_store(instruction, self.scene.dispatch.arch)
        acquires = marked and "dst" in instruction.operands
        return Facts(marked, acquires, releases=writes and (marked or may_signal))

    def prepare(self, slots: int) -> None:
        scene, state = self.scene, self.state
        state.stamps = Layout.of(scene.dispatch, ticks=self._follows_handoffs)
        state.has_conflict, state.follows_handoffs = self._has_conflict, self._follows_handoffs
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
        other, mine, *_ = sighting.details
        pairs = (sighting.site, sighting.other, other), (sighting.other, sighting.site, mine)
        if any(self._is_flag_store(*pair) for pair in pairs):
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
            gap = "and the flag between them was set with no fence after that write"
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
        return scene.finding("race", message, sighting, [note])

    def _area(self, number: int | None, size: int, copies: int) -> Area:
        plane_size = 8 * (size // 4 + 8)  # reads of LDS may overhang it a little
        tracking = Tracking.TRACKED if number in self._tracked else Tracking.UNTOUCHED
        return Area(tracking, self.shadow(PLANES * plane_size * copies), plane_size)

    def _is_flag_store(self, site: int, partner_site: int, partner_stamp: int) -> bool:
        """Whether a store that looks plain is taken for an atomic one, by what it meets."""
        scene = self.scene
        address = scene.address_of_site(site)
        store, partner = map(scene.instruction, (address, scene.address_of_site(partner_site)))
        if not (store and partner and partner_stamp & MARKED):
            return False
        if not marks.may_be_atomic_store(store, scene.dispatch.arch):
            return False
        # Against other updates it is more likely the clearing of a counter.
        is_lock = any(word in partner.name for word in ("swap", "xchg", "cmpstore"))
        return not marks.is_update(partner) or is_lock or marks.follows_fence(scene, address)


def _verb(stamp: int) -> str:
    return ("writes" if stamp & WRITES else "reads") + " atomically" * bool(stamp & MARKED)
