"""A shader's lines, calls and variables, as DWARF."""

import functools
import itertools
from collections.abc import Hashable, Iterator, Sequence

from wavedbg.program.datatypes import DataType, Member, Struct
from wavedbg.program.debuginfo import Location, Row
from wavedbg.program.shaders.instrument.routines import Point, Routine
from wavedbg.program.shaders.instrument.scopes import Local, locals_of
from wavedbg.program.shaders.objects.dwarf import Entry, Tag, Unit, Value, unsigned
from wavedbg.program.shaders.objects.markers import Code, Markers
from wavedbg.program.shaders.shader import Shader
from wavedbg.program.shaders.spirv.constants import Bits
from wavedbg.program.shaders.spirv.numbers import Storage
from wavedbg.program.shaders.spirv.types import WORD, Layout, parts_of

_CONSTANT, _PIECE = b"\x10", b"\x93"
_WORD_THERE = b"\x94\x04\x9f"  # deref_size 4, stack_value
_IN_LDS, _IN_SCRATCH = b"\x33\x16\x18", b"\x35\x16\x18"  # LLVM's: the space's number, swap, xderef


def describe_shipped(
    shader: Shader, name: str, span: range, rows: Sequence[Row]
) -> dict[str, bytes]:
    """With the driver's rows, if it gave any. Its local variables are all optimised out."""
    description = _Description(shader, name, span)
    description.function.attributes["GNU_all_call_sites"] = True  # the sign of optimised code
    shared = shader.interface.shared
    description.add_shared(dict.fromkeys(shared, 0) if len(shared) == 1 else {})
    description.add_optimised_out()
    return description.unit.sections(rows)


def describe_instrumented(
    shader: Shader, name: str, span: range, code: Code, markers: Markers
) -> dict[str, bytes]:
    description = _Description(shader, name, span, markers.frame)
    description.add_shared(_shared_addresses(shader, markers))
    description.add_private()
    entry = shader.instrumentation.entry
    edges = [*(span.start + offset for offset in markers.lines), span.stop]
    rows = [Row(span.start, edges[0], entry.declaration, True, False)]
    description.enter([Point(entry, 0, entry.declaration)], range(0))
    for (start, end), number in zip(itertools.pairwise(edges), markers.lines.values(), strict=True):
        stack = entry.stack(number)
        description.enter(stack, range(start, end))
        # Only the marker is a place to stop: a branch that skips the line may land in the rest.
        work = start + code[start - span.start].size
        rows.append(Row(start, work, stack[-1].location, True, len(rows) == 1))
        rows.append(Row(work, end, stack[-1].location, False, False))
    return description.unit.sections(rows if markers.lines else [])


def _shared_addresses(shader: Shader, markers: Markers) -> dict[int, int]:
    """Of those whose first and last numbers are as far apart as we expect."""
    starts: dict[int, set[int | None]] = {}
    for index, (variable, offset) in enumerate(shader.instrumentation.soundings):
        read = markers.soundings.get(index)
        starts.setdefault(variable, set()).add(None if read is None else read - offset)
    agreed = {variable: found.pop() for variable, found in starts.items() if len(found) == 1}
    return {variable: start for variable, start in agreed.items() if start is not None}


