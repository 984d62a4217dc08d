"""-O0 for SPIR-V, on a driver that has no debug information.

Named variables move into one array, the frame, which the driver has to keep in each lane's
scratch. Each line begins by storing its own constant, a marker, in the frame's first word. The
markers are then found in the machine code, and give both the line table and the frame's address.
"""

from dataclasses import dataclass

from wavedbg.errors import InputError
from wavedbg.program.shaders.instrument.editor import Editor
from wavedbg.program.shaders.instrument.frame import Frame
from wavedbg.program.shaders.instrument.homes import Homes
from wavedbg.program.shaders.instrument.prologue import Sounding, write_prologue
from wavedbg.program.shaders.instrument.rewriting import Rewriter
from wavedbg.program.shaders.instrument.routines import Routine, plan_routines
from wavedbg.program.shaders.shader import Shader
from wavedbg.program.shaders.spirv.module import Instruction, assemble
from wavedbg.program.shaders.spirv.numbers import Op

MOST_MARKERS = 1 << 20

_WITH_SUBGROUPS = 0x1_03_00  # the first version in which a fence may have their scope
_LISTS_ALL_VARIABLES = (1, 4)  # from this version on, in the entry point


@dataclass(frozen=True)
class Instrumented:
    spirv: bytes
    entry: Routine
    homes: Homes
    soundings: list[Sounding]


def instrument(shader: Shader) -> Instrumented:
    module, homes, routines = shader.module, Homes(shader), plan_routines(shader)
    entry = routines[shader.function]
    if entry.count > MOST_MARKERS:
        raise InputError(f"with its calls inlined, the shader has over {MOST_MARKERS:,} lines")
    editor = Editor(module)
    frame = Frame(shader, editor, homes.size)
    prologue, soundings = write_prologue(shader, homes, editor, frame)
    for routine in routines.values():
        Rewriter(shader, homes, editor, frame, routine).write(
            prologue if routine is entry else None
        )
    heading = _heading(shader, frame, routines)
    magic, version, generator = module.header[:3]
    header = (magic, max(version, _WITH_SUBGROUPS), generator, editor.bound, 0)
    spirv = assemble(header, (*heading, *editor.declarations, *editor.code))
    return Instrumented(spirv, entry, homes, soundings)


def _heading(shader: Shader, frame: Frame, routines: dict[int, Routine]) -> list[Instruction]:
    """All that comes before the functions, less what speaks of those that are left out."""
    module = shader.module
    dropped = {
        module.result(instruction) or instruction.words[0]
        for function in module.functions.values()
        if function.id not in routines
        for instruction in function.instructions
        if module.result(instruction) or instruction.op == Op.LABEL
    }
    kept = []
    first_function = min(function.span.start for function in module.functions.values())
    for instruction in module.instructions[:first_function]:
        op, words = instruction
        if op == Op.ENTRY_POINT:
            added = (frame.variable,) if module.version >= _LISTS_ALL_VARIABLES else ()
            kept += [Instruction(op, words + added)] if words[1] == shader.function else []
        elif op in (Op.NAME, Op.DECORATE, Op.EXECUTION_MODE, Op.EXECUTION_MODE_ID):
            kept += [] if words[0] in dropped else [instruction]
        elif not shader.sources.is_remark(instruction):
            kept.append(instruction)
    return kept
