"""Commands that choose where the kernel stops."""

import re
from collections.abc import Iterator
from functools import partial

from wavedbg.debugger.code.image import Site
from wavedbg.debugger.commands.command import Command, Takes
from wavedbg.debugger.commands.context import Context, Recording, number
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.stopping.breakpoints import Breakpoint
from wavedbg.debugger.stopping.standing import StandingBreakpoint
from wavedbg.debugger.stopping.watchpoints import Watchpoint
from wavedbg.errors import InputError
from wavedbg.text import format_count, format_ranges, format_table

_WATCH_COMMANDS = {"write": "watch", "read": "rwatch", "access": "awatch"}
_MOST_ADDRESSES = 2
_WHOSE = re.compile(r"(?:^|\s+)(thread|wave|lane)\s+([0-9]+)$")


def break_(context: Context, text: str, *, temporary: bool = False) -> str:
    location, condition = _split_condition(text)
    added = context.debugger.add_breakpoint(location or "*$pc", condition, temporary=temporary)
    return _announce("Temporary breakpoint" if temporary else "Breakpoint", added)


def dprintf(context: Context, text: str) -> str:
    if not (parts := re.fullmatch(r'([^"]+?)\s*,\s*(".*)', text, re.DOTALL)):
        raise InputError('dprintf takes LOCATION,"FORMAT",EXPRESSION...')
    return _announce("Dprintf", context.debugger.add_breakpoint(parts[1], message=parts[2]))


def watch(context: Context, text: str, *, on: str) -> str:
    expression, condition = _split_condition(re.sub(r"^-l(ocation)?\s+", "", text))
    if not expression:
        raise InputError(f"{_WATCH_COMMANDS[on]} needs an expression")
    added = context.debugger.add_watchpoint(expression, condition, on=on)
    return f"Watchpoint {added.number}: {added.expression} ({added.place})"


def condition(context: Context, text: str) -> str:
    first, _, rest = text.partition(" ")
    which = number(first, "a breakpoint's number")
    context.debugger.set_condition(which, rest.strip() or None)
    return "" if rest.strip() else f"Breakpoint {which} is now unconditional."


def ignore(context: Context, text: str) -> str:
    if len(words := text.split()) != 2:
        raise InputError("ignore takes a breakpoint's number and a count")
    which, count = number(words[0], "a breakpoint's number"), number(words[1], "a count")
    context.debugger.ignore(which, count)
    return f"Will ignore the next {format_count(count, 'hit')} of breakpoint {which}."


def commands(context: Context, text: str) -> str:
    if not (numbers := _numbers(context.debugger, text)):
        raise InputError("there are no breakpoints")
    context.recording = Recording(numbers if text else numbers[-1:], [])
    return ""


def delete(context: Context, text: str) -> str:
    context.debugger.delete_breakpoints(*_numbers(context.debugger, text))
    return ""


def clear(context: Context, text: str) -> str:
    debugger = context.debugger
    site = debugger.locate(text).site if text else debugger.frame.site
    numbers = [
        each.number
        for each in debugger.breakpoints
        if site.address in each.addresses
        or (site.line and not text.startswith("*") and _line(each.site) == _line(site))
    ]
    if not numbers:
        raise InputError(f"there is no breakpoint in {site}")
    debugger.delete_breakpoints(*numbers)
    return f"Deleted {format_ranges('breakpoint', numbers)}."


def enable(context: Context, text: str, *, enabled: bool = True) -> str:
    context.debugger.enable_breakpoints(*_numbers(context.debugger, text), enabled=enabled)
    return ""


def info_breakpoints(context: Context, text: str) -> str:
    debugger = context.debugger
    wanted = _numbers(debugger, text)
    return _table([each for each in _all(debugger) if each.number in wanted]) or "No breakpoints."


def info_watchpoints(context: Context, _: str) -> str:
    return _table([*context.debugger.watchpoints]) or "No watchpoints."


def _announce(title: str, added: Breakpoint) -> str:
    if isinstance(added, StandingBreakpoint) and added.pending:
        return f"{title} {added.number} ({added.location}) is pending; here, {added.pending}."
    places = f" ({len(added.addresses)} places)" if len(added.addresses) > 1 else ""
    return f"{title} {added.number} at {added.site.address:#x}: {added.site}{places}"


def _split_condition(text: str) -> tuple[str, str | None]:
    """`wave N` and `lane N` before the `if` become part of the condition."""
    subject, *rest = re.split(r"(?:^|\s+)if\b\s*", text, maxsplit=1)
    if rest == [""]:
        raise InputError("'if' needs a condition")
    tests: list[str] = []
    while whose := _WHOSE.search(subject):
        tests.insert(0, f"${'lane' if whose[1] == 'lane' else 'wave'} == {whose[2]}")
        subject = subject[: whose.start()]
    tests += [f"({given})" if tests else given for given in rest]
    return subject, " && ".join(tests) or None


def _line(site: Site) -> tuple[str | None, int | None]:
    return site.file, site.line


def _all(debugger: Debugger) -> list[Breakpoint | Watchpoint]:
    found: list[Breakpoint | Watchpoint] = [*debugger.breakpoints, *debugger.watchpoints]
    return sorted(found, key=lambda each: each.number)


