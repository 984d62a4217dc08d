"""The function that an instrumented shader calls first."""

from typing import NamedTuple

from wavedbg.program.datatypes import DataType
from wavedbg.program.shaders.instrument.editor import Editor
from wavedbg.program.shaders.instrument.frame import Frame, Place
from wavedbg.program.shaders.instrument.homes import MARKER_WORD, SPARE_WORD, Homes
from wavedbg.program.shaders.shader import Shader
from wavedbg.program.shaders.spirv.numbers import Op, Storage
from wavedbg.program.shaders.spirv.types import WORD, is_plain_data, parts_of

# What the marker word is set to. No ordinary constant looks like these.
START, FIRST_SOUNDING, FIRST_MARKER = 0x5EA0_0000, 0x5EA0_0001, 0x5EB0_0000


class Sounding(NamedTuple):
    """A read of a shared variable that never runs, from which we learn where the driver put it."""

    variable: int
    offset: int  # of the number that is read, if the variable is laid out as we expect


def write_prologue(
    shader: Shader, homes: Homes, editor: Editor, frame: Frame
) -> tuple[int, list[Sounding]]:
    """The function's id, and its soundings in order."""
    marker, void = Place(editor.uint, MARKER_WORD), editor.type(Op.TYPE_VOID)
    function = editor.compute(Op.FUNCTION, void, 0, editor.type(Op.TYPE_FUNCTION, void))
    editor.emit(Op.LABEL, editor.fresh())
    frame.mark(editor.number(START))

    # The compiler cannot know that this never holds.
    seen, never, onward = frame.load_word(marker), editor.fresh(), editor.fresh()
    is_below = editor.compute(Op.U_LESS_THAN, editor.type(Op.TYPE_BOOL), seen, editor.number(START))
    editor.emit(Op.SELECTION_MERGE, onward, 0)
    editor.emit(Op.BRANCH_CONDITIONAL, is_below, never, onward)
    editor.emit(Op.LABEL, never)
    # An index that is not constant sends the whole frame to scratch.
    frame.store_word(Place(editor.uint, SPARE_WORD), frame.load_word(Place(editor.uint, 0, seen)))
    soundings: list[Sounding] = []
    for variable, kind in shader.interface.shared.items():
        for at_end in (False, True) if is_plain_data(kind) else ():
            frame.mark(editor.number(FIRST_SOUNDING + len(soundings)))
            soundings.append(_sound(shader, editor, frame, variable, kind, at_end))
    editor.emit(Op.BRANCH, onward)

    editor.emit(Op.LABEL, onward)
    for variable in shader.module.variables_in(Storage.PRIVATE):
        initialiser = shader.module.definitions[variable].words[3:]
        if initialiser and variable in homes.offsets:
            frame.store(
                Place(homes.content(variable), homes.offsets[variable] // WORD), *initialiser
            )
    editor.emit(Op.RETURN)
    editor.emit(Op.FUNCTION_END)
    return function, soundings


def _sound(
    shader: Shader, editor: Editor, frame: Frame, variable: int, kind: DataType, at_end: bool
) -> Sounding:
    """Read a variable's first number, or its last."""
    inner, indices, offset = shader.module.pointee(variable), [], 0
    while parts := parts_of(kind):
        index = len(parts) - 1 if at_end else 0
        distance, kind = parts[index]
        op, words = shader.module.definitions[inner]
        inner = words[1 + index if op == Op.TYPE_STRUCT else 1]
        indices.append(editor.number(index))
        offset += distance
    pointer = editor.type(Op.TYPE_POINTER, Storage.WORKGROUP, inner)
    number = editor.compute(Op.ACCESS_CHAIN, pointer, variable, *indices)
    frame.store(Place(inner, SPARE_WORD), editor.compute(Op.LOAD, inner, number))
    return Sounding(variable, offset)
