"""Which of the source's variables can move into the frame, and where each goes."""

from collections.abc import Iterator

from wavedbg.program import limits
from wavedbg.program.abi.layout import align
from wavedbg.program.datatypes import DataType
from wavedbg.program.shaders.shader import Shader
from wavedbg.program.shaders.spirv.module import Instruction
from wavedbg.program.shaders.spirv.numbers import ACCESS_CHAINS, Op, Storage
from wavedbg.program.shaders.spirv.types import WORD, Layout, is_plain_data

MARKER_WORD, SPARE_WORD = 0, 1

_FIRST_OFFSET = 4 * WORD
_LARGEST = 16 * limits.KIB  # copying a variable takes an instruction for each word


class Homes:
    """SPIR-V has no recursion, so each variable has one place for all calls of its function."""

    def __init__(self, shader: Shader) -> None:
        self._shader, self._module = shader, shader.module
        functions = shader.module.reachable(shader.function)
        self._code = [each for function in functions for each in function.instructions]
        self.roots: dict[int, int] = {}  # for each access chain, the variable that it is into
        for each in self._code:
            if each.op in ACCESS_CHAINS:
                self.roots[each.words[1]] = self.root(each.words[2])
        self.types = {value: self._type(value) for value in self._named()}
        self.offsets: dict[int, int] = {}
        self.size = _FIRST_OFFSET
        pinned = self._aliased() | set(self._escaping())
        for value, kind in self.types.items():
            if value not in pinned and kind.size <= _LARGEST and is_plain_data(kind):
                self.offsets[value] = self.size
                self.size += align(kind.size, WORD)

    def root(self, pointer: int) -> int:
        return self.roots.get(pointer, pointer)

    def is_variable(self, value: int) -> bool:
        """As opposed to a value with a name, of which the frame can hold only a copy."""
        return self._storage(value) in (Storage.FUNCTION, Storage.PRIVATE)

    def content(self, value: int) -> int:
        """The type of what the user knows by its name."""
        module = self._module
        return module.pointee(value) if self.is_variable(value) else module.type_of(value)

    def _named(self) -> Iterator[int]:
        module, used = self._module, self._shader.interface.used
        private = (each for each in module.variables_in(Storage.PRIVATE) if each in used)
        local = (
            module.result(each)
            for each in self._code
            if each.op != Op.FUNCTION and each.op not in ACCESS_CHAINS
        )
        for value in filter(None, (*private, *local)):
            is_data = self._storage(value) in (None, Storage.PHYSICAL_STORAGE_BUFFER)
            if self._shader.variable_name(value) and (is_data or self.is_variable(value)):
                yield value

    def _escaping(self) -> Iterator[int]:
        """Variables to which a pointer is kept, or which a callee may reach in two ways."""
        for each in self._code:
            result = self._module.result(each)
            if each.op == Op.FUNCTION_CALL:
                yield from (v for v in self._arguments(each) if self._storage(v) == Storage.PRIVATE)
            elif each.op == Op.FUNCTION_PARAMETER:
                yield from [result] if result and self._storage(result) == Storage.PRIVATE else []
            elif each.op in (Op.STORE, Op.RETURN_VALUE):
                if self.is_variable(stored := each.ids[-1]):
                    yield self.root(stored)
            elif each.op not in (Op.VARIABLE, Op.LOAD, *ACCESS_CHAINS) and result:
                yield from map(self.root, each.ids) if self.is_variable(result) else ()

    def _aliased(self) -> set[int]:
        """Parameters that may point at one variable, so that copying in and out would be wrong."""
        aliased: set[int] = set()
        calls = [each for each in self._code if each.op == Op.FUNCTION_CALL]
        while True:
            found = {
                parameter.words[1]
                for call in calls
                for arguments in [self._arguments(call)]
                for argument, parameter in zip(
                    arguments, self._module.functions[call.words[2]].instructions[1:], strict=False
                )
                if self.is_variable(argument)
                and (arguments.count(argument) > 1 or argument in aliased)
            }
            if found <= aliased:
                return aliased
            aliased |= found

    def _arguments(self, call: Instruction) -> list[int]:
        return [self.root(argument) for argument in call.words[3:]]

    def _type(self, value: int) -> DataType:
        return self._shader.types.describe(self.content(value), Layout.WORDS)

    def _storage(self, value: int) -> int | None:
        return self._module.storage(self._module.type_of(value))