class _Description:
    def __init__(self, shader: Shader, name: str, span: range, frame: int = 0) -> None:
        self._shader, self._names, self._frame = shader, shader.module.names, frame
        home = shader.sources.declaration(shader.module.functions[shader.function])
        self.unit = Unit(home.file if home else name)
        self.unit.root.attributes["ranges"] = [span]
        place = self._place("decl", home)
        self.function = self.unit.root.add(Tag.SUBPROGRAM, name=name, ranges=[span], **place)
        self._scopes: dict[tuple[Entry | None, Hashable], Entry] = {}
        self._locals = functools.cache(self._find_locals)
        self._add_constants()

    def add_shared(self, addresses: dict[int, int]) -> None:
        for variable, kind in self._shader.interface.shared.items():
            name = self._names.get(variable)
            members = kind.members if isinstance(kind, Struct) else ()  # of a block with no name
            for part in [Member(name, 0, kind)] if name else members:
                entry = self.unit.root.add(
                    Tag.VARIABLE, name=part.name, type=self.unit.type(part.type)
                )
                if variable in addresses:
                    entry.attributes["location"] = _at(addresses[variable] + part.offset) + _IN_LDS

    def add_private(self) -> None:
        homes = self._shader.instrumentation.homes
        for variable in self._shader.module.variables_in(Storage.PRIVATE):
            if variable in homes.types:
                self._add_variable(self.unit.root, Local(variable, False, None, None))

    def add_optimised_out(self) -> None:
        module = self._shader.module
        for variable in map(module.result, module.functions[self._shader.function].instructions):
            if variable and module.storage(module.type_of(variable)) == Storage.FUNCTION:
                kind = self._shader.types.describe(module.pointee(variable), Layout.NATURAL)
                if (name := self._shader.variable_name(variable)) is not None:
                    self.function.add(Tag.VARIABLE, name=name, type=self.unit.type(kind))

    def enter(self, stack: list[Point], span: range) -> None:
        """Give some code to each call and each block that it is in."""
        parent, site = None, None
        for point in stack:
            parent = self._function(parent, site, point.routine, span)
            around = {each.scope for each in self._locals(point.routine) if each.scope}
            for scope in sorted((s for s in around if point.position in s), key=len, reverse=True):
                if (parent, scope) not in self._scopes:
                    self._scopes[parent, scope] = parent.add(Tag.LEXICAL_BLOCK, ranges=[])
                    self._fill(self._scopes[parent, scope], point.routine, scope)
                parent = _extended(self._scopes[parent, scope], span)
            site = point

    def _function(
        self, parent: Entry | None, site: Point | None, routine: Routine, span: range
    ) -> Entry:
        if (parent, site) not in self._scopes:
            entry = self.function
            if parent and site:
                places = self._place("decl", routine.declaration) | self._place(
                    "call", site.location
                )
                entry = parent.add(Tag.INLINED_SUBROUTINE, name=routine.name, ranges=[], **places)
            self._scopes[parent, site] = entry
            self._fill(entry, routine, None)
        return _extended(self._scopes[parent, site], span) if parent else self.function

    def _fill(self, entry: Entry, routine: Routine, scope: range | None) -> None:
        for local in self._locals(routine):
            if local.scope == scope:
                self._add_variable(entry, local)

    def _add_variable(self, parent: Entry, local: Local) -> None:
        homes = self._shader.instrumentation.homes
        kind, offset = homes.types[local.value], homes.offsets.get(local.value)
        entry = parent.add(
            Tag.FORMAL_PARAMETER if local.is_parameter else Tag.VARIABLE,
            name=self._names[local.value],
            type=self.unit.type(kind),
            **self._place("decl", local.declaration),
        )
        if offset is not None and homes.is_variable(local.value):
            entry.attributes["location"] = _at(self._frame + offset) + _IN_SCRATCH
        elif offset is not None:  # a copy, which it would be useless to change
            entry.attributes["location"] = b"".join(
                _at(self._frame + offset + at) + _WORD_THERE + _PIECE + unsigned(WORD)
                for at in range(0, kind.size, WORD)
            )

    def _add_constants(self) -> None:
        shader = self._shader
        for constant, name in self._names.items():
            if name and (bits := shader.constants.get(constant)) is not None:
                kind = shader.types.describe(shader.module.type_of(constant), Layout.NATURAL)
                data = bytearray(kind.size)
                for offset, part in _bytes_of(bits, kind, 0):
                    data[offset : offset + len(part)] = part
                self.unit.root.add(
                    Tag.VARIABLE, name=name, type=self.unit.type(kind), const_value=bytes(data)
                )

    def _find_locals(self, routine: Routine) -> list[Local]:
        return locals_of(self._shader, self._shader.instrumentation.homes, routine)

    def _place(self, kind: str, place: Location | None) -> dict[str, Value]:
        if place is None:
            return {}
        return {f"{kind}_file": self.unit.file(place.file), f"{kind}_line": place.line}


def _at(address: int) -> bytes:
    return _CONSTANT + unsigned(address)


def _extended(entry: Entry, span: range) -> Entry:
    spans = entry.attributes["ranges"]
    assert isinstance(spans, list)
    if spans and spans[-1].stop == span.start:
        span = range(spans.pop().start, span.stop)
    spans += [span] if span else []
    return entry


def _bytes_of(bits: Bits, kind: DataType, start: int) -> Iterator[tuple[int, bytes]]:
    if isinstance(bits, int):
        yield start, bits.to_bytes(kind.size, "little")
    else:
        for each, (offset, part) in zip(bits, parts_of(kind), strict=False):
            yield from _bytes_of(each, part, start + offset)
