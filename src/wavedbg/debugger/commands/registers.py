"""The `info registers` command."""

from wavedbg.debugger.commands.command import Command, Takes
from wavedbg.debugger.commands.context import Context
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.names import registers
from wavedbg.errors import InputError
from wavedbg.text import format_table

_REGISTERS_PER_ROW = 4


def info_registers(context: Context, text: str) -> str:
    debugger = context.debugger
    names = [word.removeprefix("$") for word in text.split()]
    if names:
        return _register_table(debugger, names)
    state, launch = debugger.registers(), context.scope.image.launch
    sgprs = min(launch.kernel.sgpr_count or registers.SGPR_COUNT, registers.SGPR_COUNT)
    sections = (
        _register_table(debugger, list(registers.SPECIAL)),
        _grid("s", state.scalars[:sgprs].tolist()),
        f"In lane {debugger.lane}:",
        _grid("v", state.vgprs[: launch.dispatch.vgpr_count, debugger.lane].tolist()),
    )
    return "\n".join(sections)


def _register_table(debugger: Debugger, names: list[str]) -> str:
    rows = []
    for name in names:
        if not registers.is_register(name):
            raise InputError(f"there is no register ${name}")
        if natural := registers.natural_format(name) or ("x" if name[0] == "v" else None):
            text = debugger.read(f"${name}", natural).text
        else:
            text = "  ".join(debugger.read(f"${name}", letter).text for letter in "zu")
        rows.append((f"{name:<4}", text))
    return format_table(rows)


def _grid(prefix: str, values: list[int]) -> str:
    cells = [f"{prefix}{index:<4} {value:#010x}" for index, value in enumerate(values)]
    starts = range(0, len(cells), _REGISTERS_PER_ROW)
    return "\n".join("    ".join(cells[start : start + _REGISTERS_PER_ROW]) for start in starts)


COMMANDS = (
    Command(
        "info registers",
        "i r",
        "[REGISTER]...",
        info_registers,
        "Show the focused wave's registers.",
        "A vector register that is named is shown for every lane.",
        aliases=("info all-registers",),
        takes=Takes.REGISTERS,
    ),
)
