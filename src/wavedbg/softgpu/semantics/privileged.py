"""What instructions mean on a card, where traps lead to a handler instead of ending the run.

`s_trap` and the way back are native. Every other trap is entered by the card's own Python, to
which the scheduler hands any wave that asks for attention.
"""

from typing import NamedTuple

from wavedbg.isa import Arch, Scalar
from wavedbg.jit import U32, U64, Bool, N, View
from wavedbg.softgpu.runtime.state import ATTENTION, SCC, Group, Status
from wavedbg.softgpu.runtime.traps import NO_VGPRS, PRIV, TRAP_BITS, TRAP_EN, Kept
from wavedbg.softgpu.semantics import hardware_registers, messages
from wavedbg.softgpu.semantics.hardware_registers import Selection
from wavedbg.softgpu.vocabulary.meaning import Flow, UnsupportedError, on_card
from wavedbg.softgpu.vocabulary.wave import Wave

_GET_TMA = 0x82
_GET_TBA = 0x85
_BARRIER_COMPLETE = 1 << 2  # of STATE_PRIV


def _has(wave: Wave, place: Kept, bits: int) -> Bool:
    return wave.scalar(U32, place) & bits != 0


def _require_privilege(wave: Wave, unless: Bool | None = None) -> None:
    privileged = _has(wave, Kept.STATUS, PRIV)
    allowed = privileged if unless is None else privileged | unless
    wave.require(allowed, "only a trap handler may do this")


# Entering and leaving


@on_card("s_trap", flow=Flow.BRANCH)
def trap(wave: Wave, *, simm16: U32) -> None:
    """It does nothing without a handler, or inside one."""
    status, number = wave.scalar(U32, Kept.STATUS), simm16 & 0xFF
    taken = status & (TRAP_EN | PRIV) == TRAP_EN
    wave.stop_if(taken & (status & NO_VGPRS != 0), Status.TRAP, U64(number))
    saved = wave.pc | U64(number << TRAP_BITS[wave.arch].id_shift) << 32
    wave.set_scalar(Scalar.TTMP0, saved.where(taken, wave.scalar(U64, Scalar.TTMP0)))
    wave.set_scalar(Kept.STATUS, (status | PRIV).where(taken, status))
    wave.jump(wave.machine.trap_handler, taken)


@on_card("s_rfe_b64", flow=Flow.JUMP)
def return_from_trap(wave: Wave, target: U64) -> None:
    bits = TRAP_BITS[wave.arch]
    _require_privilege(wave)
    wave.require(target >> 48 == 0, "the return address still has the trap's id in its top bits")
    held = _has(wave, Kept.ENABLES, bits.enables.step) | _has(wave, bits.halt_in, bits.halt)
    wave.set_scalar(ATTENTION, U32(held) | wave.scalar(U32, Kept.PENDING))
    wave.set_scalar(Kept.STATUS, wave.scalar(U32, Kept.STATUS) & ~PRIV)
    wave.set_scalar(Kept.NAP_PERIOD, U32(0))
    wave.worker.stirred = True
    wave.jump(target)
    wave.status = Status.BLOCKED  # which ends its turn, and keeps its workgroup on this core


@on_card("s_endpgm", "s_endpgm_saved", flow=Flow.JUMP)
def end(wave: Wave, *, simm16: U32) -> None:
    outside = wave.scalar(U32, Kept.STATUS) & (TRAP_EN | PRIV) == TRAP_EN
    wave.stop_if(outside & _has(wave, Kept.ENABLES, TRAP_BITS[wave.arch].enables.end), Status.END)
    wave.worker.stirred = True
    wave.status = Status.ENDED


@on_card("s_sleep", flow=Flow.BRANCH)
def sleep(wave: Wave, *, simm16: U32) -> None:
    """A handler that sleeps at even intervals is only polling, so its host thread may rest.

    Until then it keeps the core for its workgroup, since it may well be waiting for a sibling.
    """
    now, in_handler = U32(wave.clock), _has(wave, Kept.STATUS, PRIV)
    period = now - wave.scalar(U32, Kept.LAST_NAP)
    polls = in_handler & (period == wave.scalar(U32, Kept.NAP_PERIOD))
    wave.worker.polled += (period + 1).where(polls, 0)  # the end of a turn takes a tick
    wave.worker.stirred |= U32(~polls)
    View(Group, wave.header.group).yielded |= U32(polls | ~in_handler)
    wave.set_scalar(Kept.LAST_NAP, now)
    wave.set_scalar(Kept.NAP_PERIOD, period)
    wave.status = Status.BLOCKED


