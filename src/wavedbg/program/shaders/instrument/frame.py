"""The array of words in which an instrumented shader keeps its variables."""

from collections.abc import Iterator
from typing import NamedTuple

from wavedbg.program.datatypes import Array, DataType, Struct
from wavedbg.program.shaders.instrument.editor import Editor
from wavedbg.program.shaders.instrument.homes import MARKER_WORD
from wavedbg.program.shaders.shader import Shader
from wavedbg.program.shaders.spirv.numbers import Op, Storage
from wavedbg.program.shaders.spirv.types import WORD, Layout, parts_of

_VOLATILE = 1  # a memory operand
_SUBGROUP = 3  # a scope
_ALL_MEMORY = 0x148  # acquire and release, of buffers and shared variables
_LEAST_WORDS = 128  # RADV keeps a smaller array in registers


class Place(NamedTuple):
    """The word at which a value of some type begins."""

    type: int
    word: int
    displacement: int | None = None  # the id of a number of words to add


class Frame:
    def __init__(self, shader: Shader, editor: Editor, size: int) -> None:
        self._shader, self._module, self._editor = shader, shader.module, editor
        words = editor.number(max(size // WORD, _LEAST_WORDS))
        array = editor.type(Op.TYPE_ARRAY, editor.uint, words)
        pointer = editor.type(Op.TYPE_POINTER, Storage.PRIVATE, array)
        self.variable = editor.declare(Op.VARIABLE, pointer, Storage.PRIVATE)

    def select(self, place: Place, index: int) -> Place:
        """The part that an index of an access chain chooses."""
        editor, kind = self._editor, self._described(place.type)
        _, *inner = self._module.definitions[place.type].words
        known = self._shader.constants.get(index)
        if isinstance(kind, Struct):
            number = self._shader.constants.integer(index)
            return place._replace(
                type=inner[number], word=place.word + kind.members[number].offset // WORD
            )
        assert isinstance(kind, Array)
        if isinstance(known, int):
            return place._replace(type=inner[0], word=place.word + known * kind.step // WORD)
        if self._described(self._module.type_of(index)).size != WORD:
            index = editor.compute(Op.U_CONVERT, editor.uint, index)
        words = editor.compute(Op.I_MUL, editor.uint, index, editor.number(kind.step // WORD))
        if place.displacement is not None:
            words = editor.compute(Op.I_ADD, editor.uint, words, place.displacement)
        return Place(inner[0], place.word, words)

    def load(self, place: Place) -> int:
        editor = self._editor
        if parts := [self.load(part) for part in self._parts(place)]:
            return editor.compute(Op.COMPOSITE_CONSTRUCT, place.type, *parts)
        size = self._described(place.type).size
        word = self.load_word(place)
        if self._module.definitions[place.type].op == Op.TYPE_BOOL:
            return editor.compute(Op.I_NOT_EQUAL, place.type, word, editor.number(0))
        if size > WORD:
            word = editor.compute(
                Op.COMPOSITE_CONSTRUCT, self._pair, word, self.load_word(place, 1)
            )
        if size >= WORD:
            return editor.compute(Op.BITCAST, place.type, word)
        packed = editor.compute(Op.BITCAST, self._filling_a_word(place.type), word)
        return editor.compute(Op.COMPOSITE_EXTRACT, place.type, packed, 0)

    def store(self, place: Place, value: int) -> None:
        editor, parts = self._editor, list(self._parts(place))
        for index, part in enumerate(parts):
            self.store(part, editor.compute(Op.COMPOSITE_EXTRACT, part.type, value, index))
        if not parts:
            for index, word in enumerate(self._words_of(place.type, value)):
                self.store_word(place, word, index)

    def mark(self, marker: int) -> None:
        """The fence keeps the compiler from merging the accesses of two lines. It is no wider
        than a wave, so it costs no instruction and hides no race."""
        self._editor.emit(Op.MEMORY_BARRIER, *map(self._editor.number, (_SUBGROUP, _ALL_MEMORY)))
        self.store_word(Place(self._editor.uint, MARKER_WORD), marker)

    def load_word(self, place: Place, index: int = 0) -> int:
        return self._editor.compute(Op.LOAD, self._editor.uint, self._word(place, index), _VOLATILE)

    def store_word(self, place: Place, word: int, index: int = 0) -> None:
        self._editor.emit(Op.STORE, self._word(place, index), word, _VOLATILE)

    def _words_of(self, kind: int, value: int) -> list[int]:
        editor, size = self._editor, self._described(kind).size
        if self._module.definitions[kind].op == Op.TYPE_BOOL:
            return [editor.compute(Op.SELECT, editor.uint, value, *map(editor.number, (1, 0)))]
        if size > WORD:
            pair = editor.compute(Op.BITCAST, self._pair, value)
            return [editor.compute(Op.COMPOSITE_EXTRACT, editor.uint, pair, i) for i in (0, 1)]
        if size < WORD:
            zeros = [editor.declare(Op.CONSTANT_NULL, kind)] * (WORD // size - 1)
            value = editor.compute(
                Op.COMPOSITE_CONSTRUCT, self._filling_a_word(kind), value, *zeros
            )
        return [editor.compute(Op.BITCAST, editor.uint, value)]

    def _word(self, place: Place, index: int) -> int:
        editor = self._editor
        word = editor.number(place.word + index)
        if place.displacement is not None:
            word = editor.compute(Op.I_ADD, editor.uint, word, place.displacement)
        pointer = editor.type(Op.TYPE_POINTER, Storage.PRIVATE, editor.uint)
        return editor.compute(Op.ACCESS_CHAIN, pointer, self.variable, word)

    def _parts(self, place: Place) -> Iterator[Place]:
        op, (_, *inner) = self._module.definitions[place.type]
        for index, (offset, _) in enumerate(parts_of(self._described(place.type))):
            kind = inner[index if op == Op.TYPE_STRUCT else 0]
            yield Place(kind, place.word + offset // WORD, place.displacement)

    def _described(self, kind: int) -> DataType:
        return self._shader.types.describe(kind, Layout.WORDS)

    def _filling_a_word(self, kind: int) -> int:
        """A vector of narrow numbers can be cast to a word with no further capability."""
        return self._editor.type(Op.TYPE_VECTOR, kind, WORD // self._described(kind).size)

    @property
    def _pair(self) -> int:
        return self._editor.type(Op.TYPE_VECTOR, self._editor.uint, 2)
