"""What follows any command that runs the kernel."""

from wavedbg.debugger.commands.context import Context
from wavedbg.debugger.commands.displays import displayed
from wavedbg.debugger.stops import Stop


def report(context: Context, stop: Stop) -> str:
    """The text of a stop. Its breakpoints' commands become due."""
    context.listed = None
    context.due = [line for lines in stop.commands for line in lines if line != "silent"]
    if stop.commands and all(lines[:1] == ("silent",) for lines in stop.commands):
        return stop.printed
    return "\n".join(filter(None, [str(stop), displayed(context)]))
