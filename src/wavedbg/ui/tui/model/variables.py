"""The focused lane's variables or registers, and which of them the last move changed."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from wavedbg.api import Reading, Session, Stop
from wavedbg.errors import InputError

_SGPR_COUNT = 106

_Texts = dict[tuple[str, int], str]  # by name, and by how many of that name are further out


@dataclass(frozen=True)
class Variable:
    name: str  # also an expression for it
    text: str
    changed: bool
    missing: bool
    is_number: bool


@dataclass(frozen=True)
class Variables:
    rows: tuple[Variable, ...] = ()
    are_registers: bool = False


class VariableReader:
    """A value has changed if it differs from that in the same lane and frame at an earlier stop."""

    def __init__(self, session: Session) -> None:
        self.wants_registers = False
        self._session = session
        self._stop: Stop | None = None
        self._owner: tuple[int | None, int] | None = None
        self._before: dict[Hashable, _Texts] = {}  # by frame
        self._latest: dict[Hashable, _Texts] = {}

    def read(self) -> Variables:
        session = self._session
        self._catch_up()
        if session.wave is None:
            return Variables(self._compare(None, [*self._displays(), *session.arguments()]))
        if self.wants_registers or not session.has_variables:
            arguments = [] if self.wants_registers else session.arguments()
            state = session.registers().vgprs
            wholes = {f"$v{index}": row.tobytes().hex() for index, row in enumerate(state)}
            readings = [*self._displays(), *arguments, *self._registers()]
            rows = self._compare("registers", readings, wholes)
            return Variables(rows, are_registers=True)
        named = [*session.locals(), *session.arguments()]
        callers = tuple(frame.function for frame in session.backtrace()[session.frame.level :])
        return Variables(self._compare(callers, [*self._displays(), *named]))

    def _catch_up(self) -> None:
        session = self._session
        if (owner := (session.wave, session.lane)) != self._owner:
            self._before, self._latest = {}, {}
        elif session.stop is not self._stop:
            self._before = dict(self._latest)
        self._owner, self._stop = owner, session.stop

    def _compare(
        self, frame: Hashable, readings: list[Reading], wholes: dict[str, str] | None = None
    ) -> tuple[Variable, ...]:
        """`wholes` are compared in place of texts: a vector register changes if any lane does."""
        names = [reading.name for reading in readings]
        keys = [(name, names[at + 1 :].count(name)) for at, name in enumerate(names)]
        texts = {
            key: (wholes or {}).get(each.name, each.text)
            for key, each in zip(keys, readings, strict=True)
        }
        before = self._before.setdefault(frame, texts)
        self._latest[frame] = texts
        return tuple(
            Variable(
                reading.name,
                reading.text,
                changed=before.get(key, texts[key]) != texts[key] and not reading.missing,
                missing=reading.missing is not None,
                is_number=_is_number(reading),
            )
            for key, reading in zip(keys, readings, strict=True)
        )

    def _displays(self) -> Iterator[Reading]:
        for display in self._session.displays:
            if display.format != "i":
                try:
                    yield self._session.read(display.expression, display.format)
                except InputError:
                    continue  # as in the console, one that is out of scope is passed over

    def _registers(self) -> Iterator[Reading]:
        state = self._session.registers()
        vectors = state.vgprs[:, self._session.lane].tolist()
        for prefix, values in (("v", vectors), ("s", state.scalars[:_SGPR_COUNT].tolist())):
            for index, value in enumerate(values):
                yield Reading(f"${prefix}{index}", f"{prefix}gpr", f"{value:#010x}")
        yield Reading("$vcc", "sgpr", f"{state.vcc:#010x}")
        yield Reading("$scc", "sgpr", str(state.scc))


def _is_number(reading: Reading) -> bool:
    """One that may be worth seeing across the lanes."""
    if reading.type == "vgpr":
        return True
    has_several = reading.text.startswith("{") and "," in reading.text
    if "*" in reading.type or has_several or (value := reading.value) is None:
        return False
    return value.size == 1 and value.dtype.kind in "biuf"
