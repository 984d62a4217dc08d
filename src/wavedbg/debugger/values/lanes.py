"""A value across the lanes of a wave, folded so that its pattern shows."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wavedbg.debugger.expressions.datum import Datum
from wavedbg.debugger.values.formats import format_real
from wavedbg.program.datatypes import Encoding, Number, Pointer

_SHORTEST_RUN = 4
_LONGEST_ROW = 8
_ROW_WIDTH = 72


@dataclass(frozen=True)
class LaneRun:
    """Lanes whose values make one line: all equal, evenly spaced, or simply listed."""

    lanes: tuple[int, ...]
    active: bool
    text: str


def fold(
    values: Mapping[int, Datum | str], active: Collection[int], show: Callable[[Datum], str]
) -> list[LaneRun]:
    """A string is why a lane has no value. Active lanes come first."""
    runs: list[LaneRun] = []
    for is_active in (True, False):
        lanes = [lane for lane in values if (lane in active) == is_active]
        data = {lane: datum for lane in lanes if isinstance(datum := values[lane], Datum)}
        texts = {lane: show(datum) for lane, datum in data.items()}
        runs += (LaneRun(each, is_active, text) for each, text in _lines(data, texts))
        if failed := tuple(lane for lane in lanes if lane not in data):
            reasons = {values[lane] for lane in failed}
            first = "" if len(reasons) == 1 else f"lane {failed[0]}: "
            runs.append(LaneRun(failed, is_active, f"<{first}{values[failed[0]]}>"))
    return runs


def _lines(
    data: Mapping[int, Datum], texts: Mapping[int, str]
) -> Iterator[tuple[tuple[int, ...], str]]:
    alike: dict[str, list[int]] = defaultdict(list)
    for lane, text in texts.items():
        alike[text].append(lane)
    if len(alike) * _SHORTEST_RUN <= len(texts):
        yield from ((tuple(lanes), text) for text, lanes in alike.items())
        return
    numbers = {lane: _number(datum) for lane, datum in data.items()}
    lanes, loose = list(texts), list[int]()
    while lanes:
        length, step = _run_length(lanes, texts, numbers)
        if length < _SHORTEST_RUN:
            loose.append(lanes.pop(0))
            continue
        yield from _rows(loose, texts)
        run, lanes, loose = lanes[:length], lanes[length:], []
        first, last = texts[run[0]], texts[run[-1]]
        unit = " bytes" if step and isinstance(data[run[0]].type, Pointer) else ""
        spacing = format_real(step) if isinstance(step, np.floating) else step
        yield tuple(run), f"{first} ... {last}, step {spacing}{unit}" if step else first
    yield from _rows(loose, texts)


def _run_length(
    lanes: Sequence[int], texts: Mapping[int, str], numbers: Mapping[int, Any]
) -> tuple[int, Any]:
    """How many of the first lanes are equal or evenly spaced, and by how much."""
    equal = sum(1 for _ in itertools.takewhile(lambda i: texts[i] == texts[lanes[0]], lanes))
    known = list(itertools.takewhile(lambda n: n is not None, map(numbers.get, lanes)))
    if equal > 1 or len(known) < 2:
        return equal, 0
    with np.errstate(all="ignore"):
        steps = [after - before for before, after in itertools.pairwise(known)]  # type: ignore[operator]
    return 1 + sum(1 for _ in itertools.takewhile(lambda step: step == steps[0], steps)), steps[0]


def _number(datum: Datum) -> Any:
    """None for a value that cannot be part of a progression."""
    kind = datum.type
    if datum.holes or not isinstance(kind, Number | Pointer):
        return None
    if isinstance(kind, Number) and kind.is_float:
        return real if np.isfinite(real := datum.to_numpy()[()]) else None
    is_signed = isinstance(kind, Number) and kind.encoding is Encoding.SIGNED
    return datum.signed if is_signed else datum.unsigned


def _rows(lanes: list[int], texts: Mapping[int, str]) -> Iterator[tuple[tuple[int, ...], str]]:
    widest = max((len(texts[lane]) + 2 for lane in lanes), default=1)
    count = 1 << (max(1, min(_LONGEST_ROW, _ROW_WIDTH // widest)).bit_length() - 1)
    for start in range(0, len(lanes), count):
        row = tuple(lanes[start : start + count])
        shown = [texts[lane] for lane in row]
        yield row, shown[0] if len(set(shown)) == 1 else ", ".join(shown)
