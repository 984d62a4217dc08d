"""The memory in which workgroups live while they run, and Python's view of a wave in it."""

import ctypes
from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.isa import Arch, Scalar
from wavedbg.jit.host import zeroed
from wavedbg.program.dispatch import Dispatch
from wavedbg.softgpu.driver import startup
from wavedbg.softgpu.runtime.state import (
    MODE,
    OPERAND_CODES,
    SCC,
    SINK,
    VGPR_OFFSET,
    Group,
    Machine,
    WaveHeader,
)
from wavedbg.target import Registers, Space, Wave, WaveState

# As many as the larger card holds, so that workgroups which may wait for each other there can here.
_MOST_WAVES = 3072
_MOST_BYTES = 2**31  # of address space: only what is used costs memory
_CACHE_LINE = 64
_PREFETCHED = 8192  # bytes past its own workgroup that a core may pull away from another

_S = TypeVar("_S", bound=ctypes.Structure)
_N = TypeVar("_N", bound=np.generic)


def allocate(layout: type[_S]) -> _S:
    """A zeroed structure on pages of its own."""
    return layout.from_buffer(zeroed(ctypes.sizeof(layout)).data)


class Residents:
    def __init__(self, dispatch: Dispatch, machine: Machine, *, is_shared: bool = False) -> None:
        """Lay out the arena, for several cores if it is shared, and describe it in `machine`."""
        self.dispatch, self.machine = dispatch, machine
        machine.group_count, machine.groups = dispatch.group_count, dispatch.groups
        machine.waves_per_group = dispatch.waves_per_group
        machine.wave_size, machine.vgpr_count = dispatch.wave_size, dispatch.vgpr_count
        places = [place or (SINK, 0) for place in dispatch.group_id_places]
        machine.id_registers, machine.id_shifts = zip(*places, strict=True)
        self._templates = startup.wave_templates(dispatch)
        machine.template = self._templates.ctypes.data

        row = 4 * dispatch.wave_size
        machine.lds_offset = _whole_lines(ctypes.sizeof(Group))
        machine.waves_offset = machine.lds_offset + _whole_lines(dispatch.lds_size)
        machine.scratch_offset = VGPR_OFFSET + dispatch.vgpr_count * row
        machine.wave_stride = machine.scratch_offset + -(-dispatch.scratch_size // 4) * row
        machine.group_stride = machine.waves_offset + dispatch.waves_per_group * machine.wave_stride
        machine.group_stride += _PREFETCHED * is_shared
        fit = min(_MOST_WAVES // dispatch.waves_per_group, _MOST_BYTES // machine.group_stride)
        machine.capacity = max(1, min(fit, dispatch.group_count))
        self._arena = zeroed(machine.capacity * machine.group_stride)
        machine.arena = self._arena.ctypes.data
        self._ids = self._in_each_slot(np.uint64, Group.id.offset)
        self._live = self._in_each_slot(np.uint32, Group.live.offset)
        ended = machine.waves_offset + WaveHeader.ended.offset
        self._ended = self._in_each_slot(np.uint32, ended, dispatch.waves_per_group)

    def __iter__(self) -> Iterator["Resident"]:
        for group in self._groups():
            waves = (self._wave(group, index) for index in range(self.dispatch.waves_per_group))
            yield from (wave for wave in waves if not wave.header.ended)

    def find(self, wave: int) -> "Resident":
        number, index = divmod(wave, self.dispatch.waves_per_group)
        for slot in np.flatnonzero(self._ids[: self.machine.slots_taken] == number).tolist():
            group = self._slot(slot)
            if group.live and not (resident := self._wave(group, index)).header.ended:
                return resident
        raise InputError(f"wave {wave} is not running")

    def wave_ids(self) -> list[int]:
        used = slice(self.machine.slots_taken)
        slots, indices = np.nonzero((self._live[used] != 0) & (self._ended[used] == 0))
        groups = self._ids[slots, 0].astype(np.int64)
        return sorted((groups * self.dispatch.waves_per_group + indices).tolist())

    @property
    def all_started(self) -> bool:
        """Whether no workgroup can start until another has ended."""
        machine = self.machine
        is_full = machine.slots_taken >= machine.capacity and all(g.live for g in self.slots())
        return bool(is_full or machine.started >= machine.group_count)

    def at(self, address: int) -> "Resident":
        return Resident(self, address)

    def bytes_at(self, address: int, size: int) -> NDArray[np.uint8]:
        offset = address - self.machine.arena
        return self._arena[offset : offset + size]

    def slots(self) -> Iterator[Group]:
        """The places that have been used, even if their last workgroup has ended."""
        return map(self._slot, range(min(self.machine.slots_taken, self.machine.capacity)))

    def _slot(self, slot: int) -> Group:
        return Group.from_address(self.machine.arena + slot * self.machine.group_stride)

    def _in_each_slot(self, kind: type[_N], offset: int, waves: int = 1) -> NDArray[_N]:
        """A live view of one field, by slot and then wave, so that a search needs no loop."""
        machine = self.machine
        strides = machine.group_stride, machine.wave_stride
        return np.ndarray((machine.capacity, waves), kind, self._arena.data, offset, strides)

    def _groups(self) -> Iterator[Group]:
        return (group for group in self.slots() if group.live)

    def _wave(self, group: Group, index: int) -> "Resident":
        return self.at(group.waves + index * self.machine.wave_stride)


class Resident:
    def __init__(self, home: Residents, address: int) -> None:
        self._home = home
        self._dispatch = home.dispatch
        self.address = address
        self.header = WaveHeader.from_address(address)
        self.group = Group.from_address(self.header.group)

    @property
    def id(self) -> int:
        return int(self.header.id)

    @property
    def mode(self) -> int:
        return int(self.header.scalars[MODE])

    @property
    def is_waiting(self) -> bool:
        return bool(self.header.at_barrier and not self.header.barrier_done)

    def summary(self) -> Wave:
        header, (width, height, _) = self.header, self._dispatch.groups
        rest, x = divmod(self.group.id, width)
        z, y = divmod(rest, height)
        low, high = header.scalars[Scalar.EXEC_LO : Scalar.EXEC_HI + 1]
        mask = (high << 32 | low) % 2**self._dispatch.wave_size
        state = WaveState.AT_BARRIER if self.is_waiting else WaveState.READY
        left, top, front = self._dispatch.first_group
        return Wave(self.id, (left + x, top + y, front + z), header.index, state, header.pc, mask)

    def registers(self) -> Registers:
        scalars = np.array(self.header.scalars[:OPERAND_CODES], np.uint32)
        scc = self.header.scalars[SCC]
        return Registers(self.header.pc, scalars, self._vgprs().copy(), scc, self.mode)

    def set_registers(self, registers: Registers) -> None:
        header = self.header
        self._vgprs()[:] = registers.vgprs
        header.scalars[:OPERAND_CODES] = registers.scalars.tolist()
        header.scalars[Scalar.NULL] = 0
        header.scalars[SCC], header.scalars[MODE] = bool(registers.scc), registers.mode
        if header.pc != registers.pc:
            header.pc = registers.pc
            header.reported = 0  # a breakpoint at the new place has yet to be hit
            self._leave_barrier()

    def read(self, space: Space, address: int, size: int, lane: int) -> bytes:
        memory, places = self._locate(space, address, size, lane)
        return memory[places].tobytes()

    def write(self, space: Space, address: int, data: bytes, lane: int) -> None:
        memory, places = self._locate(space, address, len(data), lane)
        memory[places] = np.frombuffer(data, np.uint8)
        if space is Space.SCRATCH:
            self.header.scratch_used = max(self.header.scratch_used, address + len(data))

    def _leave_barrier(self) -> None:
        """gfx11 signals and waits in one instruction, so a wave that is moved has done neither."""
        if self.header.at_barrier and self._dispatch.arch is Arch.GFX1100:
            self.group.arrived -= self.is_waiting
            self.header.barrier_done = False
        self.header.at_barrier = False

    def _locate(
        self, space: Space, address: int, size: int, lane: int
    ) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        dispatch = self._dispatch
        limit = dispatch.lds_size if space is Space.LDS else dispatch.scratch_size
        if not 0 <= address <= limit - size:
            raise InputError(f"cannot access {space} at {address:#x}: there are {limit} bytes")
        if not 0 <= lane < dispatch.wave_size:
            raise InputError(f"there is no lane {lane} in a wave of {dispatch.wave_size}")
        places = np.arange(address, address + size, dtype=np.int64)
        if space is Space.LDS:
            return self._home.bytes_at(self.group.lds, limit), places
        scratch = self._home.bytes_at(self.header.scratch, (limit + 3) * dispatch.wave_size)
        return scratch, (places // 4 * dispatch.wave_size + lane) * 4 + places % 4

    def _vgprs(self) -> NDArray[np.uint32]:
        count, size = self._dispatch.vgpr_count, self._dispatch.wave_size
        data = self._home.bytes_at(self.address + VGPR_OFFSET, 4 * count * size)
        return data.view(np.uint32).reshape(count, size)


def _whole_lines(size: int) -> int:
    return -(-size // _CACHE_LINE) * _CACHE_LINE
