"""Commands that show values and registers."""

from wavedbg.debugger import registers
from wavedbg.debugger.commands.context import Context, split_modifiers
from wavedbg.debugger.debugger import Debugger
from wavedbg.debugger.expressions.types import Pointer
from wavedbg.debugger.expressions.values import Value
from wavedbg.debugger.formats import FORMATS, format_list, format_value
from wavedbg.errors import InputError
from wavedbg.text import format_table

_REGISTERS_PER_ROW = 4


def print_(context: Context, text: str) -> str:
    debugger = context.debugger
    letter, expression = split_modifiers(text)
    if letter and letter not in tuple(FORMATS):
        raise InputError(f"'{letter}' is not a format for print; they are {', '.join(FORMATS)}")
    value = debugger.value(expression or "$")
    name = expression.removeprefix("$")
    if name != expression and registers.is_register(name):
        shown = _every_lane(debugger, value, letter or _natural_format(name))
    else:
        shown = _typed(debugger, value.lane(debugger.lane), letter or None)
        if not value.uniform and not debugger.registers().exec >> debugger.lane & 1:
            shown += f"  (lane {debugger.lane} is inactive)"
    debugger.history.append(value.lane(debugger.lane))
    return f"${len(debugger.history)} = {shown}"


def info_args(context: Context, _: str) -> str:
    debugger = context.debugger
    lines = [f"{name} = {_typed(debugger, v, None)}" for name, v in debugger.arguments().items()]
    return "\n".join(lines) or "No arguments."


def info_registers(context: Context, text: str) -> str:
    debugger = context.debugger
    names = [word.removeprefix("$") for word in text.split()]
    if names:
        return _register_table(debugger, names)
    state = debugger.registers()
    sgprs = min(
        debugger.image.launch.kernel.sgpr_count or registers.SGPR_COUNT, registers.SGPR_COUNT
    )
    sections = (
        _register_table(debugger, list(registers.SPECIAL)),
        _grid("s", state.scalars[:sgprs].tolist()),
        f"In lane {debugger.lane}:",
        _grid(
            "v", state.vgprs[: debugger.image.launch.dispatch.vgpr_count, debugger.lane].tolist()
        ),
    )
    return "\n".join(sections)


def _register_table(debugger: Debugger, names: list[str]) -> str:
    state, rows = debugger.registers(), []
    for name in names:
        value = registers.register_value(state, name)
        natural = _natural_format(name) or ("z" if value.uniform else "x")
        text = _every_lane(debugger, value, natural)
        if value.uniform and _natural_format(name) is None:
            text += f"  {_every_lane(debugger, value, 'u')}"
        rows.append((f"{name:<4}", text))
    return format_table(rows)


def _grid(prefix: str, values: list[int]) -> str:
    cells = [f"{prefix}{index:<4} {value:#010x}" for index, value in enumerate(values)]
    starts = range(0, len(cells), _REGISTERS_PER_ROW)
    return "\n".join("    ".join(cells[start : start + _REGISTERS_PER_ROW]) for start in starts)


def _natural_format(register: str) -> str | None:
    if register == "pc":
        return "a"
    return "z" if register.startswith(("exec", "vcc", "mode")) else None


def _every_lane(debugger: Debugger, value: Value, letter: str | None) -> str:
    if value.uniform:
        return format_value(value, letter, debugger.image.label)
    return format_list(map(value.lane, range(len(value.bits))), letter, debugger.image.label)


def _typed(debugger: Debugger, value: Value, letter: str | None) -> str:
    text = format_value(value, letter, debugger.image.label)
    return f"({value.type}) {text}" if isinstance(value.type, Pointer) and not letter else text
