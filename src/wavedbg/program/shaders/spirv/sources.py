"""Where in the source each instruction is from, by `OpLine` or by non-semantic debug records."""

import itertools
import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from wavedbg.program.debuginfo import Location
from wavedbg.program.debuginfo.sources import Source
from wavedbg.program.shaders.spirv.constants import Constants
from wavedbg.program.shaders.spirv.module import Function, Instruction, Module
from wavedbg.program.shaders.spirv.numbers import Op

ALLOW_INCLUDES = "#extension GL_GOOGLE_include_directive : enable // for wavedbg"

_DEBUG_SET = "NonSemantic.Shader.DebugInfo."  # and then its version
_DEBUG_SOURCE, _DEBUG_SOURCE_CONTINUED, _DEBUG_LINE = 35, 102, 103
GLSLANG = (8, 13)  # its number as a generator, alone and inside shaderc
# For SPIR-V 1.0, glslang lists its options above the text. We may have added a directive.
_ADDED = re.compile(
    rf"\A(?:// OpModuleProcessed .*\n)+#line 1\n|{ALLOW_INCLUDES}\n#line \d+\n".encode()
)
_GARBLED = b"\xff"  # glslang 12 writes this over what follows an accent, even a line end
_UNNAMED = "shader"


def is_unread_debug_record(module: Module, instruction: Instruction) -> bool:
    """Of types, scopes and the like, which neither we nor the driver look at."""
    number = _debug_number(module, instruction)
    return number not in (None, _DEBUG_SOURCE, _DEBUG_SOURCE_CONTINUED, _DEBUG_LINE)


def _debug_number(module: Module, instruction: Instruction) -> int | None:
    is_debug = module.instruction_set(instruction).startswith(_DEBUG_SET)
    return instruction.words[3] if is_debug else None


class Sources:
    def __init__(self, module: Module, constants: Constants) -> None:
        self._module = module
        self._constants = constants
        self._may_stray = module.generator in GLSLANG and any(module.all(Op.SPEC_CONSTANT_OP))

    @property
    def has_lines(self) -> bool:
        return any(map(self._place, self._module.instructions))

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        return {name: Source(text).lines for name, text in self.files.items()}

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Those that the module carries in it, unless they are damaged."""
        texts: dict[str, bytes] = {}
        file = _UNNAMED
        for instruction in self._module.instructions:
            op, words = instruction
            number = _debug_number(self._module, instruction)
            if op == Op.SOURCE and len(words) > 3:
                texts[file := self._file(words[2])] = instruction.data(3)
            elif number == _DEBUG_SOURCE and len(words) > 5:
                texts[file := self._file(words[4])] = self._string(words[5])
            elif op == Op.SOURCE_CONTINUED and file in texts:
                texts[file] += instruction.data(0)
            elif number == _DEBUG_SOURCE_CONTINUED and file in texts:
                texts[file] += self._string(words[4])
        sound = {file: text for file, text in texts.items() if text and _GARBLED not in text}
        return {file: _ADDED.sub(b"", text) for file, text in sound.items()}

    def is_remark(self, instruction: Instruction) -> bool:
        """Whether it only speaks of the source, and does nothing."""
        is_line = instruction.op in (Op.LINE, Op.NO_LINE)
        return is_line or _debug_number(self._module, instruction) is not None

    def declaration(self, function: Function) -> Location | None:
        before = self._module.instructions[function.span.start - 1]
        return next(filter(None, map(self._place, (before, *function.instructions))), None)

    def lines(self, function: Function) -> dict[int, Location]:
        """The remarks that change the line, by their index in the function."""
        places = map(self._place, function.instructions)
        stated = {index: place for index, place in enumerate(places) if place}
        home = self.declaration(function)
        strays = set(self._strays(function, stated, home)) if self._may_stray and home else set()
        return {index: place for index, place in stated.items() if index not in strays}

    def _strays(
        self, function: Function, stated: dict[int, Location], home: Location
    ) -> Iterator[int]:
        """Where glslang uses an expression of specialisation constants, it states the line that
        declared the expression, and may leave the next instructions on that line."""
        for is_home, group in itertools.groupby(stated, lambda at: stated[at].file == home.file):
            run = list(group)
            if is_home:
                yield from (at for at in run if stated[at].line < home.line)
            elif sum(not self.is_remark(function.instructions[at + 1]) for at in run) <= 1:
                yield from run
        labels = [at for at, each in enumerate(function.instructions) if each.op == Op.LABEL]
        for start, end in itertools.pairwise([*labels, len(function.instructions)]):
            block = [at for at in range(start, end) if at in stated]
            for index, first in enumerate(block):
                rest = block[index + 1 :]
                above = list(itertools.takewhile(lambda at: stated[at] < stated[first], rest))  # noqa: B023
                if len(above) < len(rest) and stated[rest[len(above)]] == stated[first]:
                    yield from above

    def _place(self, instruction: Instruction) -> Location | None:
        words = instruction.words
        if instruction.op == Op.LINE:
            file, line = words[0], words[1]
        elif _debug_number(self._module, instruction) == _DEBUG_LINE:
            file, line = (
                self._module.definitions[words[4]].words[4],
                self._constants.integer(words[5]),
            )
        else:
            return None
        return Location(self._file(file), line) if line else None

    def _file(self, string: int) -> str:
        return posixpath.normpath(os.fsdecode(self._string(string)) or _UNNAMED)

    def _string(self, string: int) -> bytes:
        return self._module.definitions[string].data(1)
