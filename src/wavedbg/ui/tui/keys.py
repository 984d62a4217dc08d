"""The keys that run the kernel, and what the screen says about all keys."""

from typing import NamedTuple

from textual.binding import Binding

from wavedbg.text import format_table


class Motion(NamedTuple):
    """Its function key works anywhere and its letter outside the prompt. Shift reverses both."""

    command: str
    function_key: int
    letter: str


MOTIONS = (
    Motion("continue", 5, "c"),
    Motion("stepi", 6, "i"),
    Motion("step", 7, "s"),
    Motion("next", 8, "n"),
    Motion("finish", 9, "f"),
)
PROMPT_HINTS = (
    ("F5", "continue"),
    ("F6", "stepi"),
    ("F7", "step"),
    ("F8", "next"),
    ("Shift", "back"),
    ("Esc", "panes"),
)
PANE_HINTS = (("c i s n", "run"), ("Shift", "back"), ("Tab", "pane"), ("z", "zoom"))
RUNNING_HINTS = (("Ctrl-C", "interrupt"), ("Ctrl-Q", "quit"))
PAGING_HINTS = (("PgUp PgDn", "scroll"), ("Esc", "back to the panes"))

_OTHERS = (
    ("Esc", "", "between the prompt and the panes"),
    ("", "Tab", "the next pane; arrows, PgUp, PgDn, Home and End move in it"),
    ("", "b a", "toggle a breakpoint at the cursor, or advance to it"),
    ("", "Enter", "focus a wave, or show a variable as the heat map"),
    ("", "e", "heat[/dufx] EXPRESSION; alone, it follows what changes"),
    ("", "u d", "up and down the stack"),
    ("", "r", "registers in place of locals"),
    ("F2", "z", "give one pane the whole screen"),
    ("Ctrl-C", "", "interrupt the kernel, or clear the prompt"),
    ("Ctrl-Q", "", "quit"),
)
_SHIFTED = 12  # some terminals send Shift-F5 as F17


def motion_bindings() -> list[Binding]:
    bindings = []
    for command, key, letter in MOTIONS:
        backward = f"shift+f{key},f{key + _SHIFTED},{letter.upper()}"
        bindings.append(Binding(f"f{key},{letter}", f"execute('{command}')"))
        bindings.append(Binding(backward, f"execute('reverse-{command}')"))
    return bindings


def manual() -> str:
    motions = [
        (f"F{m.function_key}", m.letter, f"{m.command}; with Shift, backward") for m in MOTIONS
    ]
    table = format_table([("Anywhere", "In a pane", ""), *motions, *_OTHERS])
    return f"{table}\nAt the prompt Tab completes, ↑ recalls, and 'help' lists the commands."
