"""Branches, calls, barriers and the end of a wave, and what changes no state at all."""

from collections.abc import Callable

from wavedbg.jit import I16, I32, U32, U64, Bool, View, give, give_if, when
from wavedbg.jit.memory import fence
from wavedbg.program.dispatch import UPPER_HALF
from wavedbg.softgpu.runtime.addressing import extension
from wavedbg.softgpu.runtime.barriers import complete_if_due
from wavedbg.softgpu.runtime.state import Group, Status
from wavedbg.softgpu.vocabulary.meaning import Flow, UnsupportedError, define, instruction
from wavedbg.softgpu.vocabulary.operands import Dwords
from wavedbg.softgpu.vocabulary.wave import Wave

_ALWAYS = Bool(True)
_WORKGROUP_BARRIER = -1
_ONLY_BARRIER = "only the workgroup's own barrier, -1, is supported"


# Branches


def _target(wave: Wave, simm16: I16) -> U64:
    return wave.next_pc + U64(simm16) * 4


@instruction("s_branch", flow=Flow.JUMP)
def branch(wave: Wave, *, simm16: I16) -> None:
    wave.jump(_target(wave, simm16))


def branch_if(wave: Wave, *, simm16: I16, condition: Callable[[Wave], Bool]) -> None:
    wave.jump(_target(wave, simm16), condition(wave))


_CONDITIONS: dict[str, Callable[[Wave], Bool]] = {
    "scc0": lambda wave: ~wave.scc,
    "scc1": lambda wave: wave.scc,
    "vccz": lambda wave: wave.vcc == 0,
    "vccnz": lambda wave: wave.vcc != 0,
    "execz": lambda wave: wave.exec == 0,
    "execnz": lambda wave: wave.exec != 0,
}
# Only a debugger's driver sets the status bits that these test.
_CONDITIONS |= {
    f"cdbg{bits}": lambda wave: ~_ALWAYS for bits in ("sys", "user", "sys_or_user", "sys_and_user")
}
for name, condition in _CONDITIONS.items():
    define(f"s_cbranch_{name}", branch_if, flow=Flow.BRANCH, condition=condition)


@instruction("s_getpc_b64")
def get_pc(wave: Wave) -> U64:
    return wave.next_pc


@instruction("s_setpc_b64", flow=Flow.JUMP)
def set_pc(wave: Wave, target: U64) -> None:
    wave.jump(target - extension(target).where(wave.pc >= UPPER_HALF, 0))


@instruction("s_swappc_b64", flow=Flow.BRANCH)
def call_indirect(wave: Wave, target: U64) -> U64:
    set_pc(wave, target)
    return wave.next_pc


@instruction("s_call_b64", flow=Flow.BRANCH)
def call(wave: Wave, *, simm16: I16) -> U64:
    return call_indirect(wave, _target(wave, simm16))


# Stopping


@instruction("s_endpgm", flow=Flow.JUMP)
def end(wave: Wave, *, simm16: U32) -> None:
    wave.status = Status.ENDED


@instruction("s_setkill", flow=Flow.BRANCH)
def kill(wave: Wave, *, simm16: int) -> None:
    if simm16 & 1:
        wave.status = Status.ENDED


@instruction("s_trap", flow=Flow.BRANCH)
def trap(wave: Wave, *, simm16: U32) -> None:
    wave.stop_if(_ALWAYS, Status.TRAP, U64(simm16 & 0xFF))


@instruction("s_sethalt", flow=Flow.BRANCH)
def halt(wave: Wave, *, simm16: U32) -> None:
    wave.stop_if(simm16.bit(0), Status.HALT)


@instruction("s_code_end", flow=Flow.JUMP)
def padding(wave: Wave) -> None:
    wave.require(~_ALWAYS, "the wave has run past the end of its code, into padding")


@instruction("v_illegal", flow=Flow.JUMP)
def illegal(wave: Wave) -> None:
    wave.require(~_ALWAYS, "this is the illegal instruction, which is what zeroed memory holds")


@instruction("s_icache_inv", flow=Flow.BRANCH)
def forget_code(wave: Wave) -> None:
    wave.status = Status.STALE_CODE


