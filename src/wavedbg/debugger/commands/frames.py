"""Commands that show the stack and select a frame."""

from wavedbg.debugger.commands.context import Context, number
from wavedbg.debugger.stack import StackFrame
from wavedbg.errors import InputError


def backtrace(context: Context, text: str) -> str:
    frames = context.debugger.backtrace()
    count = number(text.removeprefix("-"), "a number of frames") if text else len(frames)
    shown = frames[max(len(frames) - count, 0) :] if text.startswith("-") else frames[:count]
    lines = list(map(_heading, shown))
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
    return "\n".join([_heading(selected), *selected.site.excerpt()])


def _heading(frame: StackFrame) -> str:
    return f"#{frame.level:<2} {frame.site}{' (inlined)' if frame.inlined else ''}"
