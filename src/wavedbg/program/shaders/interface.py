"""What a shader takes from outside: buffers, push constants and specialisation constants."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from wavedbg.errors import InputError
from wavedbg.program.datatypes import DataType, Number, Struct
from wavedbg.program.dispatch import Dim3
from wavedbg.program.shaders.spirv.constants import Constants
from wavedbg.program.shaders.spirv.module import Instruction, Module
from wavedbg.program.shaders.spirv.numbers import ACCESS_CHAINS, Decoration, Op, Storage
from wavedbg.program.shaders.spirv.types import Layout, Types

_LOCAL_SIZE, _LOCAL_SIZE_ID = 17, 38  # execution modes
_WORKGROUP_SIZE = 25  # the built-in
_BUILT_INS = {
    24: "gl_NumWorkGroups",
    26: "gl_WorkGroupID",
    27: "gl_LocalInvocationID",
    28: "gl_GlobalInvocationID",
    29: "gl_LocalInvocationIndex",
    36: "gl_SubgroupSize",
    38: "gl_NumSubgroups",
    40: "gl_SubgroupID",
    41: "gl_SubgroupInvocationID",
}
_NO_NAME = ("_0", "@data")  # of the member in which WGSL and HLSL wrap a buffer's contents


class Block(NamedTuple):
    """One declaration of a buffer, or of the push constants."""

    instance: str  # empty where the members are named alone
    title: str  # the name of the block's type
    type: DataType

    @property
    def members(self) -> list[str]:
        return [each.name for each in self.type.members] if isinstance(self.type, Struct) else []

    @property
    def name(self) -> str:
        only = self.members[0] if len(self.members) == 1 else ""
        return self.instance or only or self.title


@dataclass(frozen=True)
class Binding:
    set: int
    binding: int
    is_uniform: bool
    count: int | None  # of an array of buffers; 0 if the program chooses it
    blocks: tuple[Block, ...]  # several, if they alias
    is_used: bool


class Specialisation(NamedTuple):
    id: int
    name: str
    type: Number
    constant: int  # its id in the module


class Interface:
    def __init__(self, module: Module, entry: int, constants: Constants, types: Types) -> None:
        self._module, self._entry, self._constants, self._types = module, entry, constants, types
        self._code = [each for called in module.reachable(entry) for each in called.instructions]
        self.used = {each for instruction in self._code for each in instruction.ids}

    @cached_property
    def bindings(self) -> list[Binding]:
        """In order of set and binding."""
        places: dict[tuple[int, int], list[int]] = defaultdict(list)
        for variable in self._module.variables_in(Storage.UNIFORM, Storage.STORAGE_BUFFER):
            number = self._module.decoration(variable, Decoration.BINDING) or 0
            group = self._module.decoration(variable, Decoration.DESCRIPTOR_SET) or 0
            places[group, number].append(variable)
        return [self._binding(*place, variables) for place, variables in sorted(places.items())]

    @cached_property
    def push_constants(self) -> Block | None:
        if (variable := self._push_variable) is None:
            return None
        block = self._block(variable, self._module.pointee(variable))
        return block._replace(title=block.title or "push")

    @property
    def reads_push_constants(self) -> bool:
        return self._push_variable in self.used

    @cached_property
    def unused_push_constants(self) -> list[str]:
        members = self.push_constants.members if self.push_constants else []
        uses = [each for each in self._code if self._push_variable in each.ids]
        if not all(each.op in ACCESS_CHAINS and len(each.words) > 3 for each in uses):
            return []
        if uses and members and self._is_wrapped(self._module.pointee(uses[0].words[2])):
            return []
        read = {self._constants.get(each.words[3]) for each in uses}
        return [name for index, name in enumerate(members) if index not in read]

    @cached_property
    def specialisations(self) -> list[Specialisation]:
        """In order of id. Of two with one id, as for a group size, the one that has a name."""
        found: dict[int, Specialisation] = {}
        for constant, definition in self._module.definitions.items():
            spec_id = self._module.decoration(constant, Decoration.SPEC_ID)
            name = self._module.names.get(constant, "")
            if spec_id is not None and (name or spec_id not in found):
                kind = self._types.describe(definition.words[0], Layout.NATURAL)
                assert isinstance(kind, Number)
                found[spec_id] = Specialisation(spec_id, name, kind, constant)
        sizes = zip("xyz", self.group_size_specialisations, strict=True)
        for axis, spec_id in sizes:
            if spec_id is not None and not found[spec_id].name:
                found[spec_id] = found[spec_id]._replace(name=f"local_size_{axis}")
        return sorted(found.values(), key=lambda each: each.id)

    @cached_property
    def group_size(self) -> Dim3:
        if ids := self._group_size_ids:
            x, y, z = map(self._constants.integer, ids)
        elif mode := self._mode(_LOCAL_SIZE):
            x, y, z = mode.words[2:]
        else:
            raise InputError("invalid SPIR-V: the entry point has no workgroup size")
        return x, y, z

    @property
    def group_size_specialisations(self) -> list[int | None]:
        """For x, y and z, the id of the specialisation constant that sets it."""
        ids = self._group_size_ids or (0, 0, 0)
        return [self._module.decoration(each, Decoration.SPEC_ID) for each in ids]

    @cached_property
    def shared(self) -> dict[int, DataType]:
        """The shared variables that it uses, with the layout that they should have in LDS."""
        module, found = self._module, {}
        for variable in filter(self.used.__contains__, module.variables_in(Storage.WORKGROUP)):
            kind = module.pointee(variable)
            is_block = module.decoration(kind, Decoration.BLOCK) is not None
            layout = Layout.DECORATED if is_block else Layout.NATURAL
            found[variable] = self._types.describe(kind, layout)
        return found

    @property
    def shared_size(self) -> int:
        """Without padding. Blocks with an explicit layout all overlap."""
        sizes = [kind.size for kind in self.shared.values()]
        kinds = map(self._module.pointee, self.shared)
        overlap = any(self._module.decoration(k, Decoration.BLOCK) is not None for k in kinds)
        return max(sizes) if overlap else sum(sizes)

    @cached_property
    def built_ins(self) -> dict[str, str]:
        """GLSL's name for each id that the source, as in WGSL, names for itself."""
        numbers = {
            v: self._module.decoration(v, Decoration.BUILT_IN) for v in self._module.variables
        }
        return {
            self._module.names[variable]: _BUILT_INS[number]
            for variable, number in numbers.items()
            if number in _BUILT_INS and variable in self._module.names
        }

    @property
    def opaque_resources(self) -> list[str]:
        """The images, samplers and acceleration structures that it uses."""
        opaque = self._module.variables_in(Storage.UNIFORM_CONSTANT)
        return [self._module.names.get(each) or f"%{each}" for each in opaque if each in self.used]

    @cached_property
    def _push_variable(self) -> int | None:
        declared = self._module.variables_in(Storage.PUSH_CONSTANT)
        return max(declared, key=self.used.__contains__, default=None)

    @cached_property
    def _group_size_ids(self) -> tuple[int, ...]:
        for constant, definition in self._module.definitions.items():
            if self._module.decoration(constant, Decoration.BUILT_IN) == _WORKGROUP_SIZE:
                return definition.words[2:]
        mode = self._mode(_LOCAL_SIZE_ID)
        return mode.words[2:] if mode else ()

    def _mode(self, number: int) -> Instruction | None:
        modes = self._module.all(Op.EXECUTION_MODE, Op.EXECUTION_MODE_ID)
        return next((mode for mode in modes if mode.words[:2] == (self._entry, number)), None)

    def _binding(self, group: int, number: int, variables: list[int]) -> Binding:
        module = self._module
        variables = sorted(variables, key=lambda variable: variable not in self.used)
        kinds, count = [], None
        for variable in reversed(variables):
            op, words = module.definitions[module.pointee(variable)]
            kinds.append(words[0] if op == Op.TYPE_STRUCT else words[1])
            if op != Op.TYPE_STRUCT:
                count = self._constants.integer(words[2]) if op == Op.TYPE_ARRAY else 0
        is_uniform = (
            module.storage(module.type_of(variables[0])) == Storage.UNIFORM
            and module.decoration(kinds[-1], Decoration.BUFFER_BLOCK) is None
        )
        blocks = tuple(map(self._block, variables, reversed(kinds)))
        return Binding(group, number, is_uniform, count, blocks, variables[0] in self.used)

    def _block(self, variable: int, kind: int) -> Block:
        described = self._types.describe(kind, Layout.DECORATED)
        instance, title = self._module.names.get(variable, ""), self._module.names.get(kind, "")
        if isinstance(described, Struct) and self._is_wrapped(kind):
            return Block(instance, "", described.members[0].type)
        return Block(instance, title, replace(described, name=title or "block"))

    def _is_wrapped(self, kind: int) -> bool:
        described = self._types.describe(kind, Layout.DECORATED)
        members = described.members if isinstance(described, Struct) else ()
        return len(members) == 1 and members[0].name in _NO_NAME and not members[0].offset
