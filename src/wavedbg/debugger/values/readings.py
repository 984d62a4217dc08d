"""A value of the focused lane with its name, its type and its text."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from wavedbg.debugger.expressions import typenames
from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.expressions.operators import referent
from wavedbg.debugger.expressions.terms import Term
from wavedbg.debugger.names import registers
from wavedbg.debugger.names.places import labeller
from wavedbg.debugger.scope import Scope, Value
from wavedbg.debugger.values import formats
from wavedbg.debugger.values.printf import read_string
from wavedbg.errors import InputError
from wavedbg.program.datatypes import Pointer


@dataclass(frozen=True)
class Reading:
    """A variable or expression in the focused lane."""

    name: str  # the variable's, the expression, or `$1` if it went into the history
    type: str
    text: str  # as `print` shows it; a missing part is its reason in angle brackets
    missing: str | None = None  # why it, or some part of it, has no value
    note: str = ""  # such as that the lane is inactive
    _datum: Datum | None = field(default=None, repr=False, compare=False)

    @property
    def value(self) -> NDArray[Any] | None:
        """None if anything is missing."""
        return None if self.missing or self._datum is None else self._datum.to_numpy()

    def __str__(self) -> str:
        return f"{self.name} = {self.text}" + (f"  ({self.note})" if self.note else "")


def of_expression(
    name: str, expression: str, value: Value, datum: Datum, letter: str | None, style: formats.Style
) -> Reading:
    register = expression.strip().removeprefix("$")
    if register != expression.strip() and registers.is_register(register):
        text = _register_text(value, register, letter)
        return Reading(name, typenames.spell(value.type), text, _datum=datum)
    return _reading(name, value, datum, letter, style)


def of_variables(
    scope: Scope, named: list[tuple[str, Term]], style: formats.Style
) -> list[Reading]:
    readings = []
    for name, term in named:
        try:
            value = Value(scope, referent(term), tuple(filter(None, [term.note])))
            readings.append(
                _reading(name, value, value.datum(scope.lane), None, style, typed=False)
            )
        except InputError as error:
            readings.append(Reading(name, typenames.spell(term.type), f"<{error}>", str(error)))
    return readings


def _reading(
    name: str,
    value: Value,
    datum: Datum,
    letter: str | None,
    style: formats.Style,
    *,
    typed: bool = True,
) -> Reading:
    scope, gap = value.scope, datum.gap()
    if letter == "s" and isinstance(datum.type, Pointer) and not gap:
        text = formats.quoted(read_string(scope, *value.address(scope.lane), scope.lane))
    else:
        show = formats.format_typed if typed else formats.format_value
        text = show(datum, letter, labeller(scope), style)
    notes = list(value.notes)
    if typed and scope.lane not in scope.active_lanes and value.varies:
        notes.append(f"lane {scope.lane} is inactive")
    kind = typenames.spell(datum.type)
    return Reading(name, kind, text, gap.reason if gap else None, "; ".join(notes), datum)


def _register_text(value: Value, name: str, letter: str | None) -> str:
    """A vector register is shown for every lane."""
    scope = value.scope
    letter = letter or registers.natural_format(name)
    every = range(scope.image.wave_size) if value.varies else [scope.lane]
    data = [datum for datum in value.read(every).values() if isinstance(datum, Datum)]
    if value.varies:
        return formats.format_list(data, letter, labeller(scope))
    return formats.format_value(data[0], letter, labeller(scope))
