"""Where the panes go, for a screen of any size."""

from collections.abc import Sequence

from textual.geometry import Region

Places = dict[str, Region]  # by title

_SMALLEST = 60, 15
_WIDE = 120  # from here the waves move up, and the console has the whole width
_SIDE = 29  # the least width of the locals and the waves
_LOW_GRID, _HIGH_GRID = 6, 10  # four or eight rows of lanes, with a title and a legend
_LANE_LABEL, _LANES_ACROSS = 3, 8
_ROOM_FOR_HIGH_GRID = 21


def arrange(area: Region, wave_size: int) -> Places | None:
    """Three bands: code, values and console. None if there is room for one pane only."""
    width, height = area.size
    if width < _SMALLEST[0] or height < _SMALLEST[1]:
        return None
    grid = _HIGH_GRID if wave_size > 32 and height >= _ROOM_FOR_HIGH_GRID else _LOW_GRID
    values = max(grid, height // 4)
    console = (height - values) * 2 // 5
    top, rest = area.split_horizontal(height - values - console)
    middle, bottom = rest.split_horizontal(values)
    cut = width * 11 // 20
    if width >= _WIDE:
        cut += (_LANE_LABEL - cut) % _LANES_ACROSS  # so that the cells fill their pane
    code = _columns(top, ("Source", "Disassembly"), cut)
    if width >= _WIDE:
        three = _columns(middle, ("Lanes", "Locals", "Waves"), cut, width - _SIDE)
        return code | three | {"Console": bottom}
    cut = width - max(_SIDE, width // 3)
    lower = _columns(middle, ("Lanes", "Locals"), cut) | _columns(bottom, ("Console", "Waves"), cut)
    return code | lower


def _columns(band: Region, names: Sequence[str], *cuts: int) -> Places:
    edges = zip(names, (0, *cuts), (*cuts, band.width), strict=True)
    return {name: Region(left, band.y, right - left, band.height) for name, left, right in edges}


def overlay(places: Places, area: Region, name: str, height: int) -> Places:
    """Let one pane grow from the bottom, across the whole width, over the others."""
    top = max(0, area.height - height)
    slivers = (place.y for place in places.values() if place.y < top < place.bottom)
    top = min([top, *(y for y in slivers if top - y < _LOW_GRID)])
    above, own = area.split_horizontal(top)
    left = {other: place.intersection(above) for other, place in places.items()}
    return {other: place for other, place in left.items() if place.area} | {name: own}
