"""Assignment. Everything is read and checked before anything is written."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wavedbg.debugger.expressions.compiler import Assignment
from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.expressions.terms import Known, Term
from wavedbg.debugger.scope import MemoryPlace, Place, RegisterPlace, Scope, Value
from wavedbg.errors import InputError
from wavedbg.isa import Scalar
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
    scope.saved.convenience.update(conveniences)


class _Write(NamedTuple):
    place: Place | str  # a string is `pc` or `mode`
    lane: int  # whose scratch; otherwise 0
    bits: int
    mask: int  # a bit-field leaves its neighbours alone

    def over(self, old: bytes) -> bytes:
        merged = int.from_bytes(old, "little") & ~self.mask | self.bits
        return merged.to_bytes(len(old), "little")


class _Edit:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._writes: list[_Write] = []

    def plan(self, target: Term, value: Value, lanes: Sequence[int]) -> None:
        planned: dict[tuple[Place | str, int], _Write] = {}
        for lane in lanes:
            for write in self._writes_for(target, value.datum(lane).whole(), lane):
                if planned.setdefault((write.place, write.lane), write) != write:
                    raise InputError("the lanes would give different values to one place")
        self._writes += planned.values()

    def commit(self) -> None:
        scope, registers = self._scope, None
        for write in self._writes:
            if isinstance(place := write.place, MemoryPlace):
                data = write.over(scope.read(*place, write.lane))
                scope.execution.write(place.space, place.address, data, scope.wave or 0, write.lane)
            else:
                registers = registers or scope.execution.registers(scope.require_wave())
                _set_register(registers, place, write)
        if registers:
            scope.execution.set_registers(scope.require_wave(), registers)

    def _writes_for(self, target: Term, datum: Datum, lane: int) -> Iterator[_Write]:
        field = target.bits or range(8 * target.type.size)
        bits, mask = datum.unsigned << field.start, (1 << len(field)) - 1 << field.start
        for place, (offset, piece) in zip(self._places(target, lane), target.spans(), strict=True):
            if isinstance(place, MemoryPlace):
                self._check_writable(place, lane)
            else:
                self._scope.require_wave()
            is_private = isinstance(place, MemoryPlace) and place.space is Space.SCRATCH
            own = mask >> 8 * offset & (1 << 8 * piece.size) - 1
            yield _Write(place, lane * is_private, bits >> 8 * offset & own, own)

    def _places(self, target: Term, lane: int) -> Sequence[Place | str]:
        match target.pieces:
            case [Known(register=str(name))]:
                return [name]
        return Value(self._scope, target).places(lane)

    def _check_writable(self, place: MemoryPlace, lane: int) -> None:
        scope = self._scope
        scope.read(*place, lane)
        mapping = scope.image.mapping_at(place.address) if place.space is Space.GLOBAL else None
        is_argument = mapping and mapping.address == scope.image.launch.kernarg_address
        if is_argument and scope.image.code.is_shader:
            raise InputError("push constants arrive in registers, and cannot be changed by name")
        if is_argument and _has_started(scope):
            raise InputError(
                "the argument has no place here: only its value at launch is known,"
                " which can be changed only before the first instruction"
            )


def _has_started(scope: Scope) -> bool:
    """Whether any instruction has run. With no history, the waves' places have to tell."""
    execution, dispatch = scope.execution, scope.image.launch.dispatch
    if execution.history:
        return execution.history.now > 0
    at_start = [(wave, dispatch.entry) for wave in range(dispatch.waves_per_group)]
    return [(wave.id, wave.pc) for wave in execution.waves()] != at_start


def _set_register(registers: Registers, place: RegisterPlace | str, write: _Write) -> None:
    if isinstance(place, str):
        setattr(registers, place, write.bits)
        return
    if isinstance(register := place.register, VectorRegister):
        assert register.lane is not None
        word = registers.vgprs[register.number, register.lane : register.lane + 1]
    elif register.code == Scalar.SCC:
        registers.scc = int(bool(write.bits))
        return
    else:
        word = registers.scalars[register.code : register.code + 1]
    data = word.view("u1")[place.offset : place.offset + place.size]
    data[:] = list(write.over(data.tobytes()))
