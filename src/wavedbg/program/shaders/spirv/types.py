"""SPIR-V's types as the debugger's, with GLSL's names and laid out as their storage asks."""

import math
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from wavedbg.program import datatypes
from wavedbg.program.abi.layout import align
from wavedbg.program.datatypes import (
    Array,
    DataType,
    Encoding,
    Member,
    Number,
    Pointee,
    Pointer,
    Struct,
    Unknown,
)
from wavedbg.program.shaders.spirv.constants import Constants
from wavedbg.program.shaders.spirv.module import Module
from wavedbg.program.shaders.spirv.numbers import Decoration, Op, Storage

WORD = 4

_BOOL = Number("bool", WORD, Encoding.BOOL)
_PLAIN_NAMES = {"int32_t": "int", "uint32_t": "uint", "float32_t": "float", "float64_t": "double"}
_PREFIXES = {"int": "i", "uint": "u", "float": "", "double": "d", "bool": "b"}
_BFLOAT16 = 0  # a float type's encoding; the others are kinds of fp8


class Layout(Enum):
    DECORATED = auto()  # a buffer's or a push constant's, as the module states it
    NATURAL = auto()  # each number aligned to its size, as RADV lays out shared variables
    WORDS = auto()  # each number in whole words of its own, as in an instrumented shader's frame


class Types:
    def __init__(self, module: Module, constants: Constants) -> None:
        self._module = module
        self._constants = constants
        self._known: dict[tuple[int, Layout], DataType] = {}
        self._unfilled: list[tuple[Pointee, int]] = []

    def describe(self, kind: int, layout: Layout) -> DataType:
        result = self._described(kind, layout)
        while self._unfilled:
            pointee, target = self._unfilled.pop()
            pointee.type = self._described(target, Layout.DECORATED)
        return result

    def _described(self, kind: int, layout: Layout) -> DataType:
        if (kind, layout) not in self._known:
            self._known[kind, layout] = self._build(kind, layout)
        return self._known[kind, layout]

    def _build(self, kind: int, layout: Layout) -> DataType:
        op, words = self._module.definitions[kind]
        match op:
            case Op.TYPE_BOOL:
                return _BOOL
            case Op.TYPE_INT:
                encoding = Encoding.SIGNED if words[2] else Encoding.UNSIGNED
                return _number("int" if words[2] else "uint", words[1], encoding)
            case Op.TYPE_FLOAT if len(words) == 2:
                return _number("float", words[1], Encoding.FLOAT)
            case Op.TYPE_FLOAT if words[2] == _BFLOAT16:
                return _number("bfloat", words[1], Encoding.BFLOAT)
            case Op.TYPE_FLOAT:
                return _number("float", words[1], Encoding.UNSIGNED)  # shown as its bits
            case Op.TYPE_VECTOR | Op.TYPE_MATRIX:
                return _vector_or_matrix(self._described(words[1], layout), words[2], layout)
            case Op.TYPE_ARRAY | Op.TYPE_RUNTIME_ARRAY:
                return self._array(kind, self._described(words[1], layout), layout)
            case Op.TYPE_STRUCT:
                return self._struct(kind, layout)
            case Op.TYPE_POINTER if words[1] == Storage.PHYSICAL_STORAGE_BUFFER:
                pointer = Pointer(self._module.names.get(words[2]) or "void*", 8)
                self._unfilled.append((pointer.pointee, words[2]))
                return pointer
            case Op.TYPE_COOPERATIVE_MATRIX | Op.TYPE_COOPERATIVE_MATRIX_NV:
                return Unknown("coopmat", 0)
        return Unknown("opaque", 0)

    def _array(self, kind: int, element: DataType, layout: Layout) -> Array:
        op, words = self._module.definitions[kind]
        count = self._constants.integer(words[2]) if op == Op.TYPE_ARRAY else 0
        stated = self._module.decoration(kind, Decoration.ARRAY_STRIDE)
        stride = stated if stated and layout is Layout.DECORATED else _room(element, layout)
        return datatypes.array_of(element, count, stride)

    def _struct(self, kind: int, layout: Layout) -> Struct:
        members, end = [], 0
        for index, part in enumerate(self._module.definitions[kind].words[1:]):
            described = self._described(part, layout)
            offset = align(end, _alignment(described, layout))
            if layout is Layout.DECORATED:
                stated = self._module.decoration(kind, Decoration.OFFSET, index)
                offset = offset if stated is None else stated
                if stride := self._module.decoration(kind, Decoration.MATRIX_STRIDE, index):
                    by_rows = self._module.decoration(kind, Decoration.ROW_MAJOR, index)
                    described = _with_matrix_stride(described, stride, by_rows is not None)
            name = self._module.member_names.get((kind, index)) or f"_{index}"
            members.append(Member(name, offset, described))
            end = max(end, offset + described.size)
        name = self._module.names.get(kind) or f"_{kind}"
        whole = Struct(name, end, tuple(members), f"struct {name}")
        return whole if layout is Layout.DECORATED else replace(whole, size=_room(whole, layout))


