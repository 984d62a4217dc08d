"""The session's methods for values: reading, showing and changing them."""

import functools
import itertools
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavedbg.debugger.expressions import typenames
from wavedbg.debugger.expressions.datum import to_numpy
from wavedbg.debugger.names.dollars import SavedValues
from wavedbg.debugger.names.places import labeller
from wavedbg.debugger.scope import Scope, Value
from wavedbg.debugger.values import arrays, editing, formats, lanes, readings
from wavedbg.debugger.values.lanes import LaneRun
from wavedbg.debugger.values.matrices import Matrix, matrices_at_pc, matrix_of
from wavedbg.debugger.values.printf import printf
from wavedbg.debugger.values.readings import Reading
from wavedbg.errors import InputError
from wavedbg.program import npy
from wavedbg.target import Registers, Space


@dataclass(frozen=True)
class Display:
    """An expression that is shown at every stop."""

    number: int
    expression: str
    format: str | None


class Values(ABC):
    """Names are those of the selected frame of the focused wave."""

    def __init__(self) -> None:
        self.style = formats.PLAIN
        self._saved = SavedValues()
        self._displays: dict[int, Display] = {}
        self._display_numbers = itertools.count(1)

    @abstractmethod
    def _scope(self) -> Scope:
        """With the focused wave, frame and lane, and `_saved`."""

    def evaluate(self, expression: str) -> "np.ma.MaskedArray[Any, Any]":
        """A C expression in every lane of the focused wave, with inactive lanes masked."""
        scope = self._scope()
        value, size = scope.value(expression), scope.image.wave_size
        found = value.read(scope.active_lanes)
        rows = np.zeros((size, value.type.size), np.uint8)
        for lane, datum in found.items():
            if isinstance(datum, str):
                raise InputError(datum)
            rows[lane] = np.frombuffer(datum.whole().data, np.uint8)
        result = np.ma.MaskedArray(to_numpy(value.type, rows))
        result.mask = False
        result[[lane not in found for lane in range(size)]] = np.ma.masked
        return result

    def read(self, expression: str, format: str | None = None, *, keep: bool = False) -> Reading:
        """As `print`, so it may assign. With `keep` the value joins the history, as `$N`."""
        formats.check_format(format)
        scope = self._scope()
        compiled = scope.compile(expression)
        value = Value(scope, compiled.term, compiled.notes)
        datum = value.datum(scope.lane)
        name = f"${len(self._saved.history) + 1}" if keep else expression
        reading = readings.of_expression(name, expression, value, datum, format, self.style)
        editing.assign(scope, compiled.assignments, [scope.lane])
        self._saved.history += [datum] * keep
        return reading

    def read_lanes(self, expression: str, format: str | None = None) -> list[LaneRun]:
        """An expression in all lanes, with equal and evenly spaced values folded."""
        formats.check_format(format)
        scope = self._scope()
        scope.require_wave()
        values = scope.value(expression).read(range(scope.image.wave_size))
        show = functools.partial(formats.format_value, letter=format, label=labeller(scope))
        return lanes.fold(values, scope.active_lanes, show)

    def assign(self, expression: str, *, all_lanes: bool = False) -> None:
        """Such as `x = 3`, in the focused lane or in every active one. It starts a new future."""
        scope = self._scope()
        if not (assignments := scope.compile(expression).assignments):
            raise InputError(f"'{expression}' assigns nothing; write it as in x = 3")
        editing.assign(scope, assignments, scope.active_lanes if all_lanes else [scope.lane])

    def locals(self) -> list[Reading]:
        """The variables in scope, innermost first."""
        scope = self._scope()
        scope.require_wave()
        return readings.of_variables(scope, scope.source.locals(), self.style)

    @property
    def has_variables(self) -> bool:
        """Whether debug information names any in the selected frame, as it does not in assembly."""
        return self._scope().source.has_variables()

    def arguments(self) -> list[Reading]:
        """The selected function's; the kernel's once it has finished."""
        scope = self._scope()
        return readings.of_variables(scope, scope.source.parameters(), self.style)

    def globals(self) -> list[Reading]:
        scope = self._scope()
        return readings.of_variables(scope, scope.source.globals(), self.style)

    def type_of(self, expression: str, *, expand: bool = False) -> str:
        """As `whatis`, or with `expand` as `ptype`. The expression may be a type."""
        kind = self._scope().type_of(expression)
        return typenames.definition(kind) if expand else typenames.spell(kind)

    def printf(self, arguments: str) -> str:
        """Such as `"%d\\n", i`, in the focused lane."""
        scope = self._scope()
        return printf(scope, arguments, [scope.lane])[0]

    def address_of(self, expression: str) -> tuple[Space, int]:
        """Where an expression points in the focused lane."""
        scope = self._scope()
        return scope.value(expression).address(scope.lane)

    def registers(self) -> Registers:
        """A copy of the focused wave's registers."""
        return self._scope().registers

    def read_memory(self, address: int, size: int, space: str = Space.GLOBAL) -> bytes:
        """LDS is that of the focused wave's workgroup, and scratch that of the focused lane."""
        scope = self._scope()
        return scope.read(Space(space), address, size, scope.lane)

    def matrices(self) -> list[Matrix]:
        """A, B and C of the WMMA instruction at the pc, or else D of the last one before it."""
        return matrices_at_pc(self._scope())

    def matrix(self, role: str, expression: str, element: str | None = None) -> Matrix:
        """A variable or register range as the operand `a`, `b`, `c` or `d` of a WMMA."""
        return matrix_of(self._scope(), role, expression, element)

    def array(self, expression: str) -> NDArray[Any]:
        """A copy of a value of any size. A buffer argument's name stands for the whole buffer."""
        return arrays.whole_value(self._scope(), expression)

    def dump(self, path: str | Path, expression: str) -> NDArray[Any]:
        """Write what `array` gives to a .npy file, whole or not at all, and return it."""
        array = self.array(expression)
        npy.check_destination(Path(path))
        npy.save(array, Path(path))
        return array

    @property
    def displays(self) -> list[Display]:
        return list(self._displays.values())

    def add_display(self, expression: str, format: str | None = None) -> Display:
        if format != "i":
            formats.check_format(format)
        self._scope().value(expression)
        display = Display(next(self._display_numbers), expression, format)
        self._displays[display.number] = display
        return display

    def delete_displays(self, *numbers: int) -> None:
        if unknown := set(numbers) - self._displays.keys():
            raise InputError(f"there is no display {min(unknown)}")
        for number in set(numbers):
            del self._displays[number]
