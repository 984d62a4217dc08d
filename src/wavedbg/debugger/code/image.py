"""A launch's code and data by address, and the names that addresses have."""

import contextlib
import functools
from dataclasses import dataclass
from pathlib import Path

from wavedbg import isa
from wavedbg.debugger.calls.prologues import CALLS, Prologue
from wavedbg.debugger.code.listing import Listed, instructions, place_name, source_text
from wavedbg.errors import InputError
from wavedbg.program import Extent, Mapping, PreparedLaunch, Symbol, is_shipped_header
from wavedbg.program.names import OPENCL_BODY_PREFIX
from wavedbg.program.toolchain import Language, language_of
from wavedbg.target import Space


@dataclass(frozen=True)
class Site:
    """An address in the code, and where that is in the user's source."""

    address: int
    function: str | None
    file: str | None
    line: int | None
    source: str | None

    @property
    def place(self) -> str:
        """`file:line`, or else the address."""
        return place_name(self.file, self.line) if self.file and self.line else hex(self.address)

    def __str__(self) -> str:
        return f"{self.function} at {self.place}" if self.function else self.place

    def excerpt(self) -> list[str]:
        return [] if self.source is None else [f"{self.line:<7} {self.source}"]


class AtSite:
    """For a record that has a site."""

    site: Site

    @property
    def file(self) -> str | None:
        return self.site.file

    @property
    def line(self) -> int | None:
        return self.site.line


class Image:
    """Addresses here are those of the running kernel, not those of its file."""

    def __init__(self, launch: PreparedLaunch) -> None:
        self.launch = launch
        self.code = launch.kernel.code
        self.base = launch.load_address
        self.wave_size = launch.dispatch.wave_size
        self.decoded = functools.cache(self._decode)
        self.prologue = functools.cache(self._analyse)

    def site(self, address: int) -> Site:
        """In library code that is inlined, the place that called it."""
        for name, location, _ in self.code.debug.frames(address - self.base):
            if location and not is_shipped_header(location.file):
                source = source_text(self.code, location.file, location.line)
                return Site(address, name, location.file, location.line, source)
        function = self.function_at(address)
        return Site(address, function.name if function else None, None, None, None)

    @functools.cached_property
    def language(self) -> Language | None:
        """That of the kernel's own source file, where the code says what that is."""
        home = self.code.debug.declaration(self.launch.kernel.entry)
        return language_of(Path(home.file)) if home else None

    def function_at(self, address: int) -> Symbol | None:
        return self.code.symbols.function_at(address - self.base)

    def in_kernel(self, address: int) -> bool:
        """In the function at which waves start."""
        return self.function_at(address) is self.function_at(self.launch.dispatch.entry)

    def in_stub(self, address: int) -> bool:
        """In an OpenCL kernel that only calls its own body."""
        return self.in_kernel(address) and self._has_stub

    def is_call(self, address: int) -> bool:
        function = self.function_at(address)
        instruction = self.decoded(function).get(address - self.base) if function else None
        return instruction is not None and instruction.name in CALLS

    def functions_named(self, name: str) -> list[Symbol]:
        """An OpenCL kernel can be two: the entry, and then its body."""
        reachable = self.launch.kernel.functions()
        for candidates in (reachable, self.code.symbols.functions):
            if found := [f for f in candidates if name in (f.name, f.linkage_name)]:
                return sorted(found, key=lambda function: function.linkage_name != name)
        return []

    def code_address(self, address: int) -> int:
        """An address as `disasm` prints it stands for the same place in the running kernel."""
        for candidate in (address, address + self.base):
            if (mapping := self.mapping_at(candidate)) and mapping.executable:
                return candidate
        raise InputError(f"there is no code at {address:#x}")

    def mapping_at(self, address: int) -> Mapping | None:
        return next((m for m in self.launch.mappings if m.address <= address < m.end), None)

    def extent_at(self, address: int) -> Extent | None:
        """Of several that overlap, the one that starts closest."""
        holding = (e for e in self.launch.extents if 0 <= address - e.address < max(e.size, 1))
        return max(holding, key=lambda extent: extent.address, default=None)

    def label(self, space: Space, address: int) -> str:
        """Such as `0x10000000010 <y+16>`, or `local#0x40`."""
        if space is not Space.GLOBAL:
            return f"{'local' if space is Space.LDS else 'private'}#{address:#x}"
        if function := self.function_at(address):
            name, offset = function.name, address - self.base - function.address
        elif extent := self.extent_at(address):
            name, offset = self.launch.expression_for(extent.name), address - extent.address
        else:
            return f"{address:#x}"
        return f"{address:#x} <{name}+{offset}>" if offset else f"{address:#x} <{name}>"

    def instructions(self, start: int, end: int) -> list[Listed]:
        """Those that begin from `start` and before `end`, as far as memory goes."""
        if (mapping := self.mapping_at(start)) is None:
            return []
        offset = start - mapping.address
        data = mapping.data[offset : offset + end - start + isa.MAX_SIZE].tobytes()
        listed = instructions(data, start, self.code.arch, self.wave_size)
        return [item for item in listed if item.address < end]

    def instruction(self, address: int) -> Listed | None:
        return next(iter(self.instructions(address, address + 1)), None)

    @functools.cached_property
    def _has_stub(self) -> bool:
        kernel = self.launch.kernel
        body = OPENCL_BODY_PREFIX + kernel.linkage_name
        return any(function.linkage_name == body for function in kernel.functions())

    def _decode(self, function: Symbol) -> dict[int, isa.Instruction]:
        """By the file's addresses, leaving out the words that do not decode."""
        graph = self.code.flow.graph(function)
        if self.wave_size == 32:
            return graph.in_wave32
        code, found = self.code.read(function.address, function.size), {}
        for address in graph.mnemonics:
            with contextlib.suppress(isa.DecodeError):
                offset = address - function.address
                found[address] = isa.decode(code, offset, self.code.arch, self.wave_size)
        return found

    def _analyse(self, function: Symbol) -> Prologue:
        return Prologue(self.decoded(function), self.code.flow.graph(function), self.wave_size)
