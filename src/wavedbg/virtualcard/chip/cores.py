"""The software GPU's state that outlasts a dispatch. Its decoded code is the instruction cache."""

import ctypes
from collections.abc import Sequence

from wavedbg.program.dispatch import Dispatch, Mapping
from wavedbg.softgpu.driver.address_space import AddressSpace
from wavedbg.softgpu.driver.code import EAGER_REGIONS, HOT, Code
from wavedbg.softgpu.driver.residents import Residents, allocate
from wavedbg.softgpu.runtime.state import NO_LIMIT, NOBODY, Machine
from wavedbg.softgpu.tiers.fetch import Rules
from wavedbg.virtualcard.chip.behaviour import Behaviour

PREFETCH = 192  # how far past an instruction the chip reads, in bytes


class _Memory(AddressSpace):
    def remap(self, dispatch: Dispatch, mappings: Sequence[Mapping]) -> None:
        super().__init__(dispatch, mappings)

    def code_at(self, address: int, size: int) -> bytes:
        return super().code_at(address, size + PREFETCH)[:-PREFETCH]


class _InstructionCache(Code):
    obeys_waves = True

    def drop_if_changed(self) -> None:
        if self.obeys_waves:
            self.invalidate()

    def invalidate(self) -> None:
        super().drop_if_changed()

    def begin_dispatch(self) -> None:
        """No wave may be running."""
        self._dropped.clear()
        self._machine.hot, self._eager = HOT, EAGER_REGIONS


def kind_of(dispatch: Dispatch) -> object:
    """Dispatches of one kind can share a core."""
    return dispatch.wave_size, dispatch.vgpr_count, dispatch.lds_size, dispatch.scratch_size


class Core:
    def __init__(self, dispatch: Dispatch, behaviour: Behaviour) -> None:
        self._dispatch = dispatch
        self.machine = machine = allocate(Machine)
        machine.followed, machine.epoch = NOBODY, 1
        self._mappings: Sequence[Mapping] = ()
        self.memory = _Memory(dispatch, [])
        rules = Rules(dispatch.arch, dispatch.wave_size, dispatch.vgpr_count, None, on_card=True)
        self.code = _InstructionCache(machine, self.memory, rules)
        self.code.obeys_waves = behaviour.icache_invalidation
        self.is_stale = False  # the command processor has invalidated the instruction cache

    def load(self, dispatch: Dispatch) -> Residents:
        machine = self.machine
        machine.started = machine.slots_taken = machine.first = machine.last = 0
        machine.group_limit = NO_LIMIT
        if self.is_stale:
            self.is_stale = False
            self.code.invalidate()
        self.code.begin_dispatch()
        return Residents(dispatch, machine)

    def map(self, mappings: Sequence[Mapping]) -> None:
        if mappings is not self._mappings:
            self._mappings = mappings
            self.memory.remap(self._dispatch, mappings)
            spans = self.memory.spans
            self.machine.spans, self.machine.span_count = ctypes.addressof(spans), len(spans)
            self.code.invalidate()
