"""A shader's buffers, uniforms, push constants and ids, by their names in the source."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from wavedbg.debugger.expressions.terms import Missing, Term
from wavedbg.debugger.names.ids import Ids
from wavedbg.program import Extent, Parameter, ParameterKind, PreparedLaunch, datatypes
from wavedbg.program.datatypes import Array, DataType, Struct
from wavedbg.target import Space

if TYPE_CHECKING:
    from wavedbg.program.shaders import ShaderKernel


class Resources:
    """For any other kernel there are none."""

    def __init__(self, launch: PreparedLaunch) -> None:
        self._launch = launch
        self._kernel = cast("ShaderKernel", launch.kernel) if launch.kernel.code.is_shader else None

    def variable(self, name: str) -> Term | None:
        if self._kernel is None:
            return None
        built_in = self._kernel.shader.interface.built_ins.get(name, name)
        return dict(self.declared()).get(name) or Ids(self._launch).built_in(built_in)

    def fallback(self, name: str) -> Term | None:
        """A block by its type's name, or a member without its block, as on the command line."""
        blocks = list(self._blocks())
        found = [term for _, title, term in blocks if title == name]
        found = found or [
            part for *_, term in blocks for each, part in _members(term) if each == name
        ]
        return found[0] if len(found) == 1 else None

    def declared(self) -> Iterator[tuple[str, Term]]:
        for instance, _, term in self._blocks():
            yield from [(instance, term)] if instance else _members(term)

    def push_constant_in(self, sgpr: int) -> int | None:
        """The address in the table of arguments of the word that a user SGPR starts with."""
        if self._kernel is None or self._kernel.push is None:
            return None
        word = self._kernel.given_in(sgpr, "push", self._launch)
        start = self._launch.kernarg_address + self._kernel.push.offset
        return None if word is None else start + 4 * word

    def grid_axis_in(self, sgpr: int) -> int | None:
        return self._kernel.given_in(sgpr, "groups", self._launch) if self._kernel else None

    def _blocks(self) -> Iterator[tuple[str, str, Term]]:
        """An array of buffers is left to its parameter, which is an array of pointers."""
        for parameter, block in self._kernel.blocks() if self._kernel else ():
            if not isinstance(parameter.type, Array) or parameter.kind is ParameterKind.VALUE:
                yield block.instance, block.title, self._term(parameter, block.type)

    def _term(self, parameter: Parameter, kind: DataType) -> Term:
        if parameter.kind is ParameterKind.VALUE:
            return Term.at(kind, Space.GLOBAL, self._launch.kernarg_address + parameter.offset)
        if extent := self._extent(parameter.name):
            return Term.at(filling(kind, extent.size), Space.GLOBAL, extent.address)
        kind = filling(kind, kind.size + 1, least=1)
        return Term(kind, (Missing(kind.size, parameter.name, "no buffer is bound to it"),))

    def _extent(self, name: str) -> Extent | None:
        extents = self._launch.extents
        return next((e for e in extents if (e.kind, e.name) == ("argument", name)), None)


def filling(kind: DataType, size: int, least: int = 0) -> DataType:
    """With its last array as long as a buffer allows, which is what GLSL's `length()` says."""
    if isinstance(kind, Array) and not kind.count and kind.step:
        count = max(least, (size + kind.step - kind.element.size) // kind.step)
        array = datatypes.array_of(kind.element, count, kind.step)
        return replace(array, size=min(array.size, max(size, least * kind.step)))
    if isinstance(kind, Struct) and kind.members:
        *fixed, last = kind.members
        last = replace(last, type=filling(last.type, max(0, size - last.offset), least))
        size = max(kind.size, last.offset + last.type.size)
        return replace(kind, size=size, members=(*fixed, last))
    return kind


def _members(term: Term) -> list[tuple[str, Term]]:
    members = term.type.members if isinstance(term.type, Struct) else ()
    return [(member.name, term.member(member)) for member in members]
