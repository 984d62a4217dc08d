"""A dispatch of our own on a card, behind the target protocol."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wavedbg import target
from wavedbg.amdgpu import jobs
from wavedbg.amdgpu.atlas import is_writable
from wavedbg.amdgpu.device import Device
from wavedbg.amdgpu.lease import Lease
from wavedbg.amdgpu.mirror import Mirror
from wavedbg.amdgpu.system import CardError
from wavedbg.amdgpu.waves.attachment import Attachment
from wavedbg.amdgpu.waves.control import LateFault, Run
from wavedbg.amdgpu.waves.watching import Vigilance
from wavedbg.program.dispatch import Dispatch, Mapping
from wavedbg.target import Access, Event, Registers, Space, Watch

_UNTOUCHED = 0xA5  # fills the margins, where the page tables would let a store pass


class CardExecution(Attachment):
    """Closing it closes the device. It can start again, and so catch a late fault in the act."""

    def __init__(
        self,
        device: Device,
        dispatch: Dispatch,
        mappings: Sequence[Mapping],
        *,
        deterministic: bool,
        seed: int = 0,
    ) -> None:
        self._device, self._mappings = device, mappings
        self._first_contents: dict[Mapping, NDArray[np.uint8]] = {}
        self._is_edited = self._has_results = False
        lease = Lease(device)
        self._mirror = Mirror(device, mappings, cached=False)
        super().__init__(lease, self._mirror, dispatch, mappings, debugged=deterministic, seed=seed)
        self._launch()

    def restart(self) -> None:
        self.detach()
        for mapping, contents in self._first_contents.items():
            mapping.data[:] = contents
        self._mirror.upload()
        self._code.reconsider()
        self._is_edited = self._has_results = False
        self._launch()

    def set_registers(self, wave: int, registers: Registers) -> None:
        super().set_registers(wave, registers)
        self._is_edited = True

    def write(self, space: Space, address: int, data: bytes, wave: int = 0, lane: int = 0) -> None:
        super().write(space, address, data, wave, lane)
        self._is_edited, self._has_results = True, False
        mapping = self._bounds.atlas.at(address) if space is Space.GLOBAL else None
        if mapping and mapping.executable:  # listings are made from the host's copy
            self._remember(mapping)
            edited = self._code.read(mapping.address, mapping.data.size)
            mapping.data[:] = np.frombuffer(edited, np.uint8)

    def close(self) -> None:
        if not self._device.is_open:  # the mailbox is unmapped, or another process's
            return
        with self._device:
            try:
                self.detach()
            except jobs.JobLost:  # which the call that met it has reported
                return
            if not self._has_results:
                self._mirror.download()

    def _launch(self) -> None:
        self._old_fault = self._device.last_fault()
        self._fill_margins()
        self.attach(jobs.launch(self._device, self.prepare()))

    def _explain(self, event: Event) -> Event:
        while self._is_imprecise(event) and self._can_replay:
            event = self._replay()
        is_unexplained = isinstance(event, target.Finished) and self._is_imprecise(event)
        if isinstance(event, target.Finished | target.WaveFault):
            self._old_fault = self._device.last_fault()
        if isinstance(event, target.Finished):
            self._take_results()
        if is_unexplained:
            where = self._where
            self._fill_margins()
            raise CardError(f"a wave made a bad access{where}; run it with no edits to see which")
        return super()._explain(event)

    def _is_imprecise(self, event: Event) -> bool:
        """A card might tell only the driver of a fault, and of a small overrun it tells nobody."""
        if isinstance(event, target.Finished):
            return self._device.last_fault() != self._old_fault or self._overrun() is not None
        return isinstance(event, LateFault)

    @property
    def _can_replay(self) -> bool:
        return not self._is_edited and self._watching.vigilance is not Vigilance.HOST

    @property
    def _where(self) -> str:
        if (overrun := self._overrun()) is not None:
            return f" at {overrun:#x}"
        fault = self._device.last_fault()
        return f" in the page at {fault.page:#x}" if fault else ""

    def _replay(self) -> Event:
        """Run from the start to a fault once more, looking closer and heeding nothing else."""
        watches, where, overrun = self._watching.watches, self._where, self._overrun()
        stores = (
            [] if overrun is None else [Watch(Space.GLOBAL, overrun, 1, frozenset([Access.WRITE]))]
        )
        self._watching.set_watches(stores)
        event = None
        while self._can_replay and (event is None or isinstance(event, target.Finished)):
            self._watching.look_closer()
            self.restart()
            event = Run(self._scene, {}, lambda: self._interrupted)()
        self._watching.set_watches(watches)
        if event is None or isinstance(event, target.Finished):
            raise CardError(f"a wave made a bad access{where}, but not when it was run again")
        return event

    def _fill_margins(self) -> None:
        for _, margin in self._mirror.margins():
            margin[:] = _UNTOUCHED

    def _overrun(self) -> int | None:
        """The first address past the end of a mapping that has been written."""
        for address, margin in self._mirror.margins():
            if (written := np.flatnonzero(margin != _UNTOUCHED)).size:
                return address + int(written[0])
        return None

    def _take_results(self) -> None:
        if self._has_results:
            return
        self._code.unpatch()
        if self._debugged:
            for mapping in self._mappings:
                if is_writable(mapping):
                    self._remember(mapping)
        self._mirror.download()
        self._has_results = True

    def _remember(self, mapping: Mapping) -> None:
        if mapping not in self._first_contents:
            self._first_contents[mapping] = mapping.data.copy()
