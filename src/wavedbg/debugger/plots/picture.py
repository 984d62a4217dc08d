"""Drawing cells with their axes, a colour bar and a key."""

import textwrap
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from wavedbg import heat
from wavedbg.debugger.plots.cells import Cells

Box = tuple[int, int, int, int]

_PAPER, _INK, _BLANK = (255, 255, 255), (32, 32, 32), (224, 224, 224)
_MARKS: tuple[tuple[str, heat.Colour, Callable[[heat.Reals], NDArray[np.bool_]]], ...] = (
    ("NaN", heat.NAN, np.isnan),
    ("+inf", heat.PLUS_INFINITY, np.isposinf),
    ("-inf", heat.MINUS_INFINITY, np.isneginf),
)

# In pixels.
_LEFT, _TOP, _RIGHT, _BOTTOM = 76, 60, 140, 20
_SIDE, _THINNEST, _LARGEST_CELL = 768, 96, 40
_BAR_WIDTH, _BAR_HEIGHT, _GAP = 16, 160, 20
_FONT_SIZE, _TICK = 13, 4
_PLAIN_CELL = 8  # a smaller one is easily missed
_RING = 7

_MOST_RINGS = 200
_BAR_LABELS = 5


def draw(cells: Cells, scale: heat.Scale, title: str) -> tuple[Image.Image, Box]:
    """The picture, and where its cells are."""
    rows, columns = cells.values.shape
    side = min(_LARGEST_CELL, _SIDE // max(rows, columns))
    # Cells are square, unless that would make a sliver of the whole.
    down, across = (max(1, side, min(_LARGEST_CELL, _THINNEST // n)) for n in (rows, columns))
    box = _LEFT, _TOP, _LEFT + columns * across, _TOP + rows * down
    legend_height = _BAR_HEIGHT + _GAP * (len(_MARKS) + 1)
    size = box[2] + _RIGHT, max(box[3], _TOP + legend_height) + _BOTTOM
    image = Image.new("RGB", size, _PAPER)

    pixels = heat.colours(scale.levels(cells.values))
    pixels[cells.blank] = _BLANK
    image.paste(Image.fromarray(pixels.repeat(down, 0).repeat(across, 1)), box[:2])

    pen = _Pen(image)
    heading = textwrap.shorten(ascii(title)[1:-1], size[0] // (_FONT_SIZE // 2 + 1))
    pen.write(_GAP // 2, _GAP - 2, heading, "lm")
    _axes(pen, cells, box, down, across)
    _marks(pen, cells, down, across)
    _legend(pen, cells, scale, box[2] + _GAP)
    return image, box


class _Pen(ImageDraw.ImageDraw):
    def __init__(self, image: Image.Image) -> None:
        super().__init__(image)
        self._face = ImageFont.load_default(_FONT_SIZE)

    def write(self, x: float, y: float, text: str, anchor: str) -> None:
        self.text((x, y), text, _INK, self._face, anchor)


def _axes(pen: _Pen, cells: Cells, box: Box, down: int, across: int) -> None:
    left, top, right, bottom = box
    pen.rectangle((left - 1, top - 1, right, bottom), outline=_INK)
    (rows, columns), (tall, wide) = cells.shape, cells.block
    for row in _ticks(rows, down / tall, 2 * _FONT_SIZE):
        y = top + (row // tall) * down + down // 2
        pen.line((left - _TICK, y, left - 1, y), _INK)
        pen.write(left - 2 * _TICK, y, str(row), "rm")
    for column in _ticks(columns, across / wide, _FONT_SIZE * (len(str(columns)) + 1)):
        x = left + (column // wide) * across + across // 2
        pen.line((x, top - _TICK, x, top - 1), _INK)
        pen.write(x, top - 2 * _TICK, str(column), "ms")


def _ticks(count: int, pixels_each: float, room: int) -> range:
    """At powers of two, where tiles and waves begin."""
    step = 1
    while step * pixels_each < room:
        step *= 2
    return range(0, count, step)


def _marks(pen: _Pen, cells: Cells, down: int, across: int) -> None:
    """Shapes as well as colours: a cross in a large NaN, and a ring round any small odd cell."""
    is_small = min(down, across) < _PLAIN_CELL
    for _, colour, test in _MARKS:
        places = np.argwhere(test(cells.values))
        if len(places) > _MOST_RINGS if is_small else colour != heat.NAN:
            continue
        for row, column in places.tolist():
            left, top = _LEFT + column * across, _TOP + row * down
            cell = left, top, left + across - 1, top + down - 1
            if is_small:
                ring = left - _RING, top - _RING, cell[2] + _RING, cell[3] + _RING
                pen.ellipse(ring, outline=colour, width=2)
            else:
                _cross(pen, cell)


def _cross(pen: _Pen, cell: Box) -> None:
    left, top, right, bottom = cell
    pen.line(cell, _PAPER)
    pen.line((left, bottom, right, top), _PAPER)


def _legend(pen: _Pen, cells: Cells, scale: heat.Scale, left: int) -> None:
    right, is_flat = left + _BAR_WIDTH, scale.low == scale.high
    levels = np.full(_BAR_HEIGHT, 0.5) if is_flat else np.linspace(1, 0, _BAR_HEIGHT)
    for y, colour in enumerate(heat.colours(levels).tolist(), _TOP):
        pen.line((left, y, right, y), tuple(colour))
    if scale.logarithmic:
        pen.write(left, _TOP - 3 * _TICK, "log |x|", "ls")
    for level in [0.5] if is_flat else np.linspace(0, 1, _BAR_LABELS).tolist():
        y = _TOP + round((1 - level) * (_BAR_HEIGHT - 1))
        pen.write(right + 2 * _TICK, y, f"{scale.value_at(level):.5g}", "lm")
    present = [(name, colour) for name, colour, test in _MARKS if test(cells.values).any()]
    for index, (name, colour) in enumerate(present, 1):
        top = _TOP + _BAR_HEIGHT + index * _GAP
        swatch = left, top, right, top + _BAR_WIDTH
        pen.rectangle(swatch, colour)
        if colour == heat.NAN:
            _cross(pen, swatch)
        pen.write(right + 2 * _TICK, top + _BAR_WIDTH // 2, name, "lm")