def _numbers(debugger: Debugger, text: str) -> list[int]:
    """From words such as `2` and `4-6`; all of them if there is no word."""
    known = [each.number for each in _all(debugger)]
    words = text.split()
    if words and "breakpoints".startswith(words[0]):  # as in `delete breakpoints 2`
        del words[0]
    chosen = [] if words else known
    for word in words:
        first, _, last = word.partition("-")
        low, high = (number(end, "a breakpoint's number") for end in (first, last or first))
        if not (within := [each for each in known if low <= each <= high]):
            raise InputError(f"there is no breakpoint {word}")
        chosen += within
    return chosen


def _table(triggers: list[Breakpoint | Watchpoint]) -> str:
    heading = ("Num", "Type", "Enabled", "Hits", "Address", "What")
    first, *rows = format_table([heading, *map(_row, triggers)]).split("\n")
    lines = (line for row, each in zip(rows, triggers, strict=True) for line in (row, *_more(each)))
    return "\n".join([first, *lines]) if rows else ""


def _row(each: Breakpoint | Watchpoint) -> tuple[str, ...]:
    if isinstance(each, Watchpoint):
        kind, address, what = _WATCH_COMMANDS[each.on], each.place, each.expression
    else:
        kind = "dprintf" if each.message else "tbreak" if each.temporary else "break"
        many = len(each.addresses) > _MOST_ADDRESSES
        address = f"{len(each.addresses)} places" if many else ", ".join(map(hex, each.addresses))
        what = str(each.site)
        if isinstance(each, StandingBreakpoint) and each.pending:
            address, what = "<pending>", each.location
    what += f" if {each.condition}" if each.condition else ""
    return str(each.number), kind, "yes" if each.enabled else "no", str(each.hits), address, what


def _more(each: Breakpoint | Watchpoint) -> Iterator[str]:
    if each.ignore_count:
        yield f"     will ignore the next {format_count(each.ignore_count, 'hit')}"
    if isinstance(each, Breakpoint) and each.message:
        yield f"     printf {each.message}"
    yield from (f"     {line}" for line in each.commands)


COMMANDS = (
    Command(
        "break",
        "b",
        "[LOCATION] [if CONDITION]",
        break_,
        "Stop at a line, function or address.",
        "LOCATION is `[FILE:]LINE`, `[FILE:]FUNCTION`, `+LINES`, `-LINES` or `*ADDRESS`, and by\n"
        "default the next instruction. A line without code stands for the next that has some.\n"
        "An address may be one that `wavedbg disasm` prints. With a condition, a wave stops if\n"
        "it holds in an active lane, and the first such lane takes the focus. `wave N` (or\n"
        "`thread N`) and `lane N` before any `if` are conditions too, as they are for `watch`.",
        takes=Takes.LOCATION,
    ),
    Command(
        "tbreak",
        "tb",
        "[LOCATION] [if CONDITION]",
        partial(break_, temporary=True),
        "Set a breakpoint that is deleted at its first stop.",
        takes=Takes.LOCATION,
    ),
    Command(
        "dprintf",
        "dp",
        'LOCATION,"FORMAT"[,EXPRESSION]...',
        dprintf,
        "Print a message for each active lane at a location, and go on.",
        "It is a breakpoint, so `condition` can choose the lanes. FORMAT is `printf`'s.",
        takes=Takes.LOCATION,
    ),
    Command(
        "watch",
        "wat",
        "EXPRESSION [if CONDITION]",
        partial(watch, on="write"),
        "Stop when memory, a variable or a register changes.",
        "The address is worked out now. Global memory is watched in every wave, LDS in the\n"
        "focused workgroup, a local variable in the focused lane, and a register in the\n"
        "focused wave. `watch *out@64` watches 64 elements.",
        takes=Takes.EXPRESSION,
    ),
    Command(
        "rwatch",
        "rw",
        "EXPRESSION [if CONDITION]",
        partial(watch, on="read"),
        "Stop when it is read.",
        takes=Takes.EXPRESSION,
    ),
    Command(
        "awatch",
        "aw",
        "EXPRESSION [if CONDITION]",
        partial(watch, on="access"),
        "Stop when it is read or written.",
        takes=Takes.EXPRESSION,
    ),
    Command(
        "condition",
        "cond",
        "N [CONDITION]",
        condition,
        "Change or remove the condition of a breakpoint or watchpoint.",
        takes=Takes.EXPRESSION,
    ),
    Command("ignore", "ig", "N COUNT", ignore, "Pass a breakpoint's next COUNT hits."),
    Command(
        "commands",
        "comm",
        "[N]...",
        commands,
        "Give commands to run at a breakpoint's stops, by default the latest one's.",
        "They follow, one to a line, up to `end`. `silent` as the first hides the stop. A\n"
        "command that runs the kernel, such as `continue`, is the last to be run.",
    ),
    Command(
        "enable",
        "en",
        "[N]...",
        enable,
        "Enable breakpoints and watchpoints by number, or all of them.",
    ),
    Command(
        "disable",
        "disab",
        "[N]...",
        partial(enable, enabled=False),
        "Disable them.",
        aliases=("dis", "disa"),
    ),
    Command(
        "delete",
        "d",
        "[N]...",
        delete,
        "Delete them.",
        "Here and above, N may be a range such as `2-4`.",
    ),
    Command(
        "clear",
        "cl",
        "[LOCATION]",
        clear,
        "Delete the breakpoints at a location, by default the current line.",
        takes=Takes.LOCATION,
    ),
    Command(
        "info breakpoints",
        "i b",
        "[N]...",
        info_breakpoints,
        "List the breakpoints and watchpoints, with their hits.",
    ),
    Command(
        "info watchpoints",
        "i wat",
        "",
        info_watchpoints,
        "List the watchpoints.",
    ),
)
