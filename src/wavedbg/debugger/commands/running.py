"""Commands that run the kernel, forward and backward."""

from collections.abc import Callable
from typing import Protocol

from wavedbg.debugger.commands.context import Context, number
from wavedbg.debugger.commands.data import displayed
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.stops import Stop
from wavedbg.errors import InputError

_Command = Callable[[Context, str], str]


class _Motion(Protocol):
    def __call__(self, debugger: Debugger, count: int, /, *, reverse: bool) -> Stop: ...


def report(context: Context, stop: Stop) -> str:
    """Every command that runs the kernel ends with this."""
    context.listed = None
    context.due = [line for lines in stop.commands for line in lines if line != "silent"]
    if stop.commands and all(lines[:1] == ("silent",) for lines in stop.commands):
        return stop.printed
    return "\n".join(filter(None, [str(stop), displayed(context)]))


def counted(motion: _Motion, *, reverse: bool = False) -> _Command:
    def command(context: Context, text: str) -> str:
        count = number(text or "1", "a number of steps")
        return report(context, motion(context.debugger, count, reverse=reverse))

    return command


def continue_(context: Context, text: str, *, reverse: bool = False) -> str:
    debugger = context.debugger
    if text:
        count = number(text, "a number of hits")
        present = {each.number for each in (*debugger.breakpoints, *debugger.watchpoints)}
        if not (current := present.intersection(debugger.stop.breakpoints)):
            raise InputError("a count needs a stop at a breakpoint, whose hits it counts")
        for each in current:
            debugger.ignore(each, max(count - 1, 0))
    return report(context, debugger.resume(reverse=reverse))


def finish(context: Context, _: str, *, reverse: bool = False) -> str:
    frame = context.debugger.frame
    stop = context.debugger.finish(reverse=reverse)
    heading = "Run back to the call of" if reverse else "Run till exit from"
    return f"{heading} #{frame.level}  {frame.site}\n{report(context, stop)}"


def until(context: Context, text: str) -> str:
    return report(context, context.debugger.until(text or None))


def advance(context: Context, text: str) -> str:
    if not text:
        raise InputError("advance needs a location")
    return report(context, context.debugger.advance(text))


def run(context: Context, _: str) -> str:
    context.debugger.restart()
    return report(context, context.debugger.resume())


def start(context: Context, _: str) -> str:
    debugger = context.debugger
    stop = debugger.restart()
    first = debugger.locate(debugger.image.launch.kernel.linkage_name).addresses
    return report(context, stop if debugger.pc in first else debugger.advance(f"*{first[0]}"))


def starti(context: Context, _: str) -> str:
    return report(context, context.debugger.restart())


def quit_(context: Context, _: str) -> str:
    context.quit = True
    return ""
