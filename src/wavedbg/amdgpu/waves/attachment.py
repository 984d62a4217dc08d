"""Our handler and run control, attached to a dispatch that somebody else submits."""

import random
from collections.abc import Collection, Sequence

from wavedbg import target
from wavedbg.amdgpu.lease import Lease
from wavedbg.amdgpu.pagetables import PageWalker
from wavedbg.amdgpu.traps.mailbox import Mailbox
from wavedbg.amdgpu.waves.barriers import Barriers
from wavedbg.amdgpu.waves.bounds import Bounds
from wavedbg.amdgpu.waves.code import Code, Memory
from wavedbg.amdgpu.waves.control import LateFault, Run, Scene
from wavedbg.amdgpu.waves.fleet import Fleet, Job
from wavedbg.amdgpu.waves.pads import Pads
from wavedbg.amdgpu.waves.parked import Parked
from wavedbg.amdgpu.waves.private import PrivateMemory
from wavedbg.amdgpu.waves.watching import Vigilance, Watching
from wavedbg.errors import InputError
from wavedbg.isa import Arch
from wavedbg.program.dispatch import Dispatch, Mapping
from wavedbg.target import Access, Event, Places, Registers, Space, Watch, WaveState
from wavedbg.target.interruption import ctrl_c_calls


class Attachment:
    """A `target.Execution`, once the dispatch from `prepare` is submitted and given to `attach`.

    The job must list the buffers that are allocated here. `memory` must be uncached for it.
    """

    history = None

    def __init__(
        self,
        lease: Lease,
        memory: Memory,
        dispatch: Dispatch,
        mappings: Sequence[Mapping],
        *,
        debugged: bool = True,
        seed: int = 0,
    ) -> None:
        self._lease, self._dispatch, self._debugged = lease, dispatch, debugged
        self._mailbox = Mailbox(lease.device, dispatch)
        self._bounds = Bounds(dispatch, mappings)
        self._code = Code(dispatch, self._bounds.atlas, memory, debugged=debugged)
        self._pads = Pads(lease.device, dispatch, self._code, self._mailbox)
        self._watching = Watching(lease, self._code, self._pads)
        self._breakpoints: Places = {}
        self._interrupted = False
        self._ranks = list(range(dispatch.waves_per_group))
        if seed:
            random.Random(seed).shuffle(self._ranks)
        self._attached: Scene | None = None

    def prepare(self) -> Dispatch:
        """Install the handler and its traps, and say what to submit."""
        whole = self._debugged or self._watching.vigilance is not Vigilance.CARD
        self._mailbox.clear()
        self._code.take_control(whole=whole)
        self._forget_code()
        self._lease.install_handler(self._mailbox.tba, self._mailbox.tma)
        return self._mailbox.through_stub(self._pads.widened(self._dispatch, wanted=whole))

    def attach(self, job: Job) -> None:
        """Wait until the first workgroup is parked at its first instruction."""
        dispatch, mailbox = self._dispatch, self._mailbox
        fleet = Fleet(dispatch, self._lease, job, mailbox, self._code, self._pads)
        self._attached = Scene(
            dispatch=dispatch,
            fleet=fleet,
            code=self._code,
            bounds=self._bounds,
            barriers=Barriers(mailbox),
            private=PrivateMemory(dispatch, mailbox, fleet),
            watching=self._watching,
            execution=self,
            rank=self._rank,
        )
        fleet.halt()

    def detach(self) -> None:
        """End the waves that are left, and leave the code as it was."""
        if self._attached:
            self._attached.fleet.quit()
        self._code.unpatch()

    # Running

    def resume(self) -> Event:
        return self._run(None, None)

    def step(self, wave: int) -> Event:
        return self._run(wave, None)

    def advance(self, wave: int, stops: Places) -> Event:
        return self._run(wave, stops)

    def restart(self) -> None:
        raise InputError("this dispatch belongs to another program, so it cannot be started again")

    def interrupt(self) -> None:
        self._interrupted = True

    def progress(self) -> target.Progress:
        return self._scene.fleet.census.progress

    def set_breakpoints(self, breakpoints: Places) -> None:
        self._breakpoints = dict(breakpoints)

    def set_watches(self, watches: Collection[Watch]) -> None:
        for watch in watches:
            self._bounds.require(watch.space, watch.address, watch.size)
        self._watching.set_watches(watches)

    def close(self) -> None:
        self.detach()

    # Looking and editing

    @property
    def page_tables(self) -> PageWalker:
        return PageWalker(self._lease)

    def waves(self) -> list[target.Wave]:
        return [self.wave(wave) for wave in self.wave_ids()]

    def wave_ids(self) -> list[int]:
        return sorted(self._scene.fleet.parked)

    def wave(self, wave: int) -> target.Wave:
        parked, (width, height, _) = self._find(wave), self._dispatch.groups
        group, index = divmod(wave, self._dispatch.waves_per_group)
        rest, x = divmod(group, width)
        z, y = divmod(rest, height)
        left, top, front = self._dispatch.first_group
        ids = left + x, top + y, front + z
        state = WaveState.AT_BARRIER if self._scene.barriers.blocks(parked) else WaveState.READY
        return target.Wave(wave, ids, index, state, parked.pc, parked.registers.exec)

    def registers(self, wave: int) -> Registers:
        return self._find(wave).copy_registers()

    def set_registers(self, wave: int, registers: Registers) -> None:
        parked = self._find(wave)
        if registers.pc != parked.pc:
            parked.reported = False
            # gfx11 signals and waits in one instruction, so a wave that is moved has done neither.
            self._scene.barriers.leave(parked, unsignal=self._dispatch.arch is Arch.GFX1100)
            if self._code.explore(registers.pc):
                self._watching.reconsider()
        parked.set_registers(registers)

    def read(self, space: Space, address: int, size: int, wave: int = 0, lane: int = 0) -> bytes:
        if space is Space.GLOBAL:
            return self._code.read(self._bounds.fold(address), size)
        parked = self._find(wave)
        self._bounds.require(space, address, size)
        return self._scene.private.read(parked, space, address, size, lane)

    def write(self, space: Space, address: int, data: bytes, wave: int = 0, lane: int = 0) -> None:
        address = self._bounds.fold(address)
        self._bounds.require(space, address, len(data))
        if space is not Space.GLOBAL:
            self._scene.private.write(self._find(wave), space, address, data, lane)
        elif self._code.write(address, data):
            self._forget_code()

    @property
    def _scene(self) -> Scene:
        assert self._attached is not None
        return self._attached

    def _find(self, wave: int) -> Parked:
        return self._scene.fleet.find(wave)

    def _rank(self, wave: int) -> tuple[int, int]:
        group, index = divmod(wave, len(self._ranks))
        return group, self._ranks[index]

    def _forget_code(self) -> None:
        self._pads.forget()
        self._watching.reconsider()

    def _run(self, followed: int | None, stops: Places | None) -> Event:
        self._interrupted = False
        with ctrl_c_calls(self.interrupt):
            run = Run(self._scene, self._breakpoints, lambda: self._interrupted, followed, stops)
            return self._explain(run())

    def _explain(self, event: Event) -> Event:
        """The kernel driver knows the page of a late fault, unless it was in LDS."""
        if not isinstance(event, LateFault):
            return event
        self._watching.look_closer()
        fault = self._lease.device.last_fault()
        pages: dict[int | None, int] = {None: fault.page} if fault else {}
        access = fault.access if fault else Access.READ
        return target.MemoryFault(event.wave, Space.GLOBAL, access, 1, pages, late=True)
