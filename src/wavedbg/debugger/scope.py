"""What the names in an expression mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from wavedbg.debugger.expressions.declared import parameter_type
from wavedbg.debugger.expressions.types import INT, LONG, Pointer
from wavedbg.debugger.expressions.values import Place, Value
from wavedbg.debugger.image import Image
from wavedbg.debugger.registers import is_register, register_value
from wavedbg.errors import InputError
from wavedbg.program import Parameter
from wavedbg.program.dispatch import PRIVATE_APERTURE, SHARED_APERTURE
from wavedbg.target import Execution, Registers, Space

if TYPE_CHECKING:
    from wavedbg.debugger.expressions.evaluator import Expression

_APERTURES = {SHARED_APERTURE >> 32: Space.LDS, PRIVATE_APERTURE >> 32: Space.SCRATCH}


@dataclass(frozen=True)
class WaveScope:
    """Good until the kernel next runs. Without a wave, there is only global memory."""

    image: Image
    execution: Execution
    wave: int | None
    history: Sequence[Value]

    def parse(self, text: str) -> "Expression":
        from wavedbg.debugger.expressions.parser import parse  # lark is slow to start

        return parse(text, lambda name: name in self._parameters)

    def variable(self, name: str) -> Value | Place:
        if name in self._parameters:
            return self._argument(self._parameters[name])
        if functions := self.image.functions_named(name):
            return Value.of(Pointer(None), self.image.base + functions[0].address)
        known = ", ".join(self._parameters) or "none"
        raise InputError(
            f"'{name}' is not a kernel argument ({known}); other variables are not supported"
        )

    def _argument(self, parameter: Parameter) -> Place:
        launch = self.image.launch
        address = np.array([launch.kernarg_address + parameter.offset], np.uint64)
        return Place(parameter_type(parameter, launch.buffers), Space.GLOBAL, address)

    def dollar(self, name: str) -> Value:
        if is_register(name):
            return register_value(self.registers, name)
        if name == "_lane":
            return Value.of(INT, np.arange(self.image.wave_size))
        if name == "_wave":
            return Value.of(LONG, self._require_wave())
        if position := re.fullmatch(r"arg([0-9]{1,9})", name):
            return self.argument_value(int(position[1]))
        if re.fullmatch(r"[0-9]{0,9}", name):
            if not 1 <= (number := int(name or len(self.history))) <= len(self.history):
                raise InputError(f"no value has been printed as ${name}")
            return self.history[number - 1]
        raise InputError(f"there is no register ${name}")

    def read(self, space: Space, address: int, size: int, lane: int) -> bytes:
        space, address = _through_aperture(space, address)
        wave = 0 if space is Space.GLOBAL else self._require_wave()
        return self.execution.read(space, address, size, wave, lane)

    def is_private(self, space: Space, address: int) -> bool:
        return _through_aperture(space, address)[0] is Space.SCRATCH

    @cached_property
    def registers(self) -> Registers:
        return self.execution.registers(self._require_wave())

    @cached_property
    def _parameters(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for parameter in self.image.launch.parameters}

    def argument_value(self, position: int) -> Value:
        parameters = self.image.launch.parameters
        if position >= len(parameters):
            raise InputError(f"there is no argument at position {position}")
        place = self._argument(parameters[position])
        data = self.read(place.space, int(place.addresses[0]), place.type.size, 0)
        return Value.from_bytes(place.type, data)

    def _require_wave(self) -> int:
        if self.wave is None:
            raise InputError("no wave is running, so there are no registers, LDS or scratch")
        return self.wave


def _through_aperture(space: Space, address: int) -> tuple[Space, int]:
    if space is Space.GLOBAL and address >> 32 in _APERTURES:
        return _APERTURES[address >> 32], address & 0xFFFF_FFFF
    return space, address
