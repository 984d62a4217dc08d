"""The rings, which run jobs in turn until they finish, fail or time out."""

import errno
import threading
import traceback
from collections.abc import Callable

import numpy as np

from wavedbg.errors import InputError
from wavedbg.virtualcard.chip import Chip, JobError, Launch, Listener, Queue, VmFault
from wavedbg.virtualcard.kernel.fences import Monitor, pending
from wavedbg.virtualcard.kernel.jobs import Context, Job, Overseer
from wavedbg.virtualcard.kernel.uapi import Engine
from wavedbg.virtualcard.kernel.vmids import Vmids

RINGS = {Engine.GFX: 1, Engine.COMPUTE: 4}

_DEFAULT_TIMEOUTS = {Engine.GFX: 10_000, Engine.COMPUTE: 60_000}  # milliseconds


class Scheduler:
    def __init__(
        self,
        chip: Chip,
        vmids: Vmids,
        monitor: Monitor,
        lockup_timeout: str,
        overseer: Overseer,
        log: Callable[[str], None],
    ) -> None:
        self._chip = chip
        self._vmids = vmids
        self._monitor = monitor
        self._timeouts = _timeouts(lockup_timeout)
        self._overseer = overseer
        self._log = log
        self._rings: dict[tuple[Engine, int], threading.Thread] = {}
        self._waiting: list[Job] = []
        self._closed = False
        self.running: list[Job] = []
        self.resets = 0

    def submit(self, job: Job) -> None:
        self._waiting.append(job)
        ring = job.entity.engine, job.entity.ring
        if ring not in self._rings and not self._closed:
            self._rings[ring] = threading.Thread(None, self._serve, "card ring", ring, daemon=True)
            self._rings[ring].start()

    def drop(self, context: Context, error: int) -> None:
        """Fail those of its jobs that have not started."""
        for job in [job for job in self._waiting if job.context is context]:
            self._waiting.remove(job)
            job.fence.signal(error)
        self._monitor.notify_all()

    def close(self) -> None:
        with self._monitor:
            self._closed = True
            for job in self.running:
                job.cancel.set()
            self._monitor.notify_all()
        for thread in self._rings.values():
            thread.join()

    def _serve(self, engine: Engine, ring: int) -> None:
        queue = self._chip.queue(engine is Engine.GFX, ring)
        while started := self._start_next(engine, ring):
            job, vmid = started
            error = self._run(queue, job, vmid)
            if error is not None and not self._closed:
                self._log(str(error))
                self._overseer.failed(job, error)
            self._finish(job, vmid, failed=error is not None)
            del job, started, error  # its buffers may go

    def _run(self, queue: Queue, job: Job, vmid: int) -> JobError | None:
        engine = job.entity.engine
        timer = threading.Timer(self._timeouts[engine], job.cancel.set)
        try:
            self._overseer.begin(job, vmid)
            if timer.interval > 0:
                timer.start()
            queue.run(vmid, job.commands, _JobListener(job, self._overseer, self._log), job.cancel)
        except JobError as error:
            ring = f"{engine.name.lower()} ring {job.entity.ring}"
            return JobError(f"{ring} timed out") if job.cancel.is_set() else error
        except InputError as error:
            return JobError(str(error))
        except Exception as error:
            traceback.print_exc()  # our own fault, which must not leave the program waiting
            return JobError(f"internal error: {error!r}")
        finally:
            timer.cancel()
        return None

    def _start_next(self, engine: Engine, ring: int) -> tuple[Job, int] | None:
        with self._monitor:
            while not self._closed:
                held_up = set()
                for job in self._waiting:
                    entity = job.entity
                    if entity in held_up or (entity.engine, entity.ring) != (engine, ring):
                        continue
                    vmid = self._vmids.available(job.space)
                    if vmid is not None and not pending(job.dependencies):
                        self._vmids.take(vmid, job.space)
                        self._waiting.remove(job)
                        self.running.append(job)
                        return job, vmid
                    held_up.add(entity)
                self._monitor.wait()
        return None

    def _finish(self, job: Job, vmid: int, failed: bool) -> None:
        with self._monitor:
            self._vmids.give_back(vmid)
            self.running.remove(job)
            if failed:
                self.resets += 1
                job.context.guilty = True
                self.drop(job.context, errno.ECANCELED)
            elif job.user_fence is not None:
                job.user_fence.view(np.uint64)[0] = job.number
            job.fence.signal(errno.ETIME if failed else 0)
            self._monitor.notify_all()


class _JobListener(Listener):
    def __init__(self, job: Job, overseer: Overseer, log: Callable[[str], None]) -> None:
        self._space, self._overseer, self._log = job.space, overseer, log

    def dispatch(self, launch: Launch) -> bool:
        return self._overseer.dispatch(launch)

    def write(self, address: int, data: bytes) -> None:
        self._overseer.write(address, data)

    def fault(self, fault: VmFault) -> None:
        self._space.last_fault = fault
        self._log(f"page fault in VMID {fault.vmid} at {fault.address:#x}")
        self._overseer.fault(fault)


def _timeouts(parameter: str) -> dict[Engine, float]:
    """In seconds, negative for never. An empty field ends the list, and 0 keeps the default."""
    timeouts = dict(_DEFAULT_TIMEOUTS)
    for engine, setting in zip(timeouts, parameter.split(","), strict=False):
        if not setting:
            break
        timeouts[engine] = int(setting, 0) or timeouts[engine]
    return {engine: milliseconds / 1000 for engine, milliseconds in timeouts.items()}
