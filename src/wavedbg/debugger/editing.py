"""Assignment. Everything is read and checked before anything is written."""

from collections.abc import Sequence
from dataclasses import replace

from wavedbg.debugger.expressions.compiler import Assignment
from wavedbg.debugger.expressions.terms import Known, Term
from wavedbg.debugger.expressions.values import Datum
from wavedbg.debugger.scope import MemoryPlace, Place, RegisterPlace, Scope, Value
from wavedbg.errors import InputError
from wavedbg.isa import Scalar
from wavedbg.program.datatypes import DataType
from wavedbg.target import Registers, Space
from wavedbg.target.probes import VectorRegister


def assign(scope: Scope, assignments: Sequence[Assignment], lanes: Sequence[int]) -> None:
    edit = _Edit(scope)
    conveniences: dict[str, Datum] = {}
    for target, value in assignments:
        if isinstance(target, str):
            conveniences[target] = Value(scope, value).datum(scope.lane).whole()
        else:
            edit.plan(target, Value(scope, value), lanes)
    edit.commit()
    scope.memory.convenience.update(conveniences)


class _Edit:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._memory: dict[tuple[MemoryPlace, int], bytes] = {}  # by place and lane
        self._registers: Registers | None = None

    def plan(self, target: Term, value: Value, lanes: Sequence[int]) -> None:
        given: dict[object, bytes] = {}
        for lane in lanes:
            datum = value.datum(lane).whole()
            data = self._merged(target, datum, lane) if target.bits else datum.data
            for where, (offset, piece) in zip(
                self._where(target, lane), target.spans(), strict=True
            ):
                part = data[offset : offset + piece.size]
                owner = lane if isinstance(where, MemoryPlace) and where[0] is Space.SCRATCH else 0
                if given.setdefault((where, owner), part) != part:
                    raise InputError("the lanes would give different values to one place")
                self._store(where, part, owner)

    def commit(self) -> None:
        scope = self._scope
        for (place, lane), data in self._memory.items():
            scope.execution.write(place.space, place.address, data, scope.wave or 0, lane)
        if self._registers is not None:
            scope.execution.set_registers(scope.require_wave(), self._registers)

    def _where(self, target: Term, lane: int) -> Sequence[Place | str]:
        match target.pieces:
            case [Known(register=str(name))]:
                return [name]
        return Value(self._scope, target).places(lane)

    def _merged(self, target: Term, datum: Datum, lane: int) -> bytes:
        """A bit-field's bytes, with its neighbours as they are or are about to be."""
        assert target.bits is not None
        size = sum(piece.size for piece in target.pieces)
        unit = Value(self._scope, replace(target, type=DataType("", size), bits=None))
        mask = (1 << len(target.bits)) - 1 << target.bits.start
        old = unit.datum(lane).whole().unsigned
        return (old & ~mask | datum.unsigned << target.bits.start & mask).to_bytes(size, "little")

    def _store(self, where: Place | str, data: bytes, lane: int) -> None:
        if isinstance(where, MemoryPlace):
            self._check_writable(where, lane)
            self._memory[where, lane] = data
            return
        if self._registers is None:
            self._registers = self._scope.execution.registers(self._scope.require_wave())
        if isinstance(where, str):
            setattr(self._registers, where, int.from_bytes(data, "little"))
        else:
            _set_register(self._registers, where, data)

    def _check_writable(self, place: MemoryPlace, lane: int) -> None:
        scope = self._scope
        scope.read(*place, lane)
        mapping = scope.image.mapping_at(place.address) if place.space is Space.GLOBAL else None
        history = scope.execution.history
        has_started = history is None or history.now > 0
        if mapping and mapping.address == scope.image.launch.kernarg_address and has_started:
            raise InputError(
                "the argument has no place here: only its value at launch is known,"
                " which can be changed only before the first instruction"
            )


def _set_register(registers: Registers, place: RegisterPlace, data: bytes) -> None:
    register = place.register
    if isinstance(register, VectorRegister):
        assert register.lane is not None
        word = registers.vgprs[register.number, register.lane : register.lane + 1]
    elif register.code == Scalar.SCC:
        registers.scc = int(any(data))
        return
    else:
        word = registers.scalars[register.code : register.code + 1]
    word.view("u1")[place.offset : place.offset + place.size] = list(data)
