"""Colours. Text keeps the terminal's own, and whatever has a background also sets its foreground,
so that light and dark terminals both work. Every colour doubles a mark that NO_COLOR keeps."""

from pygments import token
from rich.color import Color
from rich.style import Style
from rich.syntax import ANSISyntaxTheme
from rich.text import Text

from wavedbg.heat import Colour
from wavedbg.text import printable

FAINT = "dim"
BAD = "bold red"
CHANGED = "bold color(16) on color(222)"
CURRENT = "bold color(16) on color(152)"
CURSOR = "reverse"
ACCENT = "cyan"
FOCUSED_TITLE = "bold reverse cyan"
BADGES = {
    "stopped": "bold reverse cyan",
    "running": "bold reverse yellow",
    "finished": "bold reverse green",
    "fault": "bold reverse red",
}
SYNTAX = ANSISyntaxTheme(
    {
        token.Comment: Style(dim=True),
        token.Comment.Preproc: Style(color="magenta"),
        token.Keyword: Style(color="magenta"),
        token.Keyword.Type: Style(color="cyan"),
        token.Literal: Style(color="green"),
        token.Name.Function: Style(bold=True),
    }
)

_LIGHT = 140  # of 255


def plain(text: str, style: str | Style = "") -> Text:
    """One line, in which nothing is markup or a control code."""
    return Text(printable(text).replace("\n", " ").expandtabs(), style, end="")


def swatch(colour: Colour) -> Style:
    red, green, blue = colour
    ink = 0 if 0.299 * red + 0.587 * green + 0.114 * blue > _LIGHT else 255
    return Style(color=Color.from_rgb(ink, ink, ink), bgcolor=Color.from_rgb(*colour))
