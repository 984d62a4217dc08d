"""Commands that show the stack and select a frame."""

from dataclasses import replace

from wavedbg.debugger.commands.context import Context, number
from wavedbg.debugger.formats import format_value
from wavedbg.debugger.inspection import labeller
from wavedbg.debugger.scope import Scope, Value
from wavedbg.debugger.stack import StackFrame
from wavedbg.errors import InputError
from wavedbg.program.datatypes import Number, Pointer


def backtrace(context: Context, text: str) -> str:
    frames = context.debugger.backtrace()
    count = number(text.removeprefix("-"), "a number of frames") if text else len(frames)
    shown = frames[max(len(frames) - count, 0) :] if text.startswith("-") else frames[:count]
    scope = context.scope
    lines = [_heading(scope, each) for each in shown]
    if shown and shown[-1] is not frames[-1]:
        lines.append("(More frames follow.)")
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
