"""Where each local variable is in scope. SPIR-V does not say, so it is inferred from its uses."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from wavedbg.program.debuginfo import Location
from wavedbg.program.shaders.instrument.homes import Homes
from wavedbg.program.shaders.instrument.routines import Routine
from wavedbg.program.shaders.shader import Shader
from wavedbg.program.shaders.spirv.numbers import MERGES, Op


class Local(NamedTuple):
    value: int
    is_parameter: bool
    declaration: Location | None
    scope: range | None  # among the function's instructions; None for all of them


def locals_of(shader: Shader, homes: Homes, routine: Routine) -> list[Local]:
    module, instructions = shader.module, routine.function.instructions
    own = [v for v in map(module.result, instructions) if v is not None and v in homes.types]
    uses: dict[int, list[int]] = defaultdict(list)
    for position, instruction in enumerate(instructions):
        if not shader.sources.is_remark(instruction):
            for value in instruction.ids:
                uses[homes.root(value)].append(position)
    constructs = sorted(_constructs(routine), key=len)
    names = Counter(module.names[value] for value in own)

    def local(value: int) -> Local:
        if module.definitions[value].op == Op.FUNCTION_PARAMETER or not uses[value]:
            is_parameter = module.definitions[value].op == Op.FUNCTION_PARAMETER
            return Local(value, is_parameter, routine.declaration, None)
        first, last, name = uses[value][0], uses[value][-1], module.names[value]
        scope = next((each for each in constructs if first in each and last in each), None)
        if names[name] == 1 and not _may_declare(shader, routine.lines[first], name):
            scope = None
        return Local(value, False, routine.lines[first], scope)

    return [local(value) for value in own]


def _constructs(routine: Routine) -> Iterator[range]:
    """Each loop, each arm of a selection, and each `for` with its first clause."""
    instructions = routine.function.instructions
    labels = {each.words[0]: at for at, each in enumerate(instructions) if each.op == Op.LABEL}
    for position, (op, words) in enumerate(instructions):
        if op not in MERGES:
            continue
        end = labels[words[0]]
        yield range(position, end)
        if op == Op.SELECTION_MERGE:
            arms = {labels[word] for word in instructions[position + 1].words if word in labels}
            edges = sorted({end, *(arm for arm in arms if position < arm < end)})
            yield from itertools.starmap(range, itertools.pairwise(edges))
        else:
            start = position
            while start and routine.lines[start - 1] == routine.lines[position]:
                start -= 1
            yield range(start, end)


def _may_declare(shader: Shader, place: Location | None, name: str) -> bool:
    """A variable that is declared before its first use may well be wanted outside its uses."""
    lines = shader.sources.texts.get(place.file, []) if place else []
    if place is None or place.line > len(lines):
        return True
    after_type = rf"(?:\b(?!else\b)\w+\s|[>\],])\s*{re.escape(name)}\s*(?:\[.*\]\s*)?(?::|=(?!=))"
    return bool(re.search(after_type, lines[place.line - 1]))
