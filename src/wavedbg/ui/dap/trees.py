"""What an editor's variables pane shows: scopes, the rows in them, and the rows in those."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from wavedbg.api import Reading, Session
from wavedbg.errors import InputError
from wavedbg.text import format_dimensions, format_ranges

PAGE = 100  # elements, for an editor that asks for all

_SPECIAL_REGISTERS = ("pc", "exec", "vcc", "scc", "m0", "mode")
_SCALAR_REGISTERS = 106
_POSTFIX = re.compile(r"[\w$]+(?:\.\w+|->\w+|\[\w+\])*")

# Lists rows in the focused frame. Elements alone heed the indices that are wanted.
Branch = Callable[[Session, range], Iterator["Row"]]


@dataclass(frozen=True)
class Row:
    name: str
    expression: str | None = None  # without one, it cannot be changed or watched
    text: str | None = None  # by default, the expression's value
    reading: Reading | None = None  # the expression's value, if that is at hand
    lane: int | None = None  # by default, that of the row above
    branch: Branch | None = None  # by default, the parts of the value


LANE = Row("lane", "$lane")  # to set it is to choose a lane


def locals_(session: Session, _: range) -> Iterator[Row]:
    arguments = session.arguments()
    rows = list(_named([*session.locals(), *arguments]))
    split = len(rows) - len(arguments)
    return iter(rows[split:] + rows[:split])


def globals_(session: Session, _: range) -> Iterator[Row]:
    return _named(session.globals())


def all_lanes(session: Session, wanted: range) -> Iterator[Row]:
    for row in locals_(session, wanted):
        if row.expression and row.reading and not row.reading.missing:
            summary = _folded(session, row.expression)
            yield Row(row.name, text=summary, branch=partial(lanes, row.expression))


def wave(session: Session, _: range) -> Iterator[Row]:
    assert session.wave is not None
    focused, work_item = session.find_wave(session.wave), session.work_item()
    assert focused is not None
    active = [lane for lane in range(_wave_size(session)) if focused.exec >> lane & 1]
    yield Row(LANE.name, LANE.expression, str(session.lane), branch=_work_items)
    yield Row("active", text=format_ranges("lane", active) if active else "no lanes")
    yield Row("work-item", text=format_dimensions(work_item) if work_item else "none")
    yield Row("workgroup", text=format_dimensions(focused.workgroup))
    yield Row("wave", text=f"{focused.id} of {session.wave_count:,}")


def registers(session: Session, _: range) -> Iterator[Row]:
    yield from (Row(name, f"${name}") for name in _SPECIAL_REGISTERS)
    counts = {"s": _SCALAR_REGISTERS, "v": len(session.registers().vgprs)}
    for name, (prefix, count) in zip(("scalar", "vector"), counts.items(), strict=True):
        span = f"{prefix}0-{prefix}{count - 1}"
        yield Row(name, text=span, branch=partial(_numbered_registers, prefix, count))


def members(operand: str, names: tuple[str, ...], session: Session, _: range) -> Iterator[Row]:
    """`operand` ends in `.` or `->`."""
    return (Row(name, operand + name) for name in names)


def elements(
    operand: str, length: int, first: int, session: Session, wanted: range
) -> Iterator[Row]:
    page = range(first, length)[wanted.start :][: len(wanted) or PAGE]
    yield from (Row(f"[{index}]", f"{operand}[{index}]") for index in page)
    if not wanted and page and page.stop < length:
        rest = partial(elements, operand, length, page.stop)
        yield Row("more", text=f"[{page.stop}] to [{length - 1}]", branch=rest)


def lanes(expression: str, session: Session, _: range) -> Iterator[Row]:
    # A bare vector register would be read as a list of all its lanes.
    own = f"({expression})" if expression.strip().startswith("$") else expression
    return (Row(f"lane {lane}", own, lane=lane) for lane in range(_wave_size(session)))


def as_operand(expression: str) -> str:
    return expression if _POSTFIX.fullmatch(expression) else f"({expression})"


def _named(readings: list[Reading]) -> Iterator[Row]:
    """Given innermost first, since a name reaches only the first variable that has it."""
    names: list[str] = []
    for reading in readings:
        name = reading.name
        if hidden := names.count(name):
            yield Row(f"{name} (outer{f' {hidden}' * (hidden > 1)})", reading=reading)
        else:
            yield Row(name, name, reading=reading)
        names.append(name)


def _folded(session: Session, expression: str) -> str:
    try:
        runs = [run for run in session.read_lanes(expression) if run.active]
    except InputError as error:
        return f"<{error}>"
    if len(runs) == 1:
        return runs[0].text
    return "; ".join(f"{format_ranges('lane', run.lanes)}: {run.text}" for run in runs)


def _work_items(session: Session, _: range) -> Iterator[Row]:
    for lane in range(_wave_size(session)):
        if work_item := session.work_item(lane):
            yield Row(f"lane {lane}", text=f"work-item {format_dimensions(work_item)}")


def _numbered_registers(prefix: str, count: int, session: Session, _: range) -> Iterator[Row]:
    return (Row(f"{prefix}{number}", f"${prefix}{number}") for number in range(count))


def _wave_size(session: Session) -> int:
    return int(session.registers().vgprs.shape[1])
