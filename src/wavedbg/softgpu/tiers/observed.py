"""Running instructions before an audience, in either tier."""

import ctypes
import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, Self

from wavedbg import cache
from wavedbg.isa.instruction import MEMORY, Instruction
from wavedbg.jit import U32, U64, UNIFORM, Bool, Value, View, give, native, when
from wavedbg.jit.control import trace
from wavedbg.jit.memory import Constants, clear
from wavedbg.softgpu.runtime.state import Group, Machine, Record, Status, WaveHeader, Worker
from wavedbg.softgpu.vocabulary.audience import Audience, SettledWave, run_unobserved, scalar_index
from wavedbg.softgpu.vocabulary.wave import Wave
from wavedbg.target.observers import FIRST_VGPR, Subscriber


class Subscription:
    def __init__(self, subscribers: Sequence[Subscriber], wave_size: int) -> None:
        self.subscribers = subscribers
        self.audience = _audience(tuple(each.observer for each in subscribers), wave_size)
        self.identity = cache.digest(repr(self.audience), *(each.identity for each in subscribers))
        members = [("record", Record), ("facts", self.audience.facts)]
        self._layout = type("Observed", (ctypes.Structure,), {"_fields_": members})

    def facts(self, instruction: Instruction, address: int) -> ctypes.Structure:
        facts = self.audience.facts()
        for number, subscriber in enumerate(self.subscribers):
            setattr(facts, f"of{number}", subscriber.facts(instruction, address))
        return facts

    def audience_of(self, instruction: Instruction) -> Audience | None:
        """Most handlers raise no event themselves, and so serve any audience or none."""
        raises = instruction.encoding in MEMORY or instruction.name.startswith("s_barrier")
        return self.audience if raises else None

    def record(self, plain: Record, instruction: Instruction, address: int) -> ctypes.Structure:
        observed = self._layout(plain, self.facts(instruction, address))
        observed.facts.handler = plain.handler
        observed.record.handler = _compiled(_run_observed, 3, self.audience)
        return observed  # type: ignore[no-any-return]

    @property
    def greeter(self) -> int:
        """The address of a function of a worker and a wave whose turn it is."""
        return _compiled(_greet, 2, self.audience)


_audience: Callable[..., Audience] = functools.cache(Audience)  # which keeps its layouts


@functools.cache
def _compiled(body: Callable[..., U32], arity: int, audience: Audience) -> int:
    signature, constants = ((U64, UNIFORM),) * arity, (("audience", audience),)
    return native.obtain(
        f"{body.__name__} {audience}", lambda: trace(body, signature, constants)[0]
    )


def _run_observed(worker: U64, header: U64, record: U64, *, audience: Audience) -> U32:
    facts = record + ctypes.sizeof(Record)
    audience.tell("before", worker, header, facts)
    status = run_unobserved(audience, worker, header, facts)
    stopped = (status > Status.ENDED) & (status != Status.STALE_CODE)
    with when((status == Status.BLOCKED) | stopped, likely=False):
        give(status)
    audience.tell("after", worker, header, facts)
    return status


def _greet(worker_address: U64, header_address: U64, *, audience: Audience) -> U32:
    """Point the worker at the wave's notes, and start them if it is new."""
    worker, header = View(Worker, worker_address), View(WaveHeader, header_address)
    machine, group = View(Machine, worker.machine), View(Group, header.group)
    first, each = ctypes.sizeof(audience.group_notes), ctypes.sizeof(audience.wave_notes)
    stride = U64(machine.waves_per_group) * each + first
    worker.slot = divmod(group.address - machine.arena, machine.group_stride)[0]
    worker.group_notes = machine.notes + worker.slot * stride
    worker.wave_notes = worker.group_notes + U64(header.index) * each + first

    group_notes = View(audience.group_notes, worker.group_notes)
    with when(group_notes.tenant != group.id + 1):
        clear(group_notes.address, first)
        group_notes.tenant = group.id + 1
        audience.tell("group_starts", worker_address, header_address, U64(0))
    wave_notes = View(audience.wave_notes, worker.wave_notes)
    with when(wave_notes.tenant != header.id + 1):
        wave_notes.tenant = header.id + 1
        for number, observer in enumerate(audience.observers):
            if not observer.RESETS_ITSELF:
                SettledWave(audience, number, worker_address, header_address, U64(0)).clear_notes()
        audience.tell("wave_starts", worker_address, header_address, U64(0))
    return U32(Status.OK)


class HeldCells:
    """Cells in a region, which keeps them in host registers until it commits."""

    def __init__(self, memory: View, settle: Callable[[], None]) -> None:
        self._memory, self._settle = memory, settle
        self._values: dict[int, U64] = {}
        self._stale: set[int] = set()

    def __getitem__(self, index: U32 | int) -> U64:
        if (known := U32(index).known) is None:
            self._settle()
            return U64(self._memory[index])
        if known not in self._values:
            self._values[known] = self._memory[known]
        return self._values[known]

    def __setitem__(self, index: U32 | int, value: U64) -> None:
        if (known := U32(index).known) is None:
            self._settle()
            self._memory[index] = value
        else:
            self._values[known] = value
            self._stale.add(known)

    def flush(self) -> None:
        """What is called next may change them."""
        for index in sorted(self._stale):
            self._memory[index] = self._values[index]
        self._stale.clear()
        self._values.clear()


class HotWave(SettledWave):
    """An `Observed` wave in a block of a region."""

    def __init__(self, audience: Audience, number: int, block: Wave) -> None:
        super().__init__(audience, number, block.worker.address, block.header.address, U64(0))
        self._block = block
        self._cells = HeldCells(self._cells_in_memory, block.effect)
        self.observer = audience.observers[number](self)

    @classmethod
    def each_of(cls, audience: Audience, block: Wave) -> list[Self]:
        return [cls(audience, number, block) for number in range(len(audience.observers))]

    def turn_to(self, facts: ctypes.Structure) -> None:
        self._facts = self._block.facts
        self._constants = Constants(getattr(facts, f"of{self._number}"))

    @property
    def facts(self) -> Any:
        return self._constants

    @property
    def cells(self) -> HeldCells:
        return self._cells

    @property
    def pc(self) -> U64:
        return self._block.pc

    @property
    def exec(self) -> U64:
        return self._block.exec

    def scalar(self, register: U32 | int) -> U32:
        return self._block.scalar(U32, scalar_index(register))

    def vector(self, register: U32 | int) -> U32:
        return self._block.vector(U32(register) - FIRST_VGPR).spread(self.size)

    def rarely(self, condition: Bool) -> Iterator[None]:
        self._block.stop_if(condition, Status.REDO)
        return iter(())

    def apart(self, body: Callable[..., Any], *arguments: Value, **constants: Hashable) -> Any:
        self._block.effect()
        return super().apart(body, *arguments, **constants)
