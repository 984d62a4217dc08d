"""Every command. Help, completion and the manual page all come from this table."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from wavedbg.debugger.commands import code, data, memory, running, waves
from wavedbg.debugger.commands.context import Context
from wavedbg.errors import InputError
from wavedbg.text import format_table

_WORD = re.compile(r"[\w-]+")


class Repeat(Enum):
    """What an empty line does after a command."""

    NOTHING = auto()
    AGAIN = auto()
    ONWARD = auto()  # the command without its arguments, which goes on from where it ended


class Takes(Enum):
    """What completion offers for a command's arguments."""

    NOTHING = auto()
    LOCATION = auto()
    EXPRESSION = auto()
    REGISTERS = auto()
    COMMAND = auto()


@dataclass(frozen=True)
class Command:
    name: str
    # Anything from this to the full name will do. Being fixed, it survives new commands.
    shortest: str
    usage: str  # empty if the command takes no arguments
    run: Callable[[Context, str], str]
    summary: str
    details: str = ""
    aliases: tuple[str, ...] = ()
    repeat: Repeat = Repeat.NOTHING
    takes: Takes = Takes.NOTHING

    @property
    def synopsis(self) -> str:
        return f"{self.name}{'' if self.usage.startswith('[/') else ' '}{self.usage}".rstrip()

    @property
    def short_forms(self) -> tuple[str, ...]:
        return self.aliases if self.shortest == self.name else (self.shortest, *self.aliases)

    def is_named(self, words: list[str]) -> bool:
        if " ".join(words) in self.aliases:
            return True
        full, shortest = self.name.split(), self.shortest.split()
        return len(words) == len(full) and all(
            whole.startswith(word) and word.startswith(least)
            for word, whole, least in zip(words, full, shortest, strict=True)
        )


def _help(_: Context, text: str) -> str:
    if not text or is_info(text):
        listed = [command for command in COMMANDS if not text or command.name.startswith("info ")]
        rows = [(command.name, command.summary) for command in listed]
        return f"{format_table(rows)}\n'help COMMAND' says more. An empty line repeats or goes on."
    command, _rest = find(text)
    forms = f"Also: {', '.join(command.short_forms)}" if command.short_forms else ""
    parts = (command.synopsis, command.summary, command.details.replace("`", ""), forms)
    return "\n".join(filter(None, parts))


