"""Commands that show the stack and select a frame."""

import textwrap
from dataclasses import replace

from wavedbg.debugger.calls.stack import StackFrame
from wavedbg.debugger.commands.command import Command, Repeat
from wavedbg.debugger.commands.context import Context, number
from wavedbg.debugger.names.places import labeller
from wavedbg.debugger.scope import Scope, Value
from wavedbg.debugger.values.formats import format_value
from wavedbg.errors import InputError
from wavedbg.program.datatypes import Number, Pointer
from wavedbg.target import Space

_FULL = {"full", "-full"}


def backtrace(context: Context, text: str) -> str:
    words = text.split()
    text = " ".join(word for word in words if word not in _FULL)
    frames = context.debugger.backtrace()
    count = number(text.removeprefix("-"), "a number of frames") if text else len(frames)
    shown = frames[max(len(frames) - count, 0) :] if text.startswith("-") else frames[:count]
    scope = context.scope
    lines = []
    for each in shown:
        lines.append(_heading(scope, each))
        if _FULL.intersection(words):
            lines += (textwrap.indent(line, " " * 8) for line in _locals(context, each))
    if shown and shown[-1] is not frames[-1]:
        lines.append("(More frames follow.)")
    return "\n".join(lines)


def _locals(context: Context, frame: StackFrame) -> list[str]:
    with context.debugger.keeping_focus():
        context.debugger.select_frame(frame.level)
        return [*map(str, context.debugger.locals())] or ["No locals."]


def info_frame(context: Context, _: str) -> str:
    debugger = context.debugger
    selected, frames = debugger.frame, debugger.backtrace()
    lines = [
        _heading(context.scope, selected),
        f"pc = {debugger.image.label(Space.GLOBAL, selected.pc)}",
    ]
    for caller in frames[selected.level + 1 :][:1]:
        returns = f"returns to {debugger.image.label(Space.GLOBAL, caller.pc)} in"
        lines.append(f"{'inlined into' if selected.inlined else returns} {caller.site}")
    return "\n".join(lines)


def frame(context: Context, text: str) -> str:
    return _select(
        context, number(text, "a frame's number") if text else context.debugger.frame.level
    )


def up(context: Context, text: str) -> str:
    level, outermost = context.debugger.frame.level, len(context.debugger.backtrace()) - 1
    if level == outermost:
        raise InputError("this is the outermost frame")
    return _select(context, min(level + number(text or "1", "a number of frames"), outermost))


def down(context: Context, text: str) -> str:
    if (level := context.debugger.frame.level) == 0:
        raise InputError("this is the innermost frame")
    return _select(context, max(level - number(text or "1", "a number of frames"), 0))


def _select(context: Context, level: int) -> str:
    selected = context.debugger.select_frame(level)
    context.listed = None
    return "\n".join([_heading(context.scope, selected), *selected.site.excerpt()])


def _heading(scope: Scope, frame: StackFrame) -> str:
    scope = replace(scope, frame=frame)
    arguments = (f"{name}={_brief(Value(scope, term))}" for name, term in scope.source.parameters())
    site = replace(frame.site, function=f"{frame.function or '??'} ({', '.join(arguments)})")
    return f"#{frame.level:<2} {site}{' (inlined)' if frame.inlined else ''}"


def _brief(value: Value) -> str:
    if not isinstance(value.type, Number | Pointer):
        return "..."
    try:
        datum = value.datum(value.scope.lane)
    except InputError:
        return "<unreadable>"
    return "<no value here>" if datum.gap() else format_value(datum, None, labeller(value.scope))


COMMANDS = (
    Command(
        "backtrace",
        "ba",
        "[full] [N | -N]",
        backtrace,
        "List the focused wave's frames, or the innermost or outermost N.",
        "`full` adds each frame's variables.",
        aliases=("bt", "where", "info stack", "i s"),
    ),
    Command(
        "frame",
        "f",
        "[N]",
        frame,
        "Select the frame in which names are looked up, or show it.",
    ),
    Command("up", "up", "[N]", up, "Select the caller's frame.", repeat=Repeat.AGAIN),
    Command("down", "dow", "[N]", down, "Select the callee's.", repeat=Repeat.AGAIN),
    Command("info frame", "i f", "", info_frame, "Show the selected frame's pc and its caller."),
)