# Barriers


def _signal(wave: Wave) -> None:
    wave.tell("signal")
    View(Group, wave.header.group).arrived += 1
    complete_if_due(wave.worker.machine, wave.header.group)


def _release_if_alone(wave: Wave) -> None:
    """A workgroup of one wave has no barrier, so it need not have signalled."""
    wave.header.barrier_done |= U32(wave.machine.waves_per_group == 1)


def _wait(wave: Wave, on_arrival: Callable[[Wave], None]) -> None:
    """Even the last wave to arrive gives up its turn, so that all are seen at the barrier."""
    header = wave.header
    wave.effect()
    with when(header.at_barrier == 0):
        header.at_barrier = 1
        on_arrival(wave)
        give(U32(Status.BLOCKED))
    give_if(header.barrier_done == 0, U32(Status.BLOCKED))
    header.at_barrier = header.barrier_done = 0
    wave.tell("release")


@instruction("s_barrier", flow=Flow.WAIT)
def barrier(wave: Wave) -> None:
    _wait(wave, on_arrival=_signal)


@instruction("s_barrier_wait", flow=Flow.WAIT)
def wait_for_barrier(wave: Wave, *, simm16: int) -> None:
    if I16(simm16).known != _WORKGROUP_BARRIER:
        raise UnsupportedError(_ONLY_BARRIER)
    _wait(wave, on_arrival=_release_if_alone)


@instruction("s_barrier_signal")
def signal_barrier(wave: Wave, which: I32) -> None:
    signal_barrier_first(wave, which)


@instruction("s_barrier_signal_isfirst")
def signal_barrier_first(wave: Wave, which: I32) -> Bool:
    wave.require(which == _WORKGROUP_BARRIER, _ONLY_BARRIER)
    wave.effect()
    first: Bool = View(Group, wave.header.group).arrived == 0
    _signal(wave)
    return first


@instruction("s_get_barrier_state")
def barrier_state(wave: Wave, which: I32) -> U32:
    """Whether there is a barrier, how many waves belong to it and how many have signalled."""
    wave.require(which == _WORKGROUP_BARRIER, _ONLY_BARRIER)
    group = View(Group, wave.header.group)
    state: U32 = group.arrived << 16 | group.live << 4 | 1
    return state.where(wave.machine.waves_per_group > 1, 0)


# Every instruction completes before the next starts, and there are no caches and no cycles.


@instruction("s_sleep", flow=Flow.BRANCH)
def sleep(wave: Wave, *, simm16: U32) -> None:
    wave.status = Status.YIELDED


@instruction("s_sleep_var", flow=Flow.BRANCH)
def sleep_for(wave: Wave, duration: U32) -> None:
    wave.status = Status.YIELDED


_COUNTERS = ("loadcnt", "samplecnt", "bvhcnt", "expcnt", "dscnt", "kmcnt", "loadcnt_dscnt")


@instruction(
    *("s_nop", "s_clause", "s_delay_alu", "s_setprio", "s_wakeup", "s_version"),
    *("s_set_inst_prefetch_distance", "s_incperflevel", "s_decperflevel"),
    *("s_ttracedata", "s_ttracedata_imm", "v_nop", "v_pipeflush", "ds_nop"),
    *("s_waitcnt", "s_waitcnt_depctr", "s_wait_alu", "s_wait_event"),
    *("s_waitcnt_vmcnt", "s_waitcnt_expcnt", "s_waitcnt_lgkmcnt"),
    *(f"s_wait_{counter}" for counter in _COUNTERS),
)
def nothing(count: Dwords | None, *, simm16: U32) -> None: ...


@instruction(
    *("s_waitcnt_vscnt", "s_wait_storecnt", "s_wait_storecnt_dscnt", "s_wait_idle"),
    *("buffer_gl0_inv", "buffer_gl1_inv", "s_gl1_inv", "s_dcache_inv"),
    *("global_inv", "global_wb", "global_wbinv"),
)
def order_memory(count: Dwords | None, *, simm16: U32) -> None:
    """Compilers build their fences from these, and workgroups run on different host cores."""
    fence()
