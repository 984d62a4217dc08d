"""What the chip does when a wave cannot simply go on: steps, faults, watches and halts."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from wavedbg import isa, target
from wavedbg.isa import Arch, Instruction, Kind, Scalar
from wavedbg.softgpu.driver.workers import Driver
from wavedbg.softgpu.runtime.addressing import Request
from wavedbg.softgpu.runtime.state import ATTENTION, Status, Watcher
from wavedbg.softgpu.runtime.traps import NO_VGPRS, Kept
from wavedbg.softgpu.semantics.messages import DEALLOC_VGPRS
from wavedbg.softgpu.tiers.fetch import LONGEST_INSTRUCTION
from wavedbg.target import Access, Space
from wavedbg.virtualcard.chip.behaviour import Behaviour
from wavedbg.virtualcard.chip.cores import PREFETCH
from wavedbg.virtualcard.chip.debugging import Watch
from wavedbg.virtualcard.chip.jobs import Job, JobError
from wavedbg.virtualcard.chip.mmu import Client, Mmu
from wavedbg.virtualcard.chip.waves import Wave

NAP_TICKS = 32  # about what one round of a polling loop takes

_EXEC = slice(Scalar.EXEC_LO, Scalar.EXEC_HI + 1)
_USUAL = (Status.DEADLINE, Status.YIELDED, Status.BLOCKED, Status.ENDED, Status.INTERRUPTED)
# What is late is reported before any of these runs.
_WAITS = ("s_wait", "s_barrier", "s_endpgm", "s_trap", "s_sleep", "s_sethalt", "s_sendmsg")


@dataclass
class Context:
    """What all the waves of a dispatch share."""

    behaviour: Behaviour
    mmu: Mmu
    job: Job
    watches: Sequence[tuple[Watch, Watcher]] = ()


class Sequencer:
    """There is one for each host thread."""

    def __init__(self, driver: Driver, context: Context) -> None:
        self.driver, self._context = driver, context
        self._behaviour = context.behaviour
        self._dispatch, self._machine = driver.residents.dispatch, driver.residents.machine

    def serve(self, status: Status) -> None:
        wave = Wave(self.driver.wave, self._dispatch.arch)
        if status is Status.ATTENTION:
            self._attend(wave)
        elif causes := self._causes(wave, status):
            if status in (Status.WATCH, Status.MEMORY_FAULT):
                causes |= self._run_on(wave)
            self._trap(wave, causes)

    def _attend(self, wave: Wave) -> None:
        header, scalars = wave.header, wave.scalars
        if header.retired == 0 and self._behaviour.sets_up_ttmps:
            self._set_up_ttmps(wave)
        steps = self._behaviour.stepping and wave.is_enabled(wave.bits.enables.step)
        if wave.in_handler and not wave.has_vgprs:
            self._step_without_vgprs(wave)
        elif wave.in_handler or not (wave.is_halted or steps or scalars[Kept.PENDING]):
            scalars[ATTENTION] = False
        elif wave.is_halted:
            self._pass_turn(wave)
        elif scalars[Kept.PENDING] and not header.at_barrier:
            self._trap(wave, 0)
        elif steps and self._behaviour.step_traps_at_end and self._next_is(wave, "s_endpgm"):
            self._trap(wave, wave.bits.causes.step)
        else:
            before = header.retired
            causes = self._causes(wave, self._step(wave))
            if steps and header.retired != before and not (header.ended or wave.in_handler):
                causes |= wave.bits.causes.step
            if causes:
                self._trap(wave, causes)

    def _trap(self, wave: Wave, causes: int) -> None:
        if self._behaviour.loses_vgprs_early and self._dispatch.arch is Arch.GFX1100:
            coming = self._instruction(wave)
            if coming and coming.name == "s_sendmsg" and coming.fields["simm16"] == DEALLOC_VGPRS:
                wave.scalars[Kept.STATUS] |= NO_VGPRS
        wave.enter_handler(self._machine, causes)

    def _pass_turn(self, wave: Wave) -> None:
        group, worker = wave.resident.group, self.driver.worker
        group.cursor, group.yielded = group.cursor + 1, True
        worker.polled, worker.clock = worker.polled + NAP_TICKS, worker.clock + NAP_TICKS

    def _set_up_ttmps(self, wave: Wave) -> None:
        if self._dispatch.arch is Arch.GFX1100:
            group = wave.resident.summary().workgroup
            wave.scalars[Scalar.TTMP0 + 8 : Scalar.TTMP0 + 12] = [*group, wave.header.index]

    # Single instructions

    def _step(self, wave: Wave) -> Status:
        worker = self.driver.worker
        worker.stirred, before = True, wave.header.retired
        while True:
            worker.until_sample += 1  # so that it does not look for an interruption
            status = self.driver.run(wave.resident, worker.clock + 1)
            if status is not Status.INTERRUPTED or wave.header.retired != before:
                return status

    def poll_once(self, wave: Wave) -> list[Instruction]:
        """Take a wave round its loop in the handler, and give that; or nothing if it leaves it."""
        start, loop = wave.header.pc, []
        for _ in range(wave.scalars[Kept.NAP_PERIOD]):
            if wave.header.ended or not wave.in_handler or not (coming := self._instruction(wave)):
                return []
            loop.append(coming)
            self._causes(wave, self._step(wave))
        return loop if wave.header.pc == start else []

    def _run_on(self, wave: Wave) -> int:
        """The report of a memory access takes a while to come back."""
        causes = 0
        for _ in range(self._behaviour.lateness):
            if wave.header.ended or wave.is_halted or self._next_is(wave, *_WAITS):
                break
            causes |= self._causes(wave, self._step(wave))
        return causes

    def _step_without_vgprs(self, wave: Wave) -> None:
        if (coming := self._instruction(wave)) and _uses_vgprs(coming):
            raise self._failure(wave, f"{coming.name} uses a VGPR, and the wave has given them up")
        status = self._step(wave)
        self._causes(wave, status)
        if status is Status.BLOCKED:
            self._pass_turn(wave)

    def _next_is(self, wave: Wave, *stems: str) -> bool:
        coming = self._instruction(wave)
        return coming is not None and coming.name.startswith(stems)

    def _instruction(self, wave: Wave) -> Instruction | None:
        code = self.driver.memory.code_at(wave.header.pc, LONGEST_INSTRUCTION)
        with contextlib.suppress(isa.DecodeError):
            return isa.decode(code, 0, self._dispatch.arch, self._dispatch.wave_size)
        return None

    # Why a wave stopped

    def _causes(self, wave: Wave, status: Status) -> int:
        """Deal with a stop, and give the causes of the trap that must follow."""
        if status in _USUAL:
            return 0
        self.driver.worker.stirred = True
        if status is Status.WATCH:
            return self._watch_causes(wave)
        if status is Status.END:
            wave.scalars[Kept.ENABLES] &= ~wave.bits.enables.end
            return wave.bits.causes.end * self._behaviour.trap_on_end
        match self.driver.event(status):
            case target.MemoryFault() as fault:
                return self._memory_fault(wave, fault)
            case target.IllegalInstruction(reason=reason):
                return self._refusal(wave, reason)
            case target.Trapped(trap_id=None):
                wave.pass_over(target.Trapped.SIZE)
                wave.set_halt(True)
            case target.Trapped(trap_id=int(trap_id)):
                wave.enter_handler(self._machine, 0, trap_id)
            case _:
                raise self._failure(wave, "it waits at a barrier that nothing will complete")
        return 0

    def _watch_causes(self, wave: Wave) -> int:
        worker = self.driver.worker
        request = Request.unpack(worker.touches[0].request)
        fired = [watch for watch, watcher in self._context.watches if watcher.hit_lanes]
        numbers = [watch.number for watch in fired if watch.scalar == request.scalar]
        if None in numbers:
            for touch in worker.touches[: worker.touch_count]:
                self.driver.memory.write(touch.address, bytes(touch.old)[: request.size])
        if wave.in_handler or not wave.is_enabled(wave.bits.enables.watch):
            return 0
        return sum(wave.bits.causes.watches[n] for n in numbers if n is not None)

    def _refusal(self, wave: Wave, reason: str) -> int:
        pc, context = wave.header.pc, self._context
        if pc % 4 or self.driver.memory.code_at(pc, 1):
            self._require_handler(wave, reason, self._behaviour.illegal_traps)
            return wave.bits.causes.illegal
        mapping = context.mmu.translation(context.job.vmid).holding(pc)
        ahead = mapping is not None and mapping.executable
        address = pc + PREFETCH if ahead else pc
        context.mmu.report(context.job, address, Client.INSTRUCTION)
        verb = "prefetch" if ahead else "fetch"
        self._require_handler(wave, f"cannot {verb} code at {address:#x}")
        return wave.bits.causes.memory

    def _memory_fault(self, wave: Wave, fault: target.MemoryFault) -> int:
        context, address = self._context, next(iter(fault.addresses.values()))
        if fault.space is Space.GLOBAL and not fault.misaligned:
            write, translation = fault.access is not Access.READ, context.mmu.translation
            refused = translation(context.job.vmid).first_refused(address, fault.size, write=write)
            client = Client.SCALAR if None in fault.addresses else Client.VECTOR
            context.mmu.report(context.job, refused or address, client, write=write)
        if self._behaviour.faults_trap or wave.in_handler:
            self._require_handler(wave, f"{fault.access} of {fault.space} memory at {address:#x}")
        causes = self._drop_access(wave, fault)
        return causes | wave.bits.causes.memory * self._behaviour.faults_trap

    def _drop_access(self, wave: Wave, fault: target.MemoryFault) -> int:
        """Finish the instruction without the lanes at fault."""
        worker, saved = self.driver.worker, wave.scalars[_EXEC]
        status = Status.MEMORY_FAULT
        lanes = 0 if None in fault.addresses else saved[1] << 32 | saved[0]
        while status is Status.MEMORY_FAULT and lanes & worker.detail:
            lanes &= ~worker.detail
            wave.scalars[_EXEC] = [lanes & 0xFFFF_FFFF, lanes >> 32]
            status = self._step(wave)
        wave.scalars[_EXEC] = [*saved]
        if status is not Status.MEMORY_FAULT:
            return self._causes(wave, status)
        if instruction := self._instruction(wave):  # which does not heed EXEC
            wave.pass_over(instruction.size)
        return 0

    def _require_handler(self, wave: Wave, reason: str, works: bool = True) -> None:
        if wave.in_handler or not (wave.has_handler and works):
            raise self._failure(wave, reason)

    def _failure(self, wave: Wave, reason: str) -> JobError:
        where = f"at {wave.header.pc:#x}" + " in the trap handler" * wave.in_handler
        return JobError(f"wave {wave.resident.id} failed {where}: {reason}")


def _uses_vgprs(instruction: Instruction) -> bool:
    halves = instruction.halves or (instruction,)
    return any(operand.kind is Kind.VECTOR for half in halves for operand in half.operands.values())
