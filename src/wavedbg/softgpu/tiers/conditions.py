"""Compile a probe to native code, so that a condition costs a wave a few nanoseconds."""

from typing import Any

from wavedbg.isa import Scalar
from wavedbg.jit import (
    SIGNED,
    U32,
    U64,
    UNSIGNED,
    Bool,
    Double,
    Integer,
    Real,
    Single,
    Value,
    View,
    give,
    lanes_of,
    native,
)
from wavedbg.jit.control import parameter
from wavedbg.jit.function import Function
from wavedbg.jit.memory import load
from wavedbg.softgpu.runtime import transfer
from wavedbg.softgpu.runtime.addressing import Request, Use
from wavedbg.softgpu.runtime.state import (
    ALWAYS,
    OPERAND_CODES,
    SCC,
    SITES,
    Spaces,
    WaveHeader,
    Worker,
)
from wavedbg.softgpu.vocabulary.registers import RegisterFile
from wavedbg.softgpu.vocabulary.rounding import BFLOAT16, BINARY16, widen
from wavedbg.target import Probe, Space, probes
from wavedbg.target.probes import Type

_NARROW_FLOATS = {Type.F16: BINARY16, Type.BF16: BFLOAT16}


def compiled(condition: Probe | None, wave_size: int, vgpr_count: int) -> int:
    """The address of a function of a worker, a wave and a lane mask: zero unless it holds."""
    if condition is None:
        return ALWAYS

    def trace() -> Function:
        function = Function()
        with function.tracing():
            _Condition(wave_size, vgpr_count).trace(condition)
        return function

    # By its text, since probes that differ in the sign of a zero are equal.
    return native.obtain(f"condition {wave_size} {vgpr_count} {condition}", trace)


class _Condition:
    def __init__(self, wave_size: int, vgpr_count: int) -> None:
        self._size, self._vgpr_count = wave_size, vgpr_count
        self._worker, self._header = View(Worker, parameter(U64)), View(WaveHeader, parameter(U64))
        self._lanes = lanes_of(parameter(U64), wave_size)
        self._registers = RegisterFile(self._header, wave_size, {})
        self._undefined = Bool(False)
        self._loads = 0

    def trace(self, condition: Probe) -> None:
        holds = self._value(condition, self._lanes) != 0
        give(U32((holds & self._lanes).any() | self._undefined))

    def _value(self, probe: Probe, lanes: Bool) -> Any:
        match probe:
            case probes.Constant(type=kind, value=value):
                return _class_of(kind)(value if kind.is_float else int(value))
            case probes.ScalarRegister(code=code) if code < OPERAND_CODES or code == Scalar.SCC:
                return self._registers.scalar(U32(SCC if code == Scalar.SCC else code))
            case probes.VectorRegister(number=number, lane=lane) if number < self._vgpr_count:
                register = self._registers.vector(U32(number))
                return register if lane is None else register.lane(lane)
            case probes.LaneIndex():
                return U32.each(range(self._size))
            case probes.WaveId():
                return self._header.id
            case probes.Load(type=kind, space=space, address=address):
                bits = self._load(space, self._value(address, lanes), kind.size, lanes)
                return bits.cast(_class_of(kind))
            case probes.Convert(type=kind, operand=operand):
                return _convert(self._value(operand, lanes), operand.type, kind)
            case probes.Reinterpret(type=kind, operand=operand):
                return self._value(operand, lanes).cast(_class_of(kind))
            case probes.Binary(operator=symbol, left=left, right=right):
                a, b = self._value(left, lanes), self._value(right, lanes)
                if symbol in "/%" and isinstance(a, Integer):
                    self._undefined |= ((b == 0) & lanes).any()
                    return _divide(a, b)[symbol == "%"]
                return _class_of(probe.type)(probes.OPERATORS[symbol](a, b))
            case probes.Select(condition=condition, if_true=if_true, if_false=if_false):
                holds = self._value(condition, lanes) != 0
                taken = self._value(if_true, lanes & holds)
                return taken.where(holds, self._value(if_false, lanes & ~holds))
        self._undefined |= lanes.any()
        return _class_of(probe.type)(0)

    def _load(self, space: Space | None, address: U64, size: int, lanes: Bool) -> Integer:
        worker = self._worker
        self._loads += 1
        site = worker.sites.element(-self._loads % SITES)
        request = Request(
            Spaces[space.name] if space else Spaces.FLAT, Use.READ, size, probe=True
        ).packed
        base = U64(space.aperture if space else 0)
        offsets = (half.spread(self._size) for half in address.halves)
        context = worker.address, self._header.address, site.address, request
        self._undefined |= ~transfer.move(
            *context, lanes.mask(self._size), base, *offsets, size=size, use=Use.READ
        )
        low, high = (load(U32, transfer.data_address(worker, k), self._size) for k in (0, 1))
        return U64.join(low, high) if size == 8 else UNSIGNED[8 * size](low)


def _class_of(kind: Type) -> Any:
    """A 16-bit float is carried as its bits."""
    if kind in (Type.F32, Type.F64):
        return Single if kind is Type.F32 else Double
    return (SIGNED if kind.startswith("i") else UNSIGNED)[8 * kind.size]


def _convert(value: Any, source: Type, target: Type) -> Value:
    if source in _NARROW_FLOATS:
        value = widen(value, _NARROW_FLOATS[source])
    kind = _class_of(target)
    converted: Value = (
        value.saturated(kind) if isinstance(value, Real) and not target.is_float else kind(value)
    )
    return converted


def _divide(a: Integer, b: Integer) -> tuple[Integer, Integer]:
    """Toward zero, as C does."""
    unsigned = UNSIGNED[a.width]
    magnitude = type(a)(divmod(unsigned(abs(a)), unsigned(abs(b)))[0])
    quotient = (-magnitude).where((a ^ b) < 0, magnitude)
    return quotient, a - quotient * b
