"""Commands that list waves and move the focus."""

from wavedbg.debugger.commands.context import Context, number
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.stops import Position
from wavedbg.errors import InputError
from wavedbg.target import Wave
from wavedbg.text import format_count, format_dimensions, format_mask, format_table

_MOST_WAVES = 64


def info_waves(context: Context, _: str) -> str:
    debugger = context.debugger
    waves = debugger.waves()
    shown = [w for index, w in enumerate(waves) if index < _MOST_WAVES or w.id == debugger.wave]
    heading = ("", "Wave", "Workgroup", "State", "EXEC", "PC", "Where")
    lines = [format_table([heading, *(_row(debugger, wave) for wave in shown)])] if waves else []
    groups, progress = debugger.image.launch.dispatch.group_count, debugger.progress()
    hidden = f" ({len(waves) - len(shown)} not shown)" if len(shown) < len(waves) else ""
    lines.append(
        f"{format_count(len(waves), 'wave')} running{hidden}. Workgroups:"
        f" {progress.groups_finished} finished, {groups - progress.groups_started} yet to start."
    )
    return "\n".join(lines)


def _row(debugger: Debugger, wave: Wave) -> tuple[str, ...]:
    return (
        "*" if wave.id == debugger.wave else "",
        str(wave.id),
        format_dimensions(wave.group),
        wave.state,
        format_mask(wave.exec, debugger.image.wave_size),
        f"{wave.pc:#x}",
        str(debugger.site_of(wave)),
    )


def wave(context: Context, text: str) -> str:
    if text:
        context.debugger.focus(wave=number(text, "a wave's number"))
        context.listed = None
    position = _position(context.debugger)
    excerpt = position.excerpt(with_instruction=False)
    return "\n".join([f"In {position.site}, {position.identity}", *excerpt])


def lane(context: Context, text: str) -> str:
    debugger = context.debugger
    if text:
        debugger.focus(lane=number(text, "a lane's number"))
    position = _position(debugger)
    state = "active" if position.exec >> debugger.lane & 1 else "inactive"
    return f"Lane {debugger.lane} ({state}) of {position.identity}"


def _position(debugger: Debugger) -> Position:
    if (position := debugger.position) is None:
        raise InputError("no wave is running")
    return position