# Messages


@on_card("s_sendmsg")
def send(wave: Wave, *, simm16: int) -> None:
    messages.send(simm16=simm16)
    if simm16 == messages.DEALLOC_VGPRS:
        wave.set_scalar(Kept.STATUS, wave.scalar(U32, Kept.STATUS) | NO_VGPRS)


def ask(wave: Wave, *, simm16: int, kind: type[N]) -> N:
    if simm16 not in (_GET_TMA, _GET_TBA):
        return messages.ask(wave, simm16=simm16, kind=kind)
    _require_privilege(wave)
    machine = wave.machine
    return kind((machine.trap_memory if simm16 == _GET_TMA else machine.trap_handler) >> 8)


on_card("s_sendmsg_rtn_b32", kind=U32)(ask)
on_card("s_sendmsg_rtn_b64", kind=U64)(ask)


# Hardware registers


class _Register(NamedTuple):
    place: Kept
    writable: int = 0  # writes to its other bits are ignored
    enables: bool = False
    derived: bool = False  # it also has the bits that it has without a card
    scc: int = 0  # which of those is SCC


_MODE, _STATE_PRIV, _SCHED_MODE = 1, 4, 26
_HW_ID2 = _Register(Kept.QUEUE, derived=True)
_REGISTERS = {
    Arch.GFX1100: {
        _MODE: _Register(Kept.ENABLES, 0x3F_F800, enables=True, derived=True),
        2: _Register(Kept.STATUS, 0x201E, derived=True, scc=1 << 0),
        3: _Register(Kept.CAUSES, 0x101F_FDFF),
        24: _HW_ID2,
    },
    Arch.GFX1201: {
        2: _Register(Kept.STATUS, derived=True),
        _STATE_PRIV: _Register(Kept.STATE, 0x1F_FC01, derived=True, scc=1 << 9),
        17: _Register(Kept.CAUSES, 0xC000_1FFF),
        18: _Register(Kept.USER_CAUSES, 0xC000_007F),
        19: _Register(Kept.ENABLES, 0x3FF, enables=True),
        24: _HW_ID2,
        _SCHED_MODE: _Register(Kept.SCHEDULING, 0x3),
    },
}


@on_card("s_getreg_b32")
def get_register(wave: Wave, *, simm16: int) -> U32:
    number, position, mask = Selection.decode(simm16)
    register = _REGISTERS[wave.arch].get(number)
    kept = U32(0) if register is None else (wave.scalar(U32, register.place) & mask) >> position
    if register is None or register.derived:
        return kept | hardware_registers.get_register(wave, simm16=simm16)
    return kept


@on_card("s_setreg_b32", "s_setreg_imm32_b32")
def set_register(wave: Wave, a: U32, *, simm16: int) -> None:
    number, position, mask = Selection.decode(simm16)
    register = _REGISTERS[wave.arch].get(number)
    if register is None:
        hardware_registers.set_register(wave, a, simm16=simm16)
        return
    if not register.writable:
        raise UnsupportedError(f"hardware register {number} cannot be written")
    bits, own = a << position, mask & register.writable
    if register.enables:
        arithmetic = own & TRAP_BITS[wave.arch].enables.arithmetic
        wave.require(bits & arithmetic == 0, "we do not raise arithmetic exceptions")
    if number == _MODE:
        _require_privilege(wave, unless=bits & own == 0)
        hardware_registers.change_mode(wave, bits, mask & ~own)
    elif number != _SCHED_MODE:
        _require_privilege(wave)
    wave.set_scalar(register.place, wave.scalar(U32, register.place) & ~own | bits & own)
    if mask & register.scc:
        wave.set_scalar(SCC, U32(bits & register.scc != 0))
    if number == _STATE_PRIV and mask & _BARRIER_COMPLETE:
        wave.effect()
        wave.header.barrier_done = U32(bits & _BARRIER_COMPLETE != 0)