GROUPS: dict[str, tuple[Command, ...]] = {
    "Running": (
        Command(
            "continue",
            "cont",
            "",
            running.continue_,
            "Run until a breakpoint, a fault, Ctrl-C or the end.",
            "Each wave that reaches a breakpoint stops there in turn.",
            aliases=("c",),
            repeat=Repeat.AGAIN,
        ),
        Command(
            "stepi",
            "stepi",
            "[N]",
            running.stepi,
            "Run one instruction of the focused wave, or N.",
            "Other waves run only while this one waits at a barrier.",
            aliases=("si",),
            repeat=Repeat.AGAIN,
        ),
    ),
    "Breakpoints": (
        Command(
            "break",
            "b",
            "[LOCATION] [if CONDITION]",
            running.break_,
            "Stop at a line, function or address.",
            "LOCATION is `LINE`, `FILE:LINE`, `FUNCTION` or `*ADDRESS`, and by default the next\n"
            "instruction. A line without code stands for the next that has some. An address may\n"
            "be one that `wavedbg disasm` prints. With a condition, a wave stops if it holds in\n"
            "an active lane, and the first such lane takes the focus.",
            takes=Takes.LOCATION,
        ),
        Command(
            "delete",
            "d",
            "[N]...",
            running.delete,
            "Delete breakpoints by number, or all of them.",
        ),
        Command(
            "info breakpoints",
            "i b",
            "",
            running.info_breakpoints,
            "List the breakpoints, and how many waves each has stopped.",
        ),
    ),
    "Waves and lanes": (
        Command(
            "info waves",
            "i wav",
            "",
            waves.info_waves,
            "List the waves that have started and not ended.",
            "Waves are numbered from 0 through the whole grid. `*` marks the focused one.",
            aliases=("info threads",),
        ),
        Command(
            "wave",
            "wave",
            "[N]",
            waves.wave,
            "Focus a wave, or show where the focused one is.",
            aliases=("thread",),
        ),
        Command(
            "lane",
            "lane",
            "[N]",
            waves.lane,
            "Focus a lane of the focused wave, or show which is.",
            "A breakpoint focuses the first active lane, and a fault the first lane at fault.",
        ),
    ),
    "Values": (
        Command(
            "print",
            "p",
            "[/FORMAT] EXPRESSION",
            data.print_,
            "Show a C expression in the focused lane.",
            "A vector register alone, as in `print $v3`, shows every lane. FORMAT is `x` (hex),\n"
            "`z` (hex, padded), `d` (signed), `u` (unsigned), `o` (octal), `t` (binary), `c`\n"
            "(character), `s` (string), `a` (address) or `f` (float). `f` reads the bits of a\n"
            "register or other unsigned value as a float, and `x`, `z`, `o` and `t` show the bits\n"
            "of a float. The expression may assign, as in `print x = 3`.",
            aliases=("call", "inspect"),
            repeat=Repeat.AGAIN,
            takes=Takes.EXPRESSION,
        ),
        Command(
            "lanes",
            "lanes",
            "[/FORMAT] EXPRESSION",
            data.lanes,
            "Show an expression in every lane of the focused wave.",
            "Equal and evenly spaced values are folded, and inactive lanes are marked.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "output",
            "outp",
            "[/FORMAT] EXPRESSION",
            data.output,
            "As print, but bare, and not kept in the value history.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "printf",
            "printf",
            '"FORMAT", EXPRESSION...',
            data.printf,
            "Format values of the focused lane, as C and OpenCL do.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "matrix",
            "mat",
            "[/TYPE] [ROLE [EXPRESSION]]",
            data.matrix,
            "Show operands of a WMMA instruction as matrices.",
            "Alone it shows A, B and C of the instruction at the pc, or else D of the last one\n"
            "before it. ROLE is `a`, `b`, `c` or `d`, and EXPRESSION a variable or a range of\n"
            "registers: `matrix d acc`, `matrix/bf16 a $v[8:15]`.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "set lanes",
            "set lanes",
            "ASSIGNMENT",
            data.set_lanes,
            "As set variable, in every active lane.",
            "Each lane computes its own value: `set lanes x = $lane * 2`.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "set variable",
            "set var",
            "ASSIGNMENT",
            data.set_variable,
            "Change a variable, register or memory in the focused lane.",
            "`set $name = 1` makes a convenience variable. A change to the kernel's state starts\n"
            "a new future.",
            aliases=("set",),
            takes=Takes.EXPRESSION,
        ),
        Command(
            "whatis",
            "wha",
            "EXPRESSION | TYPE",
            data.whatis,
            "Show the name of a type.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "ptype",
            "pt",
            "EXPRESSION | TYPE",
            data.ptype,
            "Show a type in full, with its members.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "display",
            "disp",
            "[/FORMAT] [EXPRESSION]",
            data.display,
            "Show an expression at every stop where it is in scope.",
            "`display/i $pc` shows the next instruction.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "undisplay",
            "und",
            "[N]...",
            data.undisplay,
            "Stop displaying expressions by number, or all of them.",
        ),
        Command("info display", "i di", "", data.info_display, "List the displayed expressions."),
        Command(
            "dump",
            "du",
            "FILE.npy EXPRESSION",
            data.dump,
            "Write a buffer, an array or any other value to a NumPy file.",
            "A buffer argument's name stands for the whole buffer: `dump y.npy y`,\n"
            "`dump tile.npy tile`, `dump row.npy x[64]@64`.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "x",
            "x",
            "[/NFU] [ADDRESS]",
            memory.examine,
            "Show memory.",
            "N is a count, F is one of `print`'s formats or `i` for instructions, and U is the\n"
            "size: `b` (1 byte), `h` (2), `w` (4) or `g` (8). The size defaults to that of what\n"
            "ADDRESS points to. Without ADDRESS, `x` goes on from where it ended. Examples:\n"
            "`x/4f y`, `x/8xw local#0`, `x/2dw private#16`, `x/3i $pc`.",
            repeat=Repeat.ONWARD,
            takes=Takes.EXPRESSION,
        ),
        Command(
            "info registers",
            "i r",
            "[REGISTER]...",
            data.info_registers,
            "Show the focused wave's registers.",
            "A vector register that is named is shown for every lane.",
            takes=Takes.REGISTERS,
        ),
        Command(
            "info args",
            "i ar",
            "",
            data.info_args,
            "Show the selected function's arguments.",
            "Once the kernel has finished, they are those that it was launched with.",
        ),
        Command("info locals", "i lo", "", data.info_locals, "Show the variables in scope."),
        Command("info variables", "i va", "", data.info_variables, "Show the global variables."),
    ),
    "Code": (
        Command(
            "list",
            "l",
            "[LOCATION | FIRST,LAST | -]",
            code.list_,
            "Show source lines.",
            "Without an argument it starts around the current line, and then goes on. `-` goes\n"
            "back.",
            repeat=Repeat.ONWARD,
            takes=Takes.LOCATION,
        ),
        Command(
            "disassemble",
            "disas",
            "[/sr] [FUNCTION | ADDRESS | START,END]",
            code.disassemble,
            "Show a function's instructions, by default the current one's.",
            "END may be `+LENGTH`. `/s` adds source lines, and `/r` the raw words.",
            takes=Takes.LOCATION,
        ),
    ),
    "The session": (
        Command(
            "help",
            "h",
            "[COMMAND]",
            _help,
            "List the commands, or explain one.",
            takes=Takes.COMMAND,
        ),
        Command("quit", "q", "", running.quit_, "End the session.", aliases=("exit",)),
    ),
}
COMMANDS = tuple(command for group in GROUPS.values() for command in group)


def is_info(word: str) -> bool:
    return bool(word) and "info".startswith(word)


def find(line: str) -> tuple[Command, str]:
    """The command that a line begins with, and the rest of the line."""
    first, rest = _first_word(line)
    second, remainder = _first_word(rest)
    for words, arguments in (([first, second], remainder), ([first], rest)):
        for command in COMMANDS:
            if command.is_named(words):
                return command, arguments
    if is_info(first):
        topics = [each.name.split()[1] for each in COMMANDS if each.name.startswith("info ")]
        raise InputError(f"info takes one of {', '.join(topics)}")
    raise InputError(f"'{first or line}' is not a command; 'help' lists them")


def _first_word(text: str) -> tuple[str, str]:
    word = _WORD.match(text)
    return (word[0], text[word.end() :].strip()) if word else ("", text)
