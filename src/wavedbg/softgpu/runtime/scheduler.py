"""The native scheduler: start workgroups, and give their waves turns.

A wave's turn ends at a barrier, at a sleep or after a slice of instructions, so with one worker
the order depends on nothing but the guest. A workgroup that does not finish in a round of turns
joins a queue and makes way for another, so a wave that spins never starves the one it waits for.
All progress is kept in shared structures, and Python may take over between any two instructions.
"""

import ctypes
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wavedbg.jit import (
    U32,
    U64,
    UNIFORM,
    Bool,
    Variable,
    View,
    counting,
    first_of,
    forever,
    give,
    give_if,
    native,
    replaced,
    routine,
    when,
)
from wavedbg.jit.control import trace
from wavedbg.jit.host import default_float_environment
from wavedbg.jit.memory import clear, compare_exchange, copy, fetch_add, load, store
from wavedbg.softgpu.runtime.barriers import is_runnable, wave_at
from wavedbg.softgpu.runtime.interpreter import run_wave
from wavedbg.softgpu.runtime.state import (
    ATTENTION,
    NEVER,
    NO_LIMIT,
    VGPR_OFFSET,
    Group,
    Machine,
    Status,
    WaveHeader,
    Worker,
)

SLICE = 2**17
_LINE = 64
_GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15


@functools.cache
def entry_point() -> Callable[[int, int], int]:
    """`_enter`, compiled. It releases the interpreter's lock while it runs."""
    address = native.obtain("scheduler", lambda: trace(_enter, ((U64, UNIFORM),) * 2)[0])
    return ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_uint64, ctypes.c_uint64)(address)


def fill_places(worker: Worker) -> None:
    """Start every workgroup that there is room for, as a card would have. No worker may run."""
    address = native.obtain("fill places", lambda: trace(_fill, ((U64, UNIFORM),))[0])
    ctypes.CFUNCTYPE(None, ctypes.c_uint64)(address)(ctypes.addressof(worker))


def _fill(worker_address: U64) -> None:
    machine = View(Machine, View(Worker, worker_address).machine)
    with forever() as filling:
        filling.leave_if(machine.started >= machine.group_count)
        filling.leave_if(machine.slots_taken >= machine.capacity)
        _enqueue(machine, View(Group, _next_group(worker_address, U64(0))))


def _enter(worker: U64, wave: U64) -> U32:
    """Until the worker's deadline, run one wave or, given none, whatever there is to run."""
    status = Variable(U32(Status.OK))
    with default_float_environment(), first_of() as case:
        with case(wave != 0):
            status.value = run_wave(worker, wave, U64(NEVER))
        status.value = _work(worker)
    return status.value


@routine
def _work(worker_address: U64) -> U32:
    worker = View(Worker, worker_address)
    machine = View(Machine, worker.machine)
    with when(worker.group == 0):
        worker.group = _next_group(worker_address, U64(0))
    with forever() as working:
        group = View(Group, worker.group)
        working.leave_if(group.address == 0)
        _give_turns(worker, machine, group)
        with first_of() as case:
            with case(group.live == 0):
                worker.finished += 1
                worker.group = _next_group(worker_address, group.address)
            with case(group.yielded != 0):
                # It may be waiting for a workgroup that has stopped, so let nothing run on.
                with when(machine.group_limit != NO_LIMIT):
                    machine.group_limit = 0
                with when(machine.extra != 0):  # or for one in a batch, so claim no more of them
                    machine.extra = 0
                group.yielded = 0
                _enqueue(machine, group)
                worker.group = _next_group(worker_address, U64(0))
            _detect_deadlock(worker, machine, group)
    return U32(Status.IDLE)


def _give_turns(worker: View, machine: View, group: View) -> None:
    with forever() as turns:
        # A checkpoint leaves out the waves of a workgroup that has ended, so they may be stale.
        turns.leave_if((group.cursor >= machine.waves_per_group) | (group.live == 0))
        with when(machine.awaited != 0, likely=False):
            give_if(is_runnable(View(WaveHeader, machine.awaited)), U32(Status.RELEASED))
        turn = group.cursor + group.rotation
        header = wave_at(machine, group, turn.min(turn - machine.waves_per_group))
        with when(is_runnable(header)):
            worker.wave = header.address
            give_if(group.id >= machine.group_limit, U32(Status.INTERRUPTED))
            give_if(header.scalars[ATTENTION] != 0, U32(Status.ATTENTION))
            status = run_wave(worker.address, header.address, header.slice_end)
            give_if(status > Status.ENDED, status)
            with when(status == Status.YIELDED, likely=False):
                header.slice_end = header.retired + _slice(machine, worker.clock)
                group.yielded = 1
            with when(worker.clock >= worker.pause, likely=False):
                worker.deadline = worker.clock
        group.cursor += 1
    group.cursor, group.rotation = 0, _rotation(machine, worker.clock)


