"""A SPIR-V module as a list of instructions, with an index of what they define."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wavedbg.errors import InputError
from wavedbg.program.flow import closure
from wavedbg.program.shader_files import MAGIC
from wavedbg.program.shaders.spirv.numbers import TYPES, Decoration, Op, Storage

COMPUTE = 5  # the execution model

HEADER_WORDS = 5
_LARGEST_BOUND = 0x3F_FFFF  # the specification's own limit
# Their last operands are literal numbers, which could be taken for ids.
_LEADING_IDS: dict[int, int] = {
    Op.LINE: 0,
    Op.LOOP_MERGE: 0,
    Op.SELECTION_MERGE: 0,
    Op.SWITCH: 1,
    Op.BRANCH_CONDITIONAL: 1,
    Op.STORE: 2,
    Op.COPY_MEMORY: 2,
    Op.LOAD: 3,
    Op.COMPOSITE_EXTRACT: 3,
    Op.COMPOSITE_INSERT: 4,
    Op.VECTOR_SHUFFLE: 4,
}


class Instruction(NamedTuple):
    op: int
    words: tuple[int, ...]  # the operands

    def data(self, start: int) -> bytes:
        """Of the string that begins at an operand."""
        return struct.pack(f"<{len(self.words)}I", *self.words)[4 * start :].partition(b"\0")[0]

    def text(self, start: int) -> str:
        return self.data(start).decode(errors="replace")

    @property
    def ids(self) -> tuple[int, ...]:
        """Every value that it mentions, and for a rare instruction perhaps a literal too."""
        if self.op in (Op.EXT_INST, Op.VARIABLE):
            return self.words[4 if self.op == Op.EXT_INST else 3 :]
        return self.words[: _LEADING_IDS.get(self.op)]


class EntryPoint(NamedTuple):
    model: int
    function: int
    name: str


class Function(NamedTuple):
    id: int
    span: range  # among the module's instructions
    instructions: list[Instruction]


class Module:
    def __init__(self, binary: bytes) -> None:
        self.header, self.instructions = _split(binary)
        self.definitions: dict[int, Instruction] = {}
        self.names: dict[int, str] = {}
        self.member_names: dict[tuple[int, int], str] = {}
        self.functions: dict[int, Function] = {}
        self.variables: list[int] = []  # those outside functions
        self._decorations: dict[tuple[int, int | None], dict[int, int]] = defaultdict(dict)
        start = None
        for index, instruction in enumerate(self.instructions):
            self._index(instruction)
            if instruction.op == Op.FUNCTION:
                start = index
            elif instruction.op == Op.VARIABLE and start is None:
                self.variables.append(instruction.words[1])
            elif instruction.op == Op.FUNCTION_END and start is not None:
                body = self.instructions[start : index + 1]
                function = Function(body[0].words[1], range(start, index + 1), body)
                self.functions[function.id], start = function, None

    @property
    def version(self) -> tuple[int, int]:
        return self.header[1] >> 16 & 0xFF, self.header[1] >> 8 & 0xFF

    @property
    def generator(self) -> int:
        return self.header[2] >> 16

    @property
    def entry_points(self) -> list[EntryPoint]:
        return [EntryPoint(i.words[0], i.words[1], i.text(2)) for i in self.all(Op.ENTRY_POINT)]

    def all(self, *ops: Op) -> Iterator[Instruction]:
        return (instruction for instruction in self.instructions if instruction.op in ops)

    def decoration(self, target: int, which: Decoration, member: int | None = None) -> int | None:
        """Its operand, or 0 if it takes none."""
        return self._decorations.get((target, member), {}).get(which)

    def result(self, instruction: Instruction) -> int | None:
        """The value that an instruction defines. One that has a value begins with its type."""
        if instruction.op in TYPES or len(instruction.words) < 2 or instruction.op in _ANNOTATIONS:
            return None
        first = self.definitions.get(instruction.words[0])
        return instruction.words[1] if first and first.op in TYPES else None

    def type_of(self, value: int) -> int:
        return self.definitions[value].words[0]

    def storage(self, kind: int) -> int | None:
        """What a type points into, if it is a pointer."""
        definition = self.definitions[kind]
        return definition.words[1] if definition.op == Op.TYPE_POINTER else None

    def pointee(self, pointer: int) -> int:
        """The type that a value points to."""
        return self.definitions[self.type_of(pointer)].words[2]

    def variables_in(self, *classes: Storage) -> list[int]:
        return [each for each in self.variables if self.definitions[each].words[2] in classes]

    def reachable(self, entry: int) -> list[Function]:
        """A function and all that it may call."""

        def callees(function: int) -> Iterator[int]:
            body = self.functions[function].instructions
            return (each.words[2] for each in body if each.op == Op.FUNCTION_CALL)

        found = closure([entry], callees)
        return [function for function in self.functions.values() if function.id in found]

    def instruction_set(self, instruction: Instruction) -> str:
        """The name of the extended set that it belongs to, if any."""
        is_extended = instruction.op in (Op.EXT_INST, Op.EXT_INST_WITH_FORWARD_REFS)
        return self.definitions[instruction.words[2]].text(1) if is_extended else ""

    def _index(self, instruction: Instruction) -> None:
        words = instruction.words
        match instruction.op:
            case Op.NAME:
                self.names[words[0]] = instruction.text(1)
            case Op.MEMBER_NAME:
                self.member_names[words[0], words[1]] = instruction.text(2)
            case Op.DECORATE:
                self._decorations[words[0], None][words[1]] = (*words, 0)[2]
            case Op.MEMBER_DECORATE:
                self._decorations[words[0], words[1]][words[2]] = (*words, 0)[3]
            case Op.GROUP_DECORATE:
                for target in words[1:]:
                    self._decorations[target, None] |= self._decorations[words[0], None]
            case op if op in TYPES or op in (Op.STRING, Op.EXT_INST_IMPORT):
                self.definitions[words[0]] = instruction
            case _ if (result := self.result(instruction)) is not None:
                self.definitions[result] = instruction


# They may begin with a number that is also some type's id.
_ANNOTATIONS = (Op.NAME, Op.MEMBER_NAME, Op.DECORATE, Op.MEMBER_DECORATE, Op.SOURCE)


def string_words(text: bytes) -> tuple[int, ...]:
    padded = text + bytes(4 - len(text) % 4)
    return struct.unpack(f"<{len(padded) // 4}I", padded)


def assemble(header: Sequence[int], instructions: Iterable[Instruction]) -> bytes:
    words = list(header)
    for op, operands in instructions:
        words += (len(operands) + 1) << 16 | op, *operands
    return struct.pack(f"<{len(words)}I", *words)


def _split(binary: bytes) -> tuple[tuple[int, ...], list[Instruction]]:
    if binary[:4] not in (MAGIC, MAGIC[::-1]):
        raise InputError("not SPIR-V: it does not begin with the magic number")
    if len(binary) % 4 or len(binary) < 4 * HEADER_WORDS:
        raise InputError("invalid SPIR-V: it is cut short")
    words = struct.unpack(f"{'<' if binary[:4] == MAGIC else '>'}{len(binary) // 4}I", binary)
    if words[3] > _LARGEST_BOUND:
        raise InputError(f"invalid SPIR-V: its bound on ids, {words[3]:,}, is over the limit")
    instructions, at = [], HEADER_WORDS
    while at < len(words):
        count = words[at] >> 16
        if not 0 < count <= len(words) - at:
            trouble = "runs past the end" if count else "has no length"
            raise InputError(f"invalid SPIR-V: the instruction at byte {4 * at:,} {trouble}")
        instructions.append(Instruction(words[at] & 0xFFFF, words[at + 1 : at + count]))
        at += count
    return words[:HEADER_WORDS], instructions
