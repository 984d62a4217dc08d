"""Python's side of one host thread: enter native code, serve its requests, report its stops."""

import concurrent.futures
import ctypes

from wavedbg import target
from wavedbg.softgpu.driver.address_space import AddressSpace
from wavedbg.softgpu.driver.code import Code
from wavedbg.softgpu.driver.residents import Resident, Residents, allocate
from wavedbg.softgpu.runtime import scheduler
from wavedbg.softgpu.runtime.addressing import Request, Use
from wavedbg.softgpu.runtime.state import NEVER, Spaces, Status, Worker
from wavedbg.softgpu.vocabulary.announcements import ACCESSES
from wavedbg.softgpu.vocabulary.meaning import UnsupportedError
from wavedbg.target import Space

POLL_SECONDS = 0.05


class Driver:
    def __init__(self, residents: Residents, memory: AddressSpace, code: Code) -> None:
        self.memory = memory
        self.residents = residents
        self.code = code
        self._enter = scheduler.entry_point()
        self._refusal = ""
        self.worker = allocate(Worker)
        self.worker.machine = ctypes.addressof(residents.machine)

    @property
    def wave(self) -> Resident:
        """The one that ran last."""
        return self.residents.at(self.worker.wave)

    def run(
        self, wave: Resident | None = None, deadline: int = NEVER, pause: int = NEVER
    ) -> Status:
        """Until the clock reaches a deadline, run one wave or, given none, whatever can run.

        Meeting a deadline exactly takes the handlers, which hot code may otherwise never need. A
        pause is a deadline that waits for the scheduler's turn to end.
        """
        self.worker.deadline, self.worker.pause = deadline, pause
        machine = self.residents.machine
        arguments = ctypes.addressof(self.worker), wave.address if wave else 0
        while True:
            status = Status(self._enter(*arguments))
            if status is Status.UNDECODED:
                try:
                    self.code.prepare(self.wave.header.pc, self.wave.mode)
                except UnsupportedError as error:
                    self._refusal = str(error)
                    return Status.REFUSED
            elif status is Status.HOT:
                self._promote()
            elif status is Status.STALE_CODE:
                self.code.drop_if_changed()
            else:
                if status is Status.REFUSED:
                    self._refusal = ctypes.string_at(self.worker.detail).decode()
                return status
            if machine.interrupted:  # native code would look only many requests later
                return Status.INTERRUPTED

    def forget_sites(self) -> None:
        """Make every memory instruction look its next access up."""
        ctypes.memset(self.worker.sites, 0, ctypes.sizeof(self.worker.sites))

    def event(self, status: Status) -> target.WaveEvent:
        wave = self.wave.id
        match status:
            case Status.BREAKPOINT:
                return target.BreakpointHit(wave)
            case Status.MEMORY_FAULT:
                return self._memory_fault(wave)
            case Status.REFUSED:
                return target.IllegalInstruction(wave, self._refusal)
            case Status.TRAP | Status.HALT:
                return target.Trapped(wave, self.worker.detail if status is Status.TRAP else None)
            case Status.DEADLOCK:
                return target.Deadlock(wave)
        return target.Interrupted(wave)

    def faulting_addresses(self) -> dict[int, int]:
        """After a memory fault, by lane."""
        lanes, addresses = self.worker.detail, enumerate(self.worker.addresses[:])
        return {lane: self.memory.fold(at) for lane, at in addresses if lanes >> lane & 1}

    def _promote(self) -> None:
        """Wait for the compiler, since handlers would only waste its core; but not past Ctrl-C."""
        compiling = self.code.promote(self.wave.header.pc, self.wave.mode)
        while compiling and not self.residents.machine.interrupted:
            if concurrent.futures.wait([compiling], POLL_SECONDS).done:
                compiling.result()
                break

    def _memory_fault(self, wave: int) -> target.MemoryFault:
        request, found = Request.unpack(self.worker.request), self.faulting_addresses()
        places = {lane: _classify(address, request.spaces) for lane, address in found.items()}
        space, first = places[min(places)]
        addresses: dict[int | None, int] = {
            None if request.scalar else lane: address
            for lane, (its_space, address) in places.items()
            if its_space is space
        }
        misaligned = request.use is Use.ATOMIC and first % request.size != 0
        access = ACCESSES[request.use]
        return target.MemoryFault(wave, space, access, request.size, addresses, misaligned)


def _classify(address: int, spaces: Spaces) -> tuple[Space, int]:
    space, within = target.unflatten(address)
    return (space, within) if Spaces[space.name] in spaces else (Space.GLOBAL, address)
