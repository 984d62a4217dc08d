"""From a line, a function or an address as the user gives it, to the places where it begins."""

from typing import NamedTuple

from wavedbg.debugger.code.image import Image, Site
from wavedbg.debugger.code.lines import Lines
from wavedbg.debugger.code.listing import source_text
from wavedbg.errors import InputError
from wavedbg.target import Probe


class Located(NamedTuple):
    site: Site  # of the first address
    addresses: tuple[int, ...]
    lane_filter: Probe | None  # None if a wave counts as being there even with no active lane


def at_line(image: Image, lines: Lines, file: str | None, line: int) -> Located:
    if line < 1:
        raise InputError("lines count from 1")
    location, found = image.code.debug.line_addresses(image.launch.kernel.entry, line, file)
    located = _in_source(image, lines, found)
    source = source_text(image.code, location.file, location.line)
    frames = image.code.debug.frames(located.site.address - image.base)
    owners = (name for name, place, _ in frames if place and place[:2] == location[:2])
    function = next(owners, located.site.function)
    site = Site(located.site.address, function, location.file, location.line, source)
    return located._replace(site=site)


def at_function(image: Image, lines: Lines, file: str | None, name: str) -> Located:
    found = image.code.debug.function_addresses(image.launch.kernel.entry, name)
    if file is not None:
        path = image.code.debug.find_file(file)
        if not (found := tuple(at for at in found if image.site(image.base + at).file == path)):
            raise InputError(f"{name} is not in {file}")
    return _in_source(image, lines, found)


def at_address(image: Image, address: int) -> Located:
    address = image.code_address(address)
    function = image.function_at(address)
    start = image.base + function.address if function else address - address % 4
    if (last := image.instructions(start, address + 1)[-1]).address != address:
        raise InputError(f"{address:#x} is inside the instruction at {last.address:#x}")
    return Located(image.site(address), (address,), None)


def _in_source(image: Image, lines: Lines, found: tuple[int, ...]) -> Located:
    addresses = tuple(sorted({lines.after_rejoining(image.base + address) for address in found}))
    return Located(image.site(addresses[0]), addresses, lines.lane_filter)
