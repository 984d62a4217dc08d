"""Commands for whole dispatches, and for going from one to the next under `wavedbg exec`."""

from collections.abc import Iterator

from wavedbg.debugger.commands.command import Command, Repeat
from wavedbg.debugger.commands.context import Context, number, path_in
from wavedbg.debugger.commands.reporting import report
from wavedbg.debugger.dispatches import Program, Record
from wavedbg.debugger.names.arguments import element_of_buffer
from wavedbg.debugger.stops import Reason
from wavedbg.errors import InputError
from wavedbg.program import Extent, PreparedLaunch
from wavedbg.text import format_count, format_dimensions, format_table, unquoted

_LATEST = 20


def next_dispatch(context: Context, text: str) -> Iterator[str]:
    program = _program(context)
    if (count := number(text or "1", "a number of dispatches")) < 1:
        raise InputError("the number of dispatches must be positive")
    for _ in range(count):
        yield from program.advance()
        if program.current is None:
            return
    yield f"[In {program.current}]"
    yield report(context, context.debugger.stop)


def finish_dispatch(context: Context, _: str) -> str:
    return report(context, context.debugger.resume())


def detach(context: Context, _: str) -> Iterator[str]:
    if context.program is None:
        raise InputError("there is no program here; 'delete' and then 'continue' finish the kernel")
    return _program(context).detach()


def info_dispatches(context: Context, text: str) -> str:
    if program := context.program:
        records, current = list(program.records), program.current
    else:
        records = [current := Record.of(1, context.debugger.image.launch)]
        current.state = "finished" if context.debugger.finished else "running"
    if text.isdigit():
        if not (shown := [each for each in records if each.number == number(text, "a number")]):
            raise InputError(f"there is no dispatch {text}; so far there are {len(records)}")
    elif text in ("", "all"):
        shown = records if text else records[-_LATEST:]
    else:
        raise InputError("info dispatches takes a dispatch's number, or 'all'")
    heading = ("", "Id", "Kernel", "Groups", "Size", "State", "Details")
    table = format_table([heading, *(_dispatch_row(each, each is current) for each in shown)])
    if text or len(shown) == len(records):
        return table
    return f"{table}\n'info dispatches all' shows the {len(records) - len(shown)} before these."


def info_buffers(context: Context, _: str) -> str:
    context.debugger.progress()  # refuses once the memory has gone
    launch = context.debugger.image.launch
    rows = [_buffer_row(each, launch) for each in launch.extents if each.kind == "argument"]
    if not rows:
        return "The dispatch has no named buffers."
    notes = "Details" if any(row[-1] for row in rows) else ""
    return format_table([("Name", "Type", "Address", "Size", notes), *rows])


def capture(context: Context, text: str) -> str:
    from wavedbg.program.captures.saving import save

    if not unquoted(text):
        raise InputError("capture needs a file")
    debugger, path = context.debugger, path_in(text)
    if history := debugger._execution.history:
        with history.excursion():
            history.seek(0)
            save(debugger.image.launch, path)
    elif debugger.stop.reason is Reason.START:
        save(debugger.image.launch, path)
    else:
        raise InputError("this device keeps no history, so capture only works before a first step")
    return f"Captured the dispatch, as it began, to {path}."


def _program(context: Context) -> Program:
    if context.program is None:
        raise InputError("there are no other dispatches, except under 'wavedbg exec'")
    if context.program.has_ended:
        raise InputError("the program has ended")
    return context.program


def _dispatch_row(record: Record, is_current: bool) -> tuple[str, ...]:
    return (
        "*" * is_current,
        str(record.number),
        record.kernel,
        *map(format_dimensions, (record.groups, record.group_size)),
        record.state,
        ", ".join(f"{name}={value}" for name, value in record.labels.items()),
    )


def _buffer_row(extent: Extent, launch: PreparedLaunch) -> tuple[str, ...]:
    kind = ""
    if (array := launch.buffers.get(extent.name)) is not None:
        element = element_of_buffer(launch, extent.name)
        shape = array.shape if array.itemsize == element.size else [extent.size // element.size]
        kind = element.name + "".join(f"[{size}]" for size in shape)
    name = launch.expression_for(extent.name)
    return name, kind, f"{extent.address:#x}", format_count(extent.size, "byte"), extent.note


COMMANDS = (
    Command(
        "next-dispatch",
        "next-d",
        "[N]",
        next_dispatch,
        "Under `exec`, run to the start of the next dispatch, or the Nth, past any breakpoint.",
        "Only those count that `--kernel` and `--dispatch` pick.",
        aliases=("nd",),
        repeat=Repeat.AGAIN,
    ),
    Command(
        "finish-dispatch",
        "finish-d",
        "",
        finish_dispatch,
        "As `continue`, but stay at the end of this dispatch, to look at its results or go back.",
        repeat=Repeat.AGAIN,
    ),
    Command("detach", "det", "", detach, "Under `exec`, let the program run on to its end."),
    Command(
        "capture",
        "cap",
        "FILE",
        capture,
        "Save this dispatch as it began, for `debug`, `run` and `check` to open later.",
    ),
    Command(
        "info dispatches",
        "i dispat",
        "[N | all]",
        info_dispatches,
        f"List the latest {_LATEST} dispatches, with what the program says of each.",
    ),
    Command("info buffers", "i bu", "", info_buffers, "List the buffers of this dispatch."),
)
