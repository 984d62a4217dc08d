"""Evaluate a probe on the host, through the primitives that every target has."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wavedbg.errors import InputError
from wavedbg.isa import Scalar
from wavedbg.target import probes
from wavedbg.target.probes import Probe, Type
from wavedbg.target.protocol import Execution
from wavedbg.target.spaces import Space, unflatten

Array = NDArray[Any]


class Evaluation(NamedTuple):
    values: Array  # one for each lane, arbitrary in those not asked for; BF16 as its bits
    problems: dict[int, str]  # why a lane has no value


def dtype_of(kind: Type) -> np.dtype[Any]:
    return np.dtype(np.uint16 if kind is Type.BF16 else f"{kind[0]}{kind.size}")


def constant_value(probe: Probe) -> int | float | None:
    """None if it depends on a wave or on memory, or has no value."""
    values, problems = Evaluator(None, None, 1)(probe)
    return None if problems else values.item()


class Evaluator:
    """For one wave at one moment. With no wave, only constants and global memory have values."""

    def __init__(self, execution: Execution | None, wave: int | None, wave_size: int) -> None:
        self._execution = execution
        self._wave = wave
        self._size = wave_size
        self._registers = None if wave is None or not execution else execution.registers(wave)
        self._problems: dict[int, str] = {}

    def __call__(self, probe: Probe, lanes: Iterable[int] | None = None) -> Evaluation:
        wanted = np.zeros(self._size, bool)
        wanted[slice(None) if lanes is None else list(lanes)] = True
        self._problems = {}
        with np.errstate(all="ignore"):
            return Evaluation(self._value(probe, wanted), self._problems)

    def _value(self, probe: Probe, lanes: Array) -> Array:
        dtype = dtype_of(probe.type)
        match probe:
            case probes.Constant(type=kind, value=value):
                number = np.float64(value) if kind.is_float else np.uint64(int(value) % 2**64)
                return np.full(self._size, number).astype(dtype)
            case probes.Undefined(reason=reason):
                self._fail(lanes, reason)
                return np.zeros(self._size, dtype)
            case probes.LaneIndex() if self._execution:
                return np.arange(self._size, dtype=dtype)
            case probes.Load(space=space, address=address):
                return self._load(dtype, space, self._value(address, lanes), lanes)
            case probes.Convert(type=kind, operand=operand):
                return _convert(self._value(operand, lanes), operand.type, kind)
            case probes.Reinterpret(operand=operand):
                return self._value(operand, lanes).view(dtype)
            case probes.Binary(operator=symbol, left=left, right=right):
                a, b = self._value(left, lanes), self._value(right, lanes)
                if symbol in "/%" and not left.type.is_float:
                    self._fail(lanes & (b == 0), "division by zero")
                    remainder: Array = np.fmod(a, b)
                    return remainder if symbol == "%" else (a - remainder) // b
                if symbol in ("<<", ">>"):
                    b = b & (8 * a.itemsize - 1)
                return np.asarray(probes.OPERATORS[symbol](a, b), dtype)
            case probes.Select(condition=condition, if_true=if_true, if_false=if_false):
                holds = self._value(condition, lanes) != 0
                sides = self._value(if_true, lanes & holds), self._value(if_false, lanes & ~holds)
                return np.where(holds, *sides)
        return np.full(self._size, self._wave_state(probe, lanes), dtype)

    def _wave_state(self, probe: Probe, lanes: Array) -> Any:
        registers = self._registers
        match probe:
            case _ if registers is None:
                self._fail(lanes, "no wave is running")
            case probes.WaveId():
                return self._wave
            case probes.ScalarRegister(code=code):
                return registers.scc if code == Scalar.SCC else registers.scalars[code]
            case probes.VectorRegister(number=number, lane=lane):
                if number < len(registers.vgprs):
                    return registers.vgprs[number, slice(None) if lane is None else lane]
                self._fail(lanes, f"the kernel has no v{number}")
        return 0

    def _load(self, dtype: np.dtype[Any], space: Space | None, at: Array, lanes: Array) -> Array:
        values = np.zeros(self._size, dtype)
        for lane in np.flatnonzero(lanes).tolist():
            where, address = (space, int(at[lane])) if space else unflatten(int(at[lane]))
            try:
                if not self._execution or (self._wave is None and where is not Space.GLOBAL):
                    raise InputError("no wave is running")
                data = self._execution.read(where, address, dtype.itemsize, self._wave or 0, lane)
                values[lane : lane + 1] = np.frombuffer(data, dtype)
            except InputError as error:
                self._problems.setdefault(lane, str(error))
        return values

    def _fail(self, lanes: Array, reason: str) -> None:
        for lane in np.flatnonzero(lanes).tolist():
            self._problems.setdefault(lane, reason)


def _convert(values: Array, source: Type, target: Type) -> Array:
    dtype = dtype_of(target)
    if source is Type.BF16:
        values = (values.astype(np.uint32) << 16).view(np.float32)
    if target.is_float or not source.is_float:
        return values.astype(dtype)
    limits, reals = np.iinfo(dtype), np.nan_to_num(values.astype(np.float64))
    inside = np.where(reals > limits.min, reals.astype(dtype), dtype.type(limits.min))
    return np.where(reals < float(limits.max + 1), inside, dtype.type(limits.max))
