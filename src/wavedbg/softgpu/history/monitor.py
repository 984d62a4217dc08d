"""Breakpoints, stops and watches: from the protocol's terms to native code's, and back."""

import ctypes
from collections.abc import Collection, Iterator

from wavedbg import target
from wavedbg.errors import InputError
from wavedbg.softgpu.driver.workers import Driver
from wavedbg.softgpu.runtime.addressing import Request, Use
from wavedbg.softgpu.runtime.state import NO_LIMIT, NOBODY, Status, Touch, Watcher
from wavedbg.softgpu.tiers import conditions
from wavedbg.softgpu.vocabulary.announcements import ACCESSES
from wavedbg.target import Access, Places, Probe, Watch
from wavedbg.target.probes import depends_on_ids_alone

_USES = {Access.READ: Use.READ, Access.WRITE: Use.WRITE}


class Monitor:
    def __init__(self, driver: Driver) -> None:
        self._driver, self._code = driver, driver.code
        self._machine = driver.residents.machine
        self._armed: tuple[Watch, ...] = ()
        self._watchers = (Watcher * 0)()
        self.watches: tuple[Watch, ...] = ()

    def set_watches(self, watches: Collection[Watch]) -> None:
        dispatch = self._driver.residents.dispatch
        sizes = {target.Space.LDS: dispatch.lds_size, target.Space.SCRATCH: dispatch.scratch_size}
        for watch in watches:
            if watch.space is target.Space.GLOBAL:
                self._driver.memory.require(watch.address, watch.size)
            elif not 0 <= watch.address <= sizes[watch.space] - watch.size:
                raise InputError(f"cannot access {watch.space} at {watch.address:#x}")
        self.watches = tuple(watches)

    def set_breakpoints(self, breakpoints: Places) -> None:
        self._code.set_breakpoints(self._compile_each(breakpoints))

    def arm(
        self,
        *,
        breakpoints: bool,
        watches: Collection[Watch],
        followed: int | None = None,
        stops: Places | None = None,
        scanning: bool = False,
    ) -> None:
        """Choose what the next run heeds. A followed wave without stops has one everywhere."""
        machine = self._machine
        machine.heeds_breakpoints, machine.scanning = breakpoints, scanning
        machine.followed = NOBODY if followed is None else followed
        machine.stops_anywhere = stops is None
        self._code.set_stops(self._compile_each(stops or {}))
        if tuple(watches) != self._armed:
            self._watchers = (Watcher * len(watches))(*map(self._watcher, watches))
            machine.watchers, machine.watcher_count = ctypes.addressof(self._watchers), len(watches)
            self._armed = tuple(watches)
            self._driver.forget_sites()

    def event(self, status: Status) -> target.WaveEvent:
        if status is not Status.WATCH:
            return self._driver.event(status)
        touches: dict[object, target.Touch] = {}
        for touch in self._touches():  # an instruction may try an access before it makes it
            touches.setdefault((touch.watch, touch.lane, touch.address), touch)
        worker, wave = self._driver.worker, self._driver.wave
        return target.WatchHit(wave.id, worker.touch_pc, tuple(touches.values()))

    def _touches(self) -> Iterator[target.Touch]:
        worker = self._driver.worker
        for watch, watcher in zip(self._armed, self._watchers, strict=True):
            for logged in worker.touches[: worker.touch_count]:
                request = Request.unpack(logged.request)
                start = max(logged.address, watcher.start)
                size = min(logged.address + request.size, watcher.end) - start
                if size > 0 and watcher.hit_lanes >> logged.lane & watcher.uses >> request.use & 1:
                    yield self._touch(watch, logged, request, start, size)

    def _touch(
        self, watch: Watch, logged: Touch, request: Request, start: int, size: int
    ) -> target.Touch:
        address, driver = start - watch.space.aperture, self._driver
        if watch.space is target.Space.GLOBAL:
            new = driver.memory.read(address, size)
        else:
            new = driver.wave.read(watch.space, address, size, logged.lane)
        old = new if request.use is Use.READ else bytes(logged.old)[start - logged.address :][:size]
        lane = None if request.scalar else logged.lane
        return target.Touch(watch, lane, ACCESSES[request.use], address, old, new)

    def _watcher(self, watch: Watch) -> Watcher:
        start, condition = watch.space.aperture + watch.address, watch.condition
        foreseeable = condition is not None and depends_on_ids_alone(condition)
        return Watcher(
            start=start,
            end=start + watch.size,
            first_wave=watch.waves.start if watch.waves else 0,
            wave_count=len(watch.waves) if watch.waves else NO_LIMIT,
            lanes=NO_LIMIT if watch.lane is None else 1 << watch.lane,
            uses=sum(1 << _USES[access] for access in watch.accesses) | 1 << Use.ATOMIC,
            condition=self._compile(condition),
            foresight=self._compile(condition if foreseeable else None),
        )

    def _compile_each(self, places: Places) -> dict[int, int]:
        return {address: self._compile(condition) for address, condition in places.items()}

    def _compile(self, condition: Probe | None) -> int:
        return conditions.compiled(condition, self._machine.wave_size, self._machine.vgpr_count)
