"""The questions that a debugger asks of a code object. Addresses are the ELF file's."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from wavedbg.errors import InputError
from wavedbg.program import files, limits
from wavedbg.program.containers.elf import Elf
from wavedbg.program.datatypes import DataType
from wavedbg.program.debuginfo.breakpoints import Resolver
from wavedbg.program.debuginfo.memo import remembered
from wavedbg.program.debuginfo.records import Frame, Index, LineAddresses, Location, Row, Scope
from wavedbg.program.debuginfo.sources import Source
from wavedbg.program.debuginfo.variables import Declarations
from wavedbg.program.flow import Flow
from wavedbg.program.symbols import Symbol, SymbolTable
from wavedbg.program.toolchain import is_shipped_header
from wavedbg.text import unquoted

if TYPE_CHECKING:
    from wavedbg.program.triton.dataflow import Dataflow


class DebugInfo:
    """Without DWARF, or with damaged DWARF, the answers come from symbols alone."""

    def __init__(
        self, file: Elf, symbols: SymbolTable, flow: Flow, is_python: bool = False
    ) -> None:
        self._is_python = is_python
        self._file = file
        self._symbols = symbols
        self._flow = flow
        self._sources: dict[str, Source | None] = {}
        self._reads_files = True
        self.remedy = "compile it with -g"  # for having no lines

    @property
    def has_lines(self) -> bool:
        return bool(self._index.rows)

    @cached_property
    def files(self) -> list[str]:
        """The source files that have code, inlined calls included."""
        found = {row.location.file for row in self._index.rows if row.location}
        scopes = list(self._index.functions)
        while scopes:
            scope = scopes.pop()
            found.update(place.file for place in (scope.declaration, scope.call) if place)
            scopes += scope.children
        return sorted(found)

    def location(self, address: int) -> Location | None:
        """The line to show a user: inside a header that we ship, the line that called it."""
        places = [frame.location for frame in self.frames(address) if frame.location]
        own = (place for place in places if not is_shipped_header(place.file))
        return next(own, places[0] if places else None)

    def row(self, address: int) -> Row | None:
        """Exactly what the line table says."""
        return self._index.row_at(address)

    def rows(self, function: Symbol) -> list[Row]:
        return self._index.rows_in(function.address, function.end)

    def is_optimised(self, function: Symbol) -> bool:
        return self._index.is_optimised(function.address)

    def frames(self, address: int) -> list[Frame]:
        """The function at an address, then each that it was inlined into.

        Code on line 0 borrows the line of the code before it.
        """
        scopes = self._index.scopes_at(address)
        location = self._nearest_location(address, scopes)
        if not scopes:
            symbol = self._symbols.function_at(address)
            known = symbol or location
            return [Frame(symbol.name if symbol else "??", location, False)] if known else []
        places = [location, *(scope.call for scope in scopes[:-1])]
        return [
            Frame(scope.name, place, inlined=scope is not scopes[-1])
            for scope, place in zip(scopes, places, strict=True)
        ]

    def declaration(self, address: int) -> Location | None:
        """Where the source of the function at an address begins, ignoring what is inlined there."""
        scopes = self._index.scopes_at(address)
        return (scopes[-1].declaration if scopes else None) or self.location(address)

    def find_file(self, name: str) -> str:
        """The one source file whose path is or ends with `name`."""
        if not self.has_lines:
            raise InputError(f"the code has no line information; {self.remedy}")
        name = unquoted(name)
        wanted = _parts(name)
        fitting = [file for file in self.files if _parts(file)[-len(wanted) :] == wanted]
        fitting = fitting or [file for file in self.files if _same_file(file, name)]
        fitting = [file for file in fitting if not is_shipped_header(file)] or fitting
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            raise InputError(f"{name} may be any of {', '.join(fitting)}")
        raise InputError(f"no source file named {name} has code")

    def line_addresses(self, entry: int, line: int, file: str | None = None) -> LineAddresses:
        """Where to stop, once for each pass through a line, in the kernel that starts at `entry`.

        The file is the kernel's own unless named. Raises InputError if there is no such place.
        """
        if file is not None:
            path = self.find_file(file)
        elif self.has_lines and (home := self.declaration(entry)):
            path = home.file
        else:
            raise InputError(f"the kernel has no line information; {self.remedy}")
        found = self._resolver(entry).line(path, line)
        if self._is_python and found.location.line != line:
            from wavedbg.program.triton.lines import refuse_other_function

            refuse_other_function(self.source_lines(path), line, found.location.line)
        return found

    def function_addresses(self, entry: int, name: str) -> tuple[int, ...]:
        """Where to stop for a function or label: after the prologue, and in each inlined copy.

        Raises InputError if the kernel that starts at `entry` cannot reach any of that name.
        """
        return self._resolver(entry).function(name)

    def source(self, file: str) -> Source | None:
        """None if the file cannot be read."""
        if file not in self._sources:
            self._sources[file] = _read(Path(file)) if self._reads_files else None
        return self._sources[file]

    def source_lines(self, file: str) -> list[str] | None:
        """Line n is at index n - 1."""
        return source.lines if (source := self.source(file)) else None

    def column(self, location: Location) -> int:
        """In characters of `source_lines`, where DWARF counts bytes."""
        source = self.source(location.file)
        return source.column(location.line, location.column) if source else location.column

    def supply_sources(self, texts: Mapping[str, bytes], *, only: bool = False) -> None:
        """Use these in place of the files. With `only`, no file is ever read."""
        self._sources.update({file: Source(text) for file, text in texts.items()})
        self._reads_files = not only

    def parameters(self, kernel: str) -> list[tuple[str, DataType]]:
        """The names and types that DWARF gives for the kernel with this linkage name."""
        return self._parameters.get(kernel, [])

    @cached_property
    def declarations(self) -> Declarations:
        """The source's variables and types. They are not read until someone asks."""

        def read() -> Declarations:
            from wavedbg.program.debuginfo.dwarf.declarations import read_declarations

            return read_declarations(self._file)

        return remembered(self._file, "declarations", read) or Declarations()

    @cached_property
    def dataflow(self) -> "Dataflow":
        """Of a Triton kernel."""
        from wavedbg.program.triton.dataflow import Dataflow

        code = self._file.read(self._kernel.address, self._kernel.size)
        return Dataflow(self._flow.graph(self._kernel), code, self._flow.arch)

    @cached_property
    def _kernel(self) -> Symbol:
        """Triton's is alone in its code object."""
        for function in self._symbols.functions:
            if function.linkage_name in self._symbols.kernel_names:
                return function
        raise InputError("the code has no kernel")

    def in_prologue(self, address: int) -> bool:
        """Whether the function at an address has yet to set up its frame."""
        function = self._symbols.function_at(address)
        rows = self._index.rows_in(function.address, function.end) if function else []
        return address < next((row.address for row in rows if row.ends_prologue), 0)

    @cached_property
    def _index(self) -> Index:
        def read() -> Index:
            from wavedbg.program.debuginfo.dwarf.index import read_index

            return read_index(self._file)

        index = remembered(self._file, "index", read) or Index([], [])
        if self._is_python:
            from wavedbg.program.triton.lines import choose_statements, name_scopes

            if not index.functions:  # there is an entry only if something is inlined
                span = range(self._kernel.address, self._kernel.end)
                index = Index(index.rows, [Scope(self._kernel.linkage_name, [span], None, None)])
            name_scopes(index, self.source_lines)
            choose_statements(index, self.dataflow)
        return index

    @cached_property
    def _parameters(self) -> dict[str, list[tuple[str, DataType]]]:
        def read() -> dict[str, list[tuple[str, DataType]]]:
            from wavedbg.program.debuginfo.dwarf.parameters import read_parameters

            return read_parameters(self._file, self._symbols.kernel_names)

        return remembered(self._file, "parameters", read) or {}

    def _resolver(self, entry: int) -> Resolver:
        return Resolver(self._index, self._symbols, self._flow, entry)

    def _nearest_location(self, address: int, scopes: list[Scope]) -> Location | None:
        row = self._index.row_at(address)
        if row is None or row.location:
            return row.location if row else None
        if not scopes:
            return None
        start = min(span.start for span in scopes[0].ranges)
        for earlier in reversed(self._index.rows_in(start, address)):
            if place := dict(self._index.places(earlier)).get(scopes[0]):
                return place
        return scopes[0].declaration


def _parts(file: str) -> tuple[str, ...]:
    return PurePosixPath(files.composed(file)).parts


def _same_file(first: str, second: str) -> bool:
    try:
        return Path(first).samefile(second)
    except (OSError, ValueError):
        return False


def _read(path: Path) -> Source | None:
    try:
        return Source(files.read(path, limits.SOURCE_FILE))
    except InputError:
        return None
