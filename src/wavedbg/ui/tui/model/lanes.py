"""One expression across the focused wave's lanes."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wavedbg.api import Session
from wavedbg.errors import InputError
from wavedbg.ui.tui.model.variables import Variables

_FORMATS = ("", "d", "u", "x", "f")
_MOST_TRIED = 4  # variables, for one that differs between lanes, before any has changed


@dataclass(frozen=True)
class Lanes:
    expression: str = ""
    format: str = ""
    values: dict[int, np.generic] = field(default_factory=dict)  # of active lanes that have one
    problem: str = ""  # why some have none


class LaneReader:
    """Shows the expression that was chosen, or else follows the variable that changed last."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._chosen, self._format, self._followed = "", "", ""

    def choose(self, expression: str, format: str = "") -> None:
        """A name that is unknown here may be known later, so that is not refused."""
        if format not in _FORMATS:
            raise InputError("heat takes /d, /u, /x or /f")
        if format and not expression:
            raise InputError(f"heat/{format} needs an expression")
        self._chosen, self._format = expression, format

    @property
    def choice(self) -> tuple[str, str]:
        return self._chosen, self._format

    def read(self, variables: Variables) -> Lanes:
        expression = self._chosen or self._follow(variables)
        if self._session.wave is None:
            return Lanes(expression, self._format)
        try:
            values, problem = self._values(expression)
            shown = {lane: _reinterpreted(value, self._format) for lane, value in values.items()}
        except InputError as error:
            return Lanes(expression, self._format, problem=str(error))
        return Lanes(expression, self._format, shown, problem)

    def _follow(self, variables: Variables) -> str:
        numbers = [each for each in variables.rows if each.is_number]
        if changed := [each.name for each in numbers if each.changed]:
            self._followed = changed[0]
        names = [each.name for each in numbers]
        if self._followed in names:
            return self._followed
        return next(filter(self._varies, names[:_MOST_TRIED]), "$lane")

    def _varies(self, name: str) -> bool:
        with contextlib.suppress(InputError):
            return np.unique(self._session.evaluate(name).compressed()).size > 1
        return False

    def _values(self, expression: str) -> tuple[dict[int, Any], str]:
        try:
            found = self._session.evaluate(expression)
        except InputError as error:
            return self._lane_by_lane(expression), str(error)
        _number_in(found.data[0], expression)
        found = found.reshape(-1)
        active = np.flatnonzero(~np.ma.getmaskarray(found)).tolist()
        return {lane: found.data[lane] for lane in active}, ""

    def _lane_by_lane(self, expression: str) -> dict[int, Any]:
        """Where only some lanes fail, as in an overrun, the others still have values."""
        session, values = self._session, {}
        runs = session.read_lanes(expression)  # which refuses an assignment, as `read` would not
        with session.keeping_focus():
            for lane in (lane for run in runs if run.active for lane in run.lanes):
                session.focus(lane=lane)
                with contextlib.suppress(InputError):
                    if (value := session.read(expression).value) is not None:
                        values[lane] = value[()]
        return {lane: _number_in(value, expression) for lane, value in values.items()}


def _number_in(value: Any, expression: str) -> Any:
    """An array of one will do, as a lane's part of a small Triton tensor is."""
    if value.size != 1 or value.dtype.kind not in "biuf":
        raise InputError(f"{expression} is not one number; choose an element or a member")
    return value.flat[0]


def _reinterpreted(value: Any, format: str) -> Any:
    """As in `print`, `f` reads an unsigned value's bits as a float, and `x` gives a float's."""
    kind, size = value.dtype.kind, value.dtype.itemsize
    if format == "f" and kind == "u" and size > 1:
        return value.view(f"f{size}")
    if format == "x" or (format in ("d", "u") and kind != "f"):
        return value.view(f"{'i' if format == 'd' else 'u'}{size}")
    return value
