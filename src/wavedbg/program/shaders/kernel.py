"""A shader as a kernel: its buffers and push constants are its parameters."""

import re
from collections.abc import Iterator
from functools import cached_property

from wavedbg.errors import InputError
from wavedbg.program import datatypes
from wavedbg.program.abi.launch import PreparedLaunch
from wavedbg.program.abi.layout import align
from wavedbg.program.codeobject import SHADER_SECTION, CodeObject
from wavedbg.program.datatypes import Array, DataType, Struct
from wavedbg.program.kernel import Kernel
from wavedbg.program.parameters import Parameter, ParameterKind
from wavedbg.program.shaders.driver import Source
from wavedbg.program.shaders.interface import Binding, Block
from wavedbg.program.shaders.objects.record import Record
from wavedbg.program.shaders.shader import Shader
from wavedbg.program.shaders.spirv.types import number_of
from wavedbg.program.symbols import Symbol

_PLACE = re.compile(r"([0-9]+)\.([0-9]+)(\..*)?")
_PUSH_ALIGNMENT = 16
_WITH_LINES = "make its SPIR-V with debug information, as by glslang -g"


class ShaderKernel(Kernel):
    """The parameters lie in a table that the debugger reads, much as a kernarg segment."""

    def __init__(self, code: CodeObject, descriptor_symbol: Symbol) -> None:
        super().__init__(code, descriptor_symbol)
        section = code.elf.section(SHADER_SECTION)
        assert section is not None
        self.record = record = Record.unpack(code.elf.contents(section))
        self.shader = Shader(record.spirv, record.entry, record.constants, trusted=True)
        self.is_instrumented = record.instrumented
        code.debug.supply_sources(self.shader.sources.files)
        code.debug.remedy = "use -O 0" if self.shader.sources.has_lines else _WITH_LINES
        self.bindings: dict[Parameter, Binding] = {}
        end = 0
        for position, binding in enumerate(self.shader.bindings):
            kind, name = _buffer_type(binding), self._unique(binding.blocks[0].name, position)
            self.bindings[Parameter(name, position, end, ParameterKind.BUFFER, kind)] = binding
            end += kind.size
        self.push: Parameter | None = None
        if block := self.shader.push_constants:
            position, offset = len(self.bindings), align(end, _PUSH_ALIGNMENT)
            name = self._unique(block.instance or block.title, position)
            self.push = Parameter(name, position, offset, ParameterKind.VALUE, block.type)
            end = offset + block.type.size
        self.kernarg_size = end

    @property
    def caveat(self) -> str:
        debug = self.code.debug
        if self.is_instrumented and debug.has_lines:
            return (
                "The shader is instrumented for lines and variables; -O 2 is the code that ships."
            )
        if self.is_instrumented:
            return f"The shader is instrumented, but has no lines: {debug.remedy}."
        if debug.has_lines:
            return "This is the code that ships, with the driver's lines; -O 0 has variables too."
        return f"This is the code that ships. For lines and variables, {debug.remedy}."

    @property
    def declares_parameters(self) -> bool:
        return True

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """In order of set and binding, and then the push constants."""
        return (*self.bindings, *([self.push] if self.push else []))

    def canonical_name(self, name: str) -> str:
        """Also from SET.BINDING, a block's name, an alias, or a member named alone."""
        if place := _PLACE.fullmatch(name):
            for parameter, binding in self.bindings.items():
                if (binding.set, binding.binding) == (int(place[1]), int(place[2])):
                    return parameter.name + (place[3] or "")
            if not any(each.name == place[1] for each in self.parameters):
                raise InputError(f"{self.name} has no binding {place[2]} in set {place[1]}")
        head, dot, fields = name.partition(".")
        if (meanings := self._aliases.get(head)) is None:
            return super().canonical_name(name)
        if len(meanings) > 1:
            raise InputError(f"argument {head} may be any of {', '.join(meanings)}")
        whole = meanings[0] + dot + fields
        return self._whole_buffers.get(whole, whole)

    def particulars(self) -> dict[str, object]:
        shader = self.shader
        bindings = [
            {
                "set": binding.set,
                "binding": binding.binding,
                "name": parameter.name,
                "kind": "uniform" if binding.is_uniform else "storage",
                "used": binding.is_used,
                "declarations": [_declaration(block) for block in binding.blocks],
            }
            for parameter, binding in self.bindings.items()
        ]
        constants = [
            {
                "id": each.id,
                "name": each.name,
                "type": each.type.name,
                "value": number_of(shader.constants.integer(each.constant), each.type),
            }
            for each in shader.interface.specialisations
        ]
        return {
            "instrumented": self.is_instrumented,
            "bindings": bindings,
            "push_constants": shader.push_constants and _declaration(shader.push_constants),
            "specialisation_constants": constants,
        }

    def given_in(self, sgpr: int, wanted: str, launch: PreparedLaunch) -> int | None:
        """Which word of the push constants, or which of the groups' counts, a user SGPR holds.

        Of a program's own pipeline, that is known only where nothing else has the same value.
        """
        if self.record.linkage:
            fitting = list(self.record.linkage.user_sgprs[sgpr : sgpr + 1])
        else:
            offered = {(Source.GROUPS, axis): n for axis, n in enumerate(launch.dispatch.groups)}
            for mapping in launch.mappings:
                if self.push and mapping.address == launch.kernarg_address:
                    pushed = mapping.data[self.push.offset :][: self.push.size // 4 * 4]
                    offered |= {(Source.PUSH, i): n for i, n in enumerate(pushed.view("u4"))}
            fitting = [each for each, n in offered.items() if n == launch.dispatch.user_sgprs[sgpr]]
        return fitting[0][1] if len(fitting) == 1 and fitting[0][0] == wanted else None

    def blocks(self) -> Iterator[tuple[Parameter, Block]]:
        """Each declaration in the source, with the parameter that fills it."""
        for parameter, binding in self.bindings.items():
            yield from ((parameter, block) for block in binding.blocks)
        if self.push and self.shader.push_constants:
            yield self.push, self.shader.push_constants

    @cached_property
    def _whole_buffers(self) -> dict[str, str]:
        """A member that is all there is in a buffer stands for the buffer."""
        return {
            f"{parameter.name}.{block.members[0]}": parameter.name
            for parameter, block in self.blocks()
            if parameter in self.bindings and _only_array(block.type) and block.members
        }

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        """What the source would mean by a name hides what it would not."""
        ranks: list[dict[str, list[str]]] = [{}, {}, {}]
        for parameter, block in self.blocks():
            named = [(0, block.instance, parameter.name), (1, block.title, parameter.name)]
            rank = 2 if block.instance else 0
            named += [(rank, member, f"{parameter.name}.{member}") for member in block.members]
            for rank, alias, meaning in named:
                if alias and meaning not in ranks[rank].setdefault(alias, []):
                    ranks[rank][alias].append(meaning)
        own = {parameter.name: [parameter.name] for parameter in self.parameters}
        return ranks[2] | ranks[1] | ranks[0] | own

    def _unique(self, name: str, position: int) -> str:
        is_free = re.fullmatch(r"\w+", name) and all(each.name != name for each in self.bindings)
        return name if is_free else str(position)


def _declaration(block: Block) -> str:
    """Much as GLSL has it."""
    if not isinstance(block.type, Struct):
        return _declarator(block.type, block.instance)
    members = " ".join(f"{_declarator(each.type, each.name)};" for each in block.type.members)
    return f"{block.title} {{ {members} }} {block.instance}".strip()


def _declarator(kind: DataType, name: str) -> str:
    base, bracket, lengths = kind.name.replace("[0]", "[]").partition("[")
    return f"{base} {name}{bracket}{lengths}"


def element_of(block: Block) -> DataType | None:
    """What a buffer holds, if that is one array of any length."""
    array = _only_array(block.type)
    return array.element if array and array.step == array.element.size else None


def _only_array(kind: DataType) -> Array | None:
    if isinstance(kind, Struct) and len(kind.members) == 1 and not kind.members[0].offset:
        kind = kind.members[0].type
    return kind if isinstance(kind, Array) and not kind.count else None


def _buffer_type(binding: Binding) -> DataType:
    block = binding.blocks[0]
    if binding.count is not None:
        return datatypes.array_of(datatypes.pointer_to(block.type), binding.count)
    is_named_alone = not (block.instance and block.members)
    return datatypes.pointer_to((is_named_alone and element_of(block)) or block.type)
