"""Remake docs/images/tui.png from a real terminal: python -m scripts.screenshot

It needs Debian's tmux and fonts-dejavu-core. tmux says what is in each cell, and this paints it.
"""

import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from scripts.terminal import Terminal

ROOT = Path(__file__).parents[1]
FONTS = Path("/usr/share/fonts/truetype/dejavu")
FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 15, 9, 18, 8
DARK = TerminalTheme(
    (24, 26, 32),
    (220, 223, 228),
    [
        (24, 26, 32),
        (240, 104, 112),
        (148, 200, 120),
        (232, 196, 112),
        (100, 168, 240),
        (204, 132, 228),
        (84, 192, 204),
        (220, 223, 228),
    ],
)

Colour = tuple[int, ...]


def paint(screen: str, size: tuple[int, int], theme: TerminalTheme = DARK) -> Image.Image:
    """`screen` has escape codes for its styles."""
    extent = size[0] * CELL_WIDTH + 2 * MARGIN, size[1] * CELL_HEIGHT + 2 * MARGIN
    image = Image.new("RGB", extent, theme.background_color)
    pen, console = ImageDraw.Draw(image), Console()
    fonts = [ImageFont.truetype(FONTS / f"DejaVuSansMono{w}.ttf", FONT_SIZE) for w in ("", "-Bold")]
    for row, line in enumerate(Text.from_ansi(screen).split("\n")):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        for offset, character in enumerate(line.plain):
            style = line.get_style_at_offset(console, offset)
            ink, paper = colours(style, theme)
            width = CELL_WIDTH * cell_len(character)
            if width:
                pen.rectangle((x, y, x + width - 1, y + CELL_HEIGHT - 1), paper)
            pen.text((x, y), character, ink, fonts[bool(style.bold)])
            x += width
    return image


def colours(style: Style, theme: TerminalTheme) -> tuple[Colour, Colour]:
    ink: Colour = style.color.get_truecolor(theme) if style.color else theme.foreground_color
    paper = style.bgcolor.get_truecolor(theme, False) if style.bgcolor else theme.background_color
    if style.dim:
        ink = tuple((3 * a + 2 * b) // 5 for a, b in zip(ink, paper, strict=True))
    return (paper, ink) if style.reverse else (ink, paper)


def main() -> None:
    """The attention example, as the rows that its mask hides turn into NaNs."""
    size = 120, 34
    launch = ["attention.cl", "--groups", "2", "--group-size", "60", "--arg", "random:f32:120x32"]
    launch += ["--arg", "empty:f32:120x32", "--arg", "32", "--arg", "54"]
    command = [sys.executable, "-m", "wavedbg", "debug", "--tui", *launch]
    with Terminal(command, size, folder=ROOT / "examples") as terminal:
        terminal.wait_for("Stopped at the start")
        terminal.enter("break 19 if row == 37 && i == 20")
        terminal.enter("heat total")
        terminal.press("F5", "F8")
        screen = terminal.wait_for("*total", "(wavedbg) next")
        assert str(ROOT) not in screen
        image = paint(terminal.screen(styled=True), size)
    path = ROOT / "docs/images/tui.png"
    path.parent.mkdir(exist_ok=True)
    image.quantize(256, Image.Quantize.FASTOCTREE).save(path, optimize=True)


if __name__ == "__main__":
    main()
