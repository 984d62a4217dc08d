"""Commands that run the kernel. `set exec-direction` turns most of them round."""

from collections.abc import Callable, Iterator
from typing import Protocol

from wavedbg.debugger.commands.command import Command, Repeat, Takes
from wavedbg.debugger.commands.context import Context, number
from wavedbg.debugger.commands.reporting import report
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.dispatches import Program
from wavedbg.debugger.stops import Reason, Stop
from wavedbg.errors import InputError

_Command = Callable[[Context, str], str]


class _Motion(Protocol):
    def __call__(self, debugger: Debugger, count: int, /, *, reverse: bool) -> Stop: ...


def counted(motion: _Motion, *, reverse: bool = False) -> _Command:
    def command(context: Context, text: str) -> str:
        count = number(text or "1", "a number of steps")
        return report(context, motion(context.debugger, count, reverse=reverse or context.reverse))

    return command


def continue_(context: Context, text: str, *, reverse: bool = False) -> str | Iterator[str]:
    debugger = context.debugger
    if text:
        count = number(text, "a number of hits")
        present = {each.number for each in (*debugger.breakpoints, *debugger.watchpoints)}
        if not (current := present.intersection(debugger.stop.breakpoints)):
            raise InputError("a count needs a stop at a breakpoint, whose hits it counts")
        for each in current:
            debugger.ignore(each, max(count - 1, 0))
    if context.program and not (reverse or context.reverse):
        return _through(context.program, context)
    return report(context, debugger.resume(reverse=reverse or context.reverse))


def _through(program: Program, context: Context) -> Iterator[str]:
    """As in gdb, going on from a fault that is still there lets the program have it."""
    if program.has_ended:
        raise InputError("the program has ended")
    began, before = program.current, context.debugger.stop
    is_done = began is None or before.reason is Reason.FINISHED
    while True:
        if is_done:
            yield from program.advance()
            if program.current is None:
                return
        stop = context.debugger.resume()
        is_same = program.current is began and str(stop.fault) == str(before.fault)
        is_stuck = is_same and stop.reason is Reason.FAULT
        is_done = is_stuck or (stop.reason is Reason.FINISHED and program.may_stop_again)
        if stop.was_interrupted or not is_done:
            break
        yield stop.printed
    if program.current is not began:
        yield f"[In {program.current}]"
    yield report(context, stop)


def finish(context: Context, _: str, *, reverse: bool = False) -> str:
    frame, reverse = context.debugger.frame, reverse or context.reverse
    stop = context.debugger.finish(reverse=reverse)
    heading = "Run back to the call of" if reverse else "Run till exit from"
    return f"{heading} #{frame.level}  {frame.site}\n{report(context, stop)}"


def until(context: Context, text: str) -> str:
    _require_forward(context)
    return report(context, context.debugger.until(text or None))


def advance(context: Context, text: str) -> str:
    if not text:
        raise InputError("advance needs a location")
    _require_forward(context)
    return report(context, context.debugger.advance(text))


def _require_forward(context: Context) -> None:
    if context.reverse:
        raise InputError("it only goes forward; use tbreak and continue, or set exec-direction")


def run(context: Context, _: str) -> str | Iterator[str]:
    context.debugger.restart()
    if context.program:
        return _through(context.program, context)
    return report(context, context.debugger.resume())


def start(context: Context, _: str) -> str:
    debugger = context.debugger
    stop = debugger.restart()
    first = debugger.locate(debugger.image.launch.kernel.linkage_name).addresses
    return report(context, stop if debugger.pc in first else debugger.advance(f"*{first[0]}"))


def starti(context: Context, _: str) -> str:
    return report(context, context.debugger.restart())


def kill(context: Context, _: str) -> str:
    context.debugger.restart()
    context.listed = None
    return "The run is abandoned, and the launch is back at its start."


def info_findings(context: Context, _: str) -> str:
    reports = (
        f"{each.report}\n  To go there: goto {each.moment}" for each in context.debugger.findings
    )
    return "\n\n".join(reports) or "No findings. A fault is not one, but stops the run by itself."


def info_program(context: Context, _: str) -> str:
    return context.debugger.stop.report


COMMANDS = (
    Command(
        "continue",
        "cont",
        "[N]",
        continue_,
        "Run until a breakpoint, a watchpoint, a finding, a fault, Ctrl-C or the end.",
        "Each wave that reaches a breakpoint stops there in turn. With N, the breakpoint of\n"
        "this stop is ignored until its Nth hit from now. Under `exec` it goes on into later\n"
        "dispatches.",
        aliases=("c",),
        repeat=Repeat.AGAIN,
    ),
    Command(
        "info findings",
        "i fi",
        "",
        info_findings,
        "List what the checks find in the whole run, under `debug --check`.",
        "A fault is not listed, since it stops the run by itself.",
    ),
    Command(
        "step",
        "step",
        "[N]",
        counted(Debugger.step),
        "Run the focused wave to another line, going into your functions.",
        "Library code is stepped over, and so is a line that runs with no active lane.",
        aliases=("s",),
        repeat=Repeat.AGAIN,
    ),
    Command(
        "next",
        "next",
        "[N]",
        counted(Debugger.next),
        "Run the focused wave to another line, going over calls.",
        aliases=("n",),
        repeat=Repeat.AGAIN,
    ),
    Command(
        "stepi",
        "stepi",
        "[N]",
        counted(Debugger.step_instruction),
        "Run one instruction of the focused wave, or N.",
        "Other waves run only while this one waits for them, as at a barrier.",
        aliases=("si",),
        repeat=Repeat.AGAIN,
    ),
    Command(
        "nexti",
        "nexti",
        "[N]",
        counted(Debugger.next_instruction),
        "Run one instruction, or N, counting a call as one.",
        aliases=("ni",),
        repeat=Repeat.AGAIN,
    ),
    Command(
        "finish",
        "fin",
        "",
        finish,
        "Run until the selected frame returns.",
        repeat=Repeat.AGAIN,
    ),
    Command(
        "until",
        "unt",
        "[LOCATION]",
        until,
        "Run to the next line without going round a loop again, or to a location.",
        "With LOCATION it is like `advance`, but does not stop in a recursive call.",
        aliases=("u",),
        repeat=Repeat.AGAIN,
        takes=Takes.LOCATION,
    ),
    Command(
        "advance",
        "adv",
        "LOCATION",
        advance,
        "Run the focused wave to a location, or until the selected frame returns.",
        repeat=Repeat.AGAIN,
        takes=Takes.LOCATION,
    ),
    Command(
        "run",
        "run",
        "",
        run,
        "Start again, and run as `continue` does.",
        "Memory goes back to what it held at the launch, and edits and hit counts are dropped.",
        aliases=("r",),
    ),
    Command("start", "start", "", start, "Start again, and stop at the first line."),
    Command(
        "starti",
        "starti",
        "",
        starti,
        "Start again, and stop before the first instruction.",
    ),
    Command("kill", "k", "", kill, "Abandon the run, and put memory back as it was at the launch."),
    Command("info program", "i prog", "", info_program, "Show the latest stop again."),
)
