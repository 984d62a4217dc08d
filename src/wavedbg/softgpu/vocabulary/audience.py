"""The observers of a run, where their memory lies, and the wave as each of them sees it."""

import ctypes
import functools
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from wavedbg.isa import Scalar
from wavedbg.jit import U32, U64, Bool, Value, View, routine, when
from wavedbg.jit.control import call_address
from wavedbg.jit.memory import clear, copy, load
from wavedbg.softgpu.runtime import state
from wavedbg.softgpu.runtime.state import VGPR_OFFSET, Machine, WaveHeader, Worker
from wavedbg.target.observers import FIRST_VGPR, SCC, Cells, Observer


@dataclass(frozen=True)
class Audience:
    """Each layout has a member for each observer, under its number."""

    observers: tuple[type[Observer], ...]
    wave_size: int

    def listening(self, event: str) -> list[int]:
        ignoring = getattr(Observer, event)
        return [n for n, each in enumerate(self.observers) if getattr(each, event) is not ignoring]

    def tell(self, event: str, worker: U64, header: U64, facts: U64, *arguments: Any) -> None:
        for number in self.listening(event):
            wave = SettledWave(self, number, worker, header, facts)
            getattr(self.observers[number](wave), event)(*arguments)

    @functools.cached_property
    def facts(self) -> type[ctypes.Structure]:
        """`handler` is that of the instruction itself."""
        return self._layout(lambda each: each.Facts, handler=ctypes.c_uint64)

    @functools.cached_property
    def wave_notes(self) -> type[ctypes.Structure]:
        """`tenant` is one more than the id of the wave."""
        cells: dict[str, Any] = {
            f"cells{number}": ctypes.c_uint64 * each.CELLS
            for number, each in enumerate(self.observers)
        }
        return self._layout(lambda each: each.Own, tenant=ctypes.c_uint64, **cells)

    @functools.cached_property
    def group_notes(self) -> type[ctypes.Structure]:
        """`tenant` is one more than the id of the workgroup. Its waves' notes follow it."""
        return self._layout(lambda each: each.Group, tenant=ctypes.c_uint64)

    def _layout(
        self, member: Callable[[type[Observer]], Any], **others: Any
    ) -> type[ctypes.Structure]:
        members = [(f"of{number}", member(each)) for number, each in enumerate(self.observers)]
        return type("Notes", (ctypes.Structure,), {"_fields_": [*others.items(), *members]})


class SettledWave:
    """An `Observed` wave whose whole state is in memory."""

    def __init__(self, audience: Audience, number: int, worker: U64, header: U64, facts: U64):
        self.size = audience.wave_size
        self._audience, self._number, self._facts = audience, number, facts
        self._worker, self._header = View(Worker, worker), View(WaveHeader, header)

    @property
    def facts(self) -> Any:
        return self._mine(self._audience.facts, self._facts)

    @property
    def cells(self) -> Cells:
        cells: Any = self._cells_in_memory
        return cells  # type: ignore[no-any-return]

    @property
    def own(self) -> View:
        return self._mine(self._audience.wave_notes, self._worker.wave_notes)

    @property
    def group(self) -> View:
        return self._mine(self._audience.group_notes, self._worker.group_notes)

    @property
    def launch(self) -> View:
        layout = self._audience.observers[self._number].Launch
        return View(layout, self._worker.launch_notes[self._number])

    @property
    def pc(self) -> U64:
        return U64(self._header.pc)

    @property
    def exec(self) -> U64:
        kind = U32 if self.size == 32 else U64
        return U64(load(kind, self._header.scalars.element(Scalar.EXEC_LO).address))

    @property
    def id(self) -> U64:
        return U64(self._header.id)

    @property
    def slot(self) -> U64:
        return U64(self._worker.slot)

    @property
    def moment(self) -> U64:
        return U64(self._worker.clock_offset + self._header.retired)

    @property
    def scratch(self) -> tuple[U64, U32]:
        return self._header.scratch, self._header.scratch_used + 3 >> 2

    def fill_cells(self, source: U64, count: U64) -> None:
        copy(self._cells_in_memory.address, source, count * 8)

    def clear_notes(self) -> None:
        for notes in (self.own, self._cells_in_memory):
            clear(notes.address, ctypes.sizeof(notes.layout))

    def scalar(self, register: U32 | int) -> U32:
        return U32(self._header.scalars[scalar_index(register)])

    def vector(self, register: U32 | int) -> U32:
        return load(U32, self._vector_address(U32(register)), self.size)

    def rarely(self, condition: Bool) -> Iterator[None]:
        with when(condition, likely=False):
            yield

    def apart(self, body: Callable[..., Any], *arguments: Value, **constants: Hashable) -> Any:
        return _called_apart(
            self._worker.address,
            self._header.address,
            self._facts,
            *arguments,
            audience=self._audience,
            number=self._number,
            body=body,
            constants=tuple(constants.items()),
        )

    def address_of(self, register: U32) -> U64:
        scalar: U64 = self._header.scalars.element(scalar_index(register)).address
        return scalar.where(register < FIRST_VGPR, self._vector_address(register))

    def rehearse(self) -> None:
        header = self._header
        pc, retired = header.pc, header.retired
        run_unobserved(self._audience, self._worker.address, header.address, self._facts)
        header.pc, header.retired = pc, retired

    def end_survey(self) -> None:
        View(Machine, self._worker.machine).interrupted = state.BY_OBSERVER

    @property
    def _cells_in_memory(self) -> View:
        notes = View(self._audience.wave_notes, self._worker.wave_notes)
        return notes.member(f"cells{self._number}")

    def _mine(self, layout: type, address: U64) -> View:
        return View(layout, address).member(f"of{self._number}")

    def _vector_address(self, register: U32) -> U64:
        return self._header.address + (U64(register - FIRST_VGPR) * (4 * self.size) + VGPR_OFFSET)


def scalar_index(register: U32 | int) -> U32:
    number = U32(register)
    return U32(state.SCC).where(number == SCC, number)


def run_unobserved(audience: Audience, worker: U64, header: U64, facts: U64) -> U32:
    """An instruction's facts lie just after its record."""
    record = facts - ctypes.sizeof(state.Record)
    return call_address(View(audience.facts, facts).handler, worker, header, record)


@routine
def _called_apart(
    worker: U64,
    header: U64,
    facts: U64,
    *arguments: Value,
    audience: Audience,
    number: int,
    body: Callable[..., Any],
    constants: tuple[tuple[str, Hashable], ...],
) -> Any:
    observer = audience.observers[number](SettledWave(audience, number, worker, header, facts))
    return body(observer, *arguments, **dict(constants))