def _slice(machine: View, salt: U64) -> U64:
    """Under a seed, from 1 to 4095 instructions, with short slices as likely as long ones."""

    def drawn() -> U64:
        dice = _dice(machine, salt)
        return (dice & 0xFFF) >> (dice.field(12, 8) * 12 >> 8) | 1

    return replaced(U64(SLICE), machine.seed != 0, drawn)


def _rotation(machine: View, salt: U64) -> U64:
    def drawn() -> U64:
        return (_dice(machine, ~salt) >> 32) * U64(machine.waves_per_group) >> 32

    return replaced(U64(0), machine.seed != 0, drawn)


def _dice(machine: View, salt: U64) -> U64:
    mixed: U64 = machine.seed * _GOLDEN_RATIO + salt
    for _ in range(3):
        mixed = (mixed ^ mixed >> 31) * _GOLDEN_RATIO
    return mixed ^ mixed >> 32


def _detect_deadlock(worker: View, machine: View, group: View) -> None:
    stuck = Variable(Bool(True))
    with counting(machine.waves_per_group) as index:
        header = wave_at(machine, group, index)
        stuck.value &= ~is_runnable(header)
        worker.wave = header.address.where(header.ended == 0, worker.wave)
    give_if(stuck.value, U32(Status.DEADLOCK))


@routine
def _next_group(worker_address: U64, vacated: U64) -> U64:
    """Start a workgroup if one is left and has a place; else take one from the queue, or none."""
    worker = View(Worker, worker_address)
    machine = View(Machine, worker.machine)
    place, has_claim = Variable(vacated), worker.claimed != 0
    # Looking at `started` costs as much as claiming, so a worker with a claim does not.
    is_left = replaced(Bool(True), ~has_claim, lambda: machine.started < machine.group_count)
    with when(is_left):
        with when(vacated == 0):
            place.value = _new_place(machine, U64(0).where(has_claim, machine.held_back))
        with when(place.value != 0):
            number = _claim(worker, machine)
            with when(number < machine.group_count):
                _start(machine, View(Group, place.value), number)
                give(place.value)
    with _locked(machine):
        first: U64 = machine.first
        with when(first != 0):
            machine.first = View(Group, first).next
    return first


def _new_place(machine: View, held_back: U64) -> U64:
    place = Variable(U64(0))
    with when(machine.slots_taken + held_back < machine.capacity):
        slot = fetch_add(machine.member("slots_taken").address, U64(1))
        address: U64 = machine.arena + slot * machine.group_stride
        place.value = address.where(slot < machine.capacity, 0)
    return place.value


def _claim(worker: View, machine: View) -> U64:
    """The number of the worker's next workgroup, which may lie beyond the grid."""
    with first_of() as case:
        with case(worker.claimed != 0):
            worker.claimed -= 1
            worker.last_started += 1
        extra = machine.extra
        first = fetch_add(machine.member("started").address, extra + 1)
        worker.last_started = first
        worker.claimed = extra.min(machine.group_count.saturating_sub(first + 1))
    number: U64 = worker.last_started
    return number


def _enqueue(machine: View, group: View) -> None:
    group.next = 0
    with _locked(machine):
        with first_of() as case:
            with case(machine.first == 0):
                machine.first = group.address
            View(Group, machine.last).next = group.address
        machine.last = group.address


@contextmanager
def _locked(machine: View) -> Iterator[None]:
    lock = machine.member("lock").address
    with forever() as spinning:
        spinning.leave_if(compare_exchange(lock, U32(0), U32(1)))
    yield
    compare_exchange(lock, U32(1), U32(0))


def _start(machine: View, group: View, number: U64) -> None:
    """Everything starts as zero, so that no result depends on who had this place before."""
    clear(group.address, machine.waves_offset)
    group.id, group.live = number, machine.waves_per_group
    group.rotation, group.changed = _rotation(machine, number), True
    group.lds = group.address + machine.lds_offset
    group.waves = group.address + machine.waves_offset
    rest, x = divmod(number, machine.groups[0])
    z, y = divmod(rest, machine.groups[1])
    row = U64(machine.wave_size) * 4
    prepared = row + VGPR_OFFSET  # the header and v0

    with counting(machine.waves_per_group) as index:
        header = wave_at(machine, group, index)
        scratch = header.address + machine.scratch_offset
        dirty_rows = U64(header.scratch_used + 3) >> 2
        template = machine.template + U64(index) * prepared
        # In line, since a short wave does little more than this. Wave64 has more of v0.
        for offset in range(0, VGPR_OFFSET + 128, _LINE):
            store(header.address + offset, load(U32, template + offset, _LINE // 4))
        with when(machine.wave_size == 64):
            copy(header.address + (VGPR_OFFSET + 128), template + (VGPR_OFFSET + 128), 128)
        clear(header.address + prepared, machine.scratch_offset - prepared + dirty_rows * row)
        header.group, header.scratch = group.address, scratch
        header.id = number * U64(machine.waves_per_group) + U64(index)
        header.slice_end = _slice(machine, header.id)
        for axis, coordinate in enumerate((x, y, z)):
            header.scalars[machine.id_registers[axis]] += U32(coordinate) << machine.id_shifts[axis]
