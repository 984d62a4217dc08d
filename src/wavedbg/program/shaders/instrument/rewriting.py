"""One function's instructions, with markers added and its variables moved into the frame."""

from wavedbg.program.shaders.instrument.editor import Editor
from wavedbg.program.shaders.instrument.frame import Frame, Place
from wavedbg.program.shaders.instrument.homes import Homes
from wavedbg.program.shaders.instrument.prologue import FIRST_MARKER
from wavedbg.program.shaders.instrument.routines import Routine
from wavedbg.program.shaders.shader import Shader
from wavedbg.program.shaders.spirv.module import Instruction
from wavedbg.program.shaders.spirv.numbers import ACCESS_CHAINS, RETURNS, Op
from wavedbg.program.shaders.spirv.types import WORD

_DONT_UNROLL = 2  # a loop control
_HEADING = (Op.FUNCTION_PARAMETER, Op.LABEL, Op.VARIABLE, Op.PHI)  # nothing may go before these


class Rewriter:
    """Loads and stores go to the frame. For any other use of a pointer, such as a call, the
    original variable is brought up to date before, and read back after."""

    def __init__(
        self, shader: Shader, homes: Homes, editor: Editor, frame: Frame, routine: Routine
    ) -> None:
        self._module, self._sources = shader.module, shader.sources
        self._homes, self._editor, self._frame, self._routine = homes, editor, frame, routine
        visible = {
            *shader.module.variables,
            *map(shader.module.result, routine.function.instructions),
        }
        self._pointers = {
            each: self._home(each)
            for each in homes.offsets
            if each in visible and homes.is_variable(each)
        }
        self._calls = {call.site.position: call for call in routine.calls}
        self._defined: list[int] = []  # and yet to be put in the frame
        self._lent: list[int] = []  # parameters that the caller wants back
        self._first = editor.number(FIRST_MARKER)

    def write(self, prologue: int | None) -> None:
        """The entry point calls a prologue, and other functions take their first marker."""
        editor, instructions = self._editor, self._routine.function.instructions
        self._open(instructions[0], is_entry=prologue is not None)
        markers = self._routine.markers[::-1]
        for position, instruction in enumerate(instructions[1:], 1):
            is_remark = self._sources.is_remark(instruction)
            if instruction.op not in _HEADING and not is_remark:
                if prologue is not None:
                    editor.compute(Op.FUNCTION_CALL, editor.type(Op.TYPE_VOID), prologue)
                    prologue = None
                self._settle()
            while markers and markers[-1].position == position:
                self._settle()
                self._frame.mark(self._counted(len(self._routine.markers) - len(markers)))
                markers.pop()
            if not is_remark:
                self._rewrite(position, instruction)

    def _open(self, heading: Instruction, is_entry: bool) -> None:
        editor, (result, function, control, kind) = self._editor, heading.words
        if not is_entry:
            parameters = self._module.definitions[kind].words[2:]
            kind = editor.type(Op.TYPE_FUNCTION, result, editor.uint, *parameters)
        editor.emit(Op.FUNCTION, result, function, control, kind)
        if not is_entry:
            self._first = editor.compute(Op.FUNCTION_PARAMETER, editor.uint)

    def _rewrite(self, position: int, instruction: Instruction) -> None:
        editor, frame, (op, words) = self._editor, self._frame, instruction
        if op == Op.LOAD and words[2] in self._pointers:
            editor.emit(Op.COPY_OBJECT, *words[:2], frame.load(self._pointers[words[2]]))
        elif op == Op.STORE and words[0] in self._pointers:
            frame.store(self._pointers[words[0]], words[1])
        elif op in ACCESS_CHAINS and words[2] in self._pointers:
            editor.code.append(instruction)
            place = self._pointers[words[2]]
            for index in words[3:]:
                place = frame.select(place, index)
            self._pointers[words[1]] = place
        elif op == Op.LOOP_MERGE:
            editor.emit(Op.LOOP_MERGE, *words[:2], _DONT_UNROLL)
        elif op in _HEADING:
            editor.code.append(instruction)
        else:
            self._pass_through(position, instruction)
        if (result := self._module.result(instruction)) in self._homes.offsets:
            self._defined.append(result)

    def _pass_through(self, position: int, instruction: Instruction) -> None:
        op, words = instruction
        used = [each for each in dict.fromkeys(instruction.ids) if each in self._pointers]
        for pointer in self._lent if op in RETURNS else used:
            self._editor.emit(Op.STORE, pointer, self._frame.load(self._pointers[pointer]))
        if call := self._calls.get(position):
            words = (*words[:3], self._counted(call.first), *words[3:])
        self._editor.code.append(Instruction(op, words))
        for pointer in used:
            self._read_back(pointer)

    def _settle(self) -> None:
        """Put parameters, initial values and named results in the frame."""
        for value in self._defined:
            op, words = self._module.definitions[value]
            if value not in self._pointers:
                self._frame.store(self._home(value), value)
            elif op == Op.FUNCTION_PARAMETER:
                self._read_back(value)
                self._lent.append(value)
            elif initialiser := words[3:]:
                self._frame.store(self._pointers[value], *initialiser)
        self._defined.clear()

    def _read_back(self, pointer: int) -> None:
        place = self._pointers[pointer]
        self._frame.store(place, self._editor.compute(Op.LOAD, place.type, pointer))

    def _counted(self, number: int) -> int:
        editor = self._editor
        return editor.compute(Op.I_ADD, editor.uint, self._first, editor.number(number))

    def _home(self, value: int) -> Place:
        return Place(self._homes.content(value), self._homes.offsets[value] // WORD)
