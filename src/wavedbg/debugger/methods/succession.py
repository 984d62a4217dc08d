"""What the session of one dispatch leaves to that of the next."""

from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.stopping.standing import StandingBreakpoint


def begin(first: Debugger) -> None:
    first._keeps_breakpoints = True


def retire(debugger: Debugger, why: str) -> list[int]:
    """Close it, so that it answers with `why`. Gives the watchpoints that end with it."""
    ended = [each.number for each in debugger.watchpoints]
    debugger.delete_breakpoints(*ended)
    for each in standing(debugger):
        each.leave()
    _ = debugger.stop  # worked out on first use, from what is about to go
    debugger.close()
    debugger._why_closed = why
    return ended


def hand_over(old: Debugger, new: Debugger) -> None:
    """Breakpoints, displays, settings and the history of values."""
    begin(new)
    new._triggers.inherit(old._triggers)
    new.style, new._saved = old.style, old._saved
    new._displays, new._display_numbers = old._displays, old._display_numbers
    for each in standing(new):
        each.place_again(new.locate, new._scope())


def standing(debugger: Debugger) -> list[StandingBreakpoint]:
    return [each for each in debugger.breakpoints if isinstance(each, StandingBreakpoint)]