def is_plain_data(kind: DataType) -> bool:
    """Whether it is all numbers and addresses, and of a known size."""
    if isinstance(kind, Array):
        return kind.count > 0 and is_plain_data(kind.element)
    if isinstance(kind, Struct):
        return bool(kind.members) and all(is_plain_data(member.type) for member in kind.members)
    return not isinstance(kind, Unknown)


def parts_of(kind: DataType) -> list[tuple[int, DataType]]:
    """The offset and type of each element or member. A number has none."""
    if isinstance(kind, Array):
        return [(index * kind.step, kind.element) for index in range(kind.count)]
    return [(each.offset, each.type) for each in kind.members] if isinstance(kind, Struct) else []


def number_of(bits: int, kind: Number) -> int | float | str:
    """For JSON, which has no NaN or infinity."""
    data = bits.to_bytes(kind.size, "little")
    if kind.encoding is Encoding.FLOAT:
        text = str(np.frombuffer(data, f"<f{kind.size}")[0])
        return float(text) if math.isfinite(float(text)) else text
    number = int.from_bytes(data, "little", signed=kind.encoding is Encoding.SIGNED)
    return bool(number) if kind.encoding is Encoding.BOOL else number


def _number(family: str, bits: int, encoding: Encoding) -> Number:
    name = f"{family}{bits}_t"
    return Number(_PLAIN_NAMES.get(name, name), bits // 8, encoding)


def _vector_or_matrix(element: DataType, count: int, layout: Layout) -> Array:
    array = datatypes.array_of(element, count, _room(element, layout))
    if isinstance(element, Array):
        shape = count if count == element.count else f"{count}x{element.count}"
        return replace(array, name=f"{element.name.partition('vec')[0]}mat{shape}")
    prefix = _PREFIXES.get(element.name, f"{element.name[0]}{8 * element.size}")
    return replace(array, name=f"{prefix}vec{count}", is_vector=True)


def _with_matrix_stride(kind: DataType, stride: int, by_rows: bool) -> DataType:
    """A member's decorations describe the matrices in it, however deep in arrays."""
    if not isinstance(kind, Array) or not isinstance(column := kind.element, Array):
        return kind
    if not column.is_vector:
        return replace(kind, element=_with_matrix_stride(column, stride, by_rows))
    if not by_rows:
        return replace(kind, size=stride * (kind.count - 1) + column.size, stride=stride)
    number = column.element.size
    column = replace(column, size=stride * (column.count - 1) + number, stride=stride)
    size = column.size + number * (kind.count - 1)
    return replace(kind, element=column, size=size, stride=number)


def _room(kind: DataType, layout: Layout) -> int:
    return align(kind.size, _alignment(kind, layout))


def _alignment(kind: DataType, layout: Layout) -> int:
    if layout is Layout.WORDS:
        return WORD
    if isinstance(kind, Array):
        return _alignment(kind.element, layout)
    if isinstance(kind, Struct):
        return max((_alignment(member.type, layout) for member in kind.members), default=1)
    return kind.size or 1
