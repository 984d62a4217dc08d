"""The `info pagetable` command."""

from wavedbg.debugger.commands.command import Command, Takes
from wavedbg.debugger.commands.context import Context
from wavedbg.debugger.names.places import labeller
from wavedbg.errors import InputError
from wavedbg.target import Space
from wavedbg.target.paging import TableEntry
from wavedbg.text import format_table

_SHOWN = 16  # bytes


def info_pagetable(context: Context, text: str) -> str:
    if not text:
        raise InputError("info pagetable needs an address, as in 'info pagetable &x[3]'")
    scope = context.scope
    if (tables := scope.execution.page_tables) is None:
        raise InputError(
            "the software GPU has no page tables, since it maps each buffer to the byte;"
            " a card has them, and so does --device virtual"
        )
    space, address = scope.value(text).address(scope.lane)
    if space is not Space.GLOBAL:
        raise InputError("only global addresses are translated, not those in LDS or scratch")
    found = tables.walk(address)
    lines = [f"{labeller(scope)(space, address)} in VMID {found.vmid}"]
    if found.entries:
        header = ("Level", "Index", "Held at", "Entry", "Points to", "Flags")
        lines.append(format_table([header, *map(_row, found.entries)]))
    if found.physical is None:
        return "\n".join([*lines, "It is not mapped."])
    lines.append(f"It is at {found.physical}, in a page of {_size(found.page_size)}.")
    try:
        data = tables.read(address, min(_SHOWN, found.page_size - address % found.page_size))
        lines.append(f"Memory there holds {data.hex(' ')}")
    except InputError as error:
        lines.append(f"<{error}>")
    return "\n".join(lines)


def _row(entry: TableEntry) -> tuple[str, ...]:
    return (
        entry.level,
        "" if entry.index is None else str(entry.index),
        str(entry.location or "a register"),
        f"{entry.value:#018x}",
        str(entry.target or ""),
        ", ".join(entry.flags),
    )


def _size(size: int) -> str:
    shift = min((size.bit_length() - 1) // 10, 3)
    return f"{size >> 10 * shift} {' KMG'[shift]}iB"


COMMANDS = (
    Command(
        "info pagetable",
        "i pa",
        "ADDRESS",
        info_pagetable,
        "Show how a card translates an address.",
        "It lists the entry at each level of the page tables, the physical address and the size\n"
        "of the page, and reads the bytes there. The software GPU has no page tables.\n"
        "Examples: `info pagetable &y[i]`, `info pagetable $pc`.",
        takes=Takes.EXPRESSION,
    ),
)
