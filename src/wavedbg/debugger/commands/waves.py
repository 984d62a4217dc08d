"""Commands that list waves and lanes, and move the focus."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from wavedbg.debugger.commands.command import Command
from wavedbg.debugger.commands.context import Context, number
from wavedbg.debugger.commands.reporting import report
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.stops import Position
from wavedbg.debugger.workitems import WorkItems, lanes_in
from wavedbg.errors import InputError
from wavedbg.target import Wave, WaveState
from wavedbg.text import (
    format_count,
    format_dimensions,
    format_mask,
    format_ranges,
    format_table,
)

_MOST_ROWS = 40
_MOST_RANGES = 3
_SPAN = r"([0-9]{1,18})(?:-([0-9]{1,18}))?"
_APPLY = re.compile(rf"(?P<which>all\s+|(?:{_SPAN}\s+)+)(?P<command>[a-z].*)")
_STATES = {"ready": WaveState.READY, "barrier": WaveState.AT_BARRIER}


def info_waves(context: Context, text: str) -> str:
    debugger = context.debugger
    waves = debugger.waves()
    alike = defaultdict(list)
    for each in filter(_filter(debugger, text), waves):
        alike[each.id == debugger.wave, each.state, each.pc, each.exec].append(each)
    folds = list(alike.values())
    shown = [f for at, f in enumerate(folds) if at < _MOST_ROWS or f[0].id == debugger.wave]
    heading = ("", "Waves", "Workgroups", "State", "EXEC", "PC", "Where")
    lines = [format_table([heading, *(_row(debugger, fold) for fold in shown)])] if shown else []
    if hidden := sum(map(len, folds)) - sum(map(len, shown)):
        lines.append(f"... and {hidden} more; 'help info waves' lists the filters.")
    if text and not folds:
        lines.append("No running wave matches.")
    dispatch = debugger.image.launch.dispatch
    started = debugger.progress().groups_started * dispatch.waves_per_group
    waiting = dispatch.group_count * dispatch.waves_per_group - started
    lines.append(
        f"{format_count(len(waves), 'wave')} running, {started - len(waves)} finished,"
        f" {waiting} not yet started."
    )
    return "\n".join(lines)


def _filter(debugger: Debugger, text: str) -> Callable[[Wave], bool]:
    word, _, rest = text.partition(" ")
    if not text:
        return lambda _: True
    if text in _STATES:
        return lambda wave: wave.state is _STATES[text]
    if word == "group":
        group = (*_coordinates(rest), 0, 0)[:3]
        return lambda wave: wave.workgroup == group
    if word == "line":
        line = number(rest.strip(), "a line number")
        examples = {wave.pc: wave for wave in debugger.waves()}
        places = {pc for pc, wave in examples.items() if debugger.site_of(wave).line == line}
        return lambda wave: wave.pc in places
    if span := re.fullmatch(_SPAN, text):
        return lambda wave: int(span[1]) <= wave.id <= int(span[2] or span[1])
    raise InputError("info waves takes N, FIRST-LAST, ready, barrier, line N or group X[,Y[,Z]]")


def _row(debugger: Debugger, fold: list[Wave]) -> tuple[str, ...]:
    first, last = fold[0], fold[-1]
    return (
        "*" if first.id == debugger.wave else "",
        format_ranges("", [each.id for each in fold], _MOST_RANGES).partition(" ")[2],
        _span(format_dimensions(first.workgroup), format_dimensions(last.workgroup)),
        first.state,
        format_mask(first.exec, debugger.image.wave_size),
        f"{first.pc:#x}",
        str(debugger.site_of(first)),
    )


def info_lanes(context: Context, _: str) -> str:
    debugger = context.debugger
    position, names = _position(debugger), WorkItems(debugger.image.launch)
    ids = [debugger.work_item(lane) for lane in range(position.wave_size)]

    def kind(lane: int) -> tuple[str, str, object]:
        state = _state(position, lane) if (item := ids[lane]) else "unused"
        return "*" if lane == debugger.lane else "", state, item and item[1:]

    rows = [("", "Lanes", "State", "Work-items")]
    for (mark, state, _row_of_grid), run in itertools.groupby(range(len(ids)), kind):
        lanes = list(run)
        first, last = ids[lanes[0]], ids[lanes[-1]]
        items = _span(names.name(first), names.name(last)) if first and last else ""
        rows.append((mark, _span(str(lanes[0]), str(lanes[-1])), state, items))
    return f"In {position.site}, {position.identity}\n{format_table(rows)}"


def wave(context: Context, text: str) -> str:
    if not text:
        return _whereabouts(context)
    reverse, which = _split_reverse(text)
    return _go(context, number(which, "a wave's number"), None, reverse, f"wave -r {which}")


def lane(context: Context, text: str) -> str:
    if text:
        context.debugger.focus(lane=number(text, "a lane's number"))
    return f"{_lane(context.debugger)} of {_position(context.debugger).identity}"


def wave_apply(context: Context, text: str) -> Iterator[str]:
    debugger = context.debugger
    return _apply(context, text, "wave", list(debugger.wave_ids()))


def lane_apply(context: Context, text: str) -> Iterator[str]:
    return _apply(context, text, "lane", lanes_in(_position(context.debugger).exec))


def _apply(context: Context, text: str, noun: str, present: list[int]) -> Iterator[str]:
    if not (parts := _APPLY.fullmatch(text)):
        raise InputError(f"give 'all' or {noun}s such as 0 2-5, and then a command")
    spans = [(int(low), int(high or low)) for low, high in re.findall(_SPAN, parts["which"])]
    chosen = [n for n in present if not spans or any(low <= n <= high for low, high in spans)]
    if not chosen:
        raise InputError(f"no such {noun} is {'running' if noun == 'wave' else 'active'}")
    debugger, stop = context.debugger, context.debugger.stop
    with debugger.keeping_focus():
        for each in chosen:
            debugger.focus(**{noun: each})
            yield f"{_lane(debugger)}:" if noun == "lane" else f"Wave {each}:"
            yield from context.execute(parts["command"])
            if debugger.stop is not stop or context.quit:
                return


def work_item(context: Context, text: str) -> str:
    if not text:
        return lane(context, "")
    debugger = context.debugger
    reverse, which = _split_reverse(text)
    owner, index = debugger.find_work_item(_coordinates(which))
    shown = _go(context, owner, index, reverse, f"work-item -r {which}")
    return f"{shown}\n{_lane(debugger)} has the focus." if debugger.wave == owner else shown


def _go(context: Context, which: int, index: int | None, reverse: bool, way_back: str) -> str:
    debugger = context.debugger
    if reverse or not debugger.has_started(which):
        return report(context, debugger.visit(which, index, reverse=reverse))
    if which not in debugger.wave_ids():
        offer = f"; '{way_back}' goes back to its start" if debugger.can_reverse else ""
        raise InputError(f"wave {which} has ended{offer}")
    debugger.focus(which, index)
    context.listed = None
    return _whereabouts(context)


def _whereabouts(context: Context) -> str:
    position = _position(context.debugger)
    excerpt = position.excerpt(with_instruction=False)
    return "\n".join([f"In {position.site}, {position.identity}", *excerpt])


def _lane(debugger: Debugger) -> str:
    if (item := debugger.work_item()) is None:
        return f"Lane {debugger.lane} (unused)"
    name = WorkItems(debugger.image.launch).name(item)
    return f"Lane {debugger.lane} ({_state(_position(debugger), debugger.lane)}, work-item {name})"


def _state(position: Position, index: int) -> str:
    return "active" if position.exec >> index & 1 else "inactive"


def _span(first: str, last: str) -> str:
    return first if first == last else f"{first}-{last}"


def _split_reverse(text: str) -> tuple[bool, str]:
    return text.startswith("-r"), text.removeprefix("-r").strip()


def _coordinates(text: str) -> list[int]:
    return [number(part.strip(), "a coordinate") for part in text.strip(" ()").split(",")]


def _position(debugger: Debugger) -> Position:
    if (position := debugger.position) is None:
        raise InputError("no wave is running")
    return position


COMMANDS = (
    Command(
        "info waves",
        "i wav",
        "[FILTER]",
        info_waves,
        "List the running waves, and count the others.",
        "Waves are numbered from 0 through the whole grid. Those that are alike share a row,\n"
        "and `*` marks the focused one. FILTER is `N`, `FIRST-LAST`, `ready`, `barrier`,\n"
        "`line N` or `group X[,Y[,Z]]`.",
        aliases=("info threads", "i th"),
    ),
    Command(
        "info lanes",
        "i la",
        "",
        info_lanes,
        "List the focused wave's lanes, with their work-items.",
    ),
    Command(
        "wave",
        "wave",
        "[-r] [N]",
        wave,
        "Focus a wave, or show where the focused one is.",
        "If it has not started, the kernel runs until it has, passing every breakpoint. `-r`\n"
        "goes back in time to its start, which also reaches a wave that has ended.",
        aliases=("thread", "t"),
    ),
    Command(
        "lane",
        "lane",
        "[N]",
        lane,
        "Focus a lane of the focused wave, or show which is.",
        "A stop moves the focus off a lane for as long as that is inactive.",
    ),
    Command(
        "wave apply",
        "wave a",
        "all | N... COMMAND",
        wave_apply,
        "Run a command in each running wave, or in some.",
        "N may be a range such as `2-5`. A command that runs the kernel is run only once.",
        aliases=("thread apply", "t a"),
    ),
    Command(
        "lane apply",
        "lane a",
        "all | N... COMMAND",
        lane_apply,
        "Run a command in each active lane of the focused wave, or in some.",
    ),
    Command(
        "work-item",
        "wo",
        "[-r] [X[,Y[,Z]]]",
        work_item,
        "Focus the wave and lane that have a global id, as `wave` and `lane` do.",
        aliases=("wi",),
    ),
)
