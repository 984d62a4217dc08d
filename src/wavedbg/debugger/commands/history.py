"""Commands that go back in time."""

from functools import partial

from wavedbg.debugger.commands.command import Command, Repeat
from wavedbg.debugger.commands.context import Context, number
from wavedbg.debugger.commands.reporting import report
from wavedbg.debugger.commands.running import continue_, counted, finish
from wavedbg.debugger.debugger import Debugger
from wavedbg.errors import InputError


def record(context: Context, text: str) -> str:
    if not context.debugger.can_reverse:
        raise InputError("this device keeps no history")
    if text not in ("", "full"):
        raise InputError("history is always kept, so there is nothing to stop, save or choose")
    return "History is kept from the kernel's start."


def goto(context: Context, text: str) -> str:
    if not text:
        return f"This is moment {context.debugger.moment}."
    return report(context, context.debugger.go_to(number(text, "a moment")))


COMMANDS = (
    Command(
        "reverse-continue",
        "reverse-c",
        "[N]",
        partial(continue_, reverse=True),
        "Go back to the latest breakpoint or watchpoint, or to the start.",
        "Like the other reverse commands, it also works after a fault and at the kernel's end.",
        aliases=("rc",),
        repeat=Repeat.AGAIN,
    ),
    Command(
        "reverse-step",
        "reverse-step",
        "[N]",
        counted(Debugger.step, reverse=True),
        "Go back to the start of the line before, into your functions.",
        "From the middle of a line, it goes to that line's start.",
        aliases=("rs",),
        repeat=Repeat.AGAIN,
    ),
    Command(
        "reverse-next",
        "reverse-next",
        "[N]",
        counted(Debugger.next, reverse=True),
        "Go back to the start of the line before, over calls.",
        aliases=("rn",),
        repeat=Repeat.AGAIN,
    ),
    Command(
        "reverse-stepi",
        "reverse-stepi",
        "[N]",
        counted(Debugger.step_instruction, reverse=True),
        "Undo the focused wave's last instruction, or N.",
        aliases=("rsi",),
        repeat=Repeat.AGAIN,
    ),
    Command(
        "reverse-nexti",
        "reverse-nexti",
        "[N]",
        counted(Debugger.next_instruction, reverse=True),
        "Undo one instruction, or N, counting a call as one.",
        aliases=("rni",),
        repeat=Repeat.AGAIN,
    ),
    Command(
        "reverse-finish",
        "reverse-f",
        "",
        partial(finish, reverse=True),
        "Go back to where the selected frame was called.",
        repeat=Repeat.AGAIN,
    ),
    Command(
        "goto",
        "goto",
        "[MOMENT]",
        goto,
        "Go back or forward to a moment, passing every breakpoint; or show the present one.",
        "Moments count the instructions of all waves. They are the same in every session of one\n"
        "build and seed until you step or edit, so `wavedbg check` names its findings by them.",
    ),
    Command("record", "rec", "[full]", record, "Do nothing: history is always kept."),
)
