"""Every command. Help, completion and the manual page all come from this table."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from wavedbg.debugger.commands import breaking, code, data, frames, memory, origin, running, waves
from wavedbg.debugger.commands.context import Context
from wavedbg.debugger.debugger import Debugger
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
            "[N]",
            running.continue_,
            "Run until a breakpoint, a watchpoint, a fault, Ctrl-C or the end.",
            "Each wave that reaches a breakpoint stops there in turn. With N, the breakpoint of\n"
            "this stop is ignored until its Nth hit from now.",
            aliases=("c",),
            repeat=Repeat.AGAIN,
        ),
        Command(
            "step",
            "step",
            "[N]",
            running.counted(Debugger.step),
            "Run the focused wave to another line, going into your functions.",
            "Library code is stepped over, and so is a line that runs with no active lane.",
            aliases=("s",),
            repeat=Repeat.AGAIN,
        ),
        Command(
            "next",
            "next",
            "[N]",
            running.counted(Debugger.next),
            "Run the focused wave to another line, going over calls.",
            aliases=("n",),
            repeat=Repeat.AGAIN,
        ),
        Command(
            "stepi",
            "stepi",
            "[N]",
            running.counted(Debugger.step_instruction),
            "Run one instruction of the focused wave, or N.",
            "Other waves run only while this one waits for them, as at a barrier.",
            aliases=("si",),
            repeat=Repeat.AGAIN,
        ),
        Command(
            "nexti",
            "nexti",
            "[N]",
            running.counted(Debugger.next_instruction),
            "Run one instruction, or N, counting a call as one.",
            aliases=("ni",),
            repeat=Repeat.AGAIN,
        ),
        Command(
            "finish",
            "fin",
            "",
            running.finish,
            "Run until the selected frame returns.",
            repeat=Repeat.AGAIN,
        ),
        Command(
            "until",
            "unt",
            "[LOCATION]",
            running.until,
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
            running.advance,
            "Run the focused wave to a location, or until the selected frame returns.",
            repeat=Repeat.AGAIN,
            takes=Takes.LOCATION,
        ),
        Command(
            "run",
            "run",
            "",
            running.run,
            "Start again, and run as `continue` does.",
            "Memory goes back to what it held at the launch, and edits and hit counts are dropped.",
            aliases=("r",),
        ),
        Command("start", "start", "", running.start, "Start again, and stop at the first line."),
        Command(
            "starti",
            "starti",
            "",
            running.starti,
            "Start again, and stop before the first instruction.",
        ),
    ),
    "Running backward": (
        Command(
            "reverse-continue",
            "reverse-c",
            "[N]",
            partial(running.continue_, reverse=True),
            "Go back to the latest breakpoint or watchpoint, or to the start.",
            "Like the other reverse commands, it also works after a fault and at the kernel's end.",
            aliases=("rc",),
            repeat=Repeat.AGAIN,
        ),
        Command(
            "reverse-step",
            "reverse-step",
            "[N]",
            running.counted(Debugger.step, reverse=True),
            "Go back to the start of the line before, into your functions.",
            "From the middle of a line, it goes to that line's start.",
            aliases=("rs",),
            repeat=Repeat.AGAIN,
        ),
        Command(
            "reverse-next",
            "reverse-next",
            "[N]",
            running.counted(Debugger.next, reverse=True),
            "Go back to the start of the line before, over calls.",
            aliases=("rn",),
            repeat=Repeat.AGAIN,
        ),
        Command(
            "reverse-stepi",
            "reverse-stepi",
            "[N]",
            running.counted(Debugger.step_instruction, reverse=True),
            "Undo the focused wave's last instruction, or N.",
            aliases=("rsi",),
            repeat=Repeat.AGAIN,
        ),
        Command(
            "reverse-nexti",
            "reverse-nexti",
            "[N]",
            running.counted(Debugger.next_instruction, reverse=True),
            "Undo one instruction, or N, counting a call as one.",
            aliases=("rni",),
            repeat=Repeat.AGAIN,
        ),
        Command(
            "reverse-finish",
            "reverse-f",
            "",
            partial(running.finish, reverse=True),
            "Go back to where the selected frame was called.",
            repeat=Repeat.AGAIN,
        ),
    ),
    "Breakpoints": (
        Command(
            "break",
            "b",
            "[LOCATION] [if CONDITION]",
            breaking.break_,
            "Stop at a line, function or address.",
            "LOCATION is `LINE`, `FILE:LINE`, `FUNCTION` or `*ADDRESS`, and by default the next\n"
            "instruction. A line without code stands for the next that has some. An address may\n"
            "be one that `wavedbg disasm` prints. With a condition, a wave stops if it holds in\n"
            "an active lane, and the first such lane takes the focus.",
            takes=Takes.LOCATION,
        ),
        Command(
            "tbreak",
            "tb",
            "[LOCATION] [if CONDITION]",
            partial(breaking.break_, temporary=True),
            "Set a breakpoint that is deleted at its first stop.",
            takes=Takes.LOCATION,
        ),
        Command(
            "dprintf",
            "dp",
            'LOCATION,"FORMAT"[,EXPRESSION]...',
            breaking.dprintf,
            "Print a message for each active lane at a location, and go on.",
            "It is a breakpoint, so `condition` can choose the lanes. FORMAT is `printf`'s.",
            takes=Takes.LOCATION,
        ),
        Command(
            "watch",
            "wat",
            "EXPRESSION [if CONDITION]",
            partial(breaking.watch, on="write"),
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
            partial(breaking.watch, on="read"),
            "Stop when it is read.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "awatch",
            "aw",
            "EXPRESSION [if CONDITION]",
            partial(breaking.watch, on="access"),
            "Stop when it is read or written.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "condition",
            "cond",
            "N [CONDITION]",
            breaking.condition,
            "Change or remove the condition of a breakpoint or watchpoint.",
            takes=Takes.EXPRESSION,
        ),
        Command("ignore", "ig", "N COUNT", breaking.ignore, "Pass a breakpoint's next COUNT hits."),
        Command(
            "commands",
            "comm",
            "[N]...",
            breaking.commands,
            "Give commands to run at a breakpoint's stops, by default the latest one's.",
            "They follow, one to a line, up to `end`. `silent` as the first hides the stop. A\n"
            "command that runs the kernel, such as `continue`, is the last to be run.",
        ),
        Command(
            "enable",
            "en",
            "[N]...",
            breaking.enable,
            "Enable breakpoints and watchpoints by number, or all of them.",
        ),
        Command(
            "disable",
            "disab",
            "[N]...",
            partial(breaking.enable, enabled=False),
            "Disable them.",
            aliases=("dis", "disa"),
        ),
        Command(
            "delete",
            "d",
            "[N]...",
            breaking.delete,
            "Delete them.",
            "Here and above, N may be a range such as `2-4`.",
        ),
        Command(
            "clear",
            "cl",
            "[LOCATION]",
            breaking.clear,
            "Delete the breakpoints at a location, by default the current line.",
            takes=Takes.LOCATION,
        ),
        Command(
            "info breakpoints",
            "i b",
            "[N]...",
            breaking.info_breakpoints,
            "List the breakpoints and watchpoints, with their hits.",
        ),
        Command(
            "info watchpoints",
            "i wat",
            "",
            breaking.info_watchpoints,
            "List the watchpoints.",
        ),
    ),
    "The stack": (
        Command(
            "backtrace",
            "ba",
            "[N | -N]",
            frames.backtrace,
            "List the focused wave's frames, or the innermost or outermost N.",
            aliases=("bt", "where", "info stack"),
        ),
        Command(
            "frame",
            "f",
            "[N]",
            frames.frame,
            "Select the frame in which names are looked up, or show it.",
        ),
        Command("up", "up", "[N]", frames.up, "Select the caller's frame.", repeat=Repeat.AGAIN),
        Command("down", "dow", "[N]", frames.down, "Select the callee's.", repeat=Repeat.AGAIN),
    ),
    "Waves and lanes": (
        Command(
            "info waves",
            "i wav",
            "[FILTER]",
            waves.info_waves,
            "List the running waves, and count the others.",
            "Waves are numbered from 0 through the whole grid. Those that are alike share a row,\n"
            "and `*` marks the focused one. FILTER is `N`, `FIRST-LAST`, `ready`, `barrier`,\n"
            "`line N` or `group X[,Y[,Z]]`.",
            aliases=("info threads",),
        ),
        Command(
            "info lanes",
            "i la",
            "",
            waves.info_lanes,
            "List the focused wave's lanes, with their work-items.",
        ),
        Command(
            "wave",
            "wave",
            "[-r] [N]",
            waves.wave,
            "Focus a wave, or show where the focused one is.",
            "If it has not started, the kernel runs until it has, passing every breakpoint. `-r`\n"
            "goes back in time to its start, which also reaches a wave that has ended.",
            aliases=("thread",),
        ),
        Command(
            "lane",
            "lane",
            "[N]",
            waves.lane,
            "Focus a lane of the focused wave, or show which is.",
            "A stop moves the focus off a lane for as long as that is inactive.",
        ),
        Command(
            "work-item",
            "wo",
            "[-r] [X[,Y[,Z]]]",
            waves.work_item,
            "Focus the wave and lane that have a global id, as `wave` and `lane` do.",
            aliases=("wi",),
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
    "Origins": (
        Command(
            "origin",
            "or",
            "[/[DEPTH][a][i]] [EXPRESSION]",
            origin.origin,
            "Follow a value backward, and show the source lines that made it.",
            "A NaN or infinity leads to where it began. At a memory fault, `origin` alone follows"
            " the address. `origin #2b` follows operand b of step 2 of the latest origin. DEPTH is"
            " the most lines to go through, by default 100; `a` shows all iterations of loops,"
            " and `i` every instruction.",
            takes=Takes.EXPRESSION,
        ),
        Command(
            "origin goto",
            "or goto",
            "STEP",
            origin.goto,
            "Go to a step of the latest origin, in its wave and lane.",
        ),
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
