"""Where each function gets its markers, and what a marker's number stands for."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from wavedbg.program.debuginfo import Location
from wavedbg.program.shaders.shader import Shader
from wavedbg.program.shaders.spirv.module import Function
from wavedbg.program.shaders.spirv.numbers import MERGES, Op

_NO_CODE = (
    *(Op.FUNCTION, Op.FUNCTION_PARAMETER, Op.VARIABLE, Op.PHI),
    *(Op.UNDEF, Op.UNREACHABLE, Op.FUNCTION_END),
)
_ONLY_FLOW = (Op.BRANCH, Op.RETURN, *MERGES)


class Point(NamedTuple):
    """A place in one function."""

    routine: "Routine"
    position: int  # among its instructions
    location: Location | None


class Call(NamedTuple):
    site: Point
    callee: "Routine"
    first: int  # the number of the callee's first marker, counted from the caller's


@dataclass(eq=False)
class Routine:
    """Its markers are numbered from 0, and those of each call that it makes come after them.

    A caller passes the number to start from. Once the driver has inlined every call, each marker
    is a constant that tells the whole stack.
    """

    function: Function
    name: str
    declaration: Location | None
    lines: list[Location | None] = field(default_factory=list)  # of each instruction
    markers: list[Point] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    count: int = 0  # of markers, its callees' included

    def stack(self, number: int) -> list[Point]:
        """The calls that lead to a marker, and then the marker."""
        if number < len(self.markers):
            return [self.markers[number]]
        call = self.calls[bisect_right(self.calls, number, key=lambda call: call.first) - 1]
        return [call.site, *call.callee.stack(number - call.first)]


def plan_routines(shader: Shader) -> dict[int, Routine]:
    """For the entry point and all that it calls, by the function's id."""
    routines: dict[int, Routine] = {}

    def plan(function: Function) -> Routine:
        if function.id in routines:
            return routines[function.id]
        # glslang appends the parameters' types, and marks an HLSL entry point.
        name = re.sub(r"^@|\(.*", "", shader.module.names.get(function.id, ""))
        routine = Routine(function, name or f"_{function.id}", shader.sources.declaration(function))
        _place_markers(shader, routine)
        routine.count = len(routine.markers)
        for position, instruction in enumerate(function.instructions):
            if instruction.op == Op.FUNCTION_CALL:
                callee = plan(shader.module.functions[instruction.words[2]])
                site = Point(routine, position, routine.lines[position])
                routine.calls.append(Call(site, callee, routine.count))
                routine.count += callee.count
        routines[function.id] = routine
        return routine

    plan(shader.module.functions[shader.function])
    return routines


def _place_markers(shader: Shader, routine: Routine) -> None:
    """One goes before the first work on each line of each block, and one after each call."""
    instructions = routine.function.instructions
    changes = shader.sources.lines(routine.function)
    line, marked = routine.declaration, None
    is_stated = is_closed = False  # a merge instruction closes its block to all but the branch
    for position, instruction in enumerate(instructions):
        op = instruction.op
        if position in changes:
            line, is_stated = changes[position], True
        elif op == Op.LABEL:
            marked, is_stated, is_closed = None, False, False
        elif position == len(instructions) - 2 and op == Op.RETURN:
            brace = _closing_brace(shader, routine) if position - 1 not in changes else None
            line, is_stated = brace or line, is_stated or bool(brace)
        routine.lines.append(line)
        if op != Op.LABEL and op not in _NO_CODE and not shader.sources.is_remark(instruction):
            is_new = line != marked and (is_stated or op not in _ONLY_FLOW)
            if line and is_new and not is_closed:
                routine.markers.append(Point(routine, position, marked := line))
            if op == Op.FUNCTION_CALL and line:
                routine.markers.append(Point(routine, position + 1, line))
        is_closed |= op in MERGES


def _closing_brace(shader: Shader, routine: Routine) -> Location | None:
    """Older compilers give the last return no line, and so no stop after the last statement."""
    if (home := routine.declaration) is None:
        return None
    last = max(line.line for line in routine.lines if line and line.file == home.file)
    following = shader.sources.texts.get(home.file, [])[last:]
    for number, text in enumerate(following, last + 1):
        if re.match(r"}|\w", text):
            return Location(home.file, number) if text[0] == "}" else None
    return None
