"""Breakpoints, and the addresses that they stand for."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from wavedbg.debugger.image import Image, Site
from wavedbg.debugger.listing import source_text
from wavedbg.debugger.scope import Scope, condition_at
from wavedbg.errors import InputError
from wavedbg.text import format_ranges

Places = tuple[Site, tuple[int, ...]]


class Hit(NamedTuple):
    number: int
    lane: int  # the first for which the wave stops
    note: str = ""


@dataclass
class Breakpoint:
    number: int
    site: Site  # of the first address
    addresses: tuple[int, ...]
    condition: str | None = None
    hits: int = 0

    def test(self, address: int, scope: Scope) -> Hit | None:
        """As in gdb, a condition that cannot be evaluated stops the wave."""
        active = scope.active_lanes
        if self.condition is None:
            return Hit(self.number, min(active, default=0))
        probe = condition_at(scope.image, self.condition, address, memory=scope.memory)
        values, problems = scope.evaluate(probe, active)
        if problems:
            return Hit(self.number, active[0], f"The condition failed: {problems[min(problems)]}")
        lanes = [lane for lane in active if values[lane]]
        if not lanes:
            return None
        return Hit(self.number, lanes[0], f"The condition holds in {format_ranges('lane', lanes)}.")


class Breakpoints:
    def __init__(self) -> None:
        self._by_number: dict[int, Breakpoint] = {}
        self._numbers = itertools.count(1)

    def __iter__(self) -> Iterator[Breakpoint]:
        return iter(self._by_number.values())

    def add(
        self, site: Site, addresses: tuple[int, ...], condition: str | None
    ) -> Breakpoint:
        added = Breakpoint(next(self._numbers), site, addresses, condition)
        self._by_number[added.number] = added
        return added

    def remove(self, numbers: set[int]) -> None:
        if unknown := numbers - self._by_number.keys():
            raise InputError(f"there is no breakpoint {min(unknown)}")
        for number in numbers:
            del self._by_number[number]

    def hit(self, address: int, scope: Scope) -> list[Hit]:
        """Count a wave's arrival at an address against each breakpoint that stops it."""
        here = (breakpoint for breakpoint in self if address in breakpoint.addresses)
        hits = [hit for breakpoint in here if (hit := breakpoint.test(address, scope))]
        for hit in hits:
            self._by_number[hit.number].hits += 1
        return hits

    def addresses(self) -> dict[int, None]:
        return {address: None for breakpoint in self for address in breakpoint.addresses}


def at_line(image: Image, file: str | None, line: int) -> Places:
    if line < 1:
        raise InputError("lines count from 1")
    location, found = image.code.debug.line_addresses(image.launch.kernel.entry, line, file)
    addresses = tuple(image.base + address for address in found)
    source = source_text(image.code, location.file, location.line)
    site = replace(image.site(addresses[0]), file=location.file, line=location.line, source=source)
    return site, addresses


def at_function(image: Image, name: str) -> Places:
    found = image.code.debug.function_addresses(image.launch.kernel.entry, name)
    addresses = tuple(image.base + address for address in found)
    return image.site(addresses[0]), addresses


def at_address(image: Image, address: int) -> Places:
    address = image.code_address(address)
    function = image.function_at(address)
    start = image.base + function.address if function else address - address % 4
    if (last := image.instructions(start, address + 1)[-1]).address != address:
        raise InputError(f"{address:#x} is inside the instruction at {last.address:#x}")
    return image.site(address), (address,)
