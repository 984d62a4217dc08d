"""Python's side of the tracker, which `uninitialized` and `lane` share."""

import ctypes
from collections.abc import Collection, Hashable

from wavedbg.checks import lane, uninitialized
from wavedbg.checks.check import ObservingCheck
from wavedbg.checks.log import Sighting
from wavedbg.checks.scene import Scene
from wavedbg.checks.taint.facts import facts_of
from wavedbg.checks.taint.memory import WITH_ORIGINS
from wavedbg.checks.taint.state import ALL, Area, Origin, Use
from wavedbg.checks.taint.tracker import Tracker
from wavedbg.debugger.findings import Finding
from wavedbg.debugger.names.places import is_padding
from wavedbg.isa import Instruction
from wavedbg.target.observers import FIRST_VGPR, REGISTERS

_LINE = 64


class Taint(ObservingCheck):
    KINDS = ("uninitialized", "lane")
    observer = Tracker

    def __init__(self, scene: Scene, kinds: Collection[str]) -> None:
        super().__init__(scene, kinds)
        self._crossings = lane.Crossings(scene)

    @property
    def identity(self) -> str:
        return f"{super().identity} {'lane' in self.kinds}"

    def facts(self, instruction: Instruction, address: int) -> ctypes.Structure:
        facts = facts_of(instruction, self.scene.dispatch.wave_size)
        if "lane" in self.kinds:
            self._crossings.describe(facts, instruction, address)
        return facts

    def prepare(self, slots: int) -> None:
        scene, state, dispatch = self.scene, self.state, self.scene.dispatch
        waves = slots * dispatch.waves_per_group
        state.waves_per_group = dispatch.waves_per_group
        state.reach = FIRST_VGPR + dispatch.vgpr_count - 1
        state.bits = self.shadow(waves * REGISTERS * dispatch.wave_size * 4)
        state.origins = self.shadow(waves * REGISTERS * dispatch.wave_size * 8)
        state.lds_size = -(-dispatch.lds_size // _LINE) * _LINE
        state.lds = self.shadow(slots * state.lds_size * WITH_ORIGINS)
        state.scratch_size = -(-dispatch.scratch_size // 4) * 4 * dispatch.wave_size
        state.scratch = self.shadow(waves * state.scratch_size * WITH_ORIGINS)
        for register in (*uninitialized.initial_scalars(dispatch), FIRST_VGPR):
            state.initial[register] = ALL
        self._areas = self.table(Area, len(scene.areas))
        state.areas = ctypes.addressof(self._areas)
        for number, position, defined in uninitialized.empty_buffers(scene):
            self._areas[number] = Area(self.keep(defined), position)

    def fold(self, sighting: Sighting) -> Hashable | None:
        blamed, area, offset, bits = sighting.details
        if sighting.cause & 15 == Use.OUTPUT:
            address = self.scene.locate_area(area, offset)[1]
            undefined = (address + byte for byte in range(4) if bits >> 8 * byte & 0xFF)
            if all(is_padding(self.scene.image, each) for each in undefined):
                return None
        origin = Origin.unpack(blamed)
        return origin.source, self.line_of(origin.site)

    def explain(self, sighting: Sighting) -> Finding:
        blamed, area, offset, bits = sighting.details
        scene, origin = self.scene, Origin.unpack(blamed)
        subject = "this branch" if sighting.cause == Use.BRANCH else "this address"
        if sighting.cause & 15 == Use.OUTPUT:
            first = (bits & -bits).bit_length() - 1 >> 3
            space, address = scene.locate_area(area, offset + first)
            is_named = scene.image.extent_at(address) is not None or scene.launch.printf is None
            subject = scene.name(space, address) if is_named else "what is printed"
        explain = lane.explain if origin.source in lane.SOURCES else uninitialized.explain
        return explain(scene, sighting, subject, origin)
